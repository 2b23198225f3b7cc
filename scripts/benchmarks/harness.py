"""Racing commands in short turns, so that a machine whose speed drifts treats them all alike."""

import argparse
import contextlib
import math
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
    first_timed: int = 0  # the index of the epoch end that timing starts from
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
        ends = self.epoch_ends[self.first_timed :]
        return (ends[-1] - ends[0]) / (len(ends) - 1)

    def signal(self, sent: signal.Signals) -> None:
        if self.process is not None and self.process.poll() is None:
            os.killpg(self.process.pid, sent)

    def _note_memory(self, pid: int) -> None:
        with contextlib.suppress(psutil.Error):
            usage = [each.memory_info() for each in [psutil.Process(pid), *psutil.Process(pid).children(True)]]
            self.peak_resident = max(self.peak_resident, *(each.rss for each in usage))
            self.peak_unpageable = max(self.peak_unpageable, sum(each.rss - each.shared for each in usage))

    def take_turn(self, seconds: float = math.inf, epochs: float = math.inf) -> bool:
        """Go on for `seconds`, or until `epochs` have ended in all. Returns whether it has more to do."""
        start, before = time.perf_counter(), self.seconds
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
        while self.process.poll() is None and self.seconds - before < seconds and len(self.epoch_ends) < epochs:
            time.sleep(0.01)
            self.seconds = before + time.perf_counter() - start
            text = self.log.read_text()
            ended = text.count(" val loss ") + text.count('"val_acc"') - len(self.epoch_ends)
            self.epoch_ends += [self.seconds] * ended
            if self.is_beaten:
                self.signal(signal.SIGKILL)
                return False
        self.signal(signal.SIGSTOP)
        self._note_memory(self.process.pid)
        if self.process.poll():
            raise SystemExit(f"{self.command} failed:\n{self.log.read_text()[-2000:]}")
        return self.process.poll() is None


@contextlib.contextmanager
def _ending(racers: Sequence[Racer]) -> Iterator[None]:
    try:
        yield
    finally:
        for racer in racers:
            racer.signal(signal.SIGKILL)


@dataclass(frozen=True)
class Bench:
    scratch: Path
    data: Path
    options: argparse.Namespace
    on_gpu: bool

    def race(self, *racers: Racer) -> None:
        """A GPU works on through a stopped process's queue, so there each command has one turn, to its end."""
        running = list(racers)
        with _ending(racers):
            while running:
                running = [racer for racer in running if racer.take_turn(math.inf if self.on_gpu else TURN_SECONDS)]

    def race_epochs(self, *racers: Racer) -> None:
        """For when only the later epochs count. A GPU's host has the cores to start all racers together."""
        with ThreadPoolExecutor(len(racers)) as threads, _ending(racers):
            if self.on_gpu:
                list(threads.map(lambda racer: racer.take_turn(epochs=1), racers))
                for racer in racers:
                    racer.first_timed = len(racer.epoch_ends)
            self.race(*racers)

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
        self.race(racer)
        return racer
