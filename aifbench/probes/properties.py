"""An activation's mathematical properties, computed in fp64 from the module that trains."""

import math
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.probes.calculus import Scalar, continuity, derivatives
from aifbench.records.probes import Curves, Properties
from aifbench.spec import catalogue
from aifbench.spec.activation import act_spec

UNITS = 2
TOLERANCE = 1e-9
_MAGNITUDES = torch.cat([torch.logspace(-9, 12, 421), torch.linspace(0.001, 20, 20_000)]).double().unique()
WIDE = torch.cat([-_MAGNITUDES.flip(0), _MAGNITUDES])
NEAR = torch.linspace(-8, 8, 3201, dtype=torch.float64)
NORMAL = torch.special.ndtri((torch.arange(10_000, dtype=torch.float64) + 0.5) / 10_000)


def on_channels(factory: ActFactory, dtype: torch.dtype = torch.float64) -> nn.Module:
    torch.manual_seed(0)
    return factory(UNITS * factory.shrink).to(dtype).eval()


def as_scalar(factory: ActFactory, module: nn.Module) -> Scalar:
    """The first output as a function of the first channel, with the others at 0."""
    return lambda x: module(F.pad(x[:, None], (0, UNITS * factory.shrink - 1)))[:, 0]


def _is_elementwise(factory: ActFactory, module: nn.Module) -> bool:
    x = torch.randn(4, UNITS * factory.shrink, dtype=torch.float64)
    others_changed = torch.cat([x[:, :1], 3 * x[:, 1:] + 1], 1)
    first, second = module(x)[:, 0], module(others_changed)[:, 0]
    return factory.shrink == 1 and torch.allclose(first, second, rtol=0, atol=1e-12, equal_nan=True)


def _bound(near: Tensor, everywhere: Tensor) -> float:
    """The largest value, or inf if it still grows far out."""
    close, far = (float(each.nan_to_num(-math.inf, math.inf, -math.inf).max()) for each in (near, everywhere))
    return math.inf if far > 1e8 or far - close > 0.01 * (1 + abs(close)) else round(far, 6)


def _shared(near: Tensor, everywhere: Tensor, on_normal: Tensor) -> dict[str, Any]:
    mean, size = float(on_normal.mean()), float(on_normal.square().mean().sqrt())
    return {
        "minimum": 0 - _bound(-near, -everywhere),
        "maximum": _bound(near, everywhere),
        "mean_output": round(mean, 6),
        "zero_centred": abs(mean) <= 0.05 * size,
        "gain": round(1 / size, 6) if size else math.inf,
    }


def _never_falls(values: Tensor) -> bool:
    finite = values[values.isfinite()]
    return bool((finite.diff() >= -TOLERANCE * (1 + finite[1:].abs())).all())


def _sign(values: Tensor) -> str:
    above, below = bool((values > 0).any()), bool((values < 0).any())
    return "mixed" if above and below else "+" if above else "−" if below else "0"


@cache
def _builtin_values() -> dict[str, tuple[Tensor, Tensor]]:
    names = [name for name in catalogue.entries("act") if catalogue.about("act", name)["elementwise"]]
    modules = {name: ActFactory(act_spec(name))(1) for name in names}
    return {name: (module(NEAR), module(WIDE)) for name, module in modules.items()}


def _nearest(factory: ActFactory, module: nn.Module, wide: Tensor) -> dict[str, Any]:
    near = as_scalar(factory, module)(NEAR).detach()
    others = dict(_builtin_values())
    if factory.spec.kind == "builtin":
        others.pop(factory.spec.function, None)
    gaps = {name: float((near - values).abs().nan_to_num(math.inf).max()) for name, (values, _) in others.items()}
    name = min(gaps, key=gaps.__getitem__)
    # One that learns is the same only at the start.
    same = torch.allclose(wide, others[name][1], rtol=1e-9, atol=1e-8) and not list(module.parameters())
    return {"nearest": name, "nearest_gap": round(gaps[name], 6), "same_as": name if same else None}


def _of_elementwise(factory: ActFactory, module: nn.Module) -> Properties:
    f = as_scalar(factory, module)
    value, slope = derivatives(f, WIDE, 1)
    order = continuity(f)
    moderate, far = WIDE.abs() <= 1e6, (WIDE.abs() >= 1e3) & (WIDE.abs() <= 1e6)
    flat_left, flat_right = (
        bool((slope[far & side].abs().nan_to_num(0) < 1e-3).all()) for side in (WIDE < 0, WIDE > 0)
    )
    origin, product = WIDE.abs() < 1e-8, value * slope
    rising_slope, falling_slope = (order != -1 and _never_falls(sign * slope[moderate]) for sign in (1, -1))
    return Properties(
        elementwise=True,
        monotonic=_never_falls(value) or _never_falls(-value),
        continuity=order,
        convex=rising_slope,
        monotonic_derivative=rising_slope or falling_slope,
        identity_near_origin=bool(((value / WIDE)[origin] - 1).abs().max() < 1e-4),
        saturates="both" if flat_left and flat_right else "left" if flat_left else "right" if flat_right else "no",
        max_slope=_bound(slope[moderate].abs(), slope.abs()),
        sign_f_df=(_sign(product[moderate & (WIDE < 0)]), _sign(product[moderate & (WIDE > 0)])),
        **_shared(value[moderate], value, f(NORMAL).detach()),
        **_nearest(factory, module, value),
    )


def _of_channels(factory: ActFactory, module: nn.Module) -> Properties:
    """For Maxout, softmax and their like, from random points and a random line through them."""
    x, other = torch.randn(2, 20_000, UNITS * factory.shrink, dtype=torch.float64)
    (gradient,) = torch.autograd.grad(module(x.requires_grad_())[:, 0].sum(), x)
    start, direction = x.detach()[0], other[0]
    order = continuity(lambda t: module(start + t[:, None] * direction).square().sum(1))
    with torch.no_grad():
        return Properties(
            elementwise=False,
            monotonic=bool((gradient >= -TOLERANCE).all()),
            continuity=order,
            convex=bool((module((x + other) / 2) <= (module(x) + module(other)) / 2 + TOLERANCE).all()),
            **_shared(module(1e3 * x), module(1e6 * x), module(x)),
        )


def measure_properties(factory: ActFactory) -> Properties:
    module = on_channels(factory)
    return (_of_elementwise if _is_elementwise(factory, module) else _of_channels)(factory, module)


def sample_curves(factory: ActFactory) -> Curves:
    """Densest near 0, where AIF bends."""
    x = 5 * torch.linspace(-1, 1, 401, dtype=torch.float64) ** 3
    f = as_scalar(factory, on_channels(factory))
    try:
        curves = derivatives(f, x, 2)
    except (RuntimeError, NotImplementedError):  # the user's code has no second derivative
        curves = [*derivatives(f, x, 1), torch.full_like(x, math.nan)]
    rounded = [[float(f"{value:.6g}") for value in each.tolist()] for each in (x, *curves)]
    return Curves(**dict(zip(Curves.model_fields, rounded, strict=True)))
