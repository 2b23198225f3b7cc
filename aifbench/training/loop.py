"""The training loop that every model, stage and device shares."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from aifbench.data.batches import Batch
from aifbench.models.base import Net, seed_globally
from aifbench.spec.ids import stream_seed
from aifbench.spec.settings import Precision, Recipe
from aifbench.training.graphs import Step
from aifbench.training.optimiser import make_optimiser
from aifbench.training.turns import giving_way


class Scores(NamedTuple):
    """Both stay on the device until someone asks for a number."""

    loss_sum: Tensor
    correct: Tensor  # one flag an image

    @property
    def loss(self) -> float:
        return float(self.loss_sum) / len(self.correct)

    @property
    def accuracy(self) -> float:
        return int(self.correct.sum()) / len(self.correct)


class Trainer:
    """One stage's model and optimiser."""

    def __init__(self, model: Net, recipe: Recipe, device: torch.device, precision: Precision) -> None:
        self.model = model.to(device)
        for tensor in [*model.parameters(), *model.buffers()]:
            if tensor.ndim == 4:
                tensor.data = tensor.data.to(memory_format=torch.channels_last)
        self.device, self.precision = device, precision
        self.optimiser = make_optimiser(model, recipe)
        self.dropout = torch.Generator(device if device.type == "cuda" else "cpu")
        for site in model.sites().values():
            site.generator = self.dropout
        # A graph may take the place of each.
        self.train_step: Step = self._learn
        self.evaluate_step: Step = self.score

    def _autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.precision == "bf16" else nullcontext()

    def score(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """A batch's mean loss, and which of its images were right."""
        with self._autocast():
            scores = self.model(inputs)
        return self.model.loss(scores, labels), scores.argmax(1) == labels

    def _learn(self, inputs: Tensor, labels: Tensor, rate: Tensor | float) -> tuple[Tensor, Tensor]:
        for group in self.optimiser.param_groups:
            group.update(lr=rate, capturable=isinstance(rate, Tensor))
        loss, right = self.score(inputs, labels)
        loss.backward()
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss.detach(), right

    def seed_epoch(self, seed: int, epoch: int) -> None:
        """Every stream starts afresh each epoch, so a checkpoint needs no random state."""
        seed_globally(seed, "global", epoch)  # for timm's dropout and random activations
        self.dropout.manual_seed(stream_seed(seed, "dropout", epoch))

    def _tally(self, steps: Iterable[tuple[Tensor, ...]]) -> Scores:
        """Keeps nothing of a step: each small tensor left in the heap would strand megabytes around it."""
        loss_sum = torch.zeros((), dtype=torch.float64, device=self.device)
        correct = torch.zeros(0, dtype=torch.bool, device=self.device)
        for loss, right in giving_way(steps):
            loss_sum.add_(loss, alpha=len(right))
            correct = torch.cat([correct, right])
        return Scores(loss_sum, correct)

    def train(self, batches: Iterable[Batch], rates: Iterable[float]) -> Scores:
        self.model.train()
        # Each rate is rounded as a graph holds it, so that both take the same step.
        steps = zip(batches, rates, strict=True)
        return self._tally(self.train_step(*batch, float(np.float32(rate))) for batch, rate in steps)

    @torch.no_grad()
    def evaluate(self, batches: Iterable[Batch]) -> Scores:
        self.model.eval()
        return self._tally(self.evaluate_step(*batch) for batch in batches)

    def warm_up(self, batch: Batch) -> None:
        """Go through both modes once and change nothing, so that compiling is timed, or fails, apart."""
        buffers = [buffer.clone() for buffer in self.model.buffers()]
        try:
            self.model.train()
            self.score(*batch)[0].backward()
            self.model.eval()
            with torch.no_grad():
                self.score(*batch)
        finally:
            self.optimiser.zero_grad()
            for buffer, before in zip(self.model.buffers(), buffers, strict=True):
                buffer.copy_(before)

    def state_dict(self) -> dict[str, Any]:
        return {"model": self.model.state_dict(), "optimiser": self.optimiser.state_dict()["state"]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state["optimiser"]})
