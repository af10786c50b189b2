"""Acceleration structures."""
