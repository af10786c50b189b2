"""Failures of a device or of its compiler."""


class DeviceError(Exception):
    """A failure of a device or its compiler. The message is for the user, and says what to do where that is known."""


class OutOfMemoryError(DeviceError):
    """An allocation that did not fit. The device still works."""


class OptixError(DeviceError):
    """OptiX is missing, or has refused something. The device still works."""
