"""Several runs side by side on one GPU, each in a thread with a CUDA stream of its own.

Kernels overlap only within a process. One thread runs at a time, and gives way only while it waits
for the GPU, so seeding, compiling and recording a graph need no locks of their own.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from aifbench.spec.settings import MAX_PACK

STEPS_A_TURN = 32
_turn = threading.Lock()
_this_thread = threading.local()
_threads = ThreadPoolExecutor(MAX_PACK)  # kept, as cuDNN plans its convolutions anew in each


@cache
def own_stream(thread: int, device: torch.device) -> torch.cuda.Stream:
    """One for good: cuBLAS keeps its scratch memory by stream, so two runs must never share one."""
    return torch.cuda.Stream(device)


def side_by_side[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    def in_turns(item: T) -> R:
        _this_thread.takes_turns = True
        with _turn:
            return function(item)

    return [function(items[0])] if len(items) == 1 else list(_threads.map(in_turns, items))


def _give_way() -> None:
    if getattr(_this_thread, "takes_turns", False):
        caught_up = torch.cuda.current_stream().record_event()
        _turn.release()
        try:
            caught_up.synchronize()
        finally:
            _turn.acquire()


def giving_way[T](steps: Iterable[T]) -> Iterator[T]:
    for done, step in enumerate(steps, 1):
        yield step
        if done % STEPS_A_TURN == 0:
            _give_way()
    _give_way()
