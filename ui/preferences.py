"""Settings that belong to the machine rather than to a file."""

from typing import Any

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ..engine.blender.settings import (
    ADDON_MODULE,
    addon_preferences,
    chosen_launch_configs,
    device_override,
    gpus_override,
)
from ..engine.device.cards import CARDS
from ..engine.device.occupancy import ARCHITECTURES
from ..engine.device.toolchain.nvrtc import installed_libraries
from ..engine.render.options import DEFAULT_ARCHITECTURE, Options
from . import machine
from .kernels import draw_limits
from .layout import form
from .memory import draw_memory_limit
from .properties import WarpathKernelLimits


def _architecture(name: str, description: str) -> Any:
    items = [(f"sm_{number}", f"sm_{number}", "", number) for number in ARCHITECTURES]
    return EnumProperty(name=name, description=description, items=items, default=f"sm_{DEFAULT_ARCHITECTURE}")


class WarpathCompilerChoice(bpy.types.PropertyGroup):
    architecture: _architecture("Architecture", "The GPUs that this choice is for")
    version: StringProperty(
        name="NVRTC",
        description="The version that compiles for them. Empty takes the tuner's winner, else the first found",
        search=lambda _choice, _context, _text: [library.version for library in installed_libraries()],
    )


class WARPATH_OT_edit_compilers(bpy.types.Operator):
    bl_idname = "warpath.edit_compilers"
    bl_label = "Choose a Compiler"
    bl_description = "Add or remove a choice of NVRTC version for an architecture"
    bl_options = {"INTERNAL"}

    remove: IntProperty(default=-1, options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[str]:
        choices = addon_preferences().compilers
        if self.remove < 0:
            choices.add()
        else:
            choices.remove(self.remove)
        context.preferences.is_dirty = True
        return {"FINISHED"}


class WarpathPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON_MODULE

    device: EnumProperty(
        name="Device",
        description="Where to render. The environment variable WARPATH_DEVICE overrides this",
        items=(
            ("AUTO", "Automatic", "An NVIDIA GPU if there is one, else the CPU", 0),
            ("CUDA", "CUDA", "An NVIDIA GPU. Without one, rendering fails", 1),
            ("CPU", "CPU", "All processor cores", 2),
        ),
        default="AUTO",
    )
    gpus: IntProperty(
        name="GPUs",
        description="How many GPUs share a final render. 0 takes all that CUDA_VISIBLE_DEVICES leaves visible. "
        "WARPATH_GPUS overrides this",
        default=1,
        min=0,
        max=64,
    )
    memory_limit: IntProperty(
        name="Limit (MiB)",
        description="Most memory that a render may allocate on the device, beside the CUDA context and the stack "
        "reservation. 0 allows all that is free. WARPATH_MEMORY_LIMIT_MB overrides this",
        min=0,
    )
    card: StringProperty(
        name="Card",
        description="The GPU that Check Scene and Compile Kernels are for. A size counts, as in RTX 4060 Ti 16GB",
        search=lambda _preferences, _context, _text: [card.name for card in CARDS],
    )
    architecture: _architecture("Without a GPU", "What Compile Kernels builds for on a machine with no CUDA device")
    kernels: PointerProperty(type=WarpathKernelLimits)
    compilers: CollectionProperty(type=WarpathCompilerChoice)

    def draw(self, context: Any) -> None:
        draw_device(form(self.layout), self)
        row = self.layout.row()
        row.active = self.device != "CPU" and not gpus_override()
        row.prop(self, "gpus")
        machine.draw_machine(_section(self.layout, "This Machine"), context)
        kernels = _section(self.layout, "Kernel Limits, Where a Scene Says Auto")
        draw_limits(kernels, context, self.kernels, Options(chosen=chosen_launch_configs(self.kernels)))
        _draw_compilers(_section(self.layout, "Compilers"), self)
        draw_memory_limit(_section(self.layout, "Memory"), context, self)


def _section(layout: Any, title: str) -> Any:
    box = layout.box()
    box.label(text=title)
    return box


def _draw_compilers(layout: Any, preferences: Any) -> None:
    for index, choice in enumerate(preferences.compilers):
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(choice, "architecture", text="")
        row.prop(choice, "version", text="", placeholder="Automatic")
        row.operator(WARPATH_OT_edit_compilers.bl_idname, text="", icon="X").remove = index
    layout.operator(WARPATH_OT_edit_compilers.bl_idname, icon="ADD")
    layout.prop(preferences, "architecture")


def draw_device(layout: Any, preferences: Any) -> None:
    override = device_override()
    row = layout.row()
    row.active = not override
    row.prop(preferences, "device")
    if override:
        layout.label(text=f"Overridden by WARPATH_DEVICE={override}", icon="INFO")


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (WarpathCompilerChoice, WARPATH_OT_edit_compilers, WarpathPreferences)
)


def register() -> None:
    machine.register()
    _register_classes()


def unregister() -> None:
    _unregister_classes()
    machine.unregister()
