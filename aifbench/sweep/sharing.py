"""How the runs of a sweep share one machine."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from aifbench.run.job import usable_cores
from aifbench.spec.settings import MAX_PACK, RunSpec

BYTES_A_WORKER = 2.5e9
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
# Workers take turns on a GPU. Several keep it busy while the others compile, build and save.
WORKERS_A_GPU = 8
GPU_BYTES_A_SMALL_RUN = 2e9
PIXELS_A_SMALL_BATCH = 256 * 32 * 32


class Sharing(NamedTuple):
    runs: int  # at once
    workers: int
    pack: int  # the most runs that one worker trains side by side

    @property
    def threads(self) -> int:
        return max(1, usable_cores() // self.runs)


def _workers_that_fit() -> int:
    """One thread each gives the most runs an hour, as far as memory allows."""
    memory = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # no container, or no limit
        memory = min(memory, int(CONTAINER_MEMORY.read_text()))
    return max(1, min(usable_cores(), int(memory / BYTES_A_WORKER)))


def _leaves_a_gpu_idle(spec: RunSpec) -> bool:
    pixels = 1 if spec.model.swap == "head" else (spec.image_size or 0) ** 2
    is_ours = spec.model.name is None or spec.model.swap == "head"
    return spec.device != "cpu" and is_ours and spec.recipe.batch_size * pixels <= PIXELS_A_SMALL_BATCH


def share(specs: Sequence[RunSpec], runs: int, asked: int | None, free_on_gpus: Sequence[int]) -> Sharing:
    """For `runs` runs like `specs`, of which the user may have `asked` for so many at once."""
    gpus, fitting = len(free_on_gpus), _workers_that_fit()
    if not gpus or not all(map(_leaves_a_gpu_idle, specs)):
        at_once = min(runs, asked or min(gpus or fitting, fitting))
        return Sharing(at_once, at_once, 1)
    workers = min(fitting, gpus * WORKERS_A_GPU)
    room = gpus * max(1, int(min(free_on_gpus) / GPU_BYTES_A_SMALL_RUN))
    at_once = min(runs, asked or min(room, workers * MAX_PACK))
    workers = min(at_once, max(workers, -(-at_once // MAX_PACK)))
    return Sharing(at_once, workers, min(MAX_PACK, max(1, at_once // gpus)))
