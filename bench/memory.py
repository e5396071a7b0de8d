"""This process's peak memory."""

import re
import sys
from pathlib import Path


def peak_megabytes() -> float:
    if sys.platform == "linux":  # getrusage would count the parent's memory at the fork
        return round(int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6, 1)
    if sys.platform == "win32":
        return float("nan")
    import resource

    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 1)
