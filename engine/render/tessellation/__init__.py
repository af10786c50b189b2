"""Geometry that is made or moved on the device."""
