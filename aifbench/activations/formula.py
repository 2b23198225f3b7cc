"""A parsed formula as a module."""

import operator
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aifbench.activations.aif import widened
from aifbench.spec import catalogue
from aifbench.spec.formula import ARITHMETIC, COMPARISONS, CONDITIONS, OF_ONE_ARGUMENT, Tree, parse_formula

Variables = dict[str, Tensor]
FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(operator, name) for name in ["neg", *ARITHMETIC.values(), *COMPARISONS.values()]},
    **{name: getattr(torch, name, None) or getattr(F, name) for name in OF_ONE_ARGUMENT},
}


def _calls(tree: Tree) -> Iterator[tuple[Any, ...]]:
    if isinstance(tree, tuple):
        yield tree
        for operand in tree[1 : 2 if tree[0] == "builtin" else None]:
            yield from _calls(operand)


def _may_poison(tree: Tree) -> bool:
    """Whether a zero gradient could come back from `tree` as 0·inf, which is NaN."""
    if not isinstance(tree, tuple):
        return False
    return tree[0] not in ("add", "sub", "mul", "neg") or any(_may_poison(operand) for operand in tree[1:])


def _only_where(taken: Tensor, variables: Variables, branch: Tree) -> Variables:
    """The same values, but gradients reach them only where `branch` is taken."""
    if not _may_poison(branch):
        return variables
    return {name: torch.where(taken, value, value.detach()) for name, value in variables.items()}


class FormulaActivation(nn.Module):
    """Computes in at least fp32. torch.compile unrolls the walk over the tree into one kernel."""

    def __init__(self, canonical: str, starts: Mapping[str, float]) -> None:
        super().__init__()
        self.canonical, self.tree = canonical, parse_formula(canonical, starts).tree
        # The underscore keeps a user's names apart from the container's own attributes.
        self.learned = nn.ParameterDict(
            {f"{name}_": nn.Parameter(torch.tensor(start)) for name, start in starts.items()}
        )
        self.calls = tuple(dict.fromkeys(call[2:] for call in _calls(self.tree) if call[0] == "builtin"))
        self.builtins = nn.ModuleList(
            pkgutil.resolve_name(catalogue.about("act", name)["code"])(**dict(settings))
            for name, settings in self.calls
        )

    def forward(self, x: Tensor) -> Tensor:
        wide = widened(x)
        variables = {"x": wide} | {name[:-1]: value.to(wide.dtype) for name, value in self.learned.items()}
        return self._tensor(self.tree, variables, torch.is_grad_enabled()).to(x.dtype)

    def _tensor(self, tree: Tree, variables: Variables, guard: bool) -> Tensor:
        value = self._value(tree, variables, guard)
        return value if isinstance(value, Tensor) else variables["x"].new_full((), value)

    def _condition(self, tree: Any, variables: Variables) -> Tensor:
        name, *operands = tree
        if name in ("and_", "or_"):
            joint = operator.and_ if name == "and_" else operator.or_
            return reduce(joint, [self._condition(operand, variables) for operand in operands])
        return FUNCTIONS[name](self._tensor(operands[0], variables, False), self._value(operands[1], variables, False))

    def _larger(self, first: Tree, second: Tree, sign: int, variables: Variables, guard: bool) -> Tensor:
        """max for `sign` 1, and min for −1."""
        if isinstance(first, float):
            first, second = second, first
        scopes = [variables, variables]
        if guard and (_may_poison(first) or _may_poison(second)):
            lead = sign * (self._tensor(first, variables, False) - self._value(second, variables, False))
            first_taken = lead > 0 if isinstance(second, float) else ~(lead < 0)
            scopes = [_only_where(first_taken, variables, first), _only_where(~(lead > 0), variables, second)]
        value = self._tensor(first, scopes[0], guard)
        if not isinstance(second, float):
            return (torch.maximum if sign > 0 else torch.minimum)(value, self._tensor(second, scopes[1], guard))
        # threshold has gradient 0 at a tie, as ReLU has.
        return F.threshold(value, second, second) if sign > 0 else -F.threshold(-value, -second, -second)

    def _value(self, tree: Tree, variables: Variables, guard: bool) -> Tensor | float:
        """With `guard`, an untaken branch is cut out of the gradient."""
        if not isinstance(tree, tuple):
            return variables[tree] if isinstance(tree, str) else tree
        name, *operands = tree
        if name in CONDITIONS:
            return self._condition(tree, variables).to(variables["x"].dtype)
        if name == "where":
            taken = self._condition(operands[0], variables)
            if_true, if_false = [
                self._tensor(branch, _only_where(mask, variables, branch) if guard else variables, guard)
                for mask, branch in [(taken, operands[1]), (~taken, operands[2])]
            ]
            return torch.where(taken, if_true, if_false)
        if name in ("max", "min"):
            return self._larger(operands[0], operands[1], 1 if name == "max" else -1, variables, guard)
        if name == "builtin":
            return self.builtins[self.calls.index(tree[2:])](self._tensor(operands[0], variables, guard))
        evaluate = self._tensor if len(operands) == 1 else self._value
        return FUNCTIONS[name](*[evaluate(operand, variables, guard) for operand in operands])

    def extra_repr(self) -> str:
        return self.canonical
