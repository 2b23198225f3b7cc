"""Replacing the hidden activations of a timm model."""

import copy
from collections import defaultdict

import torch
from timm.layers import activations, activations_me
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.models.site import Site
from aifbench.spec.errors import BadInput, one_line

ACTIVATION_MODULES = {nn.modules.activation.__name__, activations.__name__, activations_me.__name__}
# Those modules also hold attention, and the squashing functions that models use as gates.
NOT_HIDDEN = ("sigmoid", "softmax", "tanh", "attention", "glu")


def is_hidden_activation(name: str, module: nn.Module) -> bool:
    kind = type(module).__name__.lower()
    squashes = any(word in kind for word in NOT_HIDDEN) and "gelu" not in kind
    # Some models define their own, such as MetaFormer's StarReLU.
    is_activation = type(module).__module__ in ACTIVATION_MODULES or kind in ("starrelu", "squaredrelu")
    return is_activation and not squashes and not name.endswith("gate")


class InTurn(nn.Module):
    """Stands in for a module that its model calls several times a pass: each call gets its own site."""

    def __init__(self, sites: list[Site]) -> None:
        super().__init__()
        self.calls, self.turn = nn.ModuleList(sites), 0

    def forward(self, x: Tensor) -> Tensor:
        site, self.turn = self.calls[self.turn], (self.turn + 1) % len(self.calls)
        return site(x)


def _channel_axis(x: Tensor, layer: nn.Module | None) -> int:
    """The last layer to run tells: a dense one leaves its channels last, a convolution on axis 1."""
    if isinstance(layer, nn.Linear):
        return -1 if x.shape[-1] in (layer.out_features, layer.out_features // 2) else 1
    return 1 if layer is None or x.shape[1] == getattr(layer, "out_channels", 0) or x.ndim == 4 else -1


@torch.no_grad()
def _trace_calls(model: nn.Module, side: int) -> dict[str, list[tuple[int, int]]]:
    """The channel count and axis of every call of every hidden activation."""
    calls = defaultdict(list)
    layers: list[nn.Module | None] = [None]
    names = {module: name for name, module in model.named_modules()}

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if isinstance(module, nn.Linear | nn.Conv1d | nn.Conv2d):
            layers.append(module)
        elif is_hidden_activation(names[module], module):
            axis = _channel_axis(inputs[0], layers[-1])
            calls[names[module]].append((inputs[0].shape[axis], axis))

    hooks = [module.register_forward_pre_hook(note) for module in names]
    try:
        model.eval()(torch.zeros(2, 3, side, side))
    except Exception as error:
        raise BadInput(f"this model does not run at image_size={side} ({one_line(error)[:160]}); try its own") from None
    for hook in hooks:
        hook.remove()
    model.train()
    return calls


def swap_activations(model: nn.Module, act: ActFactory, side: int) -> None:
    if act.shrink != 1:
        raise BadInput(
            f"{act.spec.name} divides the channels by {act.shrink}, and a timm model's layers have fixed widths; "
            "use an activation that keeps the width, or model=mobilenet with model.swap=head"
        )
    # A module that is registered in two places becomes two, so that each can be told apart.
    for name, module in list(model.named_modules(remove_duplicate=False)):
        if is_hidden_activation(name, module):
            model.set_submodule(name, copy.deepcopy(module))
    calls = _trace_calls(model, side)
    if not calls:
        raise BadInput("this timm model has no activation module to replace; choose another model.name")
    for name, shapes in calls.items():
        if name.rpartition(".")[0] in calls:  # a part of an activation that is replaced whole
            continue
        sites = [Site(act, channels, axis=axis) for channels, axis in shapes]
        model.set_submodule(name, sites[0] if len(sites) == 1 else InTurn(sites))
