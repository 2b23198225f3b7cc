"""Records as a pandas table, for users' own analysis."""

import warnings
from pathlib import Path

import pandas as pd

from aifbench.records.folder import Record, read_records
from aifbench.records.schema import Result

NESTED = {"machines", "growth"}


def _row(record: Record) -> dict[str, object]:
    spec, result = record.spec, record.result
    row = result.model_dump(exclude=NESTED)
    row |= spec.recipe.model_dump(exclude={"name"}) | {"epochs": sum(spec.recipe.epochs)}
    row |= {"recipe": spec.recipe.name} | spec.model_dump(include={"init", "train_size", "image_size"})
    options = spec.model.model_dump(exclude={"kind", "revision"}, exclude_none=True)
    row |= {f"model.{key}": value for key, value in options.items()}
    row |= {f"act.{key}": value for key, value in spec.act.params.items()}
    for epoch in record.epochs[-1:]:
        row |= epoch.model_dump(include={"train_loss", "train_acc", "val_loss", "val_acc"})
    for machine in result.machines[-1:]:
        row |= machine.model_dump(exclude={"versions"})
        row["precision"] = "+".join(dict.fromkeys(each.precision for each in result.machines))
    return row | {"folder": str(record.folder)}


def load_runs(directory: str | Path = "results/runs") -> pd.DataFrame:
    """One row for each run below `directory`. A damaged record is named in a warning and left out."""
    records, problems = read_records(Path(directory).expanduser())
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    if not records:
        return pd.DataFrame(columns=[key for key in Result.model_fields if key not in NESTED])
    return pd.DataFrame(map(_row, records))
