"""Each claim of the AIF paper beside what was measured, decided by a stated rule."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from aifbench.records.probes import Probe, Properties
from aifbench.report.comparisons import Comparison, compare
from aifbench.report.experiments import PAPER_FIGURES, Experiment
from aifbench.report.subjects import builtin_id
from aifbench.report.table1 import epochs_to, validation_target
from aifbench.report.table2 import described
from aifbench.report.tables import Table, percent, points
from aifbench.spec import catalogue
from aifbench.stats.paired import of_values

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
NOT_COMPARABLE, NOT_RUN = "not comparable", "not run"
REASONABLE_GRADIENT_RATIO = 100


class Claim(NamedTuple):
    claim: str
    verdict: str
    measured: str


def _decide(holds: bool, fails: bool) -> str:
    return SUPPORTED if holds else CONTRADICTED if fails else INCONCLUSIVE


def _measured(comparison: Comparison) -> str:
    text = comparison.verdict
    if comparison.diff is not None:
        text += f": {points(comparison.diff)} points on {len(comparison.pairs)} seed(s)"
    if finding := comparison.finding:
        text += f", 95% interval {points(finding.ci_low)} to {points(finding.ci_high)}"
    return "; ".join(filter(None, [text, comparison.note()]))


class Evidence:
    """AIF's comparisons in the paper's experiments, and the probes."""

    def __init__(self, experiments: Sequence[Experiment], probes: Mapping[str, Probe], margin: float | None) -> None:
        self.probes = probes
        self.comparisons = [
            comparison
            for experiment in experiments
            if experiment.is_papers and (aif := experiment.entry(builtin_id("aif")))
            for comparison in compare(experiment, aif, margin)
        ]

    def each(self, rival: str, figure: int, claim: str, rule: Callable[[Comparison], tuple[str, str]]) -> list[Claim]:
        """One row for each experiment behind a figure of the paper. `claim` has {} for its title."""
        found = [
            Claim(claim.format(each.experiment.title), *rule(each))
            for each in self.comparisons
            if each.rival.act_id == builtin_id(rival) and PAPER_FIGURES[each.experiment.subject] == figure
        ]
        model, dataset = next(subject for subject, number in PAPER_FIGURES.items() if number == figure)
        title = f"{catalogue.title('model', model)} on {catalogue.title('dataset', dataset)}"
        lacking = f"needs: aifbench run model={model} dataset={dataset} act=aif,{rival} seed='range(5)'"
        return found or [Claim(claim.format(title), NOT_RUN, lacking)]

    def of_probe(self, claim: str, rule: Callable[[Probe], tuple[str, str]], **params: float) -> Claim:
        probe = self.probes.get(builtin_id("aif", **params))
        return Claim(claim, *rule(probe)) if probe else Claim(claim, NOT_RUN, "its probe is missing")


def _is_better(each: Comparison) -> tuple[str, str]:
    return _decide(each.verdict == "better", each.verdict in ("worse", "equivalent")), _measured(each)


def _differs(each: Comparison) -> tuple[str, str]:
    return _decide(each.verdict in ("better", "worse"), each.verdict == "equivalent"), _measured(each)


def _leads_by_two(each: Comparison) -> tuple[str, str]:
    too_small = each.finding is not None and each.finding.ci_high < 0.02
    return _decide(each.verdict == "better" and not too_small, too_small), _measured(each)


def _epochs(each: Comparison) -> tuple[dict[int, int], dict[int, int], str]:
    target = validation_target(each.experiment)
    ours, theirs = epochs_to(target, each.candidate), epochs_to(target, each.rival)
    if not ours or not theirs:
        return ours, theirs, "no run of one side learned"
    means = [sum(epochs.values()) / len(epochs) for epochs in (ours, theirs)]
    return ours, theirs, f"{means[0]:.1f} against {means[1]:.1f} epochs to {percent(target)}% on validation"


def _converges_sooner(each: Comparison) -> tuple[str, str]:
    ours, theirs, text = _epochs(each)
    if each.finding is None:
        return INCONCLUSIVE, f"{text}; {each.note()}"
    low, high = of_values([ours[seed] - theirs[seed] for seed in sorted(ours.keys() & theirs.keys())]).interval()
    return _decide(high < 0, low >= 0), f"{text}; 95% interval of the difference {low:+.1f} to {high:+.1f}"


def _absolute_accuracy(each: Comparison) -> tuple[str, str]:
    return NOT_COMPARABLE, "; ".join(
        f"{entry.title} {percent(entry.final('train_acc')) or '–'} training, "
        f"{percent(entry.final('val_acc')) or '–'} validation"
        for entry in (each.candidate, each.rival)
    )


def _property(heading: str, holds: Callable[[Properties], object]) -> Callable[[Probe], tuple[str, str]]:
    def rule(probe: Probe) -> tuple[str, str]:
        return _decide(bool(holds(probe.properties)), True), f"{heading}: {described(probe.properties)[heading]}"

    return rule


def _loss_is_convex(probe: Probe) -> tuple[str, str]:
    start, middle, end = probe.loss_on_segment
    text = f"a two-unit network has loss {start:g} and {end:g} at two sets of weights, and {middle:.3g} halfway"
    return _decide(False, middle > (start + end) / 2), text


def _gradient_survives(probe: Probe) -> tuple[str, str]:
    ratios = {name: sizes[0] / sizes[-1] if sizes[-1] else 0 for name, sizes in probe.gradient_flow.items()}
    kept = [1 / REASONABLE_GRADIENT_RATIO <= ratio <= REASONABLE_GRADIENT_RATIO for ratio in ratios.values()]
    layers = len(next(iter(probe.gradient_flow.values())))
    text = ", ".join(f"{ratio:.2g} with {name}" for name, ratio in ratios.items())
    return _decide(all(kept), not any(kept)), f"the first of {layers} layers' gradient over the last's: {text}"


def _mathematics(evidence: Evidence) -> Iterator[Claim]:
    def order(found: Properties) -> float:
        return math.inf if found.continuity == "smooth" else found.continuity or 0

    rules: list[tuple[str, str, Callable[[Properties], object]]] = [
        ("AIF is monotonic for a > 0", "Monotonic", lambda p: p.monotonic),
        ("AIF is smooth, in the paper's sense: C¹ and C²", "Continuity", lambda p: order(p) >= 2),
        (
            "AIF is unbounded above and below for a > 0",
            "Range",
            lambda p: -p.minimum == p.maximum == math.inf,
        ),
        ("AIF does not saturate", "Saturates", lambda p: p.saturates == "no"),
        ("AIF is not the identity near 0", "Identity near 0", lambda p: not p.identity_near_origin),
        ("AIF is zero-centred", "Zero-centred", lambda p: p.zero_centred),
        (
            "f·f′ is negative below 0 and positive above (equation 17)",
            "Sign of f·f′",
            lambda p: p.sign_f_df == ("−", "+"),
        ),
    ]
    yield evidence.of_probe("AIF is non-linear", _is_non_linear)
    for claim, heading, holds in rules:
        yield evidence.of_probe(claim, _property(heading, holds))
    yield evidence.of_probe(
        "With a < 0, AIF is not monotonic", _property("Monotonic", lambda p: not p.monotonic), a=-0.1
    )
    yield evidence.of_probe(
        "With a < 0, AIF is bounded below", _property("Range", lambda p: p.minimum > -math.inf), a=-0.1
    )
    yield evidence.of_probe("The slope is near 0 at the origin", _flat_at_origin)
    yield evidence.of_probe("Equations 15 and 16 give AIF's derivatives", _equations_hold)
    if swish := evidence.probes.get(builtin_id("swish")):
        text = f"Swish is {described(swish.properties)['Continuity']}"
        yield Claim(
            "Being C² sets AIF apart from other activations",
            _decide(False, order(swish.properties) >= 2),
            text,
        )
    yield evidence.of_probe("The error surface is convex", _loss_is_convex)
    yield evidence.of_probe("The error surface stays convex with a < 0", _loss_is_convex, a=-0.1)


def _is_non_linear(probe: Probe) -> tuple[str, str]:
    low, high = min(probe.curves.slope), max(probe.curves.slope)
    return _decide(high > low, True), f"its slope ranges from {low:.3f} to {high:.4g}"


def _flat_at_origin(probe: Probe) -> tuple[str, str]:
    slope = max(abs(slope) for x, slope in zip(probe.curves.x, probe.curves.slope, strict=True) if abs(x) < 0.001)
    return _decide(slope < 0.01, True), f"at most {slope:.1g} for |x| < 0.001"


def _equations_hold(probe: Probe) -> tuple[str, str]:
    eps = catalogue.parameters("aif")["eps"]
    samples = zip(probe.curves.x, probe.curves.slope, strict=True)
    ratios = {x > 0: slope / (x * x * (x * x + 3 * eps) / (x * x + eps) ** 2) for x, slope in samples if x}
    text = f"the slope is {ratios[True]:.2f} times equation 15 above 0, and {ratios[False]:.2f} times below"
    return _decide(all(abs(ratio - 1) < 1e-3 for ratio in ratios.values()), True), text


def _is_cheap(evidence: Evidence) -> Claim:
    claim = "AIF is cheap to compute"
    aif, swish = (evidence.probes.get(builtin_id(name)) for name in ("aif", "swish"))
    if aif is None or swish is None:
        return Claim(claim, NOT_RUN, "a probe is missing")
    alone = aif.cost.against_relu / swish.cost.against_relu
    text = f"uncompiled, forward and backward take {alone:.1f} times Swish's time"
    epochs = [each.time_ratio for each in evidence.comparisons if each.rival.act_id == swish.act_id and each.time_ratio]
    if not epochs:
        return Claim(claim, _decide(alone <= 1.1, False), f"{text}; no epochs were timed")
    values = [each.value for each in epochs]
    text += f"; an epoch takes {min(values):.2f} to {max(values):.2f} times as long"
    intervals = [each.interval for each in epochs if each.interval]
    if len(intervals) < len(epochs):
        return Claim(claim, INCONCLUSIVE, f"{text}; an interval needs two timed runs of each")
    low, high = min(low for low, _ in intervals), max(high for _, high in intervals)
    return Claim(claim, _decide(high <= 1.1, low > 1.1), f"{text}, and the 95% intervals span {low:.2f} to {high:.2f}")


def claims_table(experiments: Sequence[Experiment], probes: Mapping[str, Probe], margin: float | None) -> Table:
    """Each heading states the rule for the claims under it."""
    evidence = Evidence(experiments, probes, margin)
    figures = sorted(set(PAPER_FIGURES.values()))
    sections = {
        "Accuracy. Supported if the verdict is better; contradicted if it is worse or equivalent.": [
            claim for figure in figures for claim in evidence.each("swish", figure, "AIF beats Swish: {}", _is_better)
        ],
        "ResNet20's lead. Contradicted if the interval lies below 2 points; else supported if the verdict is better.": (
            evidence.each("swish", 9, "AIF leads Swish by 2 points: {}", _leads_by_two)
        ),
        "Convergence. Supported if the paired 95% interval of the epochs to a shared target lies below 0; "
        "contradicted if no part of it does.": (
            evidence.each("swish", 8, "AIF converges sooner than Swish: {}", _converges_sooner)
        ),
        "Absolute figures. They rest on settings that the paper does not give, so ours only stand beside them.": [
            *evidence.each(
                "swish",
                8,
                "12 epochs against Swish's 43: {}",
                lambda each: (NOT_COMPARABLE, _epochs(each)[2]),
            ),
            *evidence.each(
                "swish", 9, "85% training and 80% validation, against 82.5% and 78%: {}", _absolute_accuracy
            ),
        ],
        "Mathematics. Supported if the probe finds the property, else contradicted. Zero-centred means a mean output "
        "within 5% of its size, for a standard normal input. One counterexample settles convexity.": [
            *_mathematics(evidence)
        ],
        "Gradient flow. Supported if the first layer's gradient is within a factor of 100 of the last's with every "
        "initialisation; contradicted if with none.": [
            evidence.of_probe("AIF overcomes vanishing gradients in more than 50 layers", _gradient_survives)
        ],
        "Cost. Supported if the 95% interval of an epoch's time over Swish's lies below 1.1 in every timed experiment; "
        "contradicted if it lies above in every one.": [_is_cheap(evidence)],
        "The question that the paper leaves out. Supported if the verdict is better or worse; contradicted if it is "
        "equivalent.": [
            claim
            for figure in figures
            for claim in evidence.each("leaky_relu", figure, "AIF differs from Leaky ReLU: {}", _differs)
        ],
    }
    table = Table(["Claim", "Verdict", "Measured"], [])
    for rule, claims in sections.items():
        table.headings[len(table.rows)] = rule
        table.rows += map(list, claims)
    return table
