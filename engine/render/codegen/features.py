"""The feature flags. What a scene does not switch on is not compiled."""

from collections.abc import Collection
from enum import Enum, auto

import numpy as np

from ...scene.geometry import FLOW, Visibility
from ...scene.light import LINKS, LampKind
from ...scene.linking import has_shadow_linking
from ...scene.scene import Scene
from ...scene.settings import LightPaths
from ...shading.closure import Scattering
from ..branching import branching_of
from ..coincidence import overlapping_lamps
from ..film.requirements import film_features
from ..geometry.instancing import SceneInstances, geometry_features
from ..materials.materials import MaterialSet
from ..mis import first_flat_bounce
from ..volumes.table import VolumeSet


class Feature(Enum):
    """A flag that compiles a part of the kernels in. The names are in reports, and key the tuner's results."""

    INSTANCING = auto()
    CURVES = auto()
    ROUND_CURVES = auto()
    POINTS = auto()
    FAR_VERTICES = auto()
    GRIDS = auto()
    MOTION = auto()
    DEFORMATION = auto()
    CAMERA_MOTION = auto()
    VECTOR_PASS = auto()
    TRANSPARENCY = auto()
    TRANSPARENT_SHADOWS = auto()
    SHADING_OFFSET = auto()
    EMISSION = auto()
    LIGHTS = auto()
    EMITTERS = auto()
    WORLD_MAP = auto()
    LAMPS = auto()
    LAMP_GRAPHS = auto()
    POINT_LAMPS = auto()
    SPOT_LAMPS = auto()
    AREA_LAMPS = auto()
    SUN_LAMPS = auto()
    PORTAL_LAMPS = auto()
    LINKING = auto()
    DISPLACEMENT = auto()
    SUBSURFACE = auto()
    VOLUMES = auto()
    VARYING_VOLUMES = auto()
    VOLUME_FLOW = auto()
    SCATTER_VISIBILITY = auto()
    BRANCHING = auto()
    ALL_LIGHTS = auto()
    PILOT = auto()
    PANORAMA = auto()
    HOLDOUT_OBJECTS = auto()
    SHADOW_CATCHER = auto()
    SHORT_RAYS = auto()
    ADDED_OCCLUSION = auto()
    OCCLUSION_PASS = auto()
    DENOISING_PASSES = auto()
    DATA_PASSES = auto()
    COLOR_PASSES = auto()
    LIGHT_PASSES = auto()
    LIGHT_GROUPS = auto()
    AOVS = auto()
    PATH_PASS_WEIGHTS = auto()
    SHADOW_PASS_WEIGHTS = auto()
    VOLUME_PASSES = auto()
    DENOISING_MOTION = auto()
    FIRST_SURFACE_FEATURES = auto()
    ALBEDO_BY_LOBE_KIND = auto()
    OWN_OCCLUSION_DISTANCE = auto()
    SHADOW_LINKING = auto()
    SHADOWLESS_WORLD = auto()
    SKEWED_LAMPS = auto()
    FLAT_LIGHT_CHOICE = auto()
    ARTEFACT_WATCH = auto()
    WORLD_VOLUME = auto()


def scene_features(
    scene: Scene, placed: SceneInstances, materials: MaterialSet, volumes: VolumeSet
) -> dict[Feature, str]:
    """The features that are on, each with the name of something that needs it."""
    programs, world = materials.programs, scene.world
    portals = any(lamp.kind == LampKind.PORTAL for lamp in scene.lamps.models)
    varying_world = (
        [world.material] if world and world.sampled and (portals or programs[world.material].emission_varies) else []
    )

    def surfaces_with(part: Scattering) -> list[int]:
        return [index for index in materials.on_surfaces if part in programs[index].surface.function.scattering]

    by_materials = {
        Feature.TRANSPARENCY: [index for index in materials.on_surfaces if programs[index].transparency],
        Feature.TRANSPARENT_SHADOWS: materials.with_transparent_shadows,
        Feature.EMISSION: [index for index in materials.on_surfaces if programs[index].emission],
        Feature.LIGHTS: materials.emitting + varying_world,
        Feature.EMITTERS: materials.emitting,
        Feature.WORLD_MAP: varying_world,
        Feature.LAMP_GRAPHS: materials.on_lamps,
        Feature.SUBSURFACE: surfaces_with(Scattering.BSSRDF),
        Feature.PATH_PASS_WEIGHTS: surfaces_with(Scattering.DISPERSION),
        Feature.DISPLACEMENT: materials.displacing,
        Feature.VOLUMES: materials.with_volume,
        Feature.WORLD_VOLUME: [index for index in materials.on_world if programs[index].volume],
        Feature.VARYING_VOLUMES: volumes.materials[volumes.varying][:1].tolist(),
    }
    reasons = {feature: scene.materials[users[0]].name for feature, users in by_materials.items() if users}
    if flowing := [mesh.name for mesh in placed.meshes if FLOW in mesh.grids]:
        reasons[Feature.VOLUME_FLOW] = flowing[0]
    if materials.with_volume and _scatter_visibility_differs(scene):
        reasons[Feature.SCATTER_VISIBILITY] = "Volume Scatter visibility"
    if LINKS in scene.instances.attributes:
        reasons[Feature.LINKING] = "light or shadow linking"
        if has_shadow_linking(scene):
            reasons[Feature.SHADOW_LINKING] = "shadow linking"
    if world and varying_world and not world.casts_shadow:
        reasons[Feature.SHADOWLESS_WORLD] = "the world"
    has_choice = bool(materials.emitting) or len(scene.lamps) + len(varying_world) > 1
    if has_choice and first_flat_bounce(scene) is not None:
        reasons[Feature.FLAT_LIGHT_CHOICE] = "Light Tree being off"
    if overlapping := overlapping_lamps(scene.lamps, 1):
        reasons[Feature.ARTEFACT_WATCH] = overlapping[0][1].name
    if _clamps_hard(scene.light_paths) and (materials.with_volume or light_trees_disagree(scene, reasons)):
        reasons[Feature.ARTEFACT_WATCH] = "a clamp"
    if scene.shutter and not scene.shutter.blurs:
        reasons[Feature.VECTOR_PASS] = "the Vector pass"
    elif scene.shutter and scene.shutter.camera_moves:
        reasons[Feature.CAMERA_MOTION] = "the camera"
    for kind, name in {lamp.kind: lamp.name for lamp in scene.lamps.models}.items():
        reasons |= dict.fromkeys((Feature.LIGHTS, Feature.LAMPS, Feature[f"{kind.name}_LAMPS"]), name)
    if (skewed := scene.lamps.skewed()).any():
        reasons[Feature.SKEWED_LAMPS] = scene.lamps.model(int(skewed.argmax())).name
    branching = branching_of(scene)
    # AUTO gets its kernels even for too few samples to use them, so that a test render compiles for the final one.
    automatic = scene.branching.integrator == "AUTO"
    by_settings = {
        Feature.BRANCHING: automatic or branching.integrator != "PATH",
        Feature.ALL_LIGHTS: branching.all_direct_lights or branching.all_indirect_lights,
        Feature.PILOT: automatic,
    }
    reasons |= {feature: f"the {scene.branching.integrator} integrator" for feature, on in by_settings.items() if on}
    return reasons | {Feature[flag]: name for flag, name in (geometry_features(placed) | film_features(scene)).items()}


def light_trees_disagree(scene: Scene, features: Collection[Feature]) -> bool:
    """Whether Cycles' tree may give lights other chances than ours. Between two lights, both go by the irradiance."""
    has_clusters = Feature.EMITTERS in features or len(scene.lamps) + (Feature.WORLD_MAP in features) > 2
    return scene.light_paths.light_tree and has_clusters


def _clamps_hard(paths: LightPaths) -> bool:
    """Harder than Cycles' default, which is meant for fireflies alone."""
    return paths.clamp_direct > 0 or 0 < paths.clamp_indirect < LightPaths.clamp_indirect


def _scatter_visibility_differs(scene: Scene) -> bool:
    lights = [light.visibility for light in (*scene.lamps.models, scene.world) if light]
    return bool((np.append(scene.instances.visibility, np.array(lights, int)) & int(Visibility.SCATTER_DIFFERS)).any())
