"""Bundles to ONNX graphs, TensorRT plans and transformers folders. The public way in is `penjing export`."""
