"""The settings of shadow caustics, as the kernels read them."""

import numpy as np
from numpy.typing import NDArray

from ...scene.caustics import CAUSTIC_ROLES
from ...scene.geometry import AttributeSlots
from ...scene.scene import Scene
from ..lights.flat_choice import emission_estimate
from ..structs.caustics import CAUSTICS
from ..structs.geometry import NONE


def caustics_record(scene: Scene, attributes: AttributeSlots) -> NDArray[np.void]:
    record = CAUSTICS(roles_slot=attributes.get(CAUSTIC_ROLES, NONE))
    if scene.world and CAUSTIC_ROLES in attributes:
        record["from_world"] = scene.world.caustic
        record["world_weight"] = np.abs(emission_estimate(scene.materials[scene.world.material].graph)).mean()
    return record
