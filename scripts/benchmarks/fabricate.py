"""Made-up records, to time and test the report with more runs than could be trained for it."""

from pathlib import Path

import numpy as np

from aifbench.cli.compose import make_request
from aifbench.cli.overrides import read_overrides
from aifbench.records import folder as record
from aifbench.records.schema import Epoch, Growth, Machine, Result
from aifbench.spec.ids import identify, stream_seed
from aifbench.spec.settings import RunSpec

TEST_SIZE = 10_000


def specs_of(*overrides: str) -> list[RunSpec]:
    return make_request(read_overrides(overrides, None), None).specs


def fabricate(
    out: Path,
    spec: RunSpec,
    accuracy: float | None,
    threads: int = 1,
    params: int = 1000,
    release: str = "0",
    seconds: float = 10,
) -> Path:
    """A run whose test accuracy is about `accuracy`; None makes it diverge."""
    spec = spec.but(dataset=spec.dataset.model_copy(update={"fingerprint": f"made-up {spec.dataset.name}"}))
    spec = spec.but(image_size=spec.image_size or 224)
    ids = identify(spec)
    random = np.random.default_rng(stream_seed(0, ids.run_id))
    stages = [str(stage) for stage, epochs in enumerate(spec.recipe.epochs) for _ in range(epochs)]
    level = accuracy or 0.1
    epochs = [
        Epoch(
            stage=stage,
            epoch=epoch,
            train_loss=1 / epoch if accuracy else np.nan,
            train_acc=level * (1 - 0.3 / epoch**2),
            val_loss=1 / epoch,
            val_acc=round(level * (1 - 0.2 / epoch**2) + random.normal(0, 0.002), 4),
            lr=spec.recipe.lr,
            seconds=seconds / threads + random.random(),
        )
        for epoch, stage in enumerate(stages, 1)
    ]
    # All runs find the same images hard, as real ones do.
    correct = np.linspace(0, 1, TEST_SIZE) + random.normal(0, 0.005, TEST_SIZE) < level
    machine = Machine(
        device="cpu",
        processor="made up",
        threads=threads,
        concurrency=1,
        precision="fp32",
        compiled=False,
        system="",
        versions={"aifbench": release},
    )
    result = Result(
        status="done" if accuracy else "diverged",
        model=spec.model.kind,
        dataset=spec.dataset.name,
        act=spec.act.name,
        seed=spec.seed,
        act_id=ids.act_id,
        setting_id=ids.setting_id,
        run_id=ids.run_id,
        test_acc=correct.mean() if accuracy else None,
        params=params,
        classes=10,
        test_size=TEST_SIZE,
        majority_share=0.1,
        epochs_done=len(epochs),
        train_seconds=sum(epoch.seconds for epoch in epochs),
        machines=[machine],
        growth=[
            Growth(stage=stage, after_epoch=int(end), val_acc_before=level, val_acc_after=level)
            for stage, end in zip(("wider", "deeper"), np.cumsum(spec.recipe.epochs)[:-1], strict=False)
        ],
    )
    folder = out / record.folder_name(spec, ids.run_id)
    record.write_config(folder, spec)
    record.write_metrics(folder, epochs)
    record.write_correct(folder, correct.tolist())
    record.write_result(folder, result)
    return folder


def fabricate_paper(out: Path, seeds: int) -> None:
    levels = {"aif": 0.84, "swish": 0.83, "maxout": 0.85, "relu": 0.837, "leaky_relu": 0.84}
    for spec in specs_of("experiment=paper", f"seed=range({seeds})"):
        fabricate(out, spec, levels[spec.act.name])
