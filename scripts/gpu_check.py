"""Every GPU check, and the table for docs/gpu.md. An engine that can't run gets a row that says why.

Usage: python scripts/gpu_check.py [BANK]
"""

import json
import subprocess
import sys

from penjing.runtime.engines.registry import ENGINES, GPU_ENGINES

COLUMNS = [
    "Engine",
    "Batch",
    "Text to answer, ms",
    "Device, ms",
    "Device problems/s",
    "Over eager",
    "Accuracy",
    "Answers as on the CPU",
]


def command(*arguments: str) -> list[dict]:
    done = subprocess.run([sys.executable, "-m", "penjing.cli", *arguments, "--json"], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.strip().splitlines()[-1])
    return [json.loads(line) for line in done.stdout.splitlines()]


def rows(engine: str, precision: str, flags: list[str]) -> list[list[object]]:
    name = " ".join([f"`{engine}`", precision, *flags])
    try:
        data = ["--data", *sys.argv[1:]] if sys.argv[1:] else []
        (result,) = command("bench", "latency", "--engine", engine, "--precision", precision, *flags, *data)
    except RuntimeError as error:
        return [[name, f"not run: {error}"]]
    keys = ("batch", "batch_ms", "device_batch_ms", "device_problems_per_s", "over_eager", "accuracy")
    return [
        [f"{name}, {result['gpu']}", *(batch[key] for key in keys), result["same_as_cpu"]]
        for batch in result["batches"]
    ]


if __name__ == "__main__":
    settings = [(engine, precision, []) for engine in GPU_ENGINES for precision in ENGINES[engine]]
    settings += [
        (engine, ENGINES[engine][0], [flag])
        for engine in GPU_ENGINES
        for flag in ("--no-speculate", "--no-cuda-graphs")
    ]
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    ran = False
    for setting in settings:
        for row in rows(*setting):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            ran |= len(row) == len(COLUMNS)
    sys.exit(0 if ran else "no GPU engine ran")
