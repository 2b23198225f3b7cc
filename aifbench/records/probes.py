"""Measurements of a live activation, in OUT/probes/, so that the report never has to run one."""

from pathlib import Path
from typing import Literal

from aifbench.records.files import FORMAT, DamagedRecord, read_json
from aifbench.records.schema import Stored

# Raise this when a measurement changes; probes of the earlier revision are then measured again.
PROBE_REVISION = 1


class Properties(Stored):
    """None stands for a property that does not apply."""

    elementwise: bool
    minimum: float  # -inf if unbounded
    maximum: float
    monotonic: bool  # for a function of several channels: never decreasing in any
    continuity: int | Literal["smooth"] | None  # -1: f itself jumps
    convex: bool
    mean_output: float  # for a standard normal input
    zero_centred: bool
    gain: float  # the factor on 1/sqrt(fan-in) that keeps the variance from layer to layer
    identity_near_origin: bool | None = None
    saturates: Literal["no", "left", "right", "both"] | None = None
    monotonic_derivative: bool | None = None
    max_slope: float | None = None
    sign_f_df: tuple[str, str] | None = None  # of f·f′, below and above 0
    nearest: str | None = None
    nearest_gap: float | None = None
    same_as: str | None = None  # the nearest, if it is the very same function


class Curves(Stored):
    x: list[float]
    f: list[float]
    slope: list[float]
    curvature: list[float]


class Fault(Stored):
    """The input nearest to 0 at which something is not finite."""

    of: Literal["value", "gradient"]
    kind: Literal["overflows", "is NaN"]
    x: float


class Cost(Stored):
    """Uncompiled, in fp32, in milliseconds."""

    values: int
    threads: int
    forward: float
    backward: float
    relu_forward: float
    relu_backward: float

    @property
    def against_relu(self) -> float:
        return (self.forward + self.backward) / (self.relu_forward + self.relu_backward)


class Probe(Stored):
    format: int = FORMAT
    act: str
    act_id: str
    properties: Properties
    curves: Curves  # for a function of several channels: of one, with the others at 0
    health: dict[str, list[Fault]]  # by precision
    cost: Cost
    gradient_flow: dict[str, list[float]]  # by initialisation: each layer's root-mean-square weight gradient
    loss_on_segment: tuple[float, float, float]  # of a small network: at one end, the middle, the other end


def probe_path(out: Path, act_id: str) -> Path:
    return out / "probes" / f"{act_id}-r{PROBE_REVISION}.json"


def read_probes(root: Path) -> tuple[dict[str, Probe], list[str]]:
    """The newest probe of each activation below `root`, and a message for each that cannot be read."""
    probes, problems = {}, []
    for path in sorted(root.glob("**/probes/*.json"), key=lambda path: (len(path.name), path.name, path)):
        try:
            probe = read_json(path, Probe)
            probes[probe.act_id] = probe
        except DamagedRecord as error:
            problems.append(str(error))
    return probes, problems
