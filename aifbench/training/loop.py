"""The training loop that every model, stage and device shares."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor

from aifbench.data.batches import Batch
from aifbench.models.base import Net, seed_globally
from aifbench.spec.ids import stream_seed
from aifbench.spec.settings import Precision, Recipe
from aifbench.training.compilation import Forward
from aifbench.training.optimiser import make_optimiser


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
        self.forward: Forward = model

    def _autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.precision == "bf16" else nullcontext()

    def score(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """A batch's mean loss, and which of its images were right."""
        with self._autocast():
            scores = self.forward(inputs)
        return self.model.loss(scores, labels), scores.argmax(1) == labels

    def seed_epoch(self, seed: int, epoch: int) -> None:
        """Every stream starts afresh each epoch, so a checkpoint needs no random state."""
        seed_globally(seed, "global", epoch)  # for timm's dropout and random activations
        dropout = torch.Generator(self.device).manual_seed(stream_seed(seed, "dropout", epoch))
        for site in self.model.sites().values():
            site.generator = dropout

    def train(self, batches: Iterable[Batch], rates: Iterable[float]) -> Scores:
        self.model.train()
        loss_sum, correct = torch.zeros((), dtype=torch.float64, device=self.device), []
        for (inputs, labels), rate in zip(batches, rates, strict=True):
            for group in self.optimiser.param_groups:
                group["lr"] = rate
            loss, right = self.score(inputs, labels)
            loss.backward()
            self.optimiser.step()
            self.optimiser.zero_grad()
            loss_sum.add_(loss.detach(), alpha=len(labels))
            correct.append(right)
        return Scores(loss_sum, torch.cat(correct))

    @torch.no_grad()
    def evaluate(self, batches: Iterable[Batch]) -> Scores:
        self.model.eval()
        losses, correct = zip(*(self.score(*batch) for batch in batches), strict=True)
        loss_sums = [loss * len(right) for loss, right in zip(losses, correct, strict=True)]
        return Scores(torch.stack(loss_sums).sum(), torch.cat(correct))

    def warm_up(self, batch: Batch) -> None:
        """Go through both modes once and change nothing, so that compiling is timed, or fails, apart."""
        buffers = [buffer.clone() for buffer in self.model.buffers()]
        try:
            self.model.train()
            self.score(*batch)[0].backward()
            self.evaluate([batch])
        finally:
            self.optimiser.zero_grad()
            for buffer, before in zip(self.model.buffers(), buffers, strict=True):
                buffer.copy_(before)

    def state_dict(self) -> dict[str, Any]:
        return {"model": self.model.state_dict(), "optimiser": self.optimiser.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimiser.load_state_dict(state["optimiser"])
