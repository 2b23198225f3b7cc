"""The plan of a `compare` trial, in OUT/trials/: which runs searched, and which decide."""

from pathlib import Path

from aifbench.records.files import FORMAT, DamagedRecord, read_json, write_json
from aifbench.records.schema import Stored


class SearchRun(Stored):
    lr: float
    run_id: str


class Arm(Stored):
    """One activation's part in a trial."""

    act: str
    act_id: str
    search: list[SearchRun] = []  # empty with tune=false
    lr: float | None = None  # None until the search has chosen
    on_edge: bool = False  # the best rate is the lowest or highest tried
    final: list[str] = []  # run ids, one a seed


class Trial(Stored):
    """One candidate against its rivals, on one model and data set."""

    format: int = FORMAT
    trial_id: str
    command: str
    model: str
    dataset: str
    arms: list[Arm]  # the candidate first
    same_as: str | None = None  # the built-in that is the same function as the candidate


def write_trial(out: Path, trial: Trial) -> None:
    write_json(out / "trials" / f"{trial.model}-{trial.dataset}-{trial.trial_id}.json", trial)


def read_trials(root: Path) -> tuple[list[Trial], list[str]]:
    """Every trial below `root`, once each, and a message for each that cannot be read."""
    trials, problems = {}, []
    for path in sorted(root.glob("**/trials/*.json")):
        try:
            trial = read_json(path, Trial)
            trials[trial.trial_id] = trial
        except DamagedRecord as error:
            problems.append(str(error))
    return list(trials.values()), problems
