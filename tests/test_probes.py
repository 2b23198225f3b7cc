import json
import math

import pytest
import torch
from helpers import aifbench

from aifbench.activations.factory import ActFactory
from aifbench.probes.networks import gradient_flow, loss_on_segment
from aifbench.probes.numerics import find_faults
from aifbench.probes.properties import measure_properties
from aifbench.spec.activation import act_spec

INF = math.inf


def factory(text):
    return ActFactory(act_spec(text))


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (
            "aif",
            dict(
                monotonic=True,
                continuity=2,
                convex=False,
                max_slope=1.125,
                nearest="leaky_relu",
                nearest_gap=0.05,
                minimum=-INF,
            ),
        ),
        ("aif(x, a=-0.1)", dict(monotonic=False, minimum=0, continuity=2)),
        ("aif(x, eps=0.00001)", dict(continuity=2)),
        (
            "relu",
            dict(
                continuity=0,
                convex=True,
                gain=math.sqrt(2),
                saturates="left",
                mean_output=1 / math.sqrt(2 * math.pi),
            ),
        ),
        ("selu", dict(continuity=0, zero_centred=True, gain=1, convex=False)),
        ("elu", dict(continuity=1, minimum=-1, identity_near_origin=True, monotonic_derivative=True)),
        ("swish", dict(continuity="smooth", minimum=-0.2785, monotonic=False, maximum=INF)),
        ("mish", dict(continuity="smooth", same_as=None)),
        ("tanh", dict(saturates="both", maximum=1, zero_centred=True)),
        ("binary_step", dict(continuity=-1, convex=False, monotonic=True)),
        (
            "maxout",
            dict(elementwise=False, continuity=0, convex=True, monotonic=True, nearest=None, minimum=-INF),
        ),
        ("softmax", dict(elementwise=False, continuity="smooth", minimum=0, maximum=1)),
        ("max(0,x)", dict(same_as="relu")),
        ("x*sigmoid(x)", dict(same_as="swish")),
        ("x*sigmoid(b*x); b=1", dict(nearest="swish", same_as=None)),
        ("min(max(0,x), 50)", dict(nearest="relu", same_as=None, maximum=50)),
        ("max(x - 1.2345, 0)^3", dict(continuity=2, convex=True)),
        ("sqrt(x) if x > 0 else 0", dict(continuity=0, maximum=INF)),
        ("log(1 + x^2)", dict(continuity="smooth", maximum=INF, minimum=0)),
        ("torch.nn:Hardswish", dict(continuity=0, minimum=-0.375)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_properties_are_the_known_ones(act, expected):
    found = measure_properties(factory(act)).model_dump(include=set(expected))
    assert found == pytest.approx(expected, abs=1e-3)


def test_the_papers_one_liner_overflows_in_fp16_where_ours_does_not():
    class OneLiner(ActFactory):
        def __call__(self, channels):
            return torch.fx.symbolic_trace(lambda x: x**3 / (x**2 + 0.01))

    fault = find_faults(OneLiner(act_spec("aif")), torch.float16)[0]
    assert (fault.of, fault.kind) == ("value", "overflows") and 40 < abs(fault.x) <= 41
    assert find_faults(factory("aif"), torch.float16) == []
    assert find_faults(factory("exp(x)"), torch.float32)[0].x == 89


def test_gradient_flow_agrees_with_theory():
    """He's scale keeps ReLU's signal; under it, a linear net's grows by √2 a layer."""
    relu, linear = gradient_flow(factory("relu")), gradient_flow(factory("linear"))
    assert len(relu["He"]) > 50 and 0.1 < relu["He"][0] / relu["He"][-1] < 10
    assert relu["PyTorch's default"][0] < 1e-15 * relu["PyTorch's default"][-1]
    assert 1e5 < linear["He"][0] / linear["LSUV"][0] < 1e10


@pytest.mark.parametrize("act", ["aif", "maxout"])
def test_the_loss_rises_between_two_perfect_fits(act):
    start, middle, end = loss_on_segment(factory(act))
    assert start == end == 0 < middle


def test_inspect_prints_json_and_plots(tmp_path):
    found = json.loads(aifbench("inspect", "aif", "act.a=-0.1", "--json", cwd=tmp_path).stdout)
    assert (found["monotonic"], found["continuity"], found["nearest"]) == (False, 2, "relu")
    assert (tmp_path / found["plot"]).read_bytes().startswith(b"\x89PNG")
