"""One run's folder: its name, its lock, and reading and writing its files."""

__lazy_modules__ = ["filelock"]

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import filelock
import yaml

from aifbench.records.files import DamagedRecord, read_json, reading, write_atomically, write_json
from aifbench.records.schema import FINISHED, Epoch, Learned, Result, Status
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import RunSpec

RESULT, CONFIG, METRICS = "result.json", "config.yaml", "metrics.csv"
CORRECT, LEARNED = "test_correct.txt", "learned.json"
CHECKPOINT, WEIGHTS = "checkpoint.pt", "weights.pt"


@dataclass(frozen=True)
class Record:
    """A run, read whole."""

    folder: Path
    spec: RunSpec
    result: Result
    epochs: list[Epoch]
    correct: str | None  # one "1" or "0" for each test image, when done
    learned: Learned | None


def folder_name(spec: RunSpec, run_id: str) -> str:
    act = re.sub(r"[^A-Za-z0-9.]+", "_", spec.act.name).strip("_.")[:40] or "act"
    return f"{spec.model.kind}-{spec.dataset.name}-{act}-seed{spec.seed}-{run_id}"


def folders_by_id(out: Path) -> dict[str, Path]:
    """The run folders directly in `out`. The id alone finds a run, whatever its label was."""
    return {path.name.rpartition("-")[2]: path for path in sorted(out.glob("*-*")) if path.is_dir()}


def run_lock(folder: Path, run_id: str) -> "filelock.BaseFileLock":
    """Held while a run trains. The system frees it when its holder dies."""
    return filelock.FileLock(folder.parent / ".locks" / run_id)


def _is_locked(folder: Path, run_id: str) -> bool:
    lock = run_lock(folder, run_id)
    try:
        if Path(lock.lock_file).exists():
            lock.acquire(blocking=False)
            lock.release()
    except filelock.Timeout:
        return True
    except OSError:  # a read-only copy
        pass
    return False


def write_config(folder: Path, spec: RunSpec) -> None:
    settings = spec.model_dump(mode="json")
    write_atomically(folder / CONFIG, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))


def write_metrics(folder: Path, epochs: Sequence[Epoch]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(Epoch.model_fields), lineterminator="\n")
    writer.writeheader()
    writer.writerows(epoch.model_dump() for epoch in epochs)
    write_atomically(folder / METRICS, text.getvalue())


def write_correct(folder: Path, correct: Iterable[bool]) -> None:
    write_atomically(folder / CORRECT, "".join("01"[right] for right in correct) + "\n")


def write_result(folder: Path, result: Result) -> None:
    write_json(folder / RESULT, result)


def mark_failed(folder: Path, cause: str) -> None:
    with contextlib.suppress(OSError, DamagedRecord):  # a full disk cannot take the note either
        result = read_json(folder / RESULT, Result)
        if result.status not in FINISHED:
            write_result(folder, result.model_copy(update={"status": "failed", "error": cause}))


def _read_epochs(folder: Path, result: Result) -> list[Epoch]:
    if result.epochs_done == 0:
        return []
    with reading(folder / METRICS) as path:
        text = path.read_text(encoding="utf-8-sig")
        epochs = [Epoch.model_validate(row) for row in csv.DictReader(text.splitlines())]
        # The rows are written first, so an unfinished run may have more than its result counts.
        whole = len(epochs) == result.epochs_done or (
            len(epochs) > result.epochs_done and result.status not in FINISHED
        )
        if not whole or not text.endswith("\n"):
            raise ValueError(f"it does not hold {result.epochs_done} whole rows")
        return epochs


def _read_correct(folder: Path, result: Result) -> str:
    with reading(folder / CORRECT) as path:
        marks = path.read_text().strip()
        if not re.fullmatch(f"[01]{{{result.test_size}}}", marks):
            raise ValueError(f"it does not hold {result.test_size} marks")
        if result.test_acc is None or abs(marks.count("1") / len(marks) - result.test_acc) > 1e-9:
            raise ValueError(f"it disagrees with test_acc in {RESULT}")
        return marks


def read_record(folder: Path) -> Record:
    """Read a run, or raise DamagedRecord."""
    result = read_json(folder / RESULT, Result)
    if result.status == "running" and not _is_locked(folder, result.run_id):
        result = read_json(folder / RESULT, Result)  # it may have just finished
        if result.status == "running":
            result.status = "interrupted"
    with reading(folder / CONFIG) as path:
        spec = RunSpec.model_validate(yaml.load(path.read_bytes(), yaml.CSafeLoader))
    correct = _read_correct(folder, result) if result.status == "done" else None
    learned = read_json(folder / LEARNED, Learned) if (folder / LEARNED).exists() else None
    return Record(folder, spec, result, _read_epochs(folder, result), correct, learned)


def read_records(root: Path) -> tuple[list[Record], list[str]]:
    """Every run at any depth below `root`, once each, and a message for each that cannot be read."""
    if not root.is_dir():
        raise BadInput(f"{root} is not a folder; name the one that `aifbench run` wrote to (its out=)")
    # A folder with metrics and no result is damaged too, and must be named.
    folders = {path.parent for name in (RESULT, METRICS) for path in root.rglob(name)}
    rank: dict[Status, int] = {"done": 2, "diverged": 2, "running": 1}
    records: dict[str, Record] = {}
    problems = []
    for folder in sorted(folders):
        try:
            record = read_record(folder)
        except DamagedRecord as error:
            problems.append(str(error))
            continue
        # Of two copies, the more advanced counts; accuracy has no say.
        twins = [records.get(record.result.run_id, record), record]
        records[record.result.run_id] = max(
            twins, key=lambda twin: (rank.get(twin.result.status, 0), twin.result.epochs_done)
        )
    return list(records.values()), problems
