"""Compiling a function of tensors with Inductor, once for each shape.

torch.compile would check its guards on every call, which costs ResNet20 a tenth of each step, and
gives up after eight activations. Tracing directly has neither fault, but sees only what the
function does to tensors, so `purity` must stand guard over everything else.
"""

import copy
import logging
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import set_multithreading_enabled
from torch.fx.experimental.proxy_tensor import make_fx

from aifbench.training.decompositions import CHEAPER

KERNELS_KEPT = 400
TOLERANCE = 0.02  # a few rounding steps of bf16
NEGLIGIBLE = 1e-5  # a sum whose terms cancel is all rounding
OPTIONS = {
    "compile_threads": 1,  # no helper processes to outlive a killed worker
    # These kernels wait for memory, so recomputing a value beats storing it.
    "realize_reads_threshold": 1000,
    "realize_opcount_threshold": 1000,
    "realize_acc_reads_threshold": 1000,
    "cpp.enable_floating_point_contract_flag": "fast",
    "cpp.vec_isa_ok": True,  # trust the processor's flags: a trial build for each takes seconds
    "deterministic": True,  # timing the variants of a GPU kernel would let chance pick the order of a sum
    "triton.autotune_pointwise": False,
    "size_asserts": False,  # shapes and strides are part of the key
    "alignment_asserts": False,
}
_compiled: dict[Hashable, Callable[..., Sequence[Any]]] = {}
logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # it remarks on CUDA's absence


def _effects(function: Callable[..., Sequence[Any]], inputs: Sequence[Tensor]) -> list[Tensor]:
    """What it returns, and what it leaves in copies of its inputs."""
    copies = copy.deepcopy(inputs)  # clone would not keep the strides of a broadcast
    return [each.float().nan_to_num(0, 0, 0) for each in [*function(*copies), *copies] if each is not None]


def _require_agreement(found: list[Tensor], expected: list[Tensor]) -> None:
    """Inductor has been known to miscompile, and a run would train on without a sign of it."""
    for ours, true in zip(found, expected, strict=True):
        if (ours - true).norm() > TOLERANCE * true.norm() + NEGLIGIBLE:
            raise ArithmeticError("a compiled kernel disagrees with plain PyTorch")


def run_kernel(function: Callable[..., Sequence[Any]], identity: Hashable, *inputs: Tensor | None) -> Sequence[Any]:
    """`function(*inputs)`, compiled. `identity` must tell it apart from every other function."""
    tensors = [each for each in inputs if each is not None]
    device = tensors[0].device
    key = identity, device, *[None if each is None else (each.shape, each.stride(), each.dtype) for each in inputs]
    if key not in _compiled:

        def of_tensors(*given: Tensor) -> Sequence[Any]:
            rest = iter(given)
            return function(*[None if each is None else next(rest) for each in inputs])

        examples = [each.detach() for each in tensors]
        with torch.no_grad(), torch.autocast(device.type, enabled=False), set_multithreading_enabled(False):
            graph = make_fx(of_tensors, CHEAPER, tracing_mode="fake", _allow_non_fake_inputs=True)(*examples)
            graph.graph.eliminate_dead_code()
            graph.recompile()
            expected = _effects(graph, examples)
            kernel = torch._inductor.standalone_compile(
                graph,
                list(examples),
                dynamic_shapes="from_example_inputs",
                options={"config_patches": OPTIONS},
            )
            _require_agreement(_effects(kernel, examples), expected)
        _compiled[key] = kernel
        if len(_compiled) > KERNELS_KEPT:
            del _compiled[next(iter(_compiled))]
    return _compiled[key](*tensors)
