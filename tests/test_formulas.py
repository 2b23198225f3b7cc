import math

import pytest
import torch

from aifbench.activations.factory import ActFactory
from aifbench.cli.overrides import split_activations
from aifbench.spec.activation import act_spec
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import act_id

POINTS = [-2.5, -0.3, 0.2, 1.7]


def module(formula):
    return ActFactory(act_spec(formula))(1)


@pytest.mark.parametrize(
    ("formula", "reference"),
    [
        ("x^3/(x^2+0.01)", lambda x: x**3 / (x**2 + 0.01)),
        ("f(x) = −0.5 × 𝑥³ · (x²+1)⁻¹", lambda x: -0.5 * x**3 / (x**2 + 1)),
        ("-x^2 + 2^x", lambda x: -(x**2) + 2**x),
        ("max(0.1*x, x)", lambda x: max(0.1 * x, x)),
        ("min(max(x, -1), 1) + clip(x, 0, 0.5)", lambda x: min(max(x, -1), 1) + min(max(x, 0), 0.5)),
        ("x if x >= 0 else 0.1*x", lambda x: x if x >= 0 else 0.1 * x),
        ("where(-1 < x < 1 or x > 5, x, e*pi)", lambda x: x if -1 < x < 1 else math.e * math.pi),
        ("x*(x > 0)", lambda x: max(x, 0)),
        ("x*erf(softplus(x))", lambda x: x * math.erf(math.log1p(math.exp(x)))),
        (
            "x*tanh(sqrt(2/pi)*x) + arctan(x)",
            lambda x: x * math.tanh(math.sqrt(2 / math.pi) * x) + math.atan(x),
        ),
        (
            "aif(x, eps=0.1) - leaky_relu(x, 0.2)",
            lambda x: (1 if x > 0 else 0.1) * x**3 / (x * x + 0.1) - max(0.2 * x, x),
        ),
        ("α*x*sigmoid(keys*x); α=2, keys=0.5", lambda x: 2 * x / (1 + math.exp(-0.5 * x))),
    ],
)
def test_formula_computes_what_python_would(formula, reference):
    x = torch.tensor(POINTS, dtype=torch.float64, requires_grad=True)
    assert module(formula)(x).tolist() == pytest.approx([reference(each) for each in POINTS])
    assert torch.autograd.gradcheck(module(formula), x)


@pytest.mark.parametrize(
    ("formula", "x", "slope"),
    [
        ("sqrt(x) if x > 0 else 0", -1, 0),
        ("x if x > 0 else exp(x) - 1", 200, 1),
        ("log(b*x) if x > 0 else b*x; b=2", -1, 2),
        ("min(exp(x), 6)", 200, 0),
        ("min(exp(x), x)", 200, 1),
        ("max(0, x)", 0, 0),
        ("min(x, 1)", 1, 0),
        ("max(x, 0.5*x)", 0, 0.75),
    ],
)
def test_untaken_branches_and_ties(formula, x, slope):
    act, x = module(formula), torch.tensor([float(x)], requires_grad=True)
    act(x).backward()
    assert x.grad.item() == slope
    assert all(parameter.grad.isfinite() for parameter in act.parameters())


def test_formula_works_in_at_least_fp32():
    y = module("x^3/(x^2+0.01)")(torch.tensor([100.0], dtype=torch.float16))
    assert y.dtype == torch.float16 and y.item() == 100


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (
            "x² + sigmod(x)",
            r"character 6: unknown function 'sigmod'. Did you mean sigmoid\?\n  x² \+ ▶sigmod",
        ),
        ("2x + x", "a product needs its"),
        ("x*b", "character 3: unknown name 'b'"),
        ("x*9^9^9^9", "too large"),
        ("9^9^9^9", "too large"),
        ("x/(1/0)", "undefined"),
        ("x+" * 500 + "x", "over the limit of 1,000"),
        ("-" * 900 + "x", "nests"),
        ("(" * 400 + "x" + ")" * 400, "nested"),
        ("__import__('os').system('true') + x", "no attributes"),
        ("x + (lambda: 1)()", "only numbers"),
        ("x # + 1", "no meaning"),
        ("x; b=1", "never uses b"),
        ("x*b; b=one", "learnable parameters"),
        ("maxout(x)", "works on channels"),
        ("x if x else 0", "a comparison"),
        ("3+4", "never uses x"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(BadInput, match=message):
        act_spec(formula)


def test_layout_does_not_make_another_activation_but_a_start_does():
    assert act_id(act_spec("f(x) = x² / 2")) == act_id(act_spec("x**2.0/2"))
    assert act_id(act_spec("b*x; b=1", {"b": 2})) == act_id(act_spec("b*x;b=2.0")) != act_id(act_spec("b*x; b=1"))


def test_only_commas_between_activations_split_a_sweep():
    assert split_activations("relu,max(0,x),a*x+b; a=1, b=2,'x,y.py:F'") == [
        "relu",
        "max(0,x)",
        "a*x+b; a=1, b=2",
        "x,y.py:F",
    ]
    assert split_activations("[relu, aif(x, eps=1)]") == ["relu", "aif(x, eps=1)"]
