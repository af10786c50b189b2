"""Export of instances and lamps."""
