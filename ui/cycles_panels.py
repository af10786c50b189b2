"""Shows Cycles' panels for the settings that Warpath shares with it.

Cycles' panels all consult one set of engine names, so adding ours to it would show every one of them. Each wanted
panel is registered again under a name of ours instead. That leaves Cycles untouched, whenever it is enabled.
"""

import sys
from typing import Any

import bpy

from ..engine.blender.render_engine import ENGINE_ID
from .denoising import WARPATH_RENDER_PT_bake_denoise, draw_render_denoising, draw_viewport_denoising
from .engine_checks import Overridden, seen_by_cycles
from .guiding import draw_guiding

# A name that this version of Blender lacks is skipped.
SHARED_PANELS = (
    "CYCLES_RENDER_PT_sampling",
    "CYCLES_RENDER_PT_sampling_viewport",
    "CYCLES_RENDER_PT_sampling_viewport_denoise",
    "CYCLES_RENDER_PT_sampling_render",
    "CYCLES_RENDER_PT_sampling_render_denoise",
    "CYCLES_RENDER_PT_sampling_path_guiding",
    "CYCLES_RENDER_PT_sampling_lights",
    "CYCLES_RENDER_PT_sampling_advanced",
    "CYCLES_RENDER_PT_sampling_advanced_sample_subset",
    "CYCLES_RENDER_PT_light_paths",
    "CYCLES_RENDER_PT_light_paths_max_bounces",
    "CYCLES_RENDER_PT_light_paths_clamping",
    "CYCLES_RENDER_PT_light_paths_caustics",
    "CYCLES_RENDER_PT_light_paths_fast_gi",
    "CYCLES_RENDER_PT_subdivision",
    "CYCLES_RENDER_PT_curves",
    "CYCLES_RENDER_PT_curves_viewport_display",
    "CYCLES_RENDER_PT_simplify",
    "CYCLES_RENDER_PT_simplify_viewport",
    "CYCLES_RENDER_PT_simplify_render",
    "CYCLES_RENDER_PT_simplify_culling",
    "CYCLES_VIEW3D_PT_simplify_greasepencil",
    "CYCLES_RENDER_PT_motion_blur",
    "CYCLES_RENDER_PT_motion_blur_curve",
    "CYCLES_RENDER_PT_film",
    "CYCLES_RENDER_PT_film_pixel_filter",
    "CYCLES_RENDER_PT_film_transparency",
    "CYCLES_RENDER_PT_performance",
    "CYCLES_RENDER_PT_performance_compositor",
    "CYCLES_RENDER_PT_performance_compositor_denoise_settings",
    "CYCLES_RENDER_PT_performance_threads",
    "CYCLES_RENDER_PT_performance_texture_cache",
    "CYCLES_RENDER_PT_performance_viewport",
    "CYCLES_RENDER_PT_bake",
    "CYCLES_RENDER_PT_bake_influence",
    "CYCLES_RENDER_PT_bake_selected_to_active",
    "CYCLES_RENDER_PT_bake_output",
    "CYCLES_RENDER_PT_bake_output_margin",
    "CYCLES_RENDER_PT_filter",
    "CYCLES_RENDER_PT_override",
    "CYCLES_RENDER_PT_passes",
    "CYCLES_RENDER_PT_passes_data",
    "CYCLES_RENDER_PT_passes_light",
    "CYCLES_RENDER_PT_passes_crypto",
    "CYCLES_RENDER_PT_passes_aov",
    "CYCLES_RENDER_PT_passes_lightgroups",
    "CYCLES_PT_post_processing",
    "CYCLES_CAMERA_PT_dof",
    "CYCLES_CAMERA_PT_dof_aperture",
    "CYCLES_PT_context_material",
    "CYCLES_OBJECT_PT_shading_shadow_terminator",
    "CYCLES_OBJECT_PT_shading_caustics",
    "CYCLES_OBJECT_PT_lightgroup",
    "CYCLES_OBJECT_PT_motion_blur",
    "CYCLES_OBJECT_PT_shading_gi_approximation",
    "CYCLES_OBJECT_PT_visibility",
    "CYCLES_OBJECT_PT_visibility_ray_visibility",
    "CYCLES_OBJECT_PT_visibility_culling",
    "CYCLES_LIGHT_PT_preview",
    "CYCLES_LIGHT_PT_light",
    "CYCLES_LIGHT_PT_settings",
    "CYCLES_LIGHT_PT_nodes",
    "CYCLES_LIGHT_PT_beam_shape",
    "CYCLES_WORLD_PT_preview",
    "CYCLES_WORLD_PT_surface",
    "CYCLES_WORLD_PT_volume",
    "CYCLES_WORLD_PT_mist",
    "CYCLES_WORLD_PT_ray_visibility",
    "CYCLES_WORLD_PT_settings",
    "CYCLES_WORLD_PT_settings_surface",
    "CYCLES_WORLD_PT_settings_light_group",
    "CYCLES_MATERIAL_PT_preview",
    "CYCLES_MATERIAL_PT_surface",
    "CYCLES_MATERIAL_PT_volume",
    "CYCLES_MATERIAL_PT_displacement",
    "CYCLES_MATERIAL_PT_settings",
    "CYCLES_MATERIAL_PT_settings_surface",
    "CYCLES_MATERIAL_PT_settings_volume",
    "CYCLES_VIEW3D_PT_shading_lighting",
    "CYCLES_VIEW3D_PT_shading_render_pass",
)

# What those panels have that Warpath ignores, and so does not show. Each is listed with its panel.
IGNORED_SETTINGS = {
    "CYCLES_RENDER_PT_sampling_viewport_denoise": {
        *("preview_denoiser", "preview_denoising_upscale_quality", "preview_denoising_start_sample"),
    },
    "CYCLES_RENDER_PT_sampling_render_denoise": {"denoiser"},
    "CYCLES_RENDER_PT_sampling_path_guiding": {"use_volume_guiding"},
    "CYCLES_RENDER_PT_sampling_lights": {"light_sampling_threshold"},
    "CYCLES_RENDER_PT_sampling_advanced": {
        *("sampling_pattern", "use_pixel_jitter"),
        *("auto_scrambling_distance", "preview_scrambling_distance", "scrambling_distance"),
    },
    "CYCLES_MATERIAL_PT_settings_volume": {"volume_sampling", "volume_step_rate", "homogeneous_volume"},
}
_OWN_CONTENTS = {
    "CYCLES_RENDER_PT_sampling_viewport_denoise": draw_viewport_denoising,
    "CYCLES_RENDER_PT_sampling_render_denoise": draw_render_denoising,
    "CYCLES_RENDER_PT_sampling_path_guiding": draw_guiding,
}
_ON_ANY_DEVICE = {"CYCLES_RENDER_PT_sampling_path_guiding"}  # which Cycles shows only for the CPU

_registered: list[type] = []


class _LayoutWithout:
    """A layout that leaves some properties out, as do its rows and columns."""

    def __init__(self, layout: Any, ignored: set[str]) -> None:
        vars(self).update(_layout=layout, _ignored=ignored)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._layout, name, value)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._layout, name)
        if name in ("row", "column"):
            return lambda **options: _LayoutWithout(found(**options), self._ignored)
        return found

    def prop(self, owner: Any, name: str, **options: Any) -> None:
        if name not in self._ignored:
            self._layout.prop(owner, name, **options)


def can_edit_shared_settings(context: Any) -> bool:
    """Blender has `scene.cycles` only while the Cycles add-on is enabled."""
    return context.engine == ENGINE_ID and hasattr(context.scene, "cycles")


def _our_name(name: str) -> str:
    return name.replace("CYCLES", ENGINE_ID, 1)


def _twin(panel: Any) -> type:
    def poll(_cls: type, context: Any) -> bool:
        is_shown = panel.__name__ in _ON_ANY_DEVICE
        return can_edit_shared_settings(context) and (is_shown or bool(panel.poll(seen_by_cycles(context))))

    def draw(self: Any, context: Any) -> None:
        panel.draw(Overridden(self, layout=_LayoutWithout(self.layout, IGNORED_SETTINGS[panel.__name__])), context)

    members = {name: value for name, value in vars(panel).items() if name not in {"bl_rna", "bl_idname"}}
    members.update(__module__=__name__, COMPAT_ENGINES={ENGINE_ID}, poll=classmethod(poll))
    if panel.__name__ in IGNORED_SETTINGS:
        members["draw"] = _OWN_CONTENTS.get(panel.__name__, draw)
    if parent := members.get("bl_parent_id"):
        members["bl_parent_id"] = _our_name(parent)
    return type(_our_name(panel.__name__), panel.__bases__, members)


def _draw_pause(header: Any, context: Any) -> None:
    """Until Blender got a button for every engine, Cycles drew its own."""
    if can_edit_shared_settings(context) and (draw := getattr(sys.modules.get("cycles.ui"), "draw_pause", None)):
        draw(header, seen_by_cycles(context))


def register() -> None:
    bpy.types.VIEW3D_HT_header.append(_draw_pause)
    try:
        from cycles import ui as cycles_ui
    except ImportError:
        return  # Blender was built without Cycles
    for panel in cycles_ui.classes:  # whose order is that on the screen
        if panel.__name__ in SHARED_PANELS:
            _register(_twin(panel))
    _register(WARPATH_RENDER_PT_bake_denoise)  # whose parent is one of those


def _register(panel: type) -> None:
    bpy.utils.register_class(panel)
    _registered.append(panel)


def unregister() -> None:
    bpy.types.VIEW3D_HT_header.remove(_draw_pause)
    while _registered:
        bpy.utils.unregister_class(_registered.pop())
