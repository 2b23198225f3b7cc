"""Figures 1 to 4 and 11, and `inspect`'s plot: drawn from probes."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from aifbench.records.probes import Probe
from aifbench.report.style import Picture, Sheet, Styles
from aifbench.report.subjects import EPS_VALUES, SURVEYED, builtin_id
from aifbench.spec import catalogue

TITLES = {"f": "f(x)", "slope": "f′(x)", "curvature": "f″(x)"}
SMALLEST_SHOWN = 1e-30


def _draw(panel: Axes, probe: Probe, which: str, reach: float, **style: object) -> None:
    x, y = np.array(probe.curves.x), np.array(getattr(probe.curves, which))
    panel.plot(x[abs(x) <= 1.05 * reach], y[abs(x) <= 1.05 * reach], **style)  # type: ignore[arg-type]
    panel.set(xlim=(-reach, reach), xlabel="x", title=TITLES[which])


def _gallery(probes: Mapping[str, Probe], styles: Styles) -> Picture:
    sheet = Sheet("fig01_gallery", "Figure 1. The activations that the paper surveys, and AIF", 3, 4, (2.3, 1.9))
    for panel, name in zip(sheet.panels, [*SURVEYED, "aif"], strict=True):
        if probe := probes.get(builtin_id(name)):
            _draw(panel, probe, "f", 4, color=styles.colours[probe.act_id])
            panel.set(title=catalogue.title("act", name), xlabel="")
    return sheet.finish("Softmax is shown for one of two channels, with the other at 0; PReLU at its start.")


def _aif_figures(probes: Mapping[str, Probe], styles: Styles) -> Iterator[Picture]:
    aif, leaky = probes.get(builtin_id("aif")), probes.get(builtin_id("leaky_relu"))
    if aif is None or leaky is None:
        return
    sheet = Sheet("fig02_aif", "Figure 2. AIF, with Leaky ReLU for comparison", 1, 2)
    for panel, reach in zip(sheet.panels, (5, 0.4), strict=True):
        for probe in (aif, leaky):
            _draw(panel, probe, "f", reach, **styles.line(probe.act_id))
    sheet.panels[1].set_title("f(x) near 0")
    sheet.legend([("AIF", styles.line(aif.act_id)), ("Leaky ReLU", styles.line(leaky.act_id))])
    yield sheet.finish()

    sheet = Sheet("fig03_aif_eps", "Figure 3. AIF and its derivative for several eps", 1, 2)
    family = {f"eps = {eps:g}": probes[key] for eps in EPS_VALUES if (key := builtin_id("aif", eps=eps)) in probes}
    for probe in family.values():
        for panel, which in zip(sheet.panels, ("f", "slope"), strict=True):
            _draw(panel, probe, which, 1.5, **styles.line(probe.act_id))
    sheet.legend([(label, styles.line(probe.act_id)) for label, probe in family.items()])
    yield sheet.finish()

    sheet = Sheet("fig04_aif_derivatives", "Figure 4. AIF's first and second derivatives", 1, 2)
    for panel, which in zip(sheet.panels, ("slope", "curvature"), strict=True):
        _draw(panel, aif, which, 1, **styles.line(aif.act_id))
    yield sheet.finish("Below 0 both carry the factor a, which the paper's equations 15 and 16 leave out.")


def _gradient_flow(compared: Mapping[str, Probe], styles: Styles) -> Picture:
    flows = next(iter(compared.values())).gradient_flow
    depth = len(next(iter(flows.values())))
    title = f"Figure 11. Gradient magnitude by layer in a dense network of {depth} layers, before training"
    sheet = Sheet("fig11_gradient_flow", title, 1, len(flows))
    for panel, initialisation in zip(sheet.panels, flows, strict=True):
        for probe in compared.values():
            exponents = np.log10(np.maximum(probe.gradient_flow[initialisation], SMALLEST_SHOWN))
            panel.plot(range(1, depth + 1), exponents, markevery=9, **styles.marked(probe.act_id))
        lowest, highest = panel.get_ylim()
        panel.set_ylim(np.floor(lowest), np.ceil(highest))  # whole decades, so that at least two are labelled
        panel.set(title=f"{initialisation} initialisation", xlabel="layer, from the input")
        panel.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        panel.yaxis.set_major_formatter(FuncFormatter(lambda exponent, _: f"1e{exponent:g}"))
    sheet.panels[0].set_ylabel("weight gradient, root mean square")
    sheet.legend([(label, styles.marked(probe.act_id)) for label, probe in compared.items()])
    return sheet.finish(
        "The geometric mean of 3 seeds. Each panel has its own scale; values below 1e-30 are drawn there."
    )


def function_figures(probes: Mapping[str, Probe], compared: Mapping[str, Probe], styles: Styles) -> Iterator[Picture]:
    """`probes` are by id, and `compared` by title."""
    yield _gallery(probes, styles)
    yield from _aif_figures(probes, styles)
    if compared:
        yield _gradient_flow(compared, styles)


def inspect_figure(probe: Probe, title: str) -> Picture:
    along = "" if probe.properties.elementwise else ", in one channel with the others at 0"
    sheet = Sheet(probe.act_id, title + along, 1, 3)
    for panel, which in zip(sheet.panels, TITLES, strict=True):
        _draw(panel, probe, which, 4, **Styles([probe.act_id]).line(probe.act_id) | {"linestyle": "-"})
    return sheet.finish()
