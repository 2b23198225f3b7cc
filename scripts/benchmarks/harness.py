"""Racing commands in short turns, so that a machine whose speed drifts treats them all alike."""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

Rows = Iterator[dict[str, object]]
TURN_SECONDS = 0.7


@dataclass
class Racer:
    """A command, and its clock, which runs only in its own turns."""

    command: Sequence[object]
    log: Path
    env: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    epoch_ends: list[float] = field(default_factory=list)
    peak_resident: int = 0  # bytes, of its largest process
    peak_unpageable: int = 0  # bytes, of all its processes, without mapped files
    process: subprocess.Popen[bytes] | None = None
    rival: "Racer | None" = None  # once that has finished in less time, this one gives up

    @property
    def is_beaten(self) -> bool:
        other = self.rival
        return bool(other and other.process and other.process.poll() == 0 and other.seconds < self.seconds)

    @property
    def epoch_seconds(self) -> float:
        """After the first, with validation."""
        return (self.epoch_ends[-1] - self.epoch_ends[0]) / (len(self.epoch_ends) - 1)

    def signal(self, sent: signal.Signals) -> None:
        if self.process is not None and self.process.poll() is None:
            os.killpg(self.process.pid, sent)

    def _note_memory(self, pid: int) -> None:
        with contextlib.suppress(psutil.Error):
            usage = [each.memory_info() for each in [psutil.Process(pid), *psutil.Process(pid).children(True)]]
            self.peak_resident = max(self.peak_resident, *(each.rss for each in usage))
            self.peak_unpageable = max(self.peak_unpageable, sum(each.rss - each.shared for each in usage))

    def take_turn(self) -> bool:
        """Returns whether it has more to do."""
        start = time.perf_counter()
        if self.process is None:
            with self.log.open("wb") as log:
                self.process = subprocess.Popen(
                    list(map(str, self.command)),
                    cwd=self.log.parent,
                    env=os.environ | self.env,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        self.signal(signal.SIGCONT)
        while self.process.poll() is None and time.perf_counter() - start < TURN_SECONDS:
            time.sleep(0.02)
            text = self.log.read_text()
            ended = text.count(" val loss ") + text.count('"val_acc"') - len(self.epoch_ends)
            self.epoch_ends += [self.seconds + time.perf_counter() - start] * ended
        self.signal(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start
        self._note_memory(self.process.pid)
        if self.process.poll():
            raise SystemExit(f"{self.command} failed:\n{self.log.read_text()[-2000:]}")
        return self.process.poll() is None


def race(*racers: Racer) -> None:
    running = list(racers)
    try:
        while running:
            running = [racer for racer in running if not racer.is_beaten and racer.take_turn()]
    finally:
        for racer in racers:
            racer.signal(signal.SIGKILL)


@dataclass(frozen=True)
class Bench:
    scratch: Path
    data: Path
    options: argparse.Namespace

    def new_path(self) -> Path:
        return self.scratch / uuid.uuid4().hex

    def python(self, *arguments: object, **env: str) -> Racer:
        return Racer([sys.executable, *arguments], self.new_path(), {"AIFBENCH_DATA": str(self.data)} | env)

    def aifbench(self, *arguments: object, **env: str) -> Racer:
        """One that trains starts from an empty folder, unless it names its own."""
        out = [f"out={self.new_path()}"] if arguments[0] in ("run", "compare") else []
        return self.python("-m", "aifbench", arguments[0], *out, *arguments[1:], **env)

    def alone(self, *arguments: object, **env: str) -> Racer:
        racer = self.aifbench(*arguments, **env)
        race(racer)
        return racer
