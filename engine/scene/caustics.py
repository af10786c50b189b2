"""Which instances and lights take part in shadow caustics."""

from enum import IntFlag

import numpy as np

from .arrays import Ints
from .geometry import AttributeKey, AttributeKind, Instances
from .scene import Scene

CAUSTIC_ROLES = AttributeKey(AttributeKind.ROLES, "caustics")  # the bits of CausticRole


class CausticRole(IntFlag):
    """What an instance does in shadow caustics."""

    CASTER = 1
    RECEIVER = 2


def caustic_roles(instances: Instances) -> Ints:
    roles = instances.attributes.get(CAUSTIC_ROLES)
    return np.zeros(0, np.int32) if roles is None else roles[:, 0].astype(np.int32)


def has_shadow_caustics(scene: Scene) -> bool:
    """As in Cycles, it takes a light, a caster, and a receiver that is no caster."""
    roles, world = caustic_roles(scene.instances), scene.world
    has_light = any(lamp.caustic for lamp in scene.lamps.models) or bool(world and world.caustic and world.sampled)
    return has_light and bool((roles & int(CausticRole.CASTER)).any() and (roles == CausticRole.RECEIVER).any())
