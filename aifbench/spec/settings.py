"""The typed, frozen settings of a run. A record's config.yaml is a dump of `RunSpec`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from aifbench.spec.errors import BadInput, unknown

MAX_RUNS = 10_000  # in one command
MAX_PACK = 5  # runs side by side in one worker, on a GPU

Count = Annotated[int, Field(ge=1, strict=True)]
Device = Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
Precision = Literal["fp32", "bf16"]
Text = Annotated[str, BeforeValidator(str)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ActSpec(Frozen):
    kind: Literal["builtin", "formula", "code"]
    function: str  # a built-in's name, a canonical formula, file.py:Name or package.module:Name
    params: dict[str, JsonValue] = {}
    source: str | None = None  # the text of the user's file or module
    name: str  # the label in tables; not hashed
    named: bool = False  # whether the user chose the label


class ModelSpec(Frozen):
    """A model's options. Those that its YAML file does not list stay None."""

    kind: str
    revision: Count
    name: Text | None = None
    pretrained: bool | None = None
    swap: Literal["head", "all"] | None = None
    growth: Literal["net2net", "random"] | None = None
    noise: Annotated[float, Field(ge=0)] | None = None


class DatasetSpec(Frozen):
    name: str
    path: Path | None = None
    url: str | None = None
    fingerprint: str | None = None  # filled in once the data has been read


class Recipe(Frozen):
    name: str
    optimizer: Literal["adam", "sgd", "nesterov"]
    lr: Annotated[float, Field(gt=0, le=1e30, strict=True)]
    epochs: tuple[Count, ...]  # one number a stage
    batch_size: Count
    schedule: Literal["linear_tail", "warmup_cosine"]
    weight_decay: Annotated[float, Field(ge=0)]
    augment: bool


class RunSpec(Frozen):
    model: ModelSpec
    dataset: DatasetSpec
    act: ActSpec
    recipe: Recipe
    seed: Annotated[int, Field(ge=0, strict=True)]
    init: Literal["standard", "lsuv"]
    train_size: Count | None
    image_size: Annotated[int, Field(ge=4, le=1024)] | None  # None until the backbone has been asked
    precision: Literal["auto", "fp32", "bf16"]
    device: Device
    compile: Literal["auto", True, False]
    data_dir: Path
    out: Path

    def but(self, **changes: Any) -> "RunSpec":
        return self.model_copy(update=changes)


class Launcher(Frozen):
    """Where the runs of a sweep go, and how many at once."""

    name: Literal["local", "slurm"] = "local"
    jobs: Count | None = None  # None fills the machine
    partition: Text | None = None
    account: Text | None = None
    gpus: Annotated[int, Field(ge=0)] = 0
    cpus: Count = 1
    memory_gb: Count | None = None
    minutes: Count = 120
    cluster: Literal["slurm", "local"] = "slurm"


def validated[T: BaseModel](schema: type[T], values: dict[str, Any], prefix: str = "") -> T:
    """Build `schema`, or refuse with the first wrong key and what it accepts."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = prefix + ".".join(part for part in fault["loc"] if isinstance(part, str))
        if fault["type"] == "extra_forbidden":
            raise unknown("key", key, (prefix + name for name in schema.model_fields)) from None
        if fault["type"] == "missing":
            raise BadInput(f"{key} is not set; give it a value") from None
        rule = "should be auto, cpu, cuda or cuda:N" if key == "device" else fault["msg"].removeprefix("Input ")
        raise BadInput(f"{key}={fault['input']} is refused: it {rule}") from None
