"""Batches of one split: held on the device if they fit, else streamed from the disk cache."""

import itertools
from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from aifbench.data.dataset import Array, Split
from aifbench.spec.ids import stream_seed

Batch = tuple[Tensor, Tensor]
HELD_BYTES = 512 * 2**20
VALUES_TOGETHER = 2**24
SHIFT = 3


def to_float_images(pixels: Tensor, size: int) -> Tensor:
    """uint8 (image, row, column, channel) as channels-last floats from 0 to 1, `size` pixels square."""
    images = pixels.permute(0, 3, 1, 2) / 255
    if images.shape[2] != size:
        images = F.interpolate(images, (size, size), mode="bilinear", antialias=True)
    return images


def shift_and_flip(pixels: Tensor, shifts: Tensor, flips: Tensor) -> Tensor:
    """One gather for the whole batch. Clamping the coordinates is edge padding."""
    count, side, _, channels = pixels.shape
    line = torch.arange(side, device=pixels.device)
    rows = (line + shifts[:, :1]).clamp(0, side - 1)
    columns = (torch.where(flips[:, None], side - 1 - line, line) + shifts[:, 1:]).clamp(0, side - 1)
    first_rows = torch.arange(count, device=pixels.device)[:, None] * side
    positions = ((first_rows + rows) * side)[:, :, None] + columns[:, None, :]
    return pixels.reshape(-1, channels).index_select(0, positions.flatten()).view(pixels.shape)


class BatchSource:
    """`rows` narrows the split; `image_size` is None where the inputs are features."""

    def __init__(self, split: Split, device: torch.device, image_size: int | None, rows: Array | None = None) -> None:
        self.device, self.image_size = device, image_size
        self.rows = np.arange(len(split)) if rows is None else rows
        self.labels = torch.as_tensor(split.labels[self.rows].astype(np.int64), device=device)
        self.on_disk = split.inputs
        fits = len(self.rows) * split.inputs[0].nbytes <= HELD_BYTES
        self.held = torch.as_tensor(split.inputs[self.rows], device=device) if fits else None

    def __len__(self) -> int:
        return len(self.rows)

    def _raw(self, picks: Tensor) -> Tensor:
        if self.held is not None:
            return self.held.index_select(0, picks)
        return torch.as_tensor(self.on_disk[self.rows[picks.numpy()]], device=self.device)

    def _finish(self, raw: Tensor) -> Tensor:
        return raw if self.image_size is None else to_float_images(raw, self.image_size)

    def batch_sizes(self, size: int) -> list[int]:
        """A lone last image joins the batch before it, as BatchNorm may have nothing to average."""
        full, rest = divmod(len(self), size)
        if rest == 1 and full:
            return [size] * (full - 1) + [size + 1]
        return [size] * full + [rest] * (rest > 0)

    def _batches(self, order: Tensor, size: int, *moves: Tensor) -> Iterator[Batch]:
        """A GPU prepares many batches in each go, as it would take longer to start on one than to finish it."""
        values = size * max(self.on_disk[0].size, 3 * (self.image_size or 0) ** 2)
        together = max(1, VALUES_TOGETHER // values) if self.device.type == "cuda" else 1
        on_device = order.to(self.device)
        # Streaming indexes on the host, so that it need not wait for the device.
        columns = [order if self.held is None else on_device, self.labels[on_device], *moves]
        groups = list(itertools.batched(self.batch_sizes(size), together))
        parts = [column.split([sum(sizes) for sizes in groups]) for column in columns]
        for sizes, picks, labels, *moved in zip(groups, *parts, strict=True):
            raw = self._raw(picks)
            inputs = self._finish(shift_and_flip(raw, *moved) if moved else raw)
            yield from zip(inputs.split(sizes), labels.split(sizes), strict=True)

    def in_order(self, size: int) -> Iterator[Batch]:
        return self._batches(torch.arange(len(self)), size)

    def shuffled(self, size: int, seed: int, epoch: int, shift: bool = False, flip: bool = False) -> Iterator[Batch]:
        """An epoch's batches, which depend on the seed and the epoch alone, whatever the device."""
        ordering = torch.Generator().manual_seed(stream_seed(seed, "order", epoch))
        order = torch.randperm(len(self), generator=ordering)
        if not shift:
            return self._batches(order, size)
        augmenting = torch.Generator().manual_seed(stream_seed(seed, "augment", epoch))
        shifts = torch.randint(-SHIFT, SHIFT + 1, (len(self), 2), generator=augmenting)
        flips = (torch.rand(len(self), generator=augmenting) < 0.5) & flip
        return self._batches(order, size, shifts.to(self.device), flips.to(self.device))
