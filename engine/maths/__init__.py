"""Immutable vectors, rotations and colours, on Unity's axes: left-handed, x right, y up, z forward."""
