"""Export of images."""
