"""One candidate against all its rivals, with Holm's correction."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass

from statsmodels.stats.multitest import multipletests

from aifbench.stats.paired import ALPHA, Difference


@dataclass(frozen=True)
class Finding:
    verdict: str
    diff: float
    ci_low: float
    ci_high: float
    p: float
    p_holm: float
    detectable: float | None = None  # these two only when inconclusive
    seeds_needed: int | None = None


def _holm(p_values: list[float]) -> list[float]:
    gc.freeze()  # statsmodels collects garbage on each call, which would walk through every record
    try:
        return multipletests(p_values, method="holm")[1].tolist()
    finally:
        gc.unfreeze()


def judge(differences: Sequence[Difference], margin: float) -> list[Finding]:
    """`equivalent`, else `better` or `worse`, else `inconclusive`."""
    if not differences:
        return []
    p_holm = _holm([each.p() for each in differences])
    p_equivalent = _holm([each.p_equivalent(margin) for each in differences])
    strictest = ALPHA / len(differences)
    findings = []
    for each, unequal, equal in zip(differences, p_holm, p_equivalent, strict=True):
        numbers = (each.mean, *each.interval(), each.p(), unequal)
        if equal < ALPHA:
            findings.append(Finding("equivalent", *numbers))
        elif unequal < ALPHA:
            findings.append(Finding("better" if each.mean > 0 else "worse", *numbers))
        else:
            findings.append(
                Finding("inconclusive", *numbers, each.detectable(strictest), each.seeds_needed(margin, strictest))
            )
    return findings
