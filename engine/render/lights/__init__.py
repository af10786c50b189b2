"""Lamps, mesh lights, the world, and the tree that samples them."""
