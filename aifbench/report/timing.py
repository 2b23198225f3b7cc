"""Which runs' times may be compared."""

import statistics
from collections import Counter

from aifbench.records.folder import Record
from aifbench.report.experiments import Experiment


def _conditions(run: Record) -> str | None:
    """All that decides a run's speed but the activation. None if that changed as it trained, or is unknown."""
    if any(each.device == "cuda" and each.concurrency > 1 for each in run.result.machines):
        return None  # its epochs waited for whatever else was on the GPU
    first, *rest = {
        f"{each.processor}, {each.precision}, {'' if each.compiled else 'un'}compiled, "
        f"{each.threads} thread(s), {each.concurrency} at once, "
        f"aifbench {each.versions.get('aifbench')}, torch {each.versions.get('torch')}"
        for each in run.result.machines
    }
    return None if rest else first


def timing_conditions(experiment: Experiment) -> str:
    """Those that the most activations share. Runs under any other are left out of the times."""
    counts = [Counter(filter(None, map(_conditions, entry.done))) for entry in experiment.entries]
    seen = sorted({each for count in counts for each in count})
    return max(seen, key=lambda each: (sum(each in c for c in counts), sum(c[each] for c in counts)), default="")


def timed_runs(experiment: Experiment) -> dict[str, list[Record]]:
    """By act_id."""
    timed_on = timing_conditions(experiment)
    return {entry.act_id: [run for run in entry.done if _conditions(run) == timed_on] for entry in experiment.entries}


def _seconds_per_epoch(run: Record) -> float:
    """The first epoch warms caches up, so it counts only if it is the only one."""
    return statistics.fmean(epoch.seconds for epoch in run.epochs[1:] or run.epochs)


def epoch_seconds(experiment: Experiment) -> dict[str, list[float]]:
    """One value a timed run, by act_id."""
    return {act_id: list(map(_seconds_per_epoch, runs)) for act_id, runs in timed_runs(experiment).items()}
