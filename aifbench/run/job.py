"""What a worker is told about a run. The sweep imports this without torch."""

import os
from dataclasses import dataclass
from pathlib import Path

import psutil

from aifbench.spec.settings import RunSpec

EXECUTE = "aifbench.run.execute:execute"


def usable_cores() -> int:
    """The physical cores' share of the processors that this process may use."""
    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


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
