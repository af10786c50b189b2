"""NVIDIA's ray tracing library, which comes with the driver. It is called through ctypes, with no SDK."""
