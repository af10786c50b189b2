"""The materials through which shadow caustics pass."""

import numpy as np

from ...scene.caustics import CausticRole, caustic_roles
from ...shading.closure import Scattering
from ..geometry.instancing import SceneInstances
from .materials import MaterialSet


def caster_materials(placed: SceneInstances, materials: MaterialSet) -> list[int]:
    """Those of the casters that can refract."""
    casters = np.flatnonzero(caustic_roles(placed.instances) & int(CausticRole.CASTER))
    meshes = np.unique(placed.instances.meshes[casters]).tolist()
    used = sorted({index for mesh in meshes for index in materials.of_meshes[mesh].tolist()})
    return [index for index in used if Scattering.REFRACTION in materials.programs[index].surface.function.scattering]
