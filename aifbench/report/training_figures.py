"""Figures 5 to 10, and what activations with parameters learned."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from aifbench.report.experiments import PAPER_FIGURES, Entry, Experiment
from aifbench.report.style import Picture, Sheet, Styles, short

FIGURE_OF_MODEL = {model: number for (model, _), number in PAPER_FIGURES.items()}


def _curves(entry: Entry, column: str) -> np.ndarray:
    """Per cent, as (seed, epoch)."""
    return 100 * np.array([[getattr(epoch, column) for epoch in run.epochs] for run in entry.done])


def _mean_with_band(panel: Axes, curves: np.ndarray, style: dict[str, object]) -> None:
    epochs, mean = np.arange(1, curves.shape[1] + 1), curves.mean(0)
    panel.plot(epochs, mean, markevery=max(1, len(epochs) // 12), **style)  # type: ignore[arg-type]
    if len(curves) > 1:
        spread = curves.std(0, ddof=1)
        panel.fill_between(epochs, mean - spread, mean + spread, color=style["color"], alpha=0.13, linewidth=0)


def _mark_growth(panels: Sequence[Axes], entry: Entry) -> None:
    for growth in entry.first.result.growth:
        for panel in panels:
            panel.axvline(growth.after_epoch + 0.5, color="#888888", linewidth=0.8)
            panel.text(
                growth.after_epoch + 0.6,
                0.02,
                growth.stage,
                transform=panel.get_xaxis_transform(),
                color="#555555",
            )


def accuracy_curves(experiment: Experiment, styles: Styles, is_first: bool) -> Picture:
    """`is_first` among the experiments on its model and data set: that one gets the plain file name."""
    entries = [entry for entry in experiment.entries if entry.done]
    model, dataset = experiment.subject
    number = PAPER_FIGURES.get(experiment.subject) or FIGURE_OF_MODEL.get(model)
    stem = f"fig{number:02}" if number else "curves"
    name = f"{stem}_{model}_{dataset}{'' if is_first else f'_{experiment.key[:6]}'}"
    prefix = "" if number is None else f"Figure {number}. " if experiment.is_papers else f"After Figure {number}. "
    sheet = Sheet(name, prefix + experiment.title, 1, 3 if len(entries) > 1 else 2)
    train, val, *gap = sheet.panels
    # The curves lie too close to read, so a third panel takes away what they share.
    shared = np.median([_curves(entry, "val_acc").mean(0) for entry in entries], axis=0)
    for entry in entries:
        style = styles.marked(entry.act_id)
        _mean_with_band(train, _curves(entry, "train_acc"), style)
        _mean_with_band(val, _curves(entry, "val_acc"), style)
        for panel in gap:
            _mean_with_band(panel, _curves(entry, "val_acc") - shared, style)
    titles = [
        "Training accuracy (%)",
        "Validation accuracy (%)",
        "Validation, less the median activation (points)",
    ]
    for panel, title in zip(sheet.panels, titles, strict=False):
        panel.set(title=title, xlabel="epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _mark_growth(sheet.panels, entries[0])
    sheet.legend(
        [(f"{short(entry.title, 34)} (n={len(entry.done)})", styles.marked(entry.act_id)) for entry in entries]
    )
    return sheet.finish("The mean over seeds, with a band of one standard deviation. Diverged runs are left out.")


def learned_figures(experiment: Experiment) -> Iterator[Picture]:
    for entry in experiment.entries:
        logs = [run.learned for run in entry.done if run.learned]
        if not logs:
            continue
        history: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(list))
        )
        for value in (value for log in logs for value in log.history):
            history[value.name][value.site][value.epoch].append(value.mean)
        sites, names = list(logs[0].final), list(history)[:3]
        colours = dict(zip(sites, colormaps["viridis"](np.linspace(0, 0.9, len(sites))), strict=True))
        name = f"learned_{'_'.join(experiment.subject)}_{experiment.key[:6]}_{entry.act_id[:6]}"
        sheet = Sheet(name, f"What {short(entry.title)} learned: {experiment.title}", 1, len(names) + 1)
        for panel, parameter in zip(sheet.panels, names, strict=False):
            for site, by_epoch in history[parameter].items():
                panel.plot(list(by_epoch), [np.mean(values) for values in by_epoch.values()], color=colours[site])
            panel.set(title=parameter, xlabel="epoch")
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        shapes, start = sheet.panels[-1], {"color": "#888888", "linestyle": "--"}
        for site in sites:
            shapes.plot(logs[0].x, np.mean([log.final[site] for log in logs], axis=0), color=colours[site])
        shapes.plot(logs[0].x, logs[0].initial, **start)  # type: ignore[arg-type]
        shapes.set(title="f(x) after training", xlabel="x")
        named = sites if len(sites) <= 6 else [sites[0], sites[len(sites) // 2], sites[-1]]
        sheet.legend([("at the start", start), *((site, {"color": colours[site]}) for site in named)])
        yield sheet.finish("One line a site, lighter with depth: the mean over seeds and channels.")
