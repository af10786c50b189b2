"""Bounds a graph's values over boxes, by interval arithmetic on the very expressions that the kernels compile."""
