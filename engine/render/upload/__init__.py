"""Puts a whole scene on a device, within its memory."""
