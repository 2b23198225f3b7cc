"""Estimating the time of trials, and running them round by round."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from aifbench.compare.search import FACTOR, MOST_GROWTHS, rate_at
from aifbench.compare.trial import OpenTrial
from aifbench.report.describe import experiment_title
from aifbench.run.job import Job
from aifbench.run.progress import say
from aifbench.spec.settings import Launcher, RunSpec
from aifbench.sweep.plan import Plan, make_plan
from aifbench.sweep.sweep import rehearse, share_machine, sweep
from aifbench.sweep.workers import Workers


def _runs_an_activation(trial: OpenTrial) -> int:
    return len(trial.rules.seeds) + 3 * trial.rules.tune


def _runs_left(trial: OpenTrial) -> Iterator[tuple[RunSpec, int]]:
    """For each activation: a typical run, and how many it still needs if the grid does not grow."""
    rules, reach = trial.rules, (1 + MOST_GROWTHS) * trial.rules.tune
    for act in rules.acts:
        searching = len(make_plan([spec for spec in trial.search_specs() if spec.act == act]).pending)
        at_each_rate = ([trial.spec(act, step, seed) for seed in rules.seeds] for step in range(-reach, reach + 1))
        yield (
            trial.spec(act, 0, rules.seeds[0]),
            searching + min(len(make_plan(specs).pending) for specs in at_each_rate),
        )


def describe_plan(trials: Sequence[OpenTrial]) -> Iterator[str]:
    rules = trials[0].rules
    yield f"candidate: {rules.acts[0].name}"
    yield f"rivals: {', '.join(act.name for act in rules.acts[1:])}"
    for trial in trials:
        rates = ", ".join(f"{rate_at(trial.base.recipe.lr, step):g}" for step in trial.grid)
        growth = f"the grid grows by a factor of {FACTOR} if a winner is on its edge, at most {MOST_GROWTHS} times"
        yield f"setting: {experiment_title(trial.base)}"
        yield f"  search: learning rates {rates}; {growth}" if rules.tune else "  search: none"
    yield f"final runs: seeds {rules.seeds[0]} to {rules.seeds[-1]}"


def estimate(trials: Sequence[OpenTrial], launcher: Launcher, pool: Workers) -> str:
    """From a few timed steps of each activation, trained side by side as the runs will be."""
    for trial in trials:
        trial.judge_finished_rounds()
    work = [(spec, runs, trial) for trial in trials for spec, runs in _runs_left(trial) if runs]
    total = sum(runs for _, runs, _ in work)
    if not total:
        return "estimate: the planned runs are done"
    specs = [spec for spec, _, _ in work]
    if launcher.name != "local":  # the cluster's hardware is not here to be timed
        specs = [spec.but(device="auto") for spec in specs]
    rehearse(specs, True, pool)
    sharing = share_machine(specs, total, launcher if launcher.name == "local" else Launcher(), pool)
    pool.resize(sharing.workers)
    jobs = [
        Job(spec, spec.out, sharing.threads, sharing.runs, sharers=_runs_an_activation(trial))
        for spec, (*_, trial) in zip(specs, work, strict=True)
    ]
    seconds = pool.ask_each("aifbench.run.estimate:seconds_for", jobs)

    def duration(extra_runs: int) -> timedelta:
        busy = sum(each * (runs + extra_runs) for each, (_, runs, _) in zip(seconds, work, strict=True))
        return timedelta(seconds=round(busy / sharing.workers))

    most = f", or up to {duration(2 * MOST_GROWTHS)} if the grid grows" if trials[0].rules.tune else ""
    return f"estimate: {total} runs to train, {sharing.runs} at once here, in about {duration(0)} (h:mm:ss){most}"


def conduct(trials: Sequence[OpenTrial], launcher: Launcher, pool: Workers) -> Plan:
    """Returns the plan of the last sweep. A failure in the search ends the trials, as it would make them unfair."""
    sharers = _runs_an_activation(trials[0])
    while True:
        for trial in trials:
            trial.judge_finished_rounds()  # first, so that a plan on disk never steps back
            trial.save()
        searching = [trial for trial in trials if trial.best is None]
        if not searching:
            say("final runs")
            return sweep([spec for trial in trials for spec in trial.final_specs()], launcher, pool, sharers)
        say("searching for learning rates")
        plan = sweep([spec for trial in searching for spec in trial.search_specs()], launcher, pool, sharers)
        if plan.failures:
            return plan
