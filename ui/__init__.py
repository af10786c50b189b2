"""Properties, preferences and panels."""

from . import (
    blender_panels,
    branching,
    cycles_panels,
    jobs,
    kernels,
    memory,
    panels,
    preferences,
    properties,
    timeline,
    warnings,
)

_MODULES = (
    properties,
    preferences,
    jobs,
    panels,
    warnings,
    branching,
    blender_panels,
    cycles_panels,
    kernels,
    memory,
    timeline,
)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
