"""Image textures on the device."""
