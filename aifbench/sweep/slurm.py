"""Running jobs on a Slurm cluster, through submitit."""

import itertools
import logging
import os
import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aifbench.run.job import EXECUTE, Job
from aifbench.run.progress import say
from aifbench.spec.errors import BadInput, one_line
from aifbench.spec.settings import Launcher
from aifbench.sweep.workers import tune_environment

try:
    import submitit
except ImportError:
    raise BadInput('launcher=slurm needs submitit; in the aifbench checkout, run: pip install ".[slurm]"') from None

logging.getLogger("submitit").setLevel(logging.ERROR)  # it writes to stdout, on each poll if sacct is off
ARRAY_SIZE = 1000  # Slurm's default limit
TIMEOUTS = 100  # a run resumes after each


class ClusterRun(submitit.helpers.Checkpointable):
    """Requeued as it is when pre-empted or out of time: the run resumes from its own checkpoint."""

    def __call__(self, job: Job) -> str | None:
        """The cause of a failure, if any."""
        try:
            pkgutil.resolve_name(EXECUTE)(replace(job, wait=True))
        except Exception as error:  # not SystemExit: submitit raises that once it has requeued the job
            return one_line(error)
        return None


def _executor(launcher: Launcher, folder: os.PathLike[str]) -> submitit.AutoExecutor:
    limit = {f"{launcher.cluster}_max_num_timeout": TIMEOUTS}
    executor = submitit.AutoExecutor(str(folder), cluster=launcher.cluster, **limit)
    settings: dict[str, Any] = {
        "name": "aifbench",
        "timeout_min": launcher.minutes,
        "cpus_per_task": launcher.cpus,
        "gpus_per_node": launcher.gpus or None,
        "mem_gb": launcher.memory_gb,
        "slurm_partition": launcher.partition,
        "slurm_account": launcher.account,
        "slurm_array_parallelism": launcher.jobs,
        "slurm_signal_delay_s": 20,  # nothing needs saving, so a short warning does
    }
    executor.update_parameters(**{key: value for key, value in settings.items() if value is not None})
    return executor


def run_on_cluster(jobs: dict[str, Job], launcher: Launcher) -> Iterator[tuple[str, str]]:
    """Yields the run id and the cause of each failure. An interrupt cancels the jobs."""
    tune_environment()
    logs = next(iter(jobs.values())).spec.out / ".slurm"
    waiting: dict[submitit.Job[str | None], str] = {}
    try:
        try:
            executor = _executor(launcher, logs)
            for run_ids in itertools.batched(jobs, ARRAY_SIZE):
                submitted = executor.map_array(ClusterRun(), [jobs[run_id] for run_id in run_ids])
                waiting |= zip(submitted, run_ids, strict=True)
        except (RuntimeError, OSError) as error:
            raise BadInput(f"Slurm took no job ({one_line(error)}); check the launcher.* settings") from None
        say(f"submitted {len(waiting)} job(s); their logs are in {logs}")
        for finished in submitit.helpers.as_completed(list(waiting), poll_frequency=1):
            run_id = waiting.pop(finished)
            try:
                failure = finished.result()
            except RuntimeError as error:
                failure = f"job {finished.job_id} ended early ({one_line(error)}); see {logs}"
            say(f"{jobs[run_id].title}: {'failed' if failure else 'finished'}; {len(waiting)} left")
            if failure:
                yield run_id, failure
    finally:
        for job in waiting:
            job.cancel(check=False)
