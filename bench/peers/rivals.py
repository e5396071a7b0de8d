"""Encoders to measure against: the student's own weights under general engines, and a stock BERT of its size."""

import logging
import sys
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from penjing.export.precision import in_precision
from penjing.export.tracing import trace_module
from penjing.runtime.bundle import Bundle
from penjing.runtime.engines.onnx import cpu_session
from penjing.runtime.errors import require
from penjing.runtime.nn.backbone import Backbone
from penjing.runtime.nn.loading import load_student

Encode = Callable[[NDArray[np.int32]], NDArray[np.float32]]  # [1, length] -> [1, length, width]
STOCK = "stock encoder, ONNX Runtime int8"
BERT = "pre-trained BERT, torch fp32"


class _Alone(nn.Module):
    """One text at a time needs no mask, so the rivals are spared it."""

    def __init__(self, model: nn.Module, call: Callable[[Any, Tensor], Tensor]) -> None:
        super().__init__()
        self.model, self._call = model, call
        self.eval()

    def forward(self, tokens: Tensor) -> Tensor:
        return self._call(self.model, tokens)


def same_weights(bundle: Bundle, folder: Path, threads: int) -> dict[str, Encode]:
    """Each engine in each setting that may be its fastest."""
    alone = _Alone(load_student(bundle), lambda student, tokens: student.encoder(tokens, padded=False))
    traced = _trace(alone)
    for precision in ("fp32", "int8"):
        onnx.save(in_precision(traced, bundle, precision), folder / f"{precision}.onnx")
    rivals = {
        "ONNX Runtime, calibrated int8": _onnxruntime(folder / "int8.onnx", threads),
        "ONNX Runtime, dynamic int8": _onnxruntime(_dynamic(folder / "fp32.onnx"), threads),
        "ONNX Runtime, fp32": _onnxruntime(folder / "fp32.onnx", threads),
        "torch eager, fp32": torch.inference_mode()(lambda tokens: alone(torch.from_numpy(tokens)).numpy()),
    }
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # or importing OpenVINO reports to a server
    core = require("openvino", "bench").Core()
    model = core.read_model(folder / "int8.onnx")

    @cache
    def request(length: int) -> Any:
        shaped = model.clone()
        shaped.reshape({"tokens": [1, length]})
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
        return core.compile_model(shaped, "CPU", settings).create_infer_request()

    return rivals | {
        "OpenVINO int8, any length": lambda ids: request(-1).infer([ids], True, True)[0],
        "OpenVINO int8, compiled for each length": lambda ids: request(ids.shape[1]).infer([ids], True, True)[0],
    }


def stock(vocabulary: int, folder: Path, threads: int) -> Encode:
    """An untrained `BertModel`: 3 layers of 256, 16 heads and a feed-forward of 1,024, under `quantize_dynamic`."""
    config = BertConfig(
        vocab_size=vocabulary, hidden_size=256, num_hidden_layers=3, num_attention_heads=16, intermediate_size=1024
    )
    config._attn_implementation = "eager"
    alone = _Alone(
        BertModel(config, add_pooling_layer=False), lambda bert, tokens: bert(tokens.long()).last_hidden_state
    )
    with warnings.catch_warnings(action="ignore"):
        example, axes = (torch.ones((1, 11), dtype=torch.int32),), {"tokens": {1: "length"}}
        torch.onnx.export(
            alone,
            example,
            folder / "stock.onnx",
            input_names=["tokens"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return _onnxruntime(_dynamic(folder / "stock.onnx"), threads)


def pretrained(name: str, bundle: Bundle) -> Encode:
    """A teacher's encoder with no decoder on it: the least time that such a teacher can take."""
    backbone = Backbone(name, bundle.spec.vocabulary, bundle.spec.language == "zh").eval()
    return torch.inference_mode()(lambda tokens: backbone.lower(torch.from_numpy(tokens), backbone.depth).numpy())


def optimum(graph: Path, threads: int) -> Encode:
    """A graph that Optimum made from `penjing export --to hf`."""
    session = cpu_session(graph, threads)
    return lambda tokens: session.run(None, {"input_ids": tokens.astype(np.int64)})[0]


def _trace(module: nn.Module) -> onnx.ModelProto:
    traced = trace_module(module, [torch.ones((1, 11), dtype=torch.int32)], ["tokens"], ["states"])
    traced.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    return traced


def _dynamic(graph: Path) -> Path:
    logging.disable(logging.WARNING)
    try:
        quantize_dynamic(graph, quantized := graph.with_suffix(".dynamic.onnx"), weight_type=QuantType.QInt8)
    finally:
        logging.disable(logging.NOTSET)
    return quantized


def _onnxruntime(graph: Path, threads: int) -> Encode:
    session = cpu_session(graph, threads)
    return lambda tokens: session.run(None, {"tokens": tokens})[0]
