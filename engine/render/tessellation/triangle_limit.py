"""How many triangles adaptive subdivision may add to a scene.

It follows from the size of the memory and not from what is free, so that one machine always gives one picture.
"""

import math

from ...device.system_memory import physical_bytes

DEVICE_BYTES, HOST_BYTES = 110, 160  # of a triangle at the peak, while the BVH is built
DEVICE_SHARE, HOST_SHARE = 0.75, 0.5
LEAST_LIMIT, GREATEST_LIMIT = 4_000_000, 128_000_000


def triangle_limit(card_bytes: int | None, memory_limit: int) -> int:
    """There is no card for the CPU. `memory_limit` is the user's, or 0."""
    on_device = DEVICE_SHARE * min(card_bytes or math.inf, memory_limit or math.inf)
    millions = int(min(on_device / DEVICE_BYTES, HOST_SHARE * physical_bytes() / HOST_BYTES) / 1e6)
    return min(max(millions * 10**6, LEAST_LIMIT), GREATEST_LIMIT)
