"""Saving tensors atomically, and loading them without running any code."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch

from aifbench.records.files import reading, write_atomically


def save(path: Path, state: dict[str, Any]) -> None:
    content = io.BytesIO()  # writing it ourselves turns a full disk into a plain OSError
    torch.save(state, content)
    write_atomically(path, content.getvalue())


def load(path: Path) -> dict[str, Any]:
    with reading(path):
        with zipfile.ZipFile(path) as archive:  # torch.load does not check the checksums
            if part := archive.testzip():
                raise ValueError(f"the checksum of {part} is wrong")
        return torch.load(path, map_location="cpu", weights_only=True)
