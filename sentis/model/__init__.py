"""Models, and how ONNX files become them."""
