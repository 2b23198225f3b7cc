"""What a folder holds, sorted and compared: all that the tables, figures and page are made from."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from aifbench.records.folder import read_records
from aifbench.records.probes import Probe, read_probes
from aifbench.records.schema import FINISHED
from aifbench.records.trials import read_trials
from aifbench.report.comparisons import Comparison, compare, pick_candidate
from aifbench.report.describe import act_title
from aifbench.report.experiments import PAPER_ACTS, PAPER_FIGURES, Experiment, act_order, group
from aifbench.report.subjects import builtin_id, tabled
from aifbench.spec.errors import BadInput, unknown
from aifbench.spec.ids import act_id


class Contents:
    def __init__(self, root: Path, candidate: str | None = None, margin: float | None = None) -> None:
        """`margin` is a fraction."""
        self.root, self.margin = root, margin
        self.records, self.problems = read_records(root)
        if not self.records:
            raise BadInput(
                self.problems[0] if self.problems else f"{root} holds no runs; try `aifbench run experiment=demo`"
            )
        self.trials, problems = read_trials(root)
        self.problems += problems
        self.experiments = group(self.records, self.trials)
        self.entries = {entry.act_id: entry for each in self.experiments for entry in each.entries}
        candidates = [(each, pick_candidate(each, candidate)) for each in self.experiments]
        if candidate is not None and not any(entry for _, entry in candidates):
            raise unknown("candidate", candidate, [entry.act.name for entry in self.entries.values()])
        self.comparisons: list[list[Comparison]] = [
            compare(each, entry, margin) for each, entry in candidates if entry and len(each.entries) > 1
        ]
        self.probes: dict[str, Probe] = {}

    def load_probes(self) -> None:
        self.probes, problems = read_probes(self.root)
        self.problems += problems

    def probes_by_title(self, with_all_builtins: bool) -> dict[str, Probe]:
        """Of the activations that were trained, and the three that the paper compares, or all built-ins."""
        usual = {builtin_id(name) for name in ("aif", "swish", "relu")}
        acts = {act_id(act): act for act in tabled() if with_all_builtins or act_id(act) in usual}
        acts |= {key: entry.act for key, entry in self.entries.items()}
        return {
            act_title(act): self.probes[key].model_copy(update={"act": act.name})
            for key, act in sorted(acts.items(), key=lambda item: act_order(*item))
            if key in self.probes
        }

    def trial_notes(self, experiment: Experiment) -> Iterator[str]:
        """What a reader of a trial's verdict must also know."""
        trial = experiment.trial
        assert trial is not None
        if trial.same_as:
            yield f"{trial.arms[0].act} is the same function as {trial.same_as}."
        for arm in trial.arms:
            if arm.on_edge:
                yield f"The best rate of {arm.act}, {arm.lr:g}, is on the edge of the grid; it may be too low or high."
        data = experiment.spec.dataset.fingerprint
        tried = {
            entry.act_id
            for each in self.experiments
            if each.spec.dataset.fingerprint == data
            for entry in each.entries
            if entry.act.kind != "builtin" or (each.trial and entry.act_id == each.trial.arms[0].act_id)
        }
        caution = " The more are tried, the likelier one wins by luck; confirm it on other data." * (len(tried) > 1)
        yield f"Candidates tried on this test set in this folder: {len(tried)}.{caution}"

    def missing(self) -> Iterator[str]:
        yield from self.problems
        for status, count in sorted(Counter(record.result.status for record in self.records).items()):
            if status not in FINISHED:
                yield f"{count} run(s) are {status} and left out; `aifbench status` lists them."
        finished = {record.result.run_id for record in self.records if record.result.status in FINISHED}
        for trial in self.trials:
            planned = {run for arm in trial.arms for run in [*arm.final, *(each.run_id for each in arm.search)]}
            if planned - finished or not any(arm.final for arm in trial.arms):
                yield f"A trial is unfinished. To carry on: {trial.command}"
        papers = [each for each in self.experiments if each.is_papers]
        # Only the paper's activations that the folder began on: a user's own, or a sweep, need not be everywhere.
        begun = [key for key in map(builtin_id, PAPER_ACTS) if any(each.entry(key) for each in papers)]
        for experiment in self.experiments:
            seeds = {seed for entry in experiment.entries for seed in entry.runs}
            lacks = {entry.title: sorted(seeds - entry.runs.keys()) for entry in experiment.entries}
            gaps = [f"{title} lacks seed {', '.join(map(str, gap))}" for title, gap in lacks.items() if gap]
            if experiment.is_papers:
                gaps += [f"{self.entries[key].title} has no run" for key in begun if not experiment.entry(key)]
            if gaps:
                yield f"{experiment.title}: {'; '.join(gaps)}."
        ran = {PAPER_FIGURES[each.subject] for each in papers}
        if absent := sorted(set(PAPER_FIGURES.values()) - ran):
            yield f"No full runs for figure(s) {', '.join(map(str, absent))}; try `aifbench run experiment=paper`."
        for key, entry in self.entries.items():
            if key not in self.probes:
                yield f"{entry.title} has no probe, so Table 2 and Figure 11 lack it; its `run` command measures one."
