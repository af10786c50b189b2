"""Properties, preferences and panels."""

from . import (
    blender_panels,
    branching,
    check,
    cycles_panels,
    engine_checks,
    jobs,
    kernels,
    memory,
    panels,
    preferences,
    properties,
    save_report,
    selection,
    timeline,
    warnings,
)

_MODULES = (
    properties,
    preferences,
    jobs,
    check,
    save_report,
    selection,
    panels,
    warnings,
    blender_panels,
    cycles_panels,
    engine_checks,
    branching,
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
