"""What the Particle Info node reads of the particle under an instance."""

from typing import Any

import numpy as np

from ....scene.arrays import Floats, Ints
from ..util.arrays import read_array
from ..util.hashing import index_randoms

VECTOR_FIELDS = {"Location": "location", "Velocity": "velocity", "Angular Velocity": "angular_velocity"}
_NUMBER_FIELDS = {"Lifetime": "lifetime", "Size": "size", "Age": "birth_time"}


def particle_values(system: Any | None, output: str, indices: Ints, frame: float) -> Floats:
    """Child particles, and instances of no particle system, read as a particle of zeros."""
    real = (indices >= 0) & (indices < (len(system.particles) if system else 0))
    values = np.zeros((len(indices), 3 if output in VECTOR_FIELDS else 1), np.float32)
    if output in ("Index", "Random"):
        values[:, 0] = indices * real if output == "Index" else index_randoms(indices * real)
    elif system:
        stored = read_array(system.particles, (VECTOR_FIELDS | _NUMBER_FIELDS)[output], np.float32, values.shape[1])
        values[real] = frame - stored[indices[real]] if output == "Age" else stored[indices[real]]
    return values
