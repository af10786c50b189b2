"""From a scene to feature flags, kernel source and binaries."""
