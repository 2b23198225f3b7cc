"""Trying an activation on small tensors, so that its faults are named before any training."""

import torch

from aifbench.activations.custom import import_code, module_source
from aifbench.activations.factory import ActFactory, signature
from aifbench.spec.activation import label
from aifbench.spec.errors import BadInput, one_line
from aifbench.spec.settings import ActSpec


def _settle_code(spec: ActSpec) -> tuple[ActSpec, set[str]]:
    """Keep those of a sweep's act.* values that this code takes. Also returns their keys."""
    code = import_code(spec.function, spec.source)
    arguments = signature(code)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in arguments.values())
    taken = {key for key in spec.params if key in arguments or takes_any}
    # A default that is spelled out is the same activation.
    params = {
        key: value
        for key, value in spec.params.items()
        if key in taken and (key not in arguments or value != arguments[key].default)
    }
    base = spec.function.rpartition(":")[2]
    name = spec.name if spec.named else label(base, params)
    source = spec.source or module_source(code)
    return spec.model_copy(update={"params": params, "name": name, "source": source}), taken


def _try_shape(factory: ActFactory, shape: tuple[int, ...]) -> None:
    name = factory.spec.name
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0)).requires_grad_()
    y = factory(shape[1])(x)
    expected = (shape[0], shape[1] // factory.shrink, *shape[2:])
    if y.shape != expected:
        raise BadInput(
            f"{name} turns shape {shape} into {tuple(y.shape)}, not {expected}. "
            "If it is meant to divide the channels by k, give it the attribute shrink = k"
        )
    if not y.requires_grad or torch.autograd.grad(y.sum(), x, allow_unused=True)[0] is None:
        raise BadInput(f"{name} passes no gradient to its input; use differentiable torch operations on x")


def checked_factory(spec: ActSpec) -> ActFactory:
    """The factory for `spec`, after a forward and backward pass on a dense and a conv layer's shape."""
    try:
        factory = ActFactory(spec)
        if type(factory.shrink) is not int or not 1 <= factory.shrink <= 64:
            raise BadInput(f"{spec.name} shrinks by {factory.shrink}; that should be a whole number from 1 to 64")
        if factory.grouping not in ("neighbours", "halves"):
            raise BadInput(f"{spec.name} has grouping {factory.grouping!r}; choose 'neighbours' or 'halves'")
        for positions in [(), (5, 7)]:
            _try_shape(factory, (3, 8 * factory.shrink, *positions))
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"activation {spec.name} is refused: {one_line(error)}") from None
    return factory


def settle_activations(acts: list[ActSpec], unclaimed: set[str]) -> list[ActSpec]:
    """Import and try each activation. `unclaimed` are act.* keys that only code could still take."""
    settled: dict[str, ActSpec] = {}
    for act in acts:
        if (key := act.model_dump_json()) not in settled:
            settled[key], taken = _settle_code(act) if act.kind == "code" else (act, set())
            unclaimed = unclaimed - taken
    for key in sorted(unclaimed):
        raise BadInput(f"act.{key} is refused: no activation of this command has a parameter '{key}'")
    for act in settled.values():
        checked_factory(act)
    return [settled[act.model_dump_json()] for act in acts]
