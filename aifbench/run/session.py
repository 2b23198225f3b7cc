"""Training a run from wherever its checkpoint left it, and keeping its record up to date."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from aifbench.models.base import Net
from aifbench.protocols.stage import Stage
from aifbench.records import folder as record
from aifbench.records.files import write_json
from aifbench.records.schema import Epoch, Growth, Learned, Result
from aifbench.run import progress
from aifbench.run.job import Job, usable_cores
from aifbench.run.learned import log_parameters, log_shapes
from aifbench.run.setup import load_stages, speed_up
from aifbench.spec import catalogue
from aifbench.training import checkpoint, hardware
from aifbench.training.loop import Trainer
from aifbench.training.optimiser import rate_factor


class Session:
    """The checkpoint is the truth about an unfinished run; the other files are written from it."""

    def __init__(self, job: Job, folder: Path, blank: Result) -> None:
        self.job, self.spec, self.folder = job, job.spec, folder
        path = folder / record.CHECKPOINT
        self.saved: dict[str, Any] = checkpoint.load(path) if path.exists() else {}
        self.result = Result.model_validate(self.saved.get("result", blank))
        self.result.act = blank.act
        self.epochs = [Epoch.model_validate(row) for row in self.saved.get("epochs", [])]
        self.learned = Learned.model_validate(self.saved.get("learned", {}))
        self._publish()

        earlier = self.result.machines[-1] if self.result.machines else None
        self.device = hardware.pick_device(self.spec.device, job.slot)
        self.precision = hardware.pick_precision(
            self.spec.precision, self.device, earlier.precision if earlier else None
        )
        # Threads and compilation decide the last bits, so a resumed run keeps them.
        hardware.configure(
            self.device, earlier.threads if earlier and earlier.threads <= usable_cores() else job.threads
        )
        self.compiled = earlier.compiled if earlier else self.spec.compile
        self.inputs, self.stages = load_stages(self.spec, self.device)

    def run(self) -> str:
        model: Net | None = None
        first_epoch = 1
        for stage in self.stages:
            model = stage.build(None if model is None else model.cpu())
            span = range(first_epoch, first_epoch + stage.epochs)
            first_epoch = span.stop
            if len(self.epochs) >= span.stop:
                continue  # the checkpoint is from a later stage
            trainer = self._start_stage(stage, model, span)
            while len(self.epochs) + 1 in span and not self._has_diverged():
                self._train_epoch(trainer, stage, span)
            if self._has_diverged():
                break
        return self._finish(trainer)

    def _has_diverged(self) -> bool:
        return any(not math.isfinite(row.train_loss + row.val_loss) for row in self.epochs[-1:])

    @contextmanager
    def _timed(self, kind: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        elapsed = time.perf_counter() - start
        setattr(self.result, kind, getattr(self.result, kind) + elapsed)
        self.result.seconds += elapsed

    def _start_stage(self, stage: Stage, model: Net, span: range) -> Trainer:
        trainer = Trainer(model, self.spec.recipe, self.device, self.precision)
        self.result.params = sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad)
        self.result.sites = len(model.sites())
        if len(self.epochs) in span:
            trainer.load_state_dict(self.saved.pop("trainer"))
        with self._timed("compile_seconds"):
            self.compiled = speed_up(trainer, self.job, self.inputs, self.compiled)
        machine = hardware.describe(self.device, self.precision, self.compiled, self.job.concurrency)
        if [machine] != self.result.machines[-1:]:
            self.result.machines.append(machine)
            how = f"{machine.precision}, {machine.threads} thread(s), {'' if machine.compiled else 'un'}compiled"
            progress.say(f"{self.job.title}: on {self.device}, {how}")
        if not self.epochs:
            log_parameters(self.learned, model, epoch=0)
        elif len(self.epochs) not in span:
            trainer.seed_epoch(self.spec.seed, span.start)
            with self._timed("evaluate_seconds"):
                after = trainer.evaluate(self.inputs.val.in_order(self.spec.recipe.batch_size)).accuracy
            before = self.epochs[-1]
            self.result.growth.append(
                Growth(
                    stage=stage.name,
                    after_epoch=before.epoch,
                    val_acc_before=before.val_acc,
                    val_acc_after=after,
                )
            )
        return trainer

    def _train_epoch(self, trainer: Trainer, stage: Stage, span: range) -> None:
        spec, recipe, epoch = self.spec, self.spec.recipe, len(self.epochs) + 1
        steps = len(self.inputs.train.batch_sizes(recipe.batch_size))
        done = (epoch - span.start) * steps
        rates = [stage.lr * rate_factor(recipe.schedule, done + step, len(span) * steps) for step in range(steps)]
        flip = not catalogue.about("dataset", spec.dataset.name).get("digits")
        batches = self.inputs.train.shuffled(recipe.batch_size, spec.seed, epoch, recipe.augment, flip)
        trainer.seed_epoch(spec.seed, epoch)
        seconds_before = self.result.seconds
        with self._timed("train_seconds"):
            train = trainer.train(progress.with_bar(self.job, epoch, batches, steps), rates)
            scores = {"train_loss": train.loss, "train_acc": train.accuracy}
        with self._timed("evaluate_seconds"):
            val = trainer.evaluate(self.inputs.val.in_order(recipe.batch_size))
            scores |= {"val_loss": val.loss, "val_acc": val.accuracy}
        seconds = round(self.result.seconds - seconds_before, 3)
        self.epochs.append(Epoch(stage=stage.name, epoch=epoch, lr=rates[-1], seconds=seconds, **scores))
        log_parameters(self.learned, trainer.model, epoch)
        self.result.epochs_done = epoch
        resident = round(psutil.Process().memory_info().rss / 1e6)
        self.result.peak_memory_mb = max(self.result.peak_memory_mb, resident)
        state = {
            "trainer": trainer.state_dict(),
            "result": self.result.model_dump(),
            "epochs": [row.model_dump() for row in self.epochs],
            "learned": self.learned.model_dump(),
        }
        checkpoint.save(self.folder / record.CHECKPOINT, state)
        self._publish()
        progress.say_epoch(self.job, self.epochs[-1])

    def _publish(self) -> None:
        if self.epochs:
            record.write_metrics(self.folder, self.epochs)
        if self.learned.history:
            write_json(self.folder / record.LEARNED, self.learned, indent=None)
        record.write_result(self.folder, self.result)

    def _finish(self, trainer: Trainer) -> str:
        result, labels = self.result, self.inputs.test.labels
        result.classes, result.test_size = self.inputs.classes, len(labels)
        result.majority_share = int(labels.bincount().max()) / len(labels)
        result.status = "diverged"
        if not self._has_diverged():
            trainer.seed_epoch(self.spec.seed, len(self.epochs) + 1)
            with self._timed("evaluate_seconds"):
                test = trainer.evaluate(self.inputs.test.in_order(self.spec.recipe.batch_size))
                is_finite = math.isfinite(test.loss)
            if is_finite:
                result.status, result.test_acc = "done", test.accuracy
                log_shapes(self.learned, trainer.model)
                record.write_correct(self.folder, test.correct.tolist())
                checkpoint.save(self.folder / record.WEIGHTS, trainer.model.cpu().state_dict())
        self._publish()
        for leftover in [self.folder / record.CHECKPOINT, *self.folder.glob(".*.part")]:
            leftover.unlink(missing_ok=True)
        outcome = "diverged" if result.test_acc is None else f"test accuracy {result.test_acc:.2%}"
        progress.say(f"{self.job.title}: {outcome}")
        return result.status
