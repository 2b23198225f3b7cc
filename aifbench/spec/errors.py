"""Errors that reach the user as a message, without a traceback."""

import difflib
import os
import traceback
from collections.abc import Iterable


class BadInput(Exception):
    """Something that the user can mend. The message names the cause and the way out."""


class WorkerError(Exception):
    """A fault in a worker process, already put in one line."""


def unknown(what: str, given: str, valid: Iterable[str]) -> BadInput:
    """The error for a name that is not among `valid`."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(given.lower(), names, n=1)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(names[:30]) or 'none'}."
    return BadInput(f"unknown {what} '{given}'. {hint}")


def one_line(error: BaseException) -> str:
    """An exception's cause, short enough for a summary."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if isinstance(error, BadInput | WorkerError):
        return " ".join(lines)
    return ": ".join([type(error).__name__, *lines[:1]])[:400]


def portable(error: BaseException) -> WorkerError:
    """`error` as text, for a process that has not imported its class."""
    if os.environ.get("AIFBENCH_DEBUG"):
        traceback.print_exception(error)
    return WorkerError(str(error) if isinstance(error, BadInput) else one_line(error))
