"""Every struct and constant that Python and the kernels share, a module for each subject."""

from ...device.base import FAILED_CHECK
from ...device.layout import Struct, declare_constants
from . import (
    bake,
    caustics,
    closures,
    film,
    general,
    geometry,
    guiding,
    lights,
    materials,
    opacity,
    optix,
    paths,
    pilot,
    subdivision,
    volumes,
)

_SUBJECTS = (
    geometry,
    materials,
    closures,
    lights,
    film,
    paths,
    volumes,
    general,
    subdivision,
    bake,
    caustics,
    pilot,
    guiding,
    optix,
    opacity,
)

GLOBALS = Struct("Globals", **{name: kind for subject in _SUBJECTS for name, kind in subject.GLOBAL_FIELDS.items()})


def declarations() -> str:
    structs = dict.fromkeys(
        each for subject in _SUBJECTS for each in vars(subject).values() if isinstance(each, Struct)
    )
    constants = "".join(declare_constants(subject.CONSTANTS) for subject in _SUBJECTS)
    return (
        '#include "util/platform.cuh"\n'
        + constants
        + "".join(each.declaration() for each in (*structs, GLOBALS, FAILED_CHECK))
    )
