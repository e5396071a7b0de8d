"""Asking NVIDIA's driver for a GPU, before any large package is imported."""

import ctypes
import sys

from ...errors import EngineError

_NO_DEVICE = 100


def gpu_name() -> str:
    """The first GPU's name. Raises EngineError, saying what is missing, if there is none."""
    library = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
    advice = "or use --engine numba, which runs on the CPU"
    try:
        driver = ctypes.CDLL(library)
    except OSError:
        raise EngineError(
            f"no NVIDIA GPU driver ({library}) was found; install one from nvidia.com/drivers, {advice}"
        ) from None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
    )
    if status:
        cause = "sees no GPU" if status == _NO_DEVICE else f"failed with CUDA error {status}"
        raise EngineError(f"the NVIDIA driver {cause}; check nvidia-smi and CUDA_VISIBLE_DEVICES, {advice}")
    return name.value.decode()
