import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower

from aifbench.stats.paired import Difference, of_marks, of_values
from aifbench.stats.ratio import of_means
from aifbench.stats.verdict import judge


def simulate(generator, seeds, lead=0.0, quirk=0.0, images=1000):
    """Four rivals and a candidate. `quirk` is how much an activation suits single images, on average not at all."""
    ease = generator.uniform(0.5, 0.85, images)

    def marks(bonus):
        chance = ease + bonus + generator.uniform(-quirk, quirk, images) + generator.normal(0, 0.003, (seeds, 1))
        return generator.random((seeds, images)) < chance

    candidate = marks(lead)
    return [finding.verdict for finding in judge([of_marks(candidate, marks(0)) for _ in range(4)], 1e-6)]


@pytest.fixture(autouse=True)
def no_power_analysis(monkeypatch, request):
    if "simulated" in request.node.name:  # it is slow, and no verdict depends on it
        monkeypatch.setattr(Difference, "detectable", lambda *_: 0)
        monkeypatch.setattr(Difference, "seeds_needed", lambda *_: 0)


@pytest.mark.parametrize(("seeds", "quirk"), [(2, 0), (5, 0), (20, 0), (20, 0.15)])
def test_simulated_equal_activations_get_a_false_verdict_at_most_one_time_in_twenty(seeds, quirk):
    generator = np.random.default_rng(seeds)
    false = [bool({"better", "worse"} & set(simulate(generator, seeds, quirk=quirk))) for _ in range(400)]
    assert np.mean(false) <= 0.05


def test_simulated_lead_is_found():
    generator = np.random.default_rng(0)
    assert np.mean([simulate(generator, 10, lead=0.04) == ["better"] * 4 for _ in range(50)]) > 0.8


def test_plain_differences_are_scipys_paired_t():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 7))
    found, reference = of_values(ours - theirs), stats.ttest_rel(ours, theirs)
    assert (found.p(), *found.interval()) == pytest.approx((reference.pvalue, *reference.confidence_interval()))


def test_with_identical_seeds_only_the_test_sets_error_remains():
    gaps = np.array([1] * 30 + [-1] * 10 + [0] * 960)
    found = of_marks(np.tile(gaps > 0, (5, 1)), np.tile(gaps < 0, (5, 1)))
    assert (found.mean, found.standard_error()) == pytest.approx((0.02, stats.sem(gaps)))


def test_two_seeds_that_tie_by_luck_prove_nothing():
    ours, theirs = np.zeros((2, 2, 1000), bool)
    ours[0, :21], theirs[0, 100:120], ours[1, 200:221], theirs[1, 300:320] = True, True, True, True
    assert of_marks(ours, theirs).p() > 0.5


def test_power_analysis_matches_statsmodels():
    found = Difference(mean=0, seeds=6, seed_variance=0.004**2)
    assert found.detectable(0.025) == pytest.approx(
        0.004 * TTestPower().solve_power(nobs=6, alpha=0.025, power=0.8), rel=1e-3
    )
    assert found.seeds_needed(0.003, 0.025) == np.ceil(TTestPower().solve_power(0.75, alpha=0.025, power=0.8))
    assert Difference(0, 6, 0.004**2, shared_variance=0.002**2).seeds_needed(0.003, 0.025) is None


def test_verdicts_and_holms_correction():
    means = {"equivalent": 0.0015, "better": 0.02, "worse": -0.02, "inconclusive": 0.002}
    variances = [1e-7, 1e-5, 1e-5, 1e-4]
    findings = judge(
        [Difference(mean, 10, variance) for mean, variance in zip(means.values(), variances, strict=True)],
        0.003,
    )
    assert [finding.verdict for finding in findings] == list(means)
    assert findings[0].p_holm < 0.05  # real, but too small to matter
    assert [finding.p_holm / finding.p for finding in findings] == pytest.approx([2, 4, 4, 1])
    assert judge([Difference(0, 3, 0)], 0.003)[0].verdict == "equivalent"


@pytest.mark.parametrize("runs", [(2, 2), (3, 5), (10, 10)], ids=str)
def test_a_ratios_interval_holds_the_truth_95_times_in_100(runs):
    generator = np.random.default_rng(0)
    trials = [of_means(generator.normal(60, 9, runs[0]), generator.normal(40, 3, runs[1])) for _ in range(2000)]
    assert 0.92 < np.mean([low < 1.5 < high for _, (low, high) in trials]) < 0.985


def test_a_ratio_of_single_or_equal_times():
    assert of_means([3.0], [2.0, 2.0]) == (1.5, None)
    assert of_means([3.0, 3.0], [2.0, 2.0]) == (1.5, (1.5, 1.5))
