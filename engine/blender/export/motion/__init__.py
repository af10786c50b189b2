"""Export of motion across the shutter."""
