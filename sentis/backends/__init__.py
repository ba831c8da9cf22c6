"""The backends. They know primitives, and nothing of ONNX."""
