"""How figures look. An activation keeps its colour, dashes and marker in all of them."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from aifbench.report.subjects import builtin_id

# Okabe and Ito's palette for the usual activations, then Paul Tol's muted one; both are colour-blind safe.
FIXED = {
    "aif": "#D55E00",
    "swish": "#0072B2",
    "maxout": "#009E73",
    "relu": "#000000",
    "leaky_relu": "#56B4E9",
    "gelu": "#E69F00",
}
OTHERS = ("#AA4499", "#332288", "#999933", "#882255", "#44AA99", "#CC6677", "#117733", "#777777")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2)), (0, (2, 1)))
MARKERS = "os^DvPX<>"
RC: Any = {
    "text.parse_math": False,  # a $ in a user's label stays a $
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


class Styles:
    def __init__(self, act_ids: Iterable[str]) -> None:
        """Activations without a colour of their own take the next, in the order of `act_ids`."""
        self.colours = {builtin_id(name): colour for name, colour in FIXED.items()}
        for act_id in act_ids:
            self.colours.setdefault(act_id, OTHERS[(len(self.colours) - len(FIXED)) % len(OTHERS)])
        self.places = {act_id: place for place, act_id in enumerate(self.colours)}

    def line(self, act_id: str) -> dict[str, Any]:
        return {"color": self.colours[act_id], "linestyle": DASHES[self.places[act_id] % len(DASHES)]}

    def marked(self, act_id: str) -> dict[str, Any]:
        return self.line(act_id) | {"marker": MARKERS[self.places[act_id] % len(MARKERS)]}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    png: bytes
    pdf: bytes


def short(label: str, width: int = 44) -> str:
    return label if len(label) <= width else f"{label[: width - 12]}…{label[-11:]}"


class Sheet:
    """A figure with a title above its panels, and one legend below them."""

    def __init__(
        self, name: str, title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.4, 2.9)
    ) -> None:
        self.name, self.title = name, title
        width = max(size[0] * columns, 5)
        self.figure = Figure((width, size[1] * rows + 0.7), layout="constrained")
        self.figure.suptitle(textwrap.fill(title, int(12 * width)), fontsize=10.5)
        self.panels: Sequence[Axes] = list(self.figure.subplots(rows, columns, squeeze=False).flat)

    def legend(self, styles: Sequence[tuple[str, dict[str, Any]]]) -> None:
        labels = [short(label) for label, _ in styles]
        width, height = self.figure.get_size_inches()
        columns = max(1, min(len(labels), int(width / (0.75 + 0.075 * max(map(len, labels))))))
        self.figure.set_size_inches(width, height + 0.2 * (len(labels) // columns))
        handles = [Line2D([], [], **style) for _, style in styles]
        legend = self.figure.legend(
            handles, ["·"] * len(labels), loc="outside lower center", ncols=columns, handlelength=3
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)  # given directly, one that starts with _ would be dropped

    def finish(self, note: str = "") -> Picture:
        for panel in self.panels:
            if not panel.has_data():
                panel.set_axis_off()
        png, pdf = io.BytesIO(), io.BytesIO()
        with warnings.catch_warnings(action="ignore"):  # of glyphs that the font lacks
            self.figure.get_layout_engine().execute(self.figure)  # type: ignore[union-attr]
            self.figure.set_layout_engine(None)  # laid out once, for both formats
            self.figure.savefig(png, format="png", dpi=140, metadata={"Software": None})
            self.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Picture(self.name, f"{self.title}. {note}".strip(), png.getvalue(), pdf.getvalue())


mpl.rcParams.update(RC)
