"""ONNX Runtime on the CPU."""

from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from ..bundle import Bundle
from ..errors import EngineError, require
from .stepped import GRAPHS, SPECULATIVE, SteppedEngine


def graph_file(name: str, precision: str) -> str:
    return f"{name}.{precision}.onnx"


def import_onnxruntime(extra: str) -> ModuleType:
    """Its CPU and GPU wheels write the same folder, so whichever came second has broken the other."""
    wheels = [name for name in ("onnxruntime", "onnxruntime-gpu") if any(metadata.distributions(name=name))]
    if len(wheels) > 1:
        raise EngineError(
            "onnxruntime and onnxruntime-gpu are both installed, and they clash. "
            f"Run: pip uninstall -y onnxruntime onnxruntime-gpu && pip install '.[{extra}]'"
        )
    return require("onnxruntime", extra)


def cpu_session(graph: Path, threads: int) -> Any:
    onnxruntime = import_onnxruntime("onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # an idle session leaves the cores to the next
    disabled = {"QDQPropagationTransformer"}  # it adds rounding and saves no time
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=disabled)


def graph_path(bundle: Bundle, name: str, precision: str) -> Path:
    """A graph is opened from the disk, where it finds its weights beside itself."""
    bundle.read(graph_file(name, precision), f"make it with: penjing export {bundle.path} --to onnx --out DIR")
    assert bundle.path is not None
    return bundle.path / graph_file(name, precision)


def onnx_engine(bundle: Bundle, threads: int, speculate: bool, precision: str, batch: int = 1) -> SteppedEngine:
    sessions = {
        # A search step is too small to share among threads.
        name: cpu_session(graph_path(bundle, name, precision), threads if name == "encoder" else 1)
        for name in GRAPHS
        if speculate or name not in SPECULATIVE
    }

    def run(name: str, inputs: Sequence[Any]) -> Sequence[Any]:
        names, outputs = GRAPHS[name]
        results: Sequence[Any] = sessions[name].run(outputs, dict(zip(names, inputs, strict=True)))
        return results

    return SteppedEngine(run, bundle.spec.architecture.width, speculate, precision, batch)
