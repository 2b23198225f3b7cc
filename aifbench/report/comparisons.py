"""The candidate of each experiment against every other activation in it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aifbench.records.folder import Record
from aifbench.report.experiments import Entry, Experiment
from aifbench.report.tables import Bold, Table, percent, points
from aifbench.report.timing import epoch_seconds
from aifbench.spec import catalogue
from aifbench.stats.paired import of_marks
from aifbench.stats.ratio import Ratio, of_means
from aifbench.stats.verdict import Finding, judge

MARGINS = {"digits": 0.001, "other": 0.003}
PARAMETER_GAP = 0.05
NO_VERDICT = "no verdict"
CSV_COLUMNS = [
    *(
        "model",
        "dataset",
        "act",
        "rival",
        "n",
        "diff",
        "ci_low",
        "ci_high",
        "p",
        "p_holm",
        "verdict",
        "seeds_needed",
    ),
    *(
        "detectable",
        "margin",
        "unstable_act",
        "unstable_rival",
        "params_ratio",
        "time_ratio",
        "mixed_precision_pairs",
    ),
    *("note", "experiment", "time_ratio_low", "time_ratio_high"),
]


@dataclass
class Comparison:
    experiment: Experiment
    candidate: Entry
    rival: Entry
    margin: float
    time_ratio: Ratio | None
    finding: Finding | None = None

    @property
    def pairs(self) -> list[tuple[Record, Record]]:
        theirs = {run.result.seed: run for run in self.rival.done}
        return [(run, theirs[run.result.seed]) for run in self.candidate.done if run.result.seed in theirs]

    @property
    def unstable(self) -> tuple[int, int]:
        return self.candidate.diverged + self.candidate.at_chance, self.rival.diverged + self.rival.at_chance

    @property
    def verdict(self) -> str:
        return self.finding.verdict if self.finding else "unstable" if any(self.unstable) else NO_VERDICT

    @property
    def diff(self) -> float | None:
        """An unstable comparison has none: the runs that survived are not a fair sample."""
        gaps = [(ours.result.test_acc or 0) - (theirs.result.test_acc or 0) for ours, theirs in self.pairs]
        return float(np.mean(gaps)) if gaps and not any(self.unstable) else None

    @property
    def params_ratio(self) -> float:
        return self.candidate.first.result.params / self.rival.first.result.params

    @property
    def mixed_precision_pairs(self) -> int:
        used = [[{each.precision for each in run.result.machines} for run in pair] for pair in self.pairs]
        return sum(ours != theirs for ours, theirs in used)

    def note(self) -> str:
        notes = []
        if any(self.unstable):
            ours, theirs = self.unstable
            notes.append(
                f"diverged or at chance: {ours} of {len(self.candidate.runs)} runs "
                f"against {theirs} of {len(self.rival.runs)}"
            )
        elif self.finding is None:
            notes.append("needs at least two shared seeds")
        elif self.finding.detectable is not None:
            seeds, margin = self.finding.seeds_needed, f"{100 * self.margin:g}"
            remedy = (
                f"{seeds} seeds would detect {margin}" if seeds else f"the test set is too small to detect {margin}"
            )
            notes.append(f"these runs can detect {percent(self.finding.detectable)} points; {remedy}")
        if max(self.params_ratio, 1 / self.params_ratio) > 1 + PARAMETER_GAP:
            notes.append(f"{self.params_ratio:.2f}× the rival's parameters")
        if self.mixed_precision_pairs:
            notes.append(f"{self.mixed_precision_pairs} pair(s) differ in precision")
        return "; ".join(notes)

    def as_row(self) -> dict[str, object]:
        model, dataset = self.experiment.subject
        time, interval = self.time_ratio or (None, None)
        low, high = interval or (None, None)
        return (dataclasses.asdict(self.finding) if self.finding else {}) | {
            **{
                "model": model,
                "dataset": dataset,
                "act": self.candidate.act.name,
                "rival": self.rival.act.name,
            },
            **{"n": len(self.pairs), "unstable_act": self.unstable[0], "unstable_rival": self.unstable[1]},
            **{name: getattr(self, name) for name in ("diff", "margin", "params_ratio")},
            **{"time_ratio": time, "time_ratio_low": low, "time_ratio_high": high},
            "verdict": "" if self.verdict == NO_VERDICT else self.verdict,
            "mixed_precision_pairs": self.mixed_precision_pairs,
            "note": self.note(),
            "experiment": self.experiment.title,
        }


def pick_candidate(experiment: Experiment, asked: str | None) -> Entry | None:
    """A trial's own; else the one asked for; else a custom one, AIF, or the best on validation."""
    if experiment.trial:
        return experiment.entry(experiment.trial.arms[0].act_id)
    entries = experiment.entries
    if asked is not None:
        names = {asked, catalogue.find("act", asked)}
        return next((each for each in entries if names & {each.act.name, each.title, each.act_id}), None)
    custom = [each for each in entries if each.act.kind != "builtin"]
    aif = [each for each in entries if each.act.function == "aif"]
    papers = [each for each in aif if each.act.params == catalogue.parameters("aif")]
    return max(custom or papers or aif or entries, key=lambda each: each.final("val_acc") or 0)


def _marks(runs: Sequence[Record]) -> np.ndarray:
    return np.array([np.frombuffer((run.correct or "").encode(), np.uint8) == ord("1") for run in runs])


def compare(experiment: Experiment, candidate: Entry, margin: float | None = None) -> list[Comparison]:
    """`margin` is a fraction; None takes the data set's own."""
    if margin is None:
        margin = MARGINS["digits" if catalogue.about("dataset", experiment.subject[1]).get("digits") else "other"]
    seconds = epoch_seconds(experiment)
    comparisons = []
    for rival in experiment.entries:
        if rival is not candidate:
            ours, theirs = seconds[candidate.act_id], seconds[rival.act_id]
            comparisons.append(
                Comparison(experiment, candidate, rival, margin, of_means(ours, theirs) if ours and theirs else None)
            )
    testable = [each for each in comparisons if len(each.pairs) > 1 and not any(each.unstable)]
    differences = [of_marks(*map(_marks, zip(*each.pairs, strict=True))) for each in testable]
    for comparison, finding in zip(testable, judge(differences, margin), strict=True):
        comparison.finding = finding
    return comparisons


def beats_all(comparisons: Sequence[Comparison]) -> bool:
    """An unfinished trial has no winner: stopping when it looks good would find too many."""
    return not any(each.experiment.is_unfinished_trial for each in comparisons) and all(
        each.verdict == "better" for each in comparisons
    )


def headline(comparisons: Sequence[Comparison]) -> str:
    """One candidate's standing, as a verdict and then its reason."""
    name = comparisons[0].candidate.title
    if beats_all(comparisons):
        return f"better: {name} beats every rival"
    rivals: dict[str, list[str]] = {}
    for each in comparisons:
        rivals.setdefault(each.verdict, []).append(each.rival.title)
    phrases = {
        "worse": "loses to",
        "unstable": "has an unstable comparison with",
        NO_VERDICT: "has too few seeds against",
        "inconclusive": "cannot be told apart from",
        "equivalent": "matches",
        "better": "beats",
    }
    parts = [
        f"{phrase} {', '.join(dict.fromkeys(rivals[verdict]))}"
        for verdict, phrase in phrases.items()
        if verdict in rivals
    ]
    lead = next((verdict for verdict in phrases if verdict in rivals and verdict != "better"), NO_VERDICT)
    return f"{lead}: {name} {'; '.join(parts)}"


def winners(by_experiment: Sequence[Sequence[Comparison]]) -> set[tuple[str, str]]:
    """The rows of Table 1 that the tests allow in bold."""
    found = set()
    for comparisons in by_experiment:
        key = comparisons[0].experiment.key
        found |= {(key, comparisons[0].candidate.act_id)} if beats_all(comparisons) else set()
        found |= {(key, each.rival.act_id) for each in comparisons if each.verdict == "worse"}
    return found


def _times(ratio: Ratio) -> str:
    return f"{ratio.value:.2f}×" + (" ({:.2f} to {:.2f})".format(*ratio.interval) if ratio.interval else "")


def verdict_table(by_experiment: Sequence[Sequence[Comparison]]) -> Table:
    headers = [
        "Candidate",
        "Rival",
        "Verdict",
        "n",
        "Difference",
        "95% interval",
        "p (Holm)",
        "Time",
        "Parameters",
        "Note",
    ]
    table = Table(
        headers,
        [],
        [
            "Differences are in points of test accuracy. "
            "Time, with its 95% interval, and parameters are the candidate's over the rival's."
        ],
    )
    for comparisons in by_experiment:
        table.headings[len(table.rows)] = comparisons[0].experiment.title
        for each in comparisons:
            finding = each.finding
            table.rows.append([
                each.candidate.title,
                each.rival.title,
                Bold(each.verdict) if each.verdict in ("better", "worse") else each.verdict,
                str(len(each.pairs)),
                "" if each.diff is None else points(each.diff),
                f"{points(finding.ci_low)} to {points(finding.ci_high)}" if finding else "",
                f"{finding.p_holm:.2g}" if finding else "",
                _times(each.time_ratio) if each.time_ratio else "",
                f"{each.params_ratio:.2f}×",
                each.note(),
            ])  # fmt: skip
    return table.without_empty_columns()
