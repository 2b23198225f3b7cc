"""The hashes that say which runs are the same, and the seeds derived from a run's own."""

import hashlib
import json
from typing import NamedTuple

from aifbench.spec.settings import ActSpec, RunSpec

# Raise this when the maths of the loop, the batches, the initialisation or a built-in activation changes.
TRAINER_REVISION = 1


class Ids(NamedTuple):
    act_id: str
    setting_id: str
    run_id: str


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def stream_seed(seed: int, *purpose: object) -> int:
    """A seed for one purpose, which no other draw of the run can disturb."""
    return int(digest(seed, *purpose), 16)


def act_id(act: ActSpec) -> str:
    # A file counts by what it says, not by where it lies.
    function = act.function.rpartition(".py:")[2]
    return digest(act.kind, function, act.params, act.source)


def setting_id(spec: RunSpec) -> str:
    # exclude_none keeps a key that is added later out of the hash while it is unset.
    settings = spec.model_dump(
        mode="json",
        exclude_none=True,
        exclude={
            **dict.fromkeys(["act", "seed", "device", "compile", "data_dir", "out"], True),
            "dataset": {"path", "url"},
            "recipe": {"name"},
        },
    )
    return digest(settings, TRAINER_REVISION)


def identify(spec: RunSpec) -> Ids:
    """The ids of a run whose data has been fingerprinted."""
    act, setting = act_id(spec.act), setting_id(spec)
    return Ids(act, setting, digest(act, setting, spec.seed))
