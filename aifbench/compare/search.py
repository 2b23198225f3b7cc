"""The grid of learning rates, which grows for all activations alike."""

from collections.abc import Iterable, Mapping

from aifbench.records.folder import Record

FACTOR = 3
MOST_GROWTHS = 2
SEARCH_SEED = 999_983  # no final run may use it


def rate_at(centre: float, step: int) -> float:
    """Rounded, so that a rate can be typed back in to get the same run."""
    return float(f"{centre * FACTOR**step:.3g}") if step else centre


def best_step(runs: Mapping[int, Record]) -> int | None:
    """By validation accuracy after the last epoch, then by loss. None if all diverged."""
    last = {step: run.epochs[-1] for step, run in runs.items() if run.result.status == "done"}
    return max(last, key=lambda step: (last[step].val_acc, -last[step].val_loss), default=None)


def grown(grid: range, best: Iterable[int | None]) -> range:
    """One step wider on each side that holds a winner. If all rates diverged, lower ones may not."""
    winners = {grid[0] if step is None else step for step in best}
    return range(grid.start - (grid[0] in winners), grid.stop + (grid[-1] in winners))
