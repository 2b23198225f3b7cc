"""Sorting records into experiments: the sets of runs that may be pooled and compared."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from aifbench.records.folder import Record
from aifbench.records.schema import FINISHED
from aifbench.records.trials import Trial
from aifbench.report.describe import act_title, departures, experiment_title
from aifbench.spec.settings import ActSpec, RunSpec

# The paper's experiments, with the numbers of their figures.
PAPER_FIGURES = {
    ("capsnet", "cifar10"): 5,
    ("net2net", "cifar10"): 6,
    ("net2net", "mnist"): 7,
    ("mobilenet", "imagenet20"): 8,
    ("mobilenet", "imagenet"): 8,
    ("resnet20", "cifar10"): 9,
    ("cnn", "mnist"): 10,
}
PAPER_ACTS = ("aif", "swish", "maxout", "relu", "leaky_relu")


def is_at_chance(record: Record) -> bool:
    """Within three standard errors of always naming the commonest class, and nearer that than 100%."""
    result = record.result
    chance = result.majority_share
    reach = min(3 * math.sqrt(chance * (1 - chance) / result.test_size), (1 - chance) / 2)
    return result.test_acc is not None and result.test_acc <= chance + reach


@dataclass
class Entry:
    """One activation's finished runs in one experiment, by seed."""

    act_id: str
    act: ActSpec
    title: str
    runs: dict[int, Record]

    @cached_property
    def done(self) -> list[Record]:
        return [run for run in self.runs.values() if run.result.status == "done"]

    @property
    def diverged(self) -> int:
        return len(self.runs) - len(self.done)

    @property
    def at_chance(self) -> int:
        return sum(map(is_at_chance, self.done))

    @property
    def first(self) -> Record:
        return (self.done or list(self.runs.values()))[0]

    @property
    def place(self) -> tuple[object, ...]:
        return act_order(self.act_id, self.act)

    @property
    def test_accs(self) -> list[float]:
        return [run.result.test_acc or 0 for run in self.done]

    def final(self, column: str) -> float | None:
        """The mean of a column of metrics.csv after the last epoch."""
        return statistics.fmean(getattr(run.epochs[-1], column) for run in self.done) if self.done else None


@dataclass
class Experiment:
    key: str  # the setting's id, or the trial's
    title: str
    entries: list[Entry]
    trial: Trial | None = None

    @property
    def spec(self) -> RunSpec:
        return self.entries[0].first.spec

    @property
    def subject(self) -> tuple[str, str]:
        return self.spec.model.kind, self.spec.dataset.name

    @property
    def is_papers(self) -> bool:
        """Whether it is one of the paper's experiments, whole and with our recipe for it."""
        return not self.trial and self.subject in PAPER_FIGURES and departures(self.spec).keys() <= {"precision"}

    @property
    def is_unfinished_trial(self) -> bool:
        ran = {run.result.run_id for entry in self.entries for run in entry.runs.values()}
        arms = self.trial.arms if self.trial else []
        return len(self.entries) < len(arms) or any(not ran.issuperset(arm.final) for arm in arms)

    def entry(self, act_id: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.act_id == act_id), None)


def act_order(act_id: str, act: ActSpec) -> tuple[object, ...]:
    """Custom activations, then the paper's, then the rest; a sweep of a parameter in rising order."""
    place = PAPER_ACTS.index(act.function) if act.function in PAPER_ACTS else len(PAPER_ACTS)
    values = [(key, value if isinstance(value, int | float) else 0) for key, value in sorted(act.params.items())]
    return act.kind == "builtin", place, act.function, values, act.name, act_id


def each_act_once(entries: Iterable[Entry]) -> list[Entry]:
    """In the order of every table and legend, whichever experiment an activation first comes in."""
    by_id = {entry.act_id: entry for entry in entries}
    return sorted(by_id.values(), key=lambda entry: entry.place)


def _distinct_titles(records: Sequence[Record]) -> dict[str, tuple[ActSpec, str]]:
    """One label for each activation in the whole folder. Two that share a name get their ids added."""
    ordered = sorted(records, key=lambda record: (record.spec.act.named, record.spec.act.name))
    acts = {record.result.act_id: record.spec.act for record in ordered}
    uses = Counter(map(act_title, acts.values()))
    for act_id, act in acts.items():
        if uses[act_title(act)] > 1:
            acts[act_id] = act.model_copy(update={"name": f"{act.name} #{act_id[:6]}"})
    return {act_id: (act, act_title(act)) for act_id, act in acts.items()}


def group(records: Iterable[Record], trials: Sequence[Trial] = ()) -> list[Experiment]:
    """Finished runs by setting. A trial's final runs form an experiment of their own."""
    finished = {record.result.run_id: record for record in records if record.result.status in FINISHED}
    titles = _distinct_titles(list(finished.values()))

    def entries(runs: Iterable[Record]) -> list[Entry]:
        by_act: dict[str, dict[int, Record]] = defaultdict(dict)
        for run in sorted(runs, key=lambda run: (run.result.seed, run.result.run_id)):
            by_act[run.result.act_id][run.result.seed] = run
        return each_act_once(Entry(act_id, *titles[act_id], seeds) for act_id, seeds in by_act.items())

    experiments, searching, deciding = [], set(), set()
    for trial in trials:
        run_ids = []
        for arm in trial.arms:
            search = [each.run_id for each in arm.search]
            searching.update(search)
            # An activation that diverged at every rate has no final runs, and that is its result.
            hopeless = all(each in finished and finished[each].result.status == "diverged" for each in search)
            run_ids += arm.final or (search[:1] if hopeless else [])
        deciding.update(run_ids)
        if found := entries(finished[each] for each in run_ids if each in finished):
            found.sort(key=lambda entry: entry.act_id != trial.arms[0].act_id)
            setting = experiment_title(found[0].first.spec, without=["lr"] if trial.arms[0].search else [])
            candidate = titles.get(trial.arms[0].act_id, (None, trial.arms[0].act))[1]
            experiments.append(Experiment(trial.trial_id, f"Trial of {candidate}: {setting}", found, trial))
    by_setting = defaultdict(list)
    for run_id, record in finished.items():
        if run_id not in searching:
            by_setting[record.result.setting_id].append(record)
    for setting_id, runs in by_setting.items():
        found = entries(runs)
        experiment = Experiment(setting_id, experiment_title(found[0].first.spec), found)
        if (experiment.is_papers and len(found) > 1) or any(run.result.run_id not in deciding for run in runs):
            experiments.append(experiment)
    uses = Counter(experiment.title for experiment in experiments)
    for experiment in experiments:
        if uses[experiment.title] > 1:  # other data, another revision of the code, or another plan
            experiment.title += f" #{experiment.key[:6]}"
    return sorted(
        experiments,
        key=lambda each: (
            not each.trial,
            PAPER_FIGURES.get(each.subject, 99),
            each.subject,
            not each.is_papers,
            each.title,
        ),
    )
