"""Importing a user's activation, and wrapping it so that any site can hold it."""

import importlib
import inspect
import linecache
import pkgutil
import sys
import types
from collections.abc import Callable
from functools import cache
from typing import Any

from torch import Tensor, nn

from aifbench.activations.aif import widened
from aifbench.spec.errors import BadInput, one_line, unknown
from aifbench.spec.ids import digest


@cache  # one class for all runs, so that they share its compiled code
def _module_from(source: str) -> types.ModuleType:
    """Run the copy of a user's file that was taken when the command started."""
    module = types.ModuleType(f"aifbench_user_{digest(source)}")
    module.__file__ = filename = f"{module.__name__}.py"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    sys.modules[module.__name__] = module
    exec(compile(source, filename, "exec"), module.__dict__)
    return module


def import_code(reference: str, source: str | None) -> Callable[..., Any]:
    """The function or class that file.py:Name or package.module:Name names."""
    place, _, name = reference.rpartition(":")
    from_file = place.endswith(".py") and source is not None
    try:
        module = _module_from(source or "") if from_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        hint = "; the file is copied alone, so install what it imports" if isinstance(error, ImportError) else ""
        raise BadInput(f"cannot import {place}: {one_line(error)}{hint if from_file else ''}") from None
    try:
        found = pkgutil.resolve_name(f"{module.__name__}:{name}")
    except AttributeError:
        raise unknown(f"name in {place}", name, (key for key in dir(module) if key[0] != "_")) from None
    if isinstance(found, nn.Module) or not callable(found):
        raise BadInput(f"{reference} is a {type(found).__name__} object; name a function or an nn.Module class")
    return found


def module_source(code: Callable[..., Any]) -> str | None:
    """The text of the module behind package.module:Name, so that an edit makes it a new activation."""
    module = inspect.getmodule(code)
    if module is None or module.__name__.partition(".")[0] == "torch":
        return None
    return inspect.getsource(module) if getattr(module, "__file__", "").endswith(".py") else None


class Function(nn.Module):
    """A plain function as a module."""

    def __init__(self, function: Callable[..., Tensor], arguments: dict[str, Any]) -> None:
        super().__init__()
        self.function, self.arguments = function, arguments

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, **self.arguments)


class Guarded(nn.Module):
    """Gives a user's code its own copy of the input, in at least fp32: it may work in place."""

    def __init__(self, code: nn.Module) -> None:
        super().__init__()
        self.code = code

    def forward(self, x: Tensor) -> Tensor:
        return self.code(widened(x).clone()).to(x.dtype)
