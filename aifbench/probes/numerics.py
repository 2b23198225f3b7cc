"""Where an activation stops being finite, and what it costs."""

import time

import torch
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.probes.properties import UNITS, on_channels
from aifbench.records.probes import Cost, Fault

PRECISIONS = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32, "fp64": torch.float64}
COST_SHAPE = (64, 16, 32, 32)
COST_ROUNDS = 5


def _finite_inputs(dtype: torch.dtype) -> Tensor:
    """Every finite value of a 16-bit type. For wider ones: those of bf16, and a sweep of the exponents."""
    bits = torch.arange(-(2**15), 2**15, dtype=torch.int16)
    values = bits.view(dtype if dtype.itemsize == 2 else torch.bfloat16).to(dtype)
    if dtype == torch.float64:
        powers = torch.logspace(-308, 308, 6000, dtype=dtype)
        values = torch.cat([values, powers, -powers])
    return values[values.isfinite()]


def find_faults(factory: ActFactory, dtype: torch.dtype) -> list[Fault]:
    inputs = _finite_inputs(dtype)
    x = inputs[:, None].repeat(1, UNITS * factory.shrink).requires_grad_()
    value = on_channels(factory, dtype)(x)
    (gradient,) = torch.autograd.grad(value, x, torch.ones_like(value))
    faults = []
    for of, result in (("value", value), ("gradient", gradient)):
        for kind, is_bad in (("overflows", result.isinf()), ("is NaN", result.isnan())):
            if len(bad := inputs[is_bad.any(1)]):
                faults.append(Fault.model_validate({"of": of, "kind": kind, "x": float(bad[bad.abs().argmin()])}))
    return faults


def _milliseconds(module: nn.Module, x: Tensor) -> tuple[float, float]:
    start = time.perf_counter()
    y = module(x)
    middle = time.perf_counter()
    torch.autograd.grad(y, x, y.detach())
    return 1000 * (middle - start), 1000 * (time.perf_counter() - middle)


def measure_cost(factory: ActFactory) -> Cost:
    """For the same number of outputs as ReLU, in turns with it; the best round of each counts."""
    images, channels, *positions = COST_SHAPE
    rivals = [(factory(channels * factory.shrink), channels * factory.shrink), (nn.ReLU(), channels)]
    inputs = [torch.randn(images, *positions, width).movedim(-1, 1).requires_grad_() for _, width in rivals]
    rounds = [
        [each for (module, _), x in zip(rivals, inputs, strict=True) for each in _milliseconds(module, x)]
        for _ in range(COST_ROUNDS)
    ]
    forward, backward, relu_forward, relu_backward = (round(min(times), 3) for times in zip(*rounds, strict=True))
    return Cost(
        values=inputs[1].numel(),
        threads=torch.get_num_threads(),
        forward=forward,
        backward=backward,
        relu_forward=relu_forward,
        relu_backward=relu_backward,
    )
