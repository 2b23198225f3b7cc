"""One fresh activation module for each site of a model."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from aifbench.activations.custom import Function, Guarded, import_code
from aifbench.activations.formula import FormulaActivation
from aifbench.spec import catalogue
from aifbench.spec.settings import ActSpec

# Arguments by which a module asks for its site's channel count and axis.
CHANNEL_ARGUMENTS = {"channels", "num_channels", "in_channels", "num_features", "num_parameters"}
AXIS_ARGUMENTS = {"axis", "dim"}
PROBE_CHANNELS = 120  # any usual shrink divides it


def signature(code: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The arguments that `code` takes, besides a function's input."""
    try:
        arguments = list(inspect.signature(code).parameters.values())
    except ValueError:  # torch's C functions do not tell
        return {}
    if isinstance(code, type) and code.__init__ is nn.Module.__init__:  # type: ignore[misc]
        return {}
    return {each.name: each for each in arguments[0 if isinstance(code, type) else 1 :]}


def _state_size(module: nn.Module) -> int:
    return sum(each.numel() for each in module.state_dict().values())


class ActFactory:
    """Calling it with a channel count makes a module, which expects its channels on axis 1."""

    def __init__(self, spec: ActSpec) -> None:
        self.spec = spec
        self.code: Callable[..., Any]
        self.elementwise: bool  # known to treat every value alike, whatever its channel
        if spec.kind == "builtin":
            about = catalogue.about("act", spec.function)
            self.code, self.elementwise = pkgutil.resolve_name(about["code"]), about["elementwise"]
        elif spec.kind == "formula":
            self.code, self.elementwise = FormulaActivation, True
        else:
            self.code, self.elementwise = import_code(spec.function, spec.source), False
        self.channel_arguments = CHANNEL_ARGUMENTS
        if spec.kind == "code" and "dim" in signature(self.code):
            # To torch, `dim` is an axis; to many models, a width. Only a width sizes the parameters.
            as_axis = _state_size(self._make(PROBE_CHANNELS))
            self.channel_arguments = CHANNEL_ARGUMENTS | {"dim"}
            if not as_axis or _state_size(self._make(PROBE_CHANNELS)) == as_axis:
                self.channel_arguments = CHANNEL_ARGUMENTS
        declarer = self._make(PROBE_CHANNELS)
        if isinstance(declarer, Function):
            declarer = self.code  # type: ignore[assignment]
        glu = isinstance(declarer, nn.GLU) or declarer is nn.functional.glu
        self.shrink: int = getattr(declarer, "shrink", 2 if glu else 1)
        self.grouping: str = getattr(declarer, "grouping", "halves" if glu else "neighbours")

    def _make(self, channels: int) -> nn.Module:
        if self.spec.kind == "formula":
            return self.code(self.spec.function, self.spec.params)
        wanted = signature(self.code).keys()
        arguments: dict[str, Any] = dict.fromkeys(wanted & AXIS_ARGUMENTS, 1)
        arguments |= dict.fromkeys(wanted & self.channel_arguments, channels) | self.spec.params
        return self.code(**arguments) if isinstance(self.code, type) else Function(self.code, arguments)

    def __call__(self, channels: int) -> nn.Module:
        """A module for an input of `channels`; its output has `channels // shrink`."""
        module = self._make(channels)
        return Guarded(module) if self.spec.kind == "code" else module

    def spread(self, x: Tensor, axis: int) -> Tensor:
        """Repeat each unit of `x` along `axis`, once for each piece of its group."""
        return spread(x, axis, self.shrink, self.grouping)


def spread(x: Tensor, axis: int, shrink: int, grouping: str) -> Tensor:
    if shrink == 1:
        return x
    last = x.movedim(axis, -1)
    pieces = torch.stack([last] * shrink, -1 if grouping == "neighbours" else -2)
    return pieces.flatten(-2).movedim(-1, axis)
