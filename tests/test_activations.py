"""The built-in activations against the papers' equations and mpmath."""

import mpmath
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aifbench.activations import AIF, Maxout
from aifbench.activations.factory import ActFactory
from aifbench.spec import catalogue
from aifbench.spec.activation import act_spec

DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
BITS = {2: torch.int16, 4: torch.int32, 8: torch.int64}
mpmath.mp.dps = 60
SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
EQUATIONS = {
    "aif": lambda x: (1 if x >= 0 else 0.1) * x**3 / (x**2 + 0.01),
    "swish": lambda x: x / (1 + mpmath.exp(-x)),
    "relu": lambda x: max(0, x),
    "leaky_relu": lambda x: max(0.1 * x, x),
    "prelu": lambda x: max(0.25 * x, x),
    "elu": lambda x: x if x >= 0 else mpmath.expm1(x),
    "selu": lambda x: SELU_SCALE * (x if x >= 0 else SELU_ALPHA * mpmath.expm1(x)),
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "tanh": mpmath.tanh,
    "linear": lambda x: x,
    "binary_step": lambda x: int(x >= 0),
    "gelu": lambda x: x * mpmath.ncdf(x),
    "mish": lambda x: x * mpmath.tanh(mpmath.log1p(mpmath.exp(x))),
}


def builtin(name, channels=1):
    return ActFactory(act_spec(name))(channels).double()


def value_and_slopes(module, x):
    x = x.clone().requires_grad_()
    y = module(x)
    (first,) = torch.autograd.grad(y.sum(), x, create_graph=True)
    return y, first, torch.autograd.grad(first.sum(), x)[0]


@pytest.mark.parametrize("name", EQUATIONS)
def test_builtin_follows_its_equation(name):
    points = [-5.0, -1.0, -0.1, 0.0, 0.1, 0.7, 3.0]
    found = builtin(name)(torch.tensor(points, dtype=torch.float64)[:, None])
    assert found.flatten().tolist() == pytest.approx([float(EQUATIONS[name](x)) for x in points], abs=1e-12)


def test_softmax_gives_the_papers_example():
    assert builtin("softmax")(torch.tensor([[1.8, 0.9, 0.68]]))[0].tolist() == pytest.approx(
        [0.58, 0.23, 0.19], abs=0.005
    )


@pytest.mark.parametrize("name", catalogue.entries("act"))
def test_builtin_gradients_match_finite_differences(name):
    x = torch.randn(3, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(builtin(name, 4), x)
    assert torch.autograd.gradgradcheck(builtin(name, 4), x)


def test_aif_worked_values():
    f, first, second = value_and_slopes(AIF(), torch.tensor([0, 0.1, -0.1, 0.5, -2], dtype=torch.float64))
    assert f.tolist() == pytest.approx([0, 0.05, -0.005, 0.480769, -0.199501], abs=1e-6)
    assert first.tolist() == pytest.approx([0, 1, 0.1, 1.035503, 0.100248], abs=1e-6)
    assert second[:3].tolist() == pytest.approx([0, 5, -0.5])
    assert torch.autograd.gradgradcheck(AIF(), torch.zeros(1, dtype=torch.float64, requires_grad=True), eps=1e-9)


@given(st.floats(-50, 50), st.floats(1e-4, 10), st.floats(-1, 1))
def test_aif_derivatives_are_equations_15_and_16_times_s(x, eps, a):
    _, first, second = value_and_slopes(AIF(eps, a), torch.tensor(x, dtype=torch.float64))
    s = 1 if x >= 0 else a
    assert first.item() == pytest.approx(s * x**2 * (x**2 + 3 * eps) / (x**2 + eps) ** 2, abs=1e-12)
    assert second.item() == pytest.approx(-s * 2 * eps * x * (x**2 - 3 * eps) / (x**2 + eps) ** 3, abs=1e-9)


def random_floats(dtype, count):
    """Every bit pattern of a 16-bit type; otherwise random ones, values near the bend, and the extremes."""
    generator, info = torch.Generator().manual_seed(0), torch.finfo(dtype)
    if dtype.itemsize == 2:
        x = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)
    else:
        patterns = torch.empty(count, dtype=torch.int64).random_(-(2**63), None, generator=generator).view(dtype)
        x = torch.cat(
            [
                patterns,
                torch.randn(count, generator=generator, dtype=dtype),
                torch.tensor([info.max, info.min], dtype=dtype),
            ]
        )
    return x[x.isfinite()]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(("eps", "a"), [(0.01, 0.1), (1e-6, -1.0), (3.0, 1.0)])
def test_aif_is_finite_and_within_four_rounding_steps(dtype, eps, a):
    x = random_floats(dtype, 500).requires_grad_()
    y = AIF(eps, a)(x)
    assert y.dtype == dtype and y.isfinite().all()
    assert torch.autograd.grad(y, x, torch.ones_like(y))[0].isfinite().all()
    info, smallest_square = torch.finfo(dtype), torch.finfo(torch.promote_types(dtype, torch.float32)).tiny
    every = 37 if dtype.itemsize == 2 else 1
    for given_x, found in zip(map(mpmath.mpf, x.tolist()[::every]), y.tolist()[::every], strict=True):
        if given_x**2 >= smallest_square:
            exact = (1 if given_x >= 0 else a) * given_x**3 / (given_x**2 + eps)
            step = info.eps * mpmath.mpf(2) ** mpmath.floor(mpmath.log(max(abs(exact), info.tiny), 2))
            assert abs(found - exact) <= 4 * step, given_x


def test_aif_passes_nan_on_so_that_divergence_shows():
    assert AIF()(torch.tensor([torch.nan])).isnan().all()


def test_maxout_gives_chainers_example():
    assert Maxout(10)(torch.arange(100.0)[None]).tolist() == [list(range(9, 100, 10))]


@given(st.data(), st.sampled_from(DTYPES), st.integers(1, 4), st.sampled_from([0, 1, -1]))
def test_maxout_takes_consecutive_groups_and_ties_share_one_gradient(data, dtype, size, axis):
    groups = data.draw(st.lists(st.lists(st.integers(-2, 2), min_size=size, max_size=size), min_size=1, max_size=4))
    x = torch.tensor(groups, dtype=dtype).view(-1, 1, 1).movedim(0, axis).requires_grad_()
    y = Maxout(size, axis)(x)
    assert y.flatten().tolist() == [max(group) for group in groups]
    gradient = torch.autograd.grad(y.sum(), x)[0].reshape(-1, size).tolist()
    for group, shares in zip(groups, gradient, strict=True):
        assert sum(shares) == 1
        assert all((share > 0) == (value == max(group)) for value, share in zip(group, shares, strict=True))


def test_the_models_maxout_is_maxout_with_its_rows_in_another_order():
    x = torch.randn(2, 12, 3, 3)
    in_blocks = x.unflatten(1, (4, 3)).transpose(1, 2).flatten(1, 2)
    assert torch.equal(ActFactory(act_spec("maxout", {"pool_size": 3}))(12)(in_blocks), Maxout(3)(x))


def test_maxout_refuses_a_width_that_it_cannot_divide():
    with pytest.raises(ValueError, match="size 5"):
        Maxout(2)(torch.zeros(1, 5))
