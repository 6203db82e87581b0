"""Choosing where torch computes."""

import torch

from paperlib.core.arrays import check_choice

DEVICES = ("auto", "cpu", "cuda", "mps")

# MKL picks its kernels for exp, log and the like at the first such call. If two threads make that call at
# once, one can get a less precise kernel, and a seed then gives two results (PyTorch issue 188792).
torch.ones(1, device="cpu").exp()


def resolve_device(name: str) -> torch.device:
    """Return the named device. "auto" is CUDA if present, then Apple's MPS, then the CPU."""
    check_choice("device", name, DEVICES)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, found in present.items() if found)
    if not present[name]:
        raise ValueError(
            f"device {name!r} was asked for, but torch {torch.__version__} finds none on this machine. "
            "Use 'cpu' or 'auto'."
        )
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Return a context that computes in bfloat16 on a CUDA device that has it, and is inert elsewhere."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", dtype=torch.bfloat16)
    return torch.autocast("cpu", enabled=False)
