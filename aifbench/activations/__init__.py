"""Activation functions as plain `nn.Module`s, and the factory that makes one for each site."""

from aifbench.activations.aif import AIF
from aifbench.activations.maxout import Maxout

__all__ = ["AIF", "Maxout"]
