"""Cameras, lights and meshes."""
