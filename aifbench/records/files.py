"""Replacing a file atomically, and reading a versioned JSON file whole or not at all."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from aifbench.spec.errors import BadInput, one_line

FORMAT = 1


class DamagedRecord(BadInput):
    """A file that cannot be read whole, or that a newer aifbench wrote."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to fill, which takes the place of `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, content: BaseModel, indent: int | None = 1) -> None:
    write_atomically(path, content.model_dump_json(indent=indent) + "\n")


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Names `path` in whatever goes wrong while it is parsed."""
    try:
        yield path
    except DamagedRecord:
        raise
    except Exception as error:  # each parser has its own kinds
        remains = "its run's folder" if path.suffix != ".pt" and (path.parent / "result.json").exists() else "it"
        cause = one_line(error)
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        raise DamagedRecord(f"{path} is damaged ({cause}); restore it, or delete {remains} to start afresh") from None


def read_json[T: BaseModel](path: Path, schema: type[T]) -> T:
    """Read a file that has a `format` key."""
    with reading(path):
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise DamagedRecord(f"{path} has the newer format {content['format']}; upgrade aifbench to read it")
        return schema.model_validate(content)
