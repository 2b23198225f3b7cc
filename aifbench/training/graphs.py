"""Recording a whole step as a CUDA graph. Small models spend most of a plain step launching kernels."""

import gc
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

type Step = Callable[..., tuple[Tensor, ...]]


@contextmanager
def _drawing_from(generator: torch.Generator) -> Iterator[None]:
    """A graph follows the state that the device's default generator has when it is recorded."""
    default = torch.cuda.default_generators[torch.cuda.current_device()]
    before = default.graphsafe_get_state()
    default.graphsafe_set_state(generator)
    try:
        yield
    finally:
        default.graphsafe_set_state(before)


class _Graph:
    def __init__(self, step: Step, arguments: tuple[Tensor | float, ...]) -> None:
        self.inputs = [torch.as_tensor(each, device="cuda").clone() for each in arguments]
        self.graph = torch.cuda.CUDAGraph()
        gc.disable()  # freeing an old graph would spoil the recording
        # torch.cuda.graph would halt the other runs on this GPU, and record on a stream that they share.
        self.graph.capture_begin(capture_error_mode="thread_local")
        try:
            self.outputs = step(*self.inputs)
        finally:
            gc.enable()
            self.graph.capture_end()

    def replay(self, arguments: tuple[Tensor | float, ...]) -> tuple[Tensor, ...]:
        for held, given in zip(self.inputs, arguments, strict=True):
            held.copy_(given) if isinstance(given, Tensor) else held.fill_(given)
        self.graph.replay()
        return tuple(each.clone() for each in self.outputs)


def replayed(step: Step, generator: torch.Generator) -> Step:
    """`step`, run as it is on the first batch of each size, and as a graph from the second on."""
    graphs: dict[Hashable, _Graph | None] = {}

    def call(*arguments: Tensor | float) -> tuple[Tensor, ...]:
        shapes = tuple(each.shape for each in arguments if isinstance(each, Tensor))
        if (graph := graphs.get(shapes)) is None:
            with _drawing_from(generator):
                if shapes not in graphs:  # it compiles kernels and makes the optimiser's state
                    graphs[shapes] = None
                    return step(*arguments)
                graph = graphs[shapes] = _Graph(step, arguments)
        return graph.replay(arguments)

    return call


@contextmanager
def refusing_to_wait() -> Iterator[None]:
    """Raises where code waits for the GPU, as it must to branch on a value. No graph can hold that."""
    with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")
