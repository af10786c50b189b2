"""Participating media and their majorants."""
