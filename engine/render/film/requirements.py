"""What the film and the camera need of the kernels and of the scene's tables."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.camera import Projection
from ...scene.caustics import CAUSTIC_ROLES, has_shadow_caustics
from ...scene.cryptomatte import matte_id
from ...scene.geometry import FLOW, AttributeKey, AttributeKind, AttributeSlots
from ...scene.passes import CRYPTOMATTES, OCCLUSION_DISTANCE, PassKind, Role
from ...scene.scene import Scene
from ..structs.film import IDS
from ..structs.geometry import NONE

ROLES, OBJECT_INDEX, UV = (AttributeKey(AttributeKind[name]) for name in ("ROLES", "OBJECT_INDEX", "UV"))
_OF_VOLUMES = (PassKind.VOLUME_SCATTER, PassKind.VOLUME_TRANSMIT, PassKind.VOLUME_MAJORANT)
_OF_MOTION = (PassKind.DENOISING_BACKWARD_MOTION, PassKind.DENOISING_SPECULAR_MOTION)
_KINDS_OF_FLAG = {
    "LIGHT_PASSES": (*range(PassKind.DIFFUSE_DIRECT, PassKind.ENVIRONMENT + 1), *_OF_VOLUMES),
    "VOLUME_PASSES": _OF_VOLUMES,
    "LIGHT_GROUPS": (PassKind.LIGHT_GROUP,),
    "COLOR_PASSES": (
        *range(PassKind.DIFFUSE_DIRECT, PassKind.TRANSMISSION_INDIRECT + 1),
        *range(PassKind.DIFFUSE_COLOR, PassKind.TRANSMISSION_COLOR + 1),
    ),
    "DATA_PASSES": (*range(PassKind.DEPTH, PassKind.MATERIAL_INDEX + 1), *CRYPTOMATTES, PassKind.VECTOR, *_OF_MOTION),
    "AVERAGED_DATA_PASSES": (PassKind.MIST, PassKind.NORMAL, PassKind.UV, *CRYPTOMATTES),
    "AOVS": (PassKind.AOV_COLOR, PassKind.AOV_VALUE),
    "DENOISING_PASSES": range(PassKind.DENOISING_ALBEDO, PassKind.DENOISING_DEPTH + 1),
    "DENOISING_MOTION": _OF_MOTION,
}


def film_features(scene: Scene) -> dict[str, str]:
    """The names of the feature flags that are on, each with a reason."""
    film, camera = scene.film, scene.camera
    reasons = {
        flag: f"the {each.name} pass"
        for each in reversed(film.passes)
        for flag, kinds in _KINDS_OF_FLAG.items()
        if each.kind in kinds
    }
    if film.shadow_catcher:
        reasons["SHADOW_CATCHER"] = "a shadow catcher"
    if reasons:
        reasons["PATH_PASS_WEIGHTS"] = next(iter(reasons.values()))
    for flag in ("LIGHT_PASSES", "LIGHT_GROUPS", "SHADOW_CATCHER"):
        if flag in reasons:
            reasons["SHADOW_PASS_WEIGHTS"] = reasons[flag]
    roles = scene.instances.attributes.get(ROLES)
    has_features = "DENOISING_PASSES" in reasons
    others = {
        "FIRST_SURFACE_FEATURES": (has_features and not film.follow_reflections, "the denoising passes"),
        "ALBEDO_BY_LOBE_KIND": (has_features and not film.albedo_by_roughness, "the denoising passes"),
        "HOLDOUT_OBJECTS": (roles is not None and (roles[:, 0] == Role.HOLDOUT).any(), "a holdout"),
        "OCCLUSION_PASS": (film.has_pass(PassKind.OCCLUSION), "the Ambient Occlusion pass"),
        "ADDED_OCCLUSION": (film.occlusion.added, "Fast GI"),
        "SHORT_RAYS": (film.occlusion.bounces, "Fast GI"),
        "OWN_OCCLUSION_DISTANCE": (
            film.occlusion.bounces and OCCLUSION_DISTANCE in scene.instances.attributes,
            "an object's AO Distance",
        ),
        "RENDER_TIME": (film.has_pass(PassKind.RENDER_TIME), "the Render Time pass"),
        "PANORAMA": (camera.projection is not Projection.FLAT or camera.eye, "the camera"),
    }
    return reasons | {flag: reason for flag, (on, reason) in others.items() if on}


def film_attributes(scene: Scene) -> list[AttributeKey]:
    of_instances = [ROLES, OCCLUSION_DISTANCE] + [OBJECT_INDEX] * scene.film.has_pass(PassKind.OBJECT_INDEX)
    of_instances += [CAUSTIC_ROLES] * has_shadow_caustics(scene)
    of_meshes = [UV] * scene.wants_uv + [FLOW] * any(FLOW in mesh.grids for mesh in scene.meshes)
    return [key for key in of_instances if key in scene.instances.attributes] + of_meshes


def ids_record(device: Device, scene: Scene, attributes: AttributeSlots) -> NDArray[np.void]:
    slots = {key: attributes[key] for key in film_attributes(scene)}
    record = IDS(
        roles_slot=slots.get(ROLES, NONE),
        index_slot=slots.get(OBJECT_INDEX, NONE),
        uv_slot=slots.get(UV, NONE),
        occlusion_distance_slot=slots.get(OCCLUSION_DISTANCE, NONE),
    )
    film = scene.film
    if any(each.kind in _KINDS_OF_FLAG["DATA_PASSES"] for each in film.passes):
        materials = np.array([(each.pass_index, matte_id(each.name)) for each in scene.materials], np.float32)
        record["materials"] = device.upload(materials, Category.FILM, "material ids").address
    colors, values = (
        [matte_id(each.name) for each in film.passes if each.kind is kind] for kind in _KINDS_OF_FLAG["AOVS"]
    )
    if colors or values:
        record["aovs"] = device.upload(np.array(colors + values, np.float32), Category.FILM, "AOV ids").address
        record["color_aovs"], record["value_aovs"] = len(colors), len(values)
    return record
