"""Lowerings of texture nodes."""
