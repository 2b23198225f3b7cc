"""Getting a run ready to train: its data, its stages, and compilation."""

from typing import Literal

import torch

from aifbench.activations.factory import ActFactory
from aifbench.data import load_dataset
from aifbench.models.base import Blueprint
from aifbench.protocols import protocol_of
from aifbench.protocols.stage import Inputs, Stage
from aifbench.run.job import Job
from aifbench.run.progress import say
from aifbench.spec.errors import one_line
from aifbench.spec.settings import RunSpec
from aifbench.training import compilation
from aifbench.training.loop import Trainer


def load_stages(spec: RunSpec, device: torch.device) -> tuple[Inputs, list[Stage]]:
    protocol = protocol_of(spec)
    inputs = Inputs(spec, protocol.prepare(spec, load_dataset(spec.dataset, spec.data_dir)), device)
    plan = Blueprint(inputs.shape, inputs.classes, ActFactory(spec.act), spec.model)
    return inputs, protocol.stages(spec, plan, inputs)


def speed_up(trainer: Trainer, job: Job, inputs: Inputs, asked: bool | Literal["auto"]) -> bool:
    """Compile if asked to, or if the work repays it. Returns whether the trainer is compiled."""
    recipe = job.spec.recipe
    example = inputs.example(recipe.batch_size)
    images = len(inputs.train) * sum(recipe.epochs) * job.sharers
    compiled = compilation.repays(trainer.model, example[0], images) if asked == "auto" else asked
    if compiled:
        try:
            compilation.compile_kernels(trainer, example)
        except Exception as error:
            say(f"{job.title}: compiling failed, so it goes on uncompiled ({one_line(error)[:120]})")
            compiled = False
    if trainer.device.type == "cuda" and job.spec.compile:  # a graph costs next to nothing, and changes no bit
        try:
            compilation.record_steps(trainer, example)
        except Exception as error:
            say(f"{job.title}: it goes on without a CUDA graph ({one_line(error)[:120]})")
    return compiled
