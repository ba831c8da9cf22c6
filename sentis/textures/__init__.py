"""Conversion between textures and tensors."""
