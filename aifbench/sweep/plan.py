"""From the specs that a command names to the jobs that are still to do."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from aifbench.records.files import DamagedRecord
from aifbench.records.folder import (
    RESULT,
    folder_name,
    folders_by_id,
    read_record,
    write_config,
    write_result,
)
from aifbench.records.schema import FINISHED
from aifbench.run.job import Job, kernels_of
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import identify
from aifbench.spec.settings import RunSpec


@dataclass
class Plan:
    """Everything by run id, in order of seed, so that a half-finished table is balanced."""

    specs: dict[str, RunSpec] = field(default_factory=dict)
    folders: dict[str, Path] = field(default_factory=dict)
    pending: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def find_folders(self) -> None:
        existing = {out: folders_by_id(out) for out in {spec.out for spec in self.specs.values()}}
        for run_id, spec in self.specs.items():
            self.folders[run_id] = existing[spec.out].get(run_id, spec.out / folder_name(spec, run_id))


def check_writable(out: Path) -> None:
    nearest = next(path for path in [out, *out.absolute().parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise BadInput(f"out={out} is refused: {nearest} is not a folder that you can write to")


def _is_finished(folder: Path, spec: RunSpec) -> bool:
    if not (folder / RESULT).exists():
        return False
    record = read_record(folder)
    if record.result.status not in FINISHED:
        return False
    if spec.act.named and spec.act.name != record.result.act:
        write_config(folder, record.spec.but(act=spec.act))
        write_result(folder, record.result.model_copy(update={"act": spec.act.name}))
    return True


def make_plan(specs: list[RunSpec]) -> Plan:
    plan = Plan()
    for spec in sorted(specs, key=lambda spec: spec.seed):
        plan.specs.setdefault(identify(spec).run_id, spec)
    plan.find_folders()
    for run_id, spec in plan.specs.items():
        try:
            if not _is_finished(plan.folders[run_id], spec):
                plan.pending.append(run_id)
        except DamagedRecord as error:
            plan.failures[run_id] = str(error)
    return plan


def make_jobs(plan: Plan, concurrency: int, threads: int, sharers: int | None) -> dict[str, Job]:
    users = Counter(map(kernels_of, plan.specs.values()))
    return {
        run_id: Job(
            plan.specs[run_id],
            plan.folders[run_id],
            threads,
            concurrency,
            sharers=sharers or users[kernels_of(plan.specs[run_id])],
        )
        for run_id in plan.pending
    }
