"""Which of a machine's workers load the model, and onto what."""

from __future__ import annotations

import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from pbench_fixtures.core.errors import FatalError
from pbench_fixtures.core.settings import UNDER_TEST, Role

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@dataclass(frozen=True)
class Placement:
    devices: tuple[str, ...]
    """The model goes on the first, and spills onto the others only if it does not fit."""
    copies: int = 1
    """How many workers on this machine hold a model, and so share its cores."""

    def threads(self, default: int) -> int:
        """This worker's share of the cores, given how many threads torch would take."""
        if os.environ.get("OMP_NUM_THREADS"):
            return default
        return max(1, int(min(default, _allowed_cores())) // self.copies)


def has_gpu_driver() -> bool:
    """Whether CUDA or ROCm may be usable. Asking torch would cost every idle worker seconds."""
    return bool(shutil.which("nvidia-smi")) or any(
        Path(node).exists() for node in ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
    )


def place(device: str, rank: int, workers: int, role: Role = UNDER_TEST) -> Placement | None:
    """None for a worker that has no device of its own."""
    if rank > 0 and not (device in ("auto", "cuda") and has_gpu_driver()):
        return None
    if device == "cpu":
        return Placement(("cpu",))

    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if gpus and device in ("auto", "cuda"):
        own = tuple(gpus[rank::workers])
        return Placement(own, copies=min(workers, len(gpus))) if own else None
    if rank > 0:
        return None
    found = [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]
    if device != "auto" and device not in found:
        raise FatalError(
            f"{role.option_flag} device={device}: torch finds no such device on this machine. "
            f"Use {' or '.join(found)}."
        )
    return Placement((found[0] if device == "auto" else device,))


def _allowed_cores() -> float:
    """A container's CPU limit. torch ignores it, and starts a thread for each core of the host."""
    try:
        quota, period = _CPU_QUOTA.read_text().split()
        return math.ceil(int(quota) / int(period))
    except (OSError, ValueError):
        return math.inf
