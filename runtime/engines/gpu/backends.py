"""Three ways to run a graph on fixed buffers: torch, ONNX Runtime and TensorRT."""

import itertools
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ...errors import EngineError
from ...nn.draft import Draft
from ...nn.graphs import Graph, Model
from ..stepped import GRAPHS
from .engine import Launch
from .plans import make_logger


class TorchBackend:
    captures_itself = False

    def __init__(self, model: Model, draft: Draft | None) -> None:
        self._graphs = {name: Graph(name, model, draft) for name in GRAPHS}

    def bind(self, graph: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Launch:
        def launch() -> None:
            for buffer, result in zip(outputs, self._graphs[graph].forward(*inputs), strict=True):
                buffer.copy_(result)

        return launch


class OnnxBackend:
    """ONNX Runtime captures one CUDA graph for each binding, if its sessions were opened to."""

    captures_itself = True

    def __init__(self, onnxruntime: ModuleType, sessions: Mapping[str, Any]) -> None:
        self._onnxruntime, self._sessions, self._graph_ids = onnxruntime, sessions, itertools.count(1)

    def bind(self, graph: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Launch:
        session, options = self._sessions[graph], self._onnxruntime.RunOptions()
        options.add_run_config_entry("gpu_graph_id", str(next(self._graph_ids)))
        binding = session.io_binding()
        for attach, names, buffers in zip(
            (binding.bind_input, binding.bind_output), GRAPHS[graph], (inputs, outputs), strict=True
        ):
            for name, buffer in zip(names, buffers, strict=True):
                dtype = torch.empty(0, dtype=buffer.dtype).numpy().dtype.type
                attach(
                    name, buffer.device.type, buffer.device.index or 0, dtype, tuple(buffer.shape), buffer.data_ptr()
                )
        return lambda: session.run_with_iobinding(binding, options)


class TensorRtBackend:
    """Each binding has a context of its own, since a CUDA graph freezes its shapes and addresses."""

    captures_itself = False

    def __init__(self, tensorrt: ModuleType, plans: Mapping[str, bytes], stream: Any) -> None:
        self._tensorrt, self._stream, self._logger = tensorrt, stream, make_logger(tensorrt)
        self._runtime = tensorrt.Runtime(self._logger)
        self._engines = {
            name: self._need(self._runtime.deserialize_cuda_engine(plan), f"load {name}")
            for name, plan in plans.items()
        }

    def bind(self, graph: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Launch:
        # Left to itself, every context would take the scratch memory of the profile's largest input.
        strategy = self._tensorrt.ExecutionContextAllocationStrategy.USER_MANAGED
        context = self._need(self._engines[graph].create_execution_context(strategy), f"make a context for {graph}")
        for name, buffer in zip(GRAPHS[graph][0], inputs, strict=True):
            self._need(
                context.set_input_shape(name, tuple(buffer.shape)), f"take {name} in the shape {tuple(buffer.shape)}"
            )
        for name, buffer in zip(itertools.chain(*GRAPHS[graph]), [*inputs, *outputs], strict=True):
            self._need(context.set_tensor_address(name, buffer.data_ptr()), f"bind {name}")
        scratch = torch.empty(
            max(1, context.update_device_memory_size_for_shapes()), dtype=torch.uint8, device=self._stream.device
        )
        context.set_device_memory(scratch.data_ptr(), len(scratch))

        def launch(keep: Tensor = scratch) -> None:
            self._need(context.execute_async_v3(self._stream.cuda_stream), f"run {graph}")

        return launch

    def _need(self, result: Any, action: str) -> Any:
        """TensorRT reports a failure by None or False, and gives the reason only to its logger."""
        if result is None or result is False:
            raise EngineError(f"TensorRT could not {action}: {self._logger.reason()}")
        return result
