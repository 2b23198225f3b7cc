"""Table 2: each activation's properties, from its probe."""

import math
from collections.abc import Mapping

from aifbench.records.probes import Probe, Properties
from aifbench.report.tables import Table
from aifbench.spec import catalogue

CSV_COLUMNS = ["act", *Properties.model_fields]


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.4g}".replace("inf", "∞").replace("-", "−")


def continuity_text(order: int | str | None) -> str:
    if isinstance(order, int):
        return "jumps" if order < 0 else "C" + "⁰¹²³"[order]
    return order or "–"


def described(found: Properties) -> dict[str, str]:
    """Each property in words, under its heading."""

    def yes(value: bool | None) -> str:
        return "–" if value is None else "yes" if value else "no"

    ends = [_number(bound if math.isinf(bound) else round(bound, 3) + 0) for bound in (found.minimum, found.maximum)]
    return {
        "Range": " to ".join(ends),
        "Monotonic": yes(found.monotonic),
        "Continuity": continuity_text(found.continuity),
        "Identity near 0": yes(found.identity_near_origin),
        "Zero-centred": f"{yes(found.zero_centred)} ({_number(round(found.mean_output, 2) + 0)})",
        "Saturates": found.saturates or "–",
        "Convex": yes(found.convex),
        "Monotonic f′": yes(found.monotonic_derivative),
        "Largest slope": _number(found.max_slope),
        "Sign of f·f′": ", ".join(found.sign_f_df or "–"),
        "Gain": _number(round(found.gain, 2)),
        "Nearest (gap)": "–"
        if found.nearest is None
        else f"{catalogue.title('act', found.nearest)} ({_number(round(found.nearest_gap or 0, 3))})",
    }


NOTE = (
    "Computed in fp64 from the modules that train. Smooth: no jump up to the fourth derivative. Zero-centred "
    "gives the mean output for a standard normal input; gain keeps the variance from layer to layer. The sign "
    "of f·f′ is for x < 0, then x > 0. The gap is the largest on [−8, 8]."
)


def table2(probes: Mapping[str, Probe]) -> Table:
    """`probes` are by title."""
    rows = [{"Activation": title} | described(probe.properties) for title, probe in probes.items()]
    return Table(list(rows[0]) if rows else ["Activation"], [list(row.values()) for row in rows], [NOTE])


def csv_row(probe: Probe) -> dict[str, object]:
    signs = probe.properties.sign_f_df
    return (
        {"act": probe.act} | probe.properties.model_dump() | {"sign_f_df": signs and "x<0: {}; x>0: {}".format(*signs)}
    )
