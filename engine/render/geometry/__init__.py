"""Meshes, curves and instances as flat device arrays."""
