"""Opening a GPU engine, or saying in one line what it lacks."""

from types import ModuleType
from typing import Any

from ...bundle import Bundle
from ...errors import EngineError, require
from ..base import Engine
from ..onnx import graph_path, import_onnxruntime
from ..stepped import GRAPHS, SPECULATIVE
from .driver import gpu_name
from .plans import PACKAGES, NoPlanError, fresh_plans, planned_precision

_CUDA = "CUDAExecutionProvider"


def open_gpu_engine(
    name: str, bundle: Bundle, speculate: bool, precisions: tuple[str, ...], cuda_graphs: bool
) -> Engine:
    precision, plans = precisions[0], {}
    if name in PACKAGES:
        try:
            precision = planned_precision(bundle, name, precisions)
        except NoPlanError as no_plan:
            try:
                gpu_name()
            except EngineError as no_gpu:
                raise EngineError(f"{no_gpu}. Also, {no_plan}") from None
            raise
        plans = fresh_plans(bundle, name, precision, speculate)
    onnxruntime = import_onnxruntime("cuda") if name == "onnx-cuda" else None
    gpu_name()
    torch = require("torch", {"onnx-cuda": "cuda", "torch-cuda": "torch"}.get(name, name))
    if not torch.cuda.is_available():
        raise EngineError(
            f"torch {torch.__version__} can't use the GPU; install a CUDA build that fits the driver, from pytorch.org"
        )

    from ...nn.loading import load_draft, load_student
    from .backends import OnnxBackend, TensorRtBackend, TorchBackend
    from .engine import Backend, DeviceEngine

    stream = torch.cuda.Stream()
    backend: Backend
    if onnxruntime:
        graphs = (graph for graph in GRAPHS if speculate or graph not in SPECULATIVE)
        backend = OnnxBackend(
            onnxruntime, {g: _cuda_session(onnxruntime, bundle, g, precision, stream, cuda_graphs) for g in graphs}
        )
    elif name in PACKAGES:
        backend = TensorRtBackend(require(PACKAGES[name], name), plans, stream)
    else:
        backend = TorchBackend(load_student(bundle).cuda(), load_draft(bundle).cuda() if speculate else None)
    torch.cuda.synchronize()  # the weights were sent on another stream
    return DeviceEngine(bundle.spec, backend, stream, speculate, precision, cuda_graphs)


def _cuda_session(
    onnxruntime: ModuleType, bundle: Bundle, graph: str, precision: str, stream: Any, cuda_graphs: bool
) -> Any:
    if _CUDA not in onnxruntime.get_available_providers():
        raise EngineError(
            "this onnxruntime is the CPU build. Run: pip uninstall -y onnxruntime && pip install '.[cuda]'"
        )
    settings = {
        "user_compute_stream": str(stream.cuda_stream),
        "enable_cuda_graph": str(int(cuda_graphs)),
        "use_tf32": "0",
    }
    session = onnxruntime.InferenceSession(
        graph_path(bundle, graph, precision), providers=[(_CUDA, settings)], enable_fallback=0
    )
    if session.get_providers()[0] != _CUDA:  # it falls back to the CPU even when told not to
        raise EngineError(
            "onnxruntime-gpu could not start CUDA; install the CUDA and cuDNN versions that its release notes name"
        )
    return session
