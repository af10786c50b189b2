"""The settings of a node that are not sockets."""

from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..images.colorspace import from_rec709, luminance_weights
from ..images.library import ImageLibrary
from ..util.arrays import affine, triple

_PLAIN_TYPES = ("ENUM", "BOOLEAN", "INT", "FLOAT", "STRING")
_TABLE_INTERVALS = 256  # Cycles' resolution for ramps and curves
_SMALLEST_SCALE = 1e-5  # keeps a texture mapping invertible
LONGEST_PROFILE = 1 << 24  # characters; a finely measured luminaire takes under a million


def node_properties(node: Any, images: ImageLibrary, world: Any | None) -> dict[str, Any]:
    properties = {
        name: tuple(getattr(node, name)) if is_array else getattr(node, name)
        for name, is_array in _plain_properties(node.bl_rna)
    }
    match node.bl_idname.removeprefix("ShaderNode"):
        case "Value":
            properties["value"] = node.outputs[0].default_value
        case "RGB":
            properties["value"] = triple(node.outputs[0].default_value)
        case "Normal":
            properties["direction"] = triple(node.outputs[0].default_value)
        case "TexImage" if node.image and node.image.source == "TILED":
            properties["tiles"] = images.add_tiles(node.image)
        case "TexImage" | "TexEnvironment":
            properties["image"] = images.add(node.image, node.image_user) if node.image else None
        case "TexIES":
            properties["profile"] = ies_profile(node)
        case "TexCoord":
            properties["object_inverse"] = affine(node.object.matrix_world.inverted_safe()) if node.object else None
        case "BsdfPrincipled":
            properties["subsurface_method"] = _subsurface_method(node, "subsurface_method")
            properties["from_rec709"] = from_rec709()
        case "SubsurfaceScattering":
            properties["falloff"] = _subsurface_method(node, "falloff")
        case "TexSky" | "Blackbody" | "Wavelength" | "VolumePrincipled" | "BsdfGlass" | "BsdfMetallic":
            properties["from_rec709"] = from_rec709()
        case "RGBToBW":
            properties["luminance"] = luminance_weights()
        case "AmbientOcclusion":
            properties["world_distance"] = world.light_settings.distance if world else 0.0
        case "Raycast":
            properties["output_types"] = {socket.identifier: socket.type for socket in node.outputs}
        case "ValToRGB":
            properties |= _ramp(node.color_ramp)
        case "RGBCurve" | "VectorCurve" | "FloatCurve":
            properties |= _curves(node.mapping)
    if hasattr(node, "texture_mapping"):
        properties["texture_mapping"] = _texture_mapping(node.texture_mapping)
    return properties


@cache
def _plain_properties(definition: Any) -> tuple[tuple[str, bool], ...]:
    common = bpy.types.ShaderNode.bl_rna.properties
    return tuple(
        (setting.identifier, getattr(setting, "is_array", False))
        for setting in definition.properties
        if setting.type in _PLAIN_TYPES and setting.identifier not in common
    )


def _subsurface_method(node: Any, setting: str) -> str:
    """In a Blender that has no legacy random walk, the plain one is what later took that name."""
    method: str = getattr(node, setting)
    has_legacy = "RANDOM_WALK_LEGACY" in node.bl_rna.properties[setting].enum_items
    return "RANDOM_WALK_LEGACY" if method == "RANDOM_WALK" and not has_legacy else method


def _ramp(ramp: Any) -> dict[str, Any]:
    table = [ramp.evaluate(step / _TABLE_INTERVALS) for step in range(_TABLE_INTERVALS + 1)]
    return {"ramp": np.array(table, np.float32), "interpolate": ramp.interpolation != "CONSTANT"}


def _curves(mapping: Any) -> dict[str, Any]:
    mapping.initialize()
    curves = list(mapping.curves)
    low = min(curve.points[0].location[0] for curve in curves)
    high = max(curve.points[-1].location[0] for curve in curves)
    arguments = np.linspace(low, high, _TABLE_INTERVALS + 1).tolist()
    if len(curves) == 4:  # the combined curve of RGB comes before each channel's
        arguments = [mapping.evaluate(curves[3], x) for x in arguments]
    columns = np.array([[mapping.evaluate(curve, x) for x in arguments] for curve in curves[:3]], np.float32)
    return {
        "curve": np.broadcast_to(columns.T, (len(arguments), 3)).copy(),
        "min_x": low,
        "max_x": high,
        "extrapolate": mapping.extend == "EXTRAPOLATED",
    }


def _texture_mapping(mapping: Any) -> dict[str, Any] | None:
    axes = (mapping.mapping_x, mapping.mapping_y, mapping.mapping_z)
    scale = mapping.scale[:]
    if axes == ("X", "Y", "Z") and scale == (1, 1, 1) and not any((*mapping.translation, *mapping.rotation)):
        return None

    kind = mapping.vector_type
    if kind in ("TEXTURE", "NORMAL"):
        scale = [np.copysign(max(abs(factor), _SMALLEST_SCALE), factor) for factor in scale]
    translation = mapping.translation if kind in ("POINT", "TEXTURE") else None
    matrix = np.array(Matrix.LocRotScale(translation, mapping.rotation, scale))
    if kind == "TEXTURE":
        matrix = np.linalg.inv(matrix)
    elif kind == "NORMAL":
        matrix = np.linalg.inv(matrix).T
    swizzle = np.eye(4)
    swizzle[:3, :3] = [[chosen == axis for axis in "XYZ"] for chosen in axes]
    # Cycles ignores the mapping's minimum and maximum.
    return {
        "matrix": (matrix @ swizzle)[:3].astype(np.float32),
        "normalize": kind == "NORMAL",
        "min": None,
        "max": None,
    }


def ies_profile(node: Any) -> str:
    """Empty if there is none, or if the file cannot be read."""
    if node.mode == "INTERNAL":
        return str(node.ies.as_string()) if node.ies else ""
    path = Path(bpy.path.abspath(node.filepath, library=node.id_data.original.library).replace("\\", "/"))
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="latin-1") as file:
            return file.read(LONGEST_PROFILE)
    except OSError:
        return ""
