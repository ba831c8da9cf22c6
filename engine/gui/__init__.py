"""Two-dimensional drawing and controls, above the cameras."""
