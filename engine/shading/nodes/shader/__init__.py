"""Lowerings of the nodes that give closures."""
