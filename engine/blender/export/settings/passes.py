"""The passes that a view layer asks for, under the names that the running Blender's Cycles gives them."""

from typing import Any

import bpy

from ....render.film.denoise import feature_passes
from ....scene.cryptomatte import metadata
from ....scene.passes import CRYPTOMATTES, Pass, PassKind
from ....scene.scene import Scene
from ....scene.settings import Denoising
from ..util.cycles_settings import cycles_settings

NOISY_COPIES = {"Combined": "Noisy Image", "Shadow Catcher": "Noisy Shadow Catcher"}  # of the passes that are denoised
MAX_MATTE_LEVELS = 16

# The view layer's setting, the name, and the name before Blender 5.0.
_SWITCHED = {
    PassKind.DEPTH: ("use_pass_z", "Depth", "Depth"),
    PassKind.MIST: ("use_pass_mist", "Mist", "Mist"),
    PassKind.POSITION: ("use_pass_position", "Position", "Position"),
    PassKind.NORMAL: ("use_pass_normal", "Normal", "Normal"),
    PassKind.VECTOR: ("use_pass_vector", "Vector", "Vector"),
    PassKind.UV: ("use_pass_uv", "UV", "UV"),
    PassKind.OBJECT_INDEX: ("use_pass_object_index", "Object Index", "IndexOB"),
    PassKind.MATERIAL_INDEX: ("use_pass_material_index", "Material Index", "IndexMA"),
    **{
        PassKind[f"{part}_{way}".upper()]: (f"use_pass_{part}_{way}".lower(), f"{part} {way}", old_part + old_way)
        for part, old_part in (("Diffuse", "Diff"), ("Glossy", "Gloss"), ("Transmission", "Trans"))
        for way, old_way in (("Direct", "Dir"), ("Indirect", "Ind"), ("Color", "Col"))
    },
    PassKind.VOLUME_DIRECT: ("use_pass_volume_direct", "Volume Direct", "VolumeDir"),
    PassKind.VOLUME_INDIRECT: ("use_pass_volume_indirect", "Volume Indirect", "VolumeInd"),
    PassKind.VOLUME_SCATTER: ("use_pass_volume_scatter", "Volume Scatter", "Volume Scatter"),
    PassKind.VOLUME_TRANSMIT: ("use_pass_volume_transmit", "Volume Transmit", "Volume Transmit"),
    PassKind.VOLUME_MAJORANT: ("use_pass_volume_majorant", "Volume Majorant", "Volume Majorant"),
    PassKind.EMISSION: ("use_pass_emit", "Emission", "Emit"),
    PassKind.ENVIRONMENT: ("use_pass_environment", "Environment", "Env"),
    PassKind.OCCLUSION: ("use_pass_ambient_occlusion", "Ambient Occlusion", "AO"),
    PassKind.SHADOW_CATCHER: ("use_pass_shadow_catcher", "Shadow Catcher", "Shadow Catcher"),
    PassKind.SAMPLE_COUNT: ("pass_debug_sample_count", "Debug Sample Count", "Debug Sample Count"),
    PassKind.RENDER_TIME: ("pass_render_time", "Render Time", "Render Time"),
}
_DENOISING_DATA = (PassKind.DENOISING_ALBEDO, PassKind.DENOISING_NORMAL, PassKind.DENOISING_DEPTH)
_NEWER_DENOISING_DATA = (PassKind.DENOISING_SPECULAR_ALBEDO, PassKind.DENOISING_ROUGHNESS)
_DENOISING_MOTION = (PassKind.DENOISING_BACKWARD_MOTION, PassKind.DENOISING_SPECULAR_MOTION)
_VECTORS = {
    **dict.fromkeys(_DENOISING_MOTION, "XYZ"),
    PassKind.POSITION: "XYZ",
    PassKind.NORMAL: "XYZ",
    PassKind.DENOISING_NORMAL: "XYZ",
    PassKind.UV: "UVA",
    PassKind.VECTOR: "XYZW",
}
_DEPTHS = (PassKind.DEPTH, PassKind.MIST, PassKind.DENOISING_DEPTH, PassKind.VOLUME_MAJORANT)


def shown_passes(view_layer: Any) -> list[Pass]:
    passes = [
        Pass(kind, name if bpy.app.version >= (5, 0) else old_name)
        for kind, (setting, name, old_name) in _SWITCHED.items()
        if _is_on(view_layer, setting)
    ]
    layers = (min(view_layer.pass_cryptomatte_depth, MAX_MATTE_LEVELS) + 1) // 2
    for kind in CRYPTOMATTES:
        if _is_on(view_layer, f"use_pass_cryptomatte_{kind.name.removeprefix('CRYPTO_').lower()}"):
            passes += [Pass(kind, f"{matte_name(kind)}{layer:02}") for layer in range(layers)]
    if _is_on(view_layer, "denoising_store_passes"):
        passes += map(_denoising_pass, _DENOISING_DATA + (_NEWER_DENOISING_DATA if bpy.app.version >= (5, 2) else ()))
    passes += [Pass(PassKind[f"AOV_{aov.type}"], aov.name) for aov in view_layer.aovs if aov.is_valid]
    return passes + [Pass(PassKind.LIGHT_GROUP, f"Combined_{group.name}") for group in view_layer.lightgroups]


def denoising_motion_passes(scene: Any, view_layer: Any) -> list[Pass]:
    """These are shown too, unless there is motion blur."""
    blurs = scene.render.use_motion_blur and view_layer.use_motion_blur
    stored = _is_on(view_layer, "denoising_store_passes") and _is_on(view_layer, "denoising_store_motion_passes")
    return [_denoising_pass(kind) for kind in _DENOISING_MOTION if stored and not blurs]


def film_passes(scene: Any, view_layer: Any, denoising: Denoising | None) -> tuple[Pass, ...]:
    features = feature_passes(denoising).values() if denoising else ()
    shown = shown_passes(view_layer) + denoising_motion_passes(scene, view_layer)
    return tuple(dict.fromkeys([*shown, *map(_denoising_pass, features)]))


def matte_name(kind: PassKind) -> str:
    return kind.name.title().replace("_", "")


def matte_metadata(depsgraph: Any, scene: Scene) -> dict[str, str]:
    fields: dict[str, str] = {}
    for kind in filter(scene.film.has_pass, CRYPTOMATTES):
        if kind is PassKind.CRYPTO_MATERIAL:
            names = [material.name for material in scene.materials]
        else:
            objects = [each for each in depsgraph.ids if isinstance(each, bpy.types.Object)]
            names = [each.name if kind is PassKind.CRYPTO_OBJECT else asset_name(each) for each in objects]
        fields |= metadata(f"{depsgraph.view_layer.name}.{matte_name(kind)}", names)
    return fields


def asset_name(member: Any) -> str:
    while member.parent is not None:
        member = member.parent
    return str(member.name)


def socket_of(kind: PassKind) -> tuple[str, str]:
    """The names of a pass's channels in an EXR file, and the type of its socket in the compositor."""
    if kind in _VECTORS:
        return _VECTORS[kind], "VECTOR"
    if kind.channels == 1:
        return "Z" if kind in _DEPTHS else "X", "VALUE"
    return "rgba" if kind in CRYPTOMATTES else "RGBA"[: kind.channels], "COLOR"  # lower case is kept from lossy codecs


def _denoising_pass(kind: PassKind) -> Pass:
    return Pass(kind, kind.name.title().replace("_", " "))


def _is_on(view_layer: Any, setting: str) -> bool:
    """Some of the settings are Blender's, and some the Cycles add-on's."""
    return bool(getattr(view_layer, setting, False) or cycles_settings(view_layer, {setting: False})[setting])
