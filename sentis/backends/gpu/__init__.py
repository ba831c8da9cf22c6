"""One GLSL generator behind a compute and a pixel wrapper."""
