"""Choosing where torch computes."""

import os
from functools import cache
from pathlib import Path

import torch

from paperlib.core.arrays import check_choice
from paperlib.core.gpus import visible_gpus

DEVICES = ("auto", "cpu", "cuda", "mps")
PRECISIONS = ("auto", "mixed", "float32")
_REMEDY = (
    "Install a build of torch that suits the GPU and its driver (see pytorch.org), or update the driver. To "
    "use the CPU, set device to 'cpu', or the environment variable CUDA_VISIBLE_DEVICES to ''."
)

# MKL picks its kernels for exp, log and the like at the first such call. If two threads make that call at
# once, one can get a less precise kernel, and a seed then gives two results (PyTorch issue 188792).
torch.ones(1, device="cpu").exp()


def resolve_device(name: str) -> torch.device:
    """Return the named device. "auto" is CUDA if it works, then Apple's MPS, then the CPU."""
    if check_choice("device", name, DEVICES) == "auto":
        name = next(kind for kind in ("cuda", "mps", "cpu") if not _fault(kind))
    if fault := _fault(name):
        raise ValueError(f"device {name!r} was asked for, but {fault}. {_REMEDY}")
    return torch.device(name)


def training_device(name: str) -> torch.device:
    """Return the named device. "auto" does not pass over a GPU that is there, but that torch cannot use."""
    device = resolve_device(name)
    if name == "auto" and device.type == "cpu" and (torch.cuda.is_available() or _has_gpu()):
        raise ValueError(f"This machine has an NVIDIA GPU, but {_fault('cuda')}. {_REMEDY}")
    return device


def name_of(device: torch.device) -> str:
    """Return the device's model, or "CPU"."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device) if torch.cuda.device_count() else "CUDA"
    return "Apple MPS" if device.type == "mps" else "CPU"


def _has_gpu() -> bool:
    return _gpu_is_visible(os.environ.get("CUDA_VISIBLE_DEVICES"))


@cache
def _gpu_is_visible(chosen: str | None) -> bool:
    """With a broken driver, nvidia-smi fails too, and only the device's file shows the GPU."""
    return bool(visible_gpus()) or (chosen is None and Path("/dev/nvidia0").exists())


def _fault(kind: str) -> str | None:
    """Say why a real operation does not work on this kind of device, if it does not."""
    version = f"torch {torch.__version__}"
    if kind == "cuda" and not torch.cuda.is_available():
        if not torch.version.cuda:
            return f"{version} is built without CUDA, and finds none"
        return f"{version} finds none that works: it needs a driver for CUDA {torch.version.cuda}"
    if kind == "mps" and not torch.backends.mps.is_available():
        return f"{version} finds none on this machine"
    try:
        ones = torch.ones(2, 2, dtype=torch.float32, device=kind)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"{version} cannot compute on it ({str(error).strip().partition(chr(10))[0]})"
    return None


def uses_bfloat16(device: torch.device, precision: str = "auto") -> bool:
    """Say whether training multiplies matrices in bfloat16. It never does where that would be emulated.

    "auto" allows it on CUDA, "mixed" on a CPU too, and "float32" nowhere.
    """
    check_choice("precision", precision, PRECISIONS)
    if device.type == "cuda" and precision != "float32":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "cpu" and precision == "mixed":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return False


def mixed_precision(device: torch.device, precision: str = "auto") -> torch.autocast:
    """Return a context that computes in bfloat16 where `uses_bfloat16` says so, and is inert elsewhere."""
    if uses_bfloat16(device, precision):
        return torch.autocast(device.type, dtype=torch.bfloat16)
    return torch.autocast("cpu", enabled=False)
