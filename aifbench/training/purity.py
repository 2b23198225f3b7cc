"""What a trace of an activation takes for granted, and whether it may."""

import copy
import pickle
import random

import numpy as np
import torch
from torch import Tensor, nn

BOOKKEEPING = vars(nn.Module()).keys()


def describe(module: nn.Module) -> str:
    """All that a trace of `module` takes as constant: its code, its plain attributes, and what it learns."""
    parts = [
        (type(part), {key: _spelled(value) for key, value in vars(part).items() if key not in BOOKKEEPING})
        for part in module.modules()
    ]
    state = [(name, each.requires_grad) for name, each in [*module.named_parameters(), *module.named_buffers()]]
    return repr([parts, state])


def _spelled(value: object) -> object:
    return value.tolist() if isinstance(value, Tensor) else value


def require_pure(act: nn.Module, x: Tensor) -> None:
    """Recomputing or replaying is only right for a function that draws no random number and changes no state."""

    def observed() -> object:
        of_torch = [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if x.is_cuda else [])]
        generators = (
            [each.numpy().tobytes() for each in of_torch],
            random.getstate(),
            pickle.dumps(np.random.get_state()),
        )
        return describe(twin), repr([each.tolist() for each in twin.buffers()]), generators

    twin = copy.deepcopy(act).train()
    before = observed()
    with torch.no_grad():
        twin(x[:2].float())
    if observed() != before:
        raise NotImplementedError("the activation is random, or keeps a state")
