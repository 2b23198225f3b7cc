"""What a run tells the user while it trains, on stderr."""

import sys
from collections.abc import Iterable

from tqdm import tqdm

from aifbench.records.schema import Epoch
from aifbench.run.job import Job

CLEAR_LINE = "\r\x1b[K"


def say(message: str) -> None:
    """One whole line in one write, over any bar, so that workers do not garble each other."""
    sys.stderr.write(f"{CLEAR_LINE if sys.stderr.isatty() else ''}{message}\n")
    sys.stderr.flush()


def with_bar[T](job: Job, epoch: int, batches: Iterable[T], steps: int) -> Iterable[T]:
    """A bar on a terminal, unless runs share it: then the sweep draws one for all."""
    title = f"{job.title}: epoch {epoch}/{sum(job.spec.recipe.epochs)}"
    return tqdm(batches, title, steps, leave=False, unit="step", disable=job.concurrency > 1 or None)


def say_epoch(job: Job, row: Epoch) -> None:
    stage = "" if row.stage == "train" else f" ({row.stage})"
    say(
        f"{job.title}: epoch {row.epoch}/{sum(job.spec.recipe.epochs)}{stage}"
        f"  train loss {row.train_loss:.4f} acc {row.train_acc:.2%}"
        f"  val loss {row.val_loss:.4f} acc {row.val_acc:.2%}  {row.seconds:.1f} s"
    )
