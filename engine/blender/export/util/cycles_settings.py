"""Reads the Cycles add-on's settings, whether or not the add-on is enabled."""

from collections.abc import Mapping
from typing import Any

# Without the add-on, a file holds only the values that were changed, and enums as numbers.
SCENE_DEFAULTS: Mapping[str, Any] = {
    "samples": 4096,
    "use_layer_samples": "USE",
    "seed": 0,
    "use_animated_seed": False,
    "time_limit": 0.0,
    "pixel_filter_type": "BLACKMAN_HARRIS",
    "filter_width": 1.5,
    "film_exposure": 1.0,
    "film_transparent_glass": False,
    "film_transparent_roughness": 0.1,
    "max_bounces": 12,
    "diffuse_bounces": 4,
    "glossy_bounces": 4,
    "transmission_bounces": 12,
    "volume_bounces": 0,
    "transparent_max_bounces": 8,
    "min_light_bounces": 0,
    "min_transparent_bounces": 0,
    "sample_clamp_direct": 0.0,
    "sample_clamp_indirect": 10.0,
    "blur_glossy": 1.0,
    "caustics_reflective": True,
    "caustics_refractive": True,
    "use_denoising": True,
    "denoising_input_passes": "RGB_ALBEDO_NORMAL",
    "denoising_prefilter": "ACCURATE",
    "denoising_quality": "HIGH",
    "use_adaptive_sampling": True,
    "adaptive_threshold": 0.01,
    "adaptive_min_samples": 0,
    "fast_gi_method": "REPLACE",
    "ao_bounces_render": 1,
    "use_fast_gi": False,
    "rolling_shutter_type": "NONE",
    "rolling_shutter_duration": 0.1,
    "use_sample_subset": False,
    "use_camera_cull": False,
    "use_distance_cull": False,
    "camera_cull_margin": 0.1,
    "distance_cull_margin": 50.0,
    "texture_limit": "OFF",
    "texture_limit_render": "OFF",
    "texture_resolution": 1.0,
    "texture_resolution_render": 1.0,
}
PREVIEW_DEFAULTS: Mapping[str, Any] = {
    "preview_samples": 1024,
    "use_preview_adaptive_sampling": True,
    "preview_adaptive_threshold": 0.1,
    "preview_adaptive_min_samples": 0,
    "use_preview_denoising": False,
    "preview_denoising_input_passes": "RGB_ALBEDO",
    "preview_denoising_prefilter": "FAST",
    "preview_denoising_quality": "BALANCED",
    "preview_denoising_use_gpu": True,
    "ao_bounces": 1,
}
VIEW_LAYER_DEFAULTS: Mapping[str, Any] = {"use_denoising": True}
OBJECT_DEFAULTS: Mapping[str, Any] = {"shadow_terminator_geometry_offset": 0.1, "shadow_terminator_offset": 0.0}
CAUSTICS_DEFAULTS: Mapping[str, Any] = {"is_caustics_caster": False, "is_caustics_receiver": False}
CULLING_DEFAULTS: Mapping[str, Any] = {"use_camera_cull": False, "use_distance_cull": False}
MOTION_DEFAULTS: Mapping[str, Any] = {"use_motion_blur": True, "use_deform_motion": True, "motion_steps": 1}
MATERIAL_DEFAULTS: Mapping[str, Any] = {"emission_sampling": "AUTO", "use_bump_map_correction": True}
LIGHT_DEFAULTS: Mapping[str, Any] = {
    "max_bounces": 1024,
    "use_multiple_importance_sampling": True,
    "is_portal": False,
    "is_caustics_light": False,
}
WORLD_DEFAULTS: Mapping[str, Any] = {
    "sampling_method": "AUTOMATIC",
    "sample_map_resolution": 1024,
    "max_bounces": 1024,
    "use_shadows": True,
    "is_caustics_light": False,
}
WORLD_VISIBILITY_DEFAULTS: Mapping[str, Any] = dict.fromkeys(
    ("camera", "diffuse", "glossy", "transmission", "scatter"), True
)

ENUM_ITEMS = {
    "rolling_shutter_type": ("NONE", "TOP"),
    "shape": ("RIBBONS", "THICK", "THICK_LINEAR"),
    "volume_interpolation": ("LINEAR", "CUBIC"),
    "feature_set": ("SUPPORTED", "EXPERIMENTAL"),
    "denoising_input_passes": ("RGB_ALBEDO_NORMAL", "RGB", "RGB_ALBEDO", "RGB_ALBEDO_NORMAL"),  # from 1
    "denoising_prefilter": ("ACCURATE", "NONE", "FAST", "ACCURATE"),  # from 1
    "denoising_quality": ("HIGH", "HIGH", "BALANCED", "FAST"),  # from 1
    "fast_gi_method": ("REPLACE", "ADD"),
    "use_layer_samples": ("USE", "BOUNDED", "IGNORE"),
    "pixel_filter_type": ("BOX", "GAUSSIAN", "BLACKMAN_HARRIS"),
    **dict.fromkeys(("texture_limit", "texture_limit_render"), ("OFF", *(str(128 << step) for step in range(7)))),
    "emission_sampling": ("NONE", "AUTO", "FRONT", "BACK", "FRONT_BACK"),
    "sampling_method": ("NONE", "AUTOMATIC", "MANUAL"),
}
ENUM_ITEMS |= {f"preview_{name}": items for name, items in ENUM_ITEMS.items() if name.startswith("denoising_")}


def cycles_settings(owner: Any, defaults: Mapping[str, Any], group: str = "cycles") -> dict[str, Any]:
    """The value of each of the settings in `defaults`."""
    registered = getattr(owner, group, None)
    if registered is not None:
        return {name: getattr(registered, name, default) for name, default in defaults.items()}

    settings = dict(defaults)
    for name, value in stored_group(owner, group).items():
        if name in ENUM_ITEMS and name in defaults:
            settings[name] = dict(enumerate(ENUM_ITEMS[name])).get(value, defaults[name])
        elif name in defaults:
            settings[name] = value if defaults[name] is None else type(defaults[name])(value)
    return settings


def denoises_on_gpu(scene: Any) -> bool:
    """Cycles' Use GPU, which is on here until it is set. The CPU takes far longer for the same picture."""
    return bool(stored_group(scene).get("denoising_use_gpu", True))


def stored_group(owner: Any, group: str = "cycles") -> Any:
    """The values that the file holds, also those of settings that Cycles no longer has."""
    # Blender 5.0 moved add-ons' properties away from the user's own.
    holder = owner.bl_system_properties_get() if hasattr(owner, "bl_system_properties_get") else owner
    return (holder.get(group) if holder is not None else None) or {}
