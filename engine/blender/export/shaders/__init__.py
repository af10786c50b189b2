"""Export of node trees."""
