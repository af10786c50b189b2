"""Export of render settings, passes and the camera."""
