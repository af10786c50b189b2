"""Calls single pieces of the kernels, and judges what they return."""
