"""Taking a run's lock, and leaving a truthful record whatever happens."""

import gc

import filelock
import torch

from aifbench.records.folder import RESULT, mark_failed, read_record, run_lock, write_config
from aifbench.records.schema import FINISHED, Result
from aifbench.run.job import Job
from aifbench.run.session import Session
from aifbench.spec.errors import WorkerError, one_line, portable
from aifbench.spec.ids import identify
from aifbench.training.turns import side_by_side


def execute(job: Job) -> str:
    """Train or resume a run. Returns its status, or `busy` if another process has it."""
    spec, ids = job.spec, identify(job.spec)
    try:
        lock = run_lock(job.folder, ids.run_id).acquire(blocking=job.wait)
    except filelock.Timeout:
        return "busy"
    with lock:
        # Another sweep may have started it under another label.
        folder = next(job.folder.parent.glob(f"*-{ids.run_id}"), job.folder)
        if (folder / RESULT).exists() and (status := read_record(folder).result.status) in FINISHED:
            return status
        names = {"model": spec.model.kind, "dataset": spec.dataset.name, "act": spec.act.name}
        blank = Result.model_validate({"status": "running", "seed": spec.seed, **names, **ids._asdict()})
        write_config(folder, spec)
        try:
            return Session(job, folder, blank).run()
        except Exception as error:
            mark_failed(folder, one_line(error))
            raise


def _attempt(job: Job) -> str | WorkerError:
    try:
        return execute(job)
    except (Exception, SystemExit) as error:
        return portable(error)


def execute_pack(jobs: list[Job]) -> list[str | WorkerError]:
    """Each run's status, or why it failed."""
    outcomes = side_by_side(_attempt, jobs)
    gc.collect()  # models hold reference cycles, and the next runs need the memory
    torch.cuda.empty_cache()
    return outcomes
