"""A reproducible experiment suite for activation functions."""

__lazy_modules__ = ["aifbench.records.frame"]

from aifbench.records.frame import load_runs

__version__ = "0.2.0"
__all__ = ["__version__", "load_runs"]
