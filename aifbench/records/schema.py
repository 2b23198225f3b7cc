"""What the files of a run hold. docs/records.md describes them for users."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from aifbench.records.files import FORMAT
from aifbench.spec.settings import Precision

Status = Literal["running", "interrupted", "done", "diverged", "failed"]
FINISHED = ("done", "diverged")


class Stored(BaseModel):
    # A diverged run has NaN to record, and strict JSON has no such number.
    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="strings")


class Epoch(Stored):
    """A row of metrics.csv."""

    stage: str
    epoch: int  # from 1, across stages
    train_loss: float
    train_acc: float
    val_loss: float
    val_acc: float
    lr: float  # of the epoch's last step
    seconds: float  # training and validation, without compilation


class Machine(Stored):
    """Where and how a run trained."""

    device: str
    processor: str
    threads: int
    concurrency: int  # runs at once, this one included
    precision: Precision
    compiled: bool
    system: str
    versions: dict[str, str]


class Growth(Stored):
    """Validation accuracy on either side of a change of model."""

    stage: str
    after_epoch: int
    val_acc_before: float
    val_acc_after: float


class Result(Stored):
    """result.json."""

    format: int = FORMAT
    status: Status  # `interrupted` is never written: it is `running` with nobody holding the lock
    model: str
    dataset: str
    act: str
    seed: int
    act_id: str
    setting_id: str
    run_id: str
    test_acc: float | None = None  # only when done
    params: int = 0  # trainable, in the last stage
    sites: int = 0  # activation sites, in the last stage
    classes: int = 0
    test_size: int = 0
    majority_share: float = 0  # of the test set: the accuracy of always naming its commonest class
    epochs_done: int = 0
    seconds: float = 0
    compile_seconds: float = 0
    train_seconds: float = 0
    evaluate_seconds: float = 0
    peak_memory_mb: float = 0
    machines: list[Machine] = []  # one more whenever a resumed run goes on under other conditions
    growth: list[Growth] = []
    error: str | None = None


class LearnedValue(Stored):
    """One activation parameter of one site; the spread is over its channels."""

    epoch: int  # 0 is the start
    site: str
    name: str
    mean: float
    min: float
    max: float


class Learned(Stored):
    """learned.json, for activations with parameters."""

    format: int = FORMAT
    history: list[LearnedValue] = []
    x: list[float] = []
    initial: list[float] = []  # f(x) before training
    final: dict[str, list[float]] = {}  # f(x) by site when done, as the mean over channels
