import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
# The suite runs one process a core, and threads that wait for a busy core take many times as long.
torch.set_num_threads(1)
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    os.environ["AIFBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def full_data():
    folder = Path(os.environ.get("AIFBENCH_DATA", "."))
    if not all((folder / name).is_dir() for name in ("MNIST", "cifar-10-batches-bin", "imagenet20")):
        pytest.skip("set AIFBENCH_DATA to a folder with MNIST, CIFAR-10 and imagenet20")
    return folder
