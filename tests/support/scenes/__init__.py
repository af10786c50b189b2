"""Scenes that several test modules share."""
