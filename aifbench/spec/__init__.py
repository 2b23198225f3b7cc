"""Typed settings, spellings, ranges and ids. Nothing here imports torch."""
