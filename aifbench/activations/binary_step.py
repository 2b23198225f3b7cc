"""The binary step."""

from torch import Tensor, nn


class BinaryStep(nn.Module):
    """1 for x ≥ 0 and 0 below."""

    def forward(self, x: Tensor) -> Tensor:
        # Unlike a comparison, sign stays in the autograd graph, with a gradient of 0.
        return (x.sign() + 1).clamp(max=1)
