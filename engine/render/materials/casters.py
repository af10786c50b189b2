"""What shadow caustics need of a scene's materials and tables."""

import numpy as np
from numpy.typing import NDArray

from ...scene.caustics import CAUSTIC_ROLES, CausticRole, caustic_roles
from ...scene.geometry import AttributeSlots
from ...scene.light import World
from ...shading.closure import Scattering
from ..geometry.instancing import SceneInstances
from ..structs.caustics import CAUSTICS
from ..structs.geometry import NONE
from .materials import MaterialSet


def caster_materials(placed: SceneInstances, materials: MaterialSet) -> list[int]:
    """Those of the casters that can refract."""
    casters = np.flatnonzero(caustic_roles(placed.instances) & int(CausticRole.CASTER))
    meshes = np.unique(placed.instances.meshes[casters]).tolist()
    used = sorted({index for mesh in meshes for index in materials.of_meshes[mesh].tolist()})
    return [index for index in used if Scattering.REFRACTION in materials.programs[index].surface.function.scattering]


def caustics_record(world: World | None, attributes: AttributeSlots) -> NDArray[np.void]:
    return CAUSTICS(roles_slot=attributes.get(CAUSTIC_ROLES, NONE), from_world=bool(world and world.caustic))
