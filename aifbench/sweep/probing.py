"""Measuring, in a worker, the probes that a folder lacks."""

from collections.abc import Iterable
from pathlib import Path

from aifbench.records.probes import probe_path
from aifbench.run.progress import say
from aifbench.spec.errors import BadInput, WorkerError
from aifbench.spec.ids import act_id
from aifbench.spec.settings import ActSpec
from aifbench.sweep.workers import Workers

PROBE = "aifbench.probes.measure:probe"


def measure_missing(acts: Iterable[ActSpec], out: Path, pool: Workers) -> None:
    """One at a time, so that their timings do not disturb each other."""
    missing = {act_id(act): act for act in acts if not probe_path(out, act_id(act)).exists()}
    if missing:
        say(f"probing {len(missing)} activation(s), once for this folder")
    for act in missing.values():
        try:
            pool.ask(PROBE, act, out)
        except (BadInput, WorkerError) as error:
            say(f"could not probe {act.name}: {error}")
