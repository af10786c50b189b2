"""`scene.warpath`, and the same of lights, worlds and images: the settings that Cycles lacks."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty

from ..engine.blender.export.util.cycles_settings import denoises_on_gpu
from ..engine.blender.last_reports import last_reports
from ..engine.device.occupancy import MAX_REGISTERS
from ..engine.render.options import BLOCK_SIZES, DEFAULT_REGISTERS, Options
from ..engine.scene.branching import MAX_BRANCHES

# Raise it when a stored value changes its meaning, so that older files can be converted on loading.
FORMAT_VERSION = 1


def _stamp_version(settings: Any, _context: Any) -> None:
    # Blender saves only values that were set, so a default could not tell which release wrote the file.
    if owner := getattr(settings.id_data, "warpath", None):  # the preferences belong to no data-block
        owner.format_version = FORMAT_VERSION


def _version() -> Any:
    return IntProperty(
        name="Format Version",
        description="Version of these settings when they were last changed; 0 if they never were",
        options={"HIDDEN"},
    )


def _count(name: str, description: str, default: int = 1, most: int = MAX_BRANCHES) -> Any:
    return IntProperty(
        name=name, description=description, default=default, min=1, max=most, options=set(), update=_stamp_version
    )


def _switch(name: str, description: str, default: bool) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set(), update=_stamp_version)


class WarpathKernelBounds(bpy.types.PropertyGroup):
    registers: IntProperty(
        name="Register Limit",
        description="Most registers that a thread may use. Fewer let more threads run at once, but cause spills. "
        "0 takes the preference, else the tuner's winner, else the default",
        min=0,
        max=MAX_REGISTERS,
        options=set(),
        update=_stamp_version,
    )
    block: EnumProperty(
        name="Block Size",
        description="Threads that are launched together",
        items=(("AUTO", "Auto", "", 0), *((str(size), str(size), "", size) for size in BLOCK_SIZES)),
        options=set(),
        update=_stamp_version,
    )
    inlining: EnumProperty(
        name="Helpers",
        description="How large helper functions are compiled",
        items=(
            ("AUTO", "Auto", "As the preference, the tuner or the default has it", 0),
            ("CALL", "Called", "Compile each once, which is quick", 1),
            ("INLINE", "Inlined", "Copy each into its callers, which compiles slowly and may run faster", 2),
        ),
        options=set(),
        update=_stamp_version,
    )


class WarpathKernelLimits(bpy.types.PropertyGroup):
    __annotations__ = {kernel: PointerProperty(type=WarpathKernelBounds) for kernel in DEFAULT_REGISTERS}


class WarpathLightSettings(bpy.types.PropertyGroup):
    format_version: _version()
    samples: _count("Samples", "Samples of this light for each camera sample, when a branched path samples all lights")


class WarpathImageSettings(bpy.types.PropertyGroup):
    format_version: _version()
    size_limit: IntProperty(
        name="Size Limit",
        description="The image is halved for rendering until no side has more pixels than this. 0 keeps it whole",
        min=0,
        subtype="PIXEL",
        options=set(),
        update=_stamp_version,
    )


class WarpathSceneSettings(bpy.types.PropertyGroup):
    format_version: _version()
    # Files store the numbers, so they must never change.
    scheduler: EnumProperty(
        name="Scheduler",
        description="How the work is divided into kernels. The picture is the same either way",
        items=(
            ("AUTO", "Automatic", "Choose a scheduler for the scene and the device", 0),
            ("MEGAKERNEL", "Megakernel", "One kernel follows each path from the camera to its end", 1),
            ("SPLIT", "Split", "One kernel for each stage, over a pool of paths", 2),
        ),
        default="AUTO",
        options=set(),
        update=_stamp_version,
    )
    specialization: EnumProperty(
        name="Kernels",
        description="Which kernels render. The picture is the same either way",
        items=(
            ("AUTO", "Automatic", "Begin on general kernels, and change to specialised ones as they are compiled", 0),
            ("GENERAL", "General", "Compile nothing for this scene. Sampling is slower", 1),
            ("SPECIALIZED", "Specialised", "Wait for the kernels that are compiled for this scene", 2),
        ),
        default="AUTO",
        options=set(),
        update=_stamp_version,
    )
    tracer: EnumProperty(
        name="Tracer",
        description="What finds the surfaces that rays meet. The picture is the same either way",
        items=(
            ("AUTO", "Automatic", "On a card with RT cores, time both and use the quicker", 0),
            ("SOFTWARE", "Software", "Use Warpath's own, which takes less memory", 1),
            ("OPTIX", "OptiX", "Use the NVIDIA driver's, and fail if it cannot be used", 2),
        ),
        default="AUTO",
        options=set(),
        update=_stamp_version,
    )
    register_limit: IntProperty(
        name="Register Limit",
        description="Most registers that a GPU thread may use, in every kernel. 0 leaves each kernel its own limit",
        min=0,
        max=MAX_REGISTERS,
        options=set(),
        update=_stamp_version,
    )
    kernels: PointerProperty(type=WarpathKernelLimits)
    closure_limit: _count(
        "Most Closures",
        "Most closures at one point. Fewer make the stack frame smaller; a scene that has more gets a warning",
        Options.closure_limit,
        Options.closure_limit,
    )
    volume_stack_limit: _count(
        "Most Nested Volumes",
        "Most volumes around one point. Fewer make paths smaller; a scene that has more gets a warning",
        Options.volume_stack_limit,
        Options.volume_stack_limit,
    )
    integrator: EnumProperty(
        name="Integrator",
        description="How paths are traced. All converge to the same picture",
        items=(
            ("AUTO", "Automatic", "Learn where the light comes from, and guide paths there if that pays", 0),
            ("PATH", "Path", "One path for each camera sample", 1),
            ("BRANCHED_PATH", "Branched Path", "Split each camera sample at its first hit, by the counts below", 2),
        ),
        default="AUTO",
        options=set(),
        update=_stamp_version,
    )
    diffuse_samples: _count("Diffuse Samples", "Diffuse bounces for each camera sample")
    glossy_samples: _count("Glossy Samples", "Glossy bounces for each camera sample")
    transmission_samples: _count("Transmission Samples", "Transmission bounces for each camera sample")
    subsurface_samples: _count("Subsurface Samples", "Subsurface scattering samples for each camera sample")
    volume_samples: _count("Volume Samples", "Volume scattering samples for each camera sample")
    mesh_light_samples: _count("Mesh Light Samples", "Samples of the emitting meshes for each camera sample")
    sample_all_lights_direct: _switch(
        "Sample All Direct Lights", "At the first hit, sample every light rather than one at random", True
    )
    sample_all_lights_indirect: _switch(
        "Sample All Indirect Lights", "At later bounces, sample every light rather than one at random", False
    )
    denoise_light_maps: _switch(
        "Denoise Light Maps",
        "Also denoise bakes of Diffuse, Glossy, Transmission and Ambient Occlusion, which Cycles leaves noisy. "
        "Needs Sampling > Render > Denoise",
        False,
    )
    # Cycles' own setting, shown as Warpath takes it. Nothing is stored here.
    denoising_use_gpu: BoolProperty(
        name="Denoise on GPU",
        description="Denoise on the GPU that renders, which is far quicker than the CPU but takes some of its memory",
        default=True,
        options=set(),
        get=lambda settings: denoises_on_gpu(settings.id_data),
        set=lambda settings, value: setattr(settings.id_data.cycles, "denoising_use_gpu", value),
    )


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (WarpathKernelBounds, WarpathKernelLimits, WarpathLightSettings, WarpathImageSettings, WarpathSceneSettings)
)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget_reports(*_: Any) -> None:
    last_reports.clear()


def register() -> None:
    _register_classes()
    bpy.types.Scene.warpath = PointerProperty(name="Warpath", type=WarpathSceneSettings)
    bpy.types.Light.warpath = PointerProperty(name="Warpath", type=WarpathLightSettings)
    bpy.types.World.warpath = PointerProperty(name="Warpath", type=WarpathLightSettings)
    bpy.types.Image.warpath = PointerProperty(name="Warpath", type=WarpathImageSettings)
    bpy.app.handlers.load_post.append(_forget_reports)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_forget_reports)
    del bpy.types.Scene.warpath, bpy.types.Light.warpath, bpy.types.World.warpath, bpy.types.Image.warpath
    _unregister_classes()
