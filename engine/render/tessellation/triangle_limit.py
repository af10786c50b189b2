"""How many triangles adaptive subdivision may add to a scene.

It follows from the size of the host's memory, and not from the card or what is free, so that one machine always gives
one picture. What the card cannot hold is packed, or read from the host.
"""

from ...device.system_memory import physical_bytes

HOST_BYTES = 160  # of a triangle at the peak
HOST_SHARE = 0.5
LEAST_LIMIT, GREATEST_LIMIT = 4_000_000, 128_000_000


def triangle_limit() -> int:
    millions = int(HOST_SHARE * physical_bytes() / HOST_BYTES / 1e6)
    return min(max(millions * 10**6, LEAST_LIMIT), GREATEST_LIMIT)
