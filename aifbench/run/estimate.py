"""How long a run will take, from a few timed steps."""

import itertools
import time

from aifbench.models.base import Net
from aifbench.run.job import Job
from aifbench.run.setup import load_stages, speed_up
from aifbench.training import hardware
from aifbench.training.loop import Trainer

TIMED_STEPS = 5


def seconds_for(job: Job) -> float:
    spec, size = job.spec, job.spec.recipe.batch_size
    device = hardware.pick_device(spec.device)
    hardware.configure(device, job.threads)
    inputs, stages = load_stages(spec, device)
    model: Net | None = None
    total, compiled = 0.0, spec.compile
    for stage in stages:
        model = stage.build(None if model is None else model.cpu())
        trainer = Trainer(model, spec.recipe, device, hardware.pick_precision(spec.precision, device, None))
        compiled = speed_up(trainer, job, inputs, compiled)
        batches = list(itertools.islice(inputs.train.shuffled(size, 0, 0), TIMED_STEPS))
        images = sum(len(labels) for _, labels in batches)
        trainer.warm_up(batches[0])
        start = time.perf_counter()
        float(trainer.train(batches, [0.0] * len(batches)).loss)
        middle = time.perf_counter()
        float(trainer.evaluate(batches).loss)
        train, evaluate = (middle - start) / images, (time.perf_counter() - middle) / images
        total += stage.epochs * (train * len(inputs.train) + evaluate * len(inputs.val))
    return total + evaluate * len(inputs.test)
