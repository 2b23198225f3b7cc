"""All of an activation's probes, measured once into OUT/probes/."""

from pathlib import Path

import torch

from aifbench.activations.check import checked_factory
from aifbench.probes.networks import gradient_flow, loss_on_segment
from aifbench.probes.numerics import PRECISIONS, find_faults, measure_cost
from aifbench.probes.properties import measure_properties, sample_curves
from aifbench.records.files import read_json, write_json
from aifbench.records.probes import Probe, probe_path
from aifbench.spec.ids import act_id
from aifbench.spec.settings import ActSpec


def probe(act: ActSpec, out: Path) -> Probe:
    path = probe_path(out, act_id(act))
    if not path.exists():
        torch.set_num_threads(1)  # the tensors are small, and one thread times alike on a busy machine
        factory = checked_factory(act)
        measured = Probe(
            act=act.name,
            act_id=act_id(act),
            properties=measure_properties(factory),
            curves=sample_curves(factory),
            health={name: find_faults(factory, dtype) for name, dtype in PRECISIONS.items()},
            cost=measure_cost(factory),
            gradient_flow=gradient_flow(factory),
            loss_on_segment=loss_on_segment(factory),
        )
        write_json(path, measured, indent=None)
    return read_json(path, Probe).model_copy(update={"act": act.name})
