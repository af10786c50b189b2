"""Reports of kernels and memory."""
