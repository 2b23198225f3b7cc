"""What a worker is told about a run. The sweep imports this without torch."""

from dataclasses import dataclass
from pathlib import Path

import loky

from aifbench.spec.ids import act_id
from aifbench.spec.settings import RunSpec

EXECUTE = "aifbench.run.execute:execute"
EXECUTE_PACK = "aifbench.run.execute:execute_pack"


def usable_cores() -> int:
    """Physical cores, within the limits of affinity and of a container."""
    return loky.cpu_count(only_physical_cores=True)


def kernels_of(spec: RunSpec) -> object:
    """Equal for runs that share their compiled code."""
    return spec.model.kind, act_id(spec.act)


@dataclass(frozen=True)
class Job:
    spec: RunSpec
    folder: Path
    threads: int
    concurrency: int = 1
    slot: int = 0  # picks the GPU
    sharers: int = 1  # about how many runs in this worker will use the same compiled code
    wait: bool = False  # for the lock, if another process is training this run

    @property
    def title(self) -> str:
        spec = self.spec
        return f"{spec.model.kind} {spec.dataset.name} {spec.act.name} seed {spec.seed}"
