"""Changing the values of a scene that is running, and writing them back to its file."""
