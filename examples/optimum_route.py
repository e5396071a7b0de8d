"""Export, quantise and optimise the student's encoder with Optimum, in an environment without Penjing.

Usage: python examples/optimum_route.py HF_FOLDER OUT_FOLDER

`optimum-cli` would add an untrained decoder to a T5 encoder, so this uses the Python API.
"""

import sys
from pathlib import Path

from optimum.exporters.onnx import export, validate_model_outputs
from optimum.exporters.onnx.model_configs import T5EncoderOnnxConfig
from optimum.onnxruntime import ORTOptimizer, ORTQuantizer
from optimum.onnxruntime.configuration import AutoQuantizationConfig, OptimizationConfig
from transformers import AutoTokenizer, T5EncoderModel

source, out = map(Path, sys.argv[1:])
model = T5EncoderModel.from_pretrained(source)
print(AutoTokenizer.from_pretrained(source).tokenize("每车250千克"))
model.config.save_pretrained(out)

config = T5EncoderOnnxConfig(model.config)
_, outputs = export(model, config, out / "model.onnx")
validate_model_outputs(config, model, out / "model.onnx", outputs, atol=1e-3, use_subprocess=False)
# Quantise first: the quantiser can't infer types through the operators that the optimiser fuses.
settings = AutoQuantizationConfig.avx512_vnni(is_static=False, per_channel=True)
ORTQuantizer.from_pretrained(out, "model.onnx").quantize(settings, out)
ORTOptimizer.from_pretrained(out, ["model_quantized.onnx"]).optimize(OptimizationConfig(optimization_level=1), out)
