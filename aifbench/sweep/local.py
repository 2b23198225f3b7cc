"""Running jobs in the workers of this machine."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

import pebble
from tqdm import tqdm

from aifbench.records.folder import mark_failed
from aifbench.run.job import EXECUTE_PACK, Job, kernels_of
from aifbench.spec.errors import WorkerError
from aifbench.sweep.sharing import Sharing
from aifbench.sweep.workers import Workers, describe_death

Pack = dict[str, Job]  # by run id


def make_packs(jobs: dict[str, Job], size: int) -> list[Pack]:
    """Runs with the same kernels go together. A user's code trains alone, as it may draw from global state."""
    packs: list[Pack] = []
    filling: dict[object, Pack] = {}
    for run_id, job in jobs.items():
        kind = run_id if job.spec.act.kind == "code" else (kernels_of(job.spec), job.spec.dataset)
        if kind not in filling or len(filling[kind]) == size:
            filling[kind] = {}
            packs.append(filling[kind])
        filling[kind][run_id] = job
    return packs


def _outcomes(future: Future[list[str | WorkerError]], pack: Pack) -> list[str | WorkerError]:
    try:
        return future.result()
    except (pebble.ProcessExpired, WorkerError) as error:
        cause = describe_death(error) if isinstance(error, pebble.ProcessExpired) else str(error)
        for job in pack.values():
            mark_failed(job.folder, cause)
        return [WorkerError(cause)] * len(pack)


def run_locally(jobs: dict[str, Job], pool: Workers, sharing: Sharing) -> Iterator[tuple[str, str]]:
    """Yields the run id and the cause of each failure."""
    queue = deque(make_packs(jobs, sharing.pack))
    free_slots = list(reversed(range(min(sharing.workers, len(queue)))))
    pool.resize(max(pool.size, len(free_slots)))
    active: dict[Future[list[str | WorkerError]], tuple[int, Pack]] = {}

    def running() -> int:
        return sum(len(pack) for _, pack in active.values())

    with tqdm(total=len(jobs), unit="run", leave=False, disable=sharing.runs == 1 or None) as bar:
        while queue or active:
            while queue and free_slots and running() + len(queue[0]) <= sharing.runs:
                slot, pack = free_slots.pop(), queue.popleft()
                active[pool.submit(EXECUTE_PACK, [replace(job, slot=slot) for job in pack.values()])] = slot, pack
            for future in wait(active, timeout=0.5, return_when=FIRST_COMPLETED).done:
                slot, pack = active.pop(future)
                free_slots.append(slot)
                for (run_id, job), outcome in zip(pack.items(), _outcomes(future, pack), strict=True):
                    if outcome == "busy":  # come back to it last, and then wait for the other process
                        queue.append({run_id: replace(job, wait=True)})
                        continue
                    if isinstance(outcome, WorkerError):
                        yield run_id, str(outcome)
                    bar.update()
            bar.refresh()
