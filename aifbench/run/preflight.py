"""Everything that can be wrong with a sweep is found here, before any training."""

import torch

from aifbench.activations.check import settle_activations
from aifbench.activations.factory import ActFactory
from aifbench.data import load_dataset
from aifbench.data.dataset import balanced_rows
from aifbench.models.base import Blueprint
from aifbench.protocols import protocol_of
from aifbench.protocols.scratch import crop_of, random_model
from aifbench.run.job import usable_cores
from aifbench.spec.ids import act_id
from aifbench.spec.settings import RunSpec
from aifbench.training.hardware import pick_device


def _settle_data(spec: RunSpec) -> RunSpec:
    fingerprint = load_dataset(spec.dataset, spec.data_dir).fingerprint
    dataset = spec.dataset.model_copy(update={"fingerprint": fingerprint})
    return spec.but(dataset=dataset, image_size=crop_of(spec).size)


def settle(specs: list[RunSpec], unclaimed: set[str], on_this_machine: bool) -> list[RunSpec]:
    """The specs, completed with what only the data and the code can tell."""
    for device in {spec.device for spec in specs} if on_this_machine else ():
        pick_device(device)
    acts = settle_activations([spec.act for spec in specs], unclaimed)
    return [_settle_data(spec.but(act=act)) for spec, act in zip(specs, acts, strict=True)]


def free_on_gpus(devices: set[str]) -> list[int]:
    """The free bytes of each GPU that runs on these devices would spread over."""
    picked = {pick_device(device, slot) for device in devices for slot in range(torch.cuda.device_count())}
    return [torch.cuda.mem_get_info(device)[0] for device in picked if device.type == "cuda"]


def rehearse(specs: list[RunSpec], fill_caches: bool) -> None:
    """Build each kind of model once, then fill the caches; a cluster's own nodes fill them there."""
    kinds = {(spec.model, spec.dataset, spec.image_size, spec.train_size, act_id(spec.act)): spec for spec in specs}
    for spec in kinds.values():
        dataset = load_dataset(spec.dataset, spec.data_dir)
        if spec.train_size is not None:
            balanced_rows(dataset.train.labels, spec.train_size)
        if spec.model.swap != "head":  # a dense head fits anything
            shape = (3, spec.image_size or 0, spec.image_size or 0)
            random_model(spec, Blueprint(shape, dataset.classes, ActFactory(spec.act), spec.model))
    torch.set_num_threads(usable_cores())
    for spec in kinds.values() if fill_caches else ():
        protocol_of(spec).prepare(spec, load_dataset(spec.dataset, spec.data_dir))
