"""Choosing the device and the precision, and describing the machine for the record."""

import platform
import threading
from importlib.metadata import version

import torch

from aifbench import __version__
from aifbench.records.schema import Machine
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import Precision
from aifbench.training.turns import own_stream


def pick_device(asked: str, slot: int = 0) -> torch.device:
    """The runs of a sweep take the GPUs in turn, by `slot`."""
    gpus = torch.cuda.device_count() if asked != "cpu" and torch.cuda.is_available() else 0
    if asked == "cpu" or (asked == "auto" and not gpus):
        return torch.device("cpu")
    index = int(asked.partition(":")[2] or slot % max(gpus, 1))
    if index >= gpus:
        raise BadInput(f"device={asked} is refused: torch sees {gpus} GPU(s) here; use device=auto or device=cpu")
    return torch.device("cuda", index)


def has_bf16(device: torch.device) -> bool:
    """In hardware; emulated, it is ten times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.cpu._is_avx512_bf16_supported()


def pick_precision(asked: str, device: torch.device, earlier: Precision | None) -> Precision:
    """`auto` keeps what a resumed run took earlier, as far as this hardware can."""
    if asked == "auto":
        return "bf16" if has_bf16(device) and earlier != "fp32" else "fp32"
    return "bf16" if asked == "bf16" else "fp32"


def configure(device: torch.device, threads: int) -> None:
    torch.set_num_threads(threads)
    torch.backends.cudnn.deterministic = True  # a seed gives the same bits each time
    torch.backends.cudnn.allow_tf32 = False  # fp32 means fp32
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.cuda.set_stream(own_stream(threading.get_ident(), device))


def describe(device: torch.device, precision: Precision, compiled: bool, concurrency: int) -> Machine:
    if device.type == "cuda":
        processor = torch.cuda.get_device_name(device)
    else:
        name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        processor = f"{name} ({torch.backends.cpu.get_cpu_capability()}{', bf16' if has_bf16(device) else ''})"
    return Machine(
        device=device.type,
        processor=processor,
        threads=torch.get_num_threads(),
        concurrency=concurrency,
        precision=precision,
        compiled=compiled,
        system=f"{platform.system()} {platform.machine()}",
        versions={
            "aifbench": __version__,
            "python": platform.python_version(),
            **{package: version(package) for package in ("torch", "numpy")},
        },
    )
