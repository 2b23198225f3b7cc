"""Files with known checksums, and the archives that they are downloaded in.

The checksums are of the content, not the archive, so a mirror may pack the files its own way.
"""

__lazy_modules__ = ["pooch"]

import gzip
import hashlib
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import filelock
import pooch

from aifbench.records.files import write_atomically
from aifbench.spec.errors import BadInput, one_line

Members = Iterator[tuple[str, bytes]]
CONNECT_AND_READ_SECONDS = (5, 60)


def read_gzip(archive: Path) -> Members:
    yield archive.stem, gzip.decompress(archive.read_bytes())


def read_tar(archive: Path) -> Members:
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield PurePosixPath(member.name).name, file.read()


def matches(content: bytes, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    return hashlib.new(algorithm, content).hexdigest().startswith(expected)


@dataclass(frozen=True)
class Source:
    url: str | None
    folder: Path
    checksums: Mapping[str, str]  # algorithm:digest, by path in the folder

    def missing(self) -> list[str]:
        return [name for name in self.checksums if not (self.folder / name).exists()]

    def read(self, name: str) -> bytes:
        content = (self.folder / name).read_bytes()
        if not matches(content, self.checksums[name]):
            raise BadInput(f"{self.folder / name} is truncated or altered; delete it, and it is fetched again")
        return content

    def extract(self, archive: str, read: Callable[[Path], Members], beside: Path | None = None) -> None:
        """Take the missing files from `archive`: the user's copy in `beside`, or else a download."""
        local = (beside or self.folder) / archive
        origin = str(local) if local.exists() else f"{(self.url or '').rstrip('/')}/{archive}"
        before = self.missing()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / ".lock"), tempfile.TemporaryDirectory() as scratch:
                if not self.missing():  # another process fetched them meanwhile
                    return
                if not local.exists():
                    local = Path(scratch, archive)
                    download = pooch.HTTPDownloader(progressbar=True, timeout=CONNECT_AND_READ_SECONDS)
                    download(origin, local, None)
                self._keep(read(local))
            if self.missing() == before:
                raise ValueError("it holds none of them")
        except (OSError, EOFError, ValueError, tarfile.TarError, zlib.error) as error:
            lacking = self.missing()
            listed = ", ".join(lacking[:6]) + (f" and {len(lacking) - 6} more" if len(lacking) > 6 else "")
            raise BadInput(
                f"{self.folder} lacks {listed}, and {origin} did not give them ({one_line(error)[:90]}).\n"
                "Put the files there, name a mirror with dataset.url=, or use dataset=mnist5k, which is built in."
            ) from None

    def _keep(self, members: Members) -> None:
        wanted = {PurePosixPath(name).name: name for name in self.missing()}
        for member, content in members:
            if name := wanted.get(member):
                if not matches(content, self.checksums[name]):
                    raise ValueError(f"the checksum of {member} is wrong")
                write_atomically(self.folder / name, content)
