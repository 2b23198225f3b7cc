"""How an experiment trains: each protocol turns a run's spec into its data and its stages."""

import importlib
from typing import Protocol, cast

from aifbench.data.dataset import Dataset
from aifbench.models.base import Blueprint
from aifbench.protocols.stage import Inputs, Stage
from aifbench.spec import catalogue
from aifbench.spec.settings import RunSpec


class TrainingProtocol(Protocol):
    """What each module here provides."""

    def prepare(self, spec: RunSpec, dataset: Dataset) -> Dataset:
        """The data in the form that the model takes."""

    def stages(self, spec: RunSpec, plan: Blueprint, inputs: Inputs) -> list[Stage]: ...


def protocol_of(spec: RunSpec) -> TrainingProtocol:
    name = catalogue.about("model", spec.model.kind)["protocol"]
    return cast(TrainingProtocol, importlib.import_module(f"{__name__}.{name}"))
