"""Export of a depsgraph to the plain scene description."""
