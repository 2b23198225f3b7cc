"""Intervals and verdicts. docs/statistics.md gives the method. Nothing here imports torch."""
