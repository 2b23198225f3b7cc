"""Running jobs in the workers of this machine."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

import pebble
from tqdm import tqdm

from aifbench.records.folder import mark_failed
from aifbench.run.job import EXECUTE, Job
from aifbench.spec.errors import BadInput, WorkerError
from aifbench.sweep.workers import Workers, describe_death


def run_locally(jobs: dict[str, Job], pool: Workers, concurrency: int) -> Iterator[tuple[str, str]]:
    """Yields the run id and the cause of each failure."""
    pool.resize(max(pool.size, concurrency))
    queue, free_slots = deque(jobs.items()), list(range(concurrency))
    active: dict[Future[str], tuple[str, Job]] = {}
    with tqdm(total=len(jobs), unit="run", leave=False, disable=concurrency == 1 or None) as bar:
        while queue or active:
            while queue and free_slots:
                run_id, job = queue.popleft()
                job = replace(job, slot=free_slots.pop())
                active[pool.submit(EXECUTE, job)] = run_id, job
            for future in wait(active, timeout=0.5, return_when=FIRST_COMPLETED).done:
                run_id, job = active.pop(future)
                free_slots.append(job.slot)
                try:
                    if future.result() == "busy":  # come back to it last, and then wait for the other process
                        queue.append((run_id, replace(job, wait=True)))
                        continue
                except (BadInput, WorkerError) as error:
                    yield run_id, str(error)
                except pebble.ProcessExpired as error:
                    mark_failed(job.folder, describe_death(error))
                    yield run_id, describe_death(error)
                bar.update()
            bar.refresh()
