"""What a measurement was made on."""

import os
import platform
from importlib import metadata
from typing import Any

import llvmlite.binding

_PACKAGES = (
    "penjing",
    "numpy",
    "numba",
    "onnxruntime",
    "onnxruntime-gpu",
    "openvino",
    "torch",
    "tensorrt",
    "tensorrt-rtx",
)
_FEATURES = ("avx2", "avxvnni", "avx512vnni", "avx512bf16", "amx-int8", "dotprod")


def environment(threads: int | list[int] | None) -> dict[str, Any]:
    import cpuinfo

    features = llvmlite.binding.get_host_cpu_features()
    versions = {name: found.version for name in _PACKAGES for found in metadata.distributions(name=name)}
    brand = cpuinfo.get_cpu_info().get("brand_raw", platform.machine())
    return {
        "cpu": f"{brand} ({llvmlite.binding.get_host_cpu_name()})",
        "cores": os.cpu_count(),
        "features": [name for name in _FEATURES if features.get(name)],
        "system": f"{platform.system()} {platform.machine()}",
        "threads": threads,
        "versions": {"python": platform.python_version(), **versions},
    }
