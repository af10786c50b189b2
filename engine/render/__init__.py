"""Turns a scene into kernels and buffers, and runs them."""
