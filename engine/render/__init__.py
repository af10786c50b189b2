"""DeviceLock a scene into kernels and buffers, and runs them."""
