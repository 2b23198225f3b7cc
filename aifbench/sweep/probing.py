"""Measuring, in a worker, the probes that a folder lacks."""

from collections.abc import Callable, Iterable
from pathlib import Path

from aifbench.records.probes import probe_path
from aifbench.run.progress import say
from aifbench.spec.errors import BadInput, WorkerError
from aifbench.spec.ids import act_id
from aifbench.spec.settings import ActSpec
from aifbench.sweep.workers import Workers, answer

PROBE = "aifbench.probes.measure:probe"


def start_probing(acts: Iterable[ActSpec], out: Path, pool: Workers) -> Callable[[], None]:
    """Returns a function that waits until they are measured. One that fails is named, and stops nothing."""
    missing = {act_id(act): act for act in acts if not probe_path(out, act_id(act)).exists()}
    if missing:
        say(f"probing {len(missing)} activation(s), once for this folder")
    futures = [(act, pool.submit(PROBE, act, out)) for act in missing.values()]

    def finish() -> None:
        for act, future in futures:
            try:
                answer(future)
            except (BadInput, WorkerError) as error:
                say(f"could not probe {act.name}: {error}")

    return finish


def probe_custom(acts: Iterable[ActSpec], out: Path, pool: Workers) -> None:
    """The report probes built-ins itself, but never runs a formula or code that a record names."""
    start_probing([act for act in acts if act.kind != "builtin"], out, pool)()
