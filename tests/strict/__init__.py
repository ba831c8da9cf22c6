"""A layer over Mesa that takes every liberty which the OpenGL specification gives a driver."""
