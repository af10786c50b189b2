"""Launches the path-tracing kernels."""
