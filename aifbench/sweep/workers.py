"""Reused worker processes that may die without taking the sweep along."""

import multiprocessing
import os
import pkgutil
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import pebble

from aifbench.spec.errors import BadInput, WorkerError, portable

# glibc hands large freed blocks back to the system, and every step would fault them in again.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
# Imported once, by the server that forks the workers. None of them touches CUDA.
PRELOADED = ["aifbench.sweep.preload"]


def tune_environment() -> None:
    """Set what workers must find in their environment when they start."""
    for name, value in KEEP_FREED_MEMORY.items():
        os.environ.setdefault(name, value)


def _die_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call(function: str, *arguments: Any) -> Any:
    """Call module:function. Naming it by text keeps torch, and torch's exceptions, out of the caller."""
    try:
        return pkgutil.resolve_name(function)(*arguments)
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        raise portable(error) from None


class Workers:
    """A pool that starts on first use, and starts afresh when another size is asked for."""

    def __init__(self) -> None:
        self._pool: pebble.ProcessPool | None = None
        self.size = 0

    def resize(self, size: int) -> None:
        if size != self.size:
            self.stop()
            tune_environment()
            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload(PRELOADED)
            self._pool = pebble.ProcessPool(size, initializer=_die_with_parent, context=context)
            self.size = size

    def submit(self, function: str, *arguments: Any) -> Future[Any]:
        self.resize(self.size or 1)
        assert self._pool is not None
        return self._pool.schedule(_call, [function, *arguments])

    def ask(self, function: str, *arguments: Any) -> Any:
        return answer(self.submit(function, *arguments))

    def ask_each(self, function: str, arguments: Iterable[Any]) -> list[Any]:
        futures = [self.submit(function, argument) for argument in arguments]
        return list(map(answer, futures))

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.stop()
            self._pool.join()
        self._pool, self.size = None, 0


def answer(future: Future[Any]) -> Any:
    try:
        return future.result()
    except pebble.ProcessExpired as error:
        raise WorkerError(describe_death(error)) from None


def describe_death(error: pebble.ProcessExpired) -> str:
    return f"its worker died with exit code {error.exitcode}; if memory ran out, lower jobs= or batch_size="


@contextmanager
def workers() -> Iterator[Workers]:
    pool = Workers()
    try:
        yield pool
    finally:
        pool.stop()
