"""The feature flags. What a scene does not switch on is not compiled."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import Enum, auto

import numpy as np

from ...scene.caustics import has_shadow_caustics
from ...scene.geometry import FLOW, Visibility
from ...scene.light import LINKS, LampKind
from ...scene.linking import has_shadow_linking
from ...scene.passes import PassKind
from ...scene.scene import Scene
from ...scene.settings import LightPaths
from ...shading.closure import Scattering
from ..branching import branching_of, is_always_guided
from ..coincidence import overlapping_lamps
from ..film.requirements import film_features
from ..geometry.instancing import SceneInstances, geometry_features
from ..materials.casters import caster_materials
from ..materials.materials import MaterialSet
from ..mis import first_flat_bounce
from ..report import Cause
from ..volumes.table import VolumeSet

TINY_SCENE_PRIMITIVES = 1000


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
    RENDER_TIME = auto()
    BAKING = auto()
    PAGED_TEXTURES = auto()
    PACKED_GEOMETRY = auto()
    SHADOW_CAUSTICS = auto()
    OPACITY_MASKS = auto()
    CLEAR_SKIPPING = auto()
    AVERAGED_DATA_PASSES = auto()


def scene_features(
    scene: Scene, placed: SceneInstances, materials: MaterialSet, volumes: VolumeSet
) -> dict[Feature, tuple[Cause, ...]]:
    """The features that are on, each with all that needs it."""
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
        Feature.OPACITY_MASKS: list(materials.cutouts),
        Feature.EMISSION: [index for index in materials.on_surfaces if programs[index].emission],
        Feature.LIGHTS: materials.emitting + varying_world,
        Feature.EMITTERS: materials.emitting,
        Feature.WORLD_MAP: varying_world,
        Feature.LAMP_GRAPHS: materials.on_lamps,
        Feature.SUBSURFACE: surfaces_with(Scattering.BSSRDF),
        Feature.PATH_PASS_WEIGHTS: surfaces_with(Scattering.DISPERSION),
        Feature.DISPLACEMENT: materials.displacing,
        Feature.PAGED_TEXTURES: materials.paging,
        Feature.VOLUMES: materials.with_volume,
        Feature.WORLD_VOLUME: [index for index in materials.on_world if programs[index].volume],
        Feature.VARYING_VOLUMES: np.unique(volumes.materials[volumes.varying]).tolist(),
    }
    causes: dict[Feature, list[Cause]] = defaultdict(list)

    def add(feature: Feature, names: Iterable[str], kind: str = "setting") -> None:
        for name in names:
            causes[feature].append(Cause(name, kind))

    for feature, users in by_materials.items():
        add(feature, (scene.materials[index].name for index in users), "material")
    for flag, names in geometry_features(placed).items():
        add(Feature[flag], names, "object")
    add(Feature.VOLUME_FLOW, (mesh.name for mesh in placed.meshes if FLOW in mesh.grids), "object")
    for lamp in scene.lamps.models:
        for feature in (Feature.LIGHTS, Feature.LAMPS, Feature[f"{lamp.kind.name}_LAMPS"]):
            add(feature, [lamp.name], "light")
    add(Feature.SKEWED_LAMPS, (lamp.name for lamp in scene.lamps.only(scene.lamps.skewed()).models), "light")
    add(Feature.ARTEFACT_WATCH, (second.name for _, second in overlapping_lamps(scene.lamps, 1)), "light")
    if has_shadow_caustics(scene):
        lamps = [lamp.name for lamp in scene.lamps.models if lamp.caustic]
        add(Feature.SHADOW_CAUSTICS, lamps, "light")
        add(Feature.SHADOW_CAUSTICS, ["the world"] if world and world.caustic and varying_world else [])
        if Feature.SHADOW_CAUSTICS in causes:
            casting = caster_materials(placed, materials)
            add(Feature.SHADOW_CAUSTICS, (scene.materials[index].name for index in casting), "material")
    for flag, reason in film_features(scene).items():
        add(Feature[flag], [reason])

    branching, shutter, links = branching_of(scene), scene.shutter, LINKS in scene.instances.attributes
    has_choice = bool(materials.emitting) or len(scene.lamps) + len(varying_world) > 1
    clamp_shows = materials.with_volume or light_trees_disagree(scene, causes)
    # A shadow caustic is as bright as direct light, but meets the indirect clamp.
    clamps_caustics = (
        Feature.SHADOW_CAUSTICS in causes and scene.light_paths.clamp_indirect and light_trees_disagree(scene, causes)
    )
    # AUTO gets its kernels even for too few samples to use them, so that a test render compiles for the final one.
    automatic = scene.branching.integrator == "AUTO" and not (_is_tiny(placed) or scene.bake)
    integrator = f"the {scene.branching.integrator} integrator"
    guided = is_always_guided(scene)
    by_settings = {
        Feature.SCATTER_VISIBILITY: (
            materials.with_volume and _scatter_visibility_differs(scene),
            "Volume Scatter visibility",
        ),
        Feature.LINKING: (links, "light or shadow linking"),
        Feature.SHADOW_LINKING: (links and has_shadow_linking(scene), "shadow linking"),
        Feature.SHADOWLESS_WORLD: (world and varying_world and not world.casts_shadow, "the world"),
        Feature.FLAT_LIGHT_CHOICE: (has_choice and first_flat_bounce(scene) is not None, "Light Tree being off"),
        Feature.ARTEFACT_WATCH: (clamps_caustics or (_clamps_hard(scene.light_paths) and clamp_shows), "a clamp"),
        Feature.VECTOR_PASS: (shutter and not shutter.blurs, "the Vector pass"),
        Feature.CAMERA_MOTION: (shutter and shutter.blurs and shutter.camera_moves, "the camera"),
        Feature.BRANCHING: (branching.integrator != "PATH", integrator),
        Feature.ALL_LIGHTS: (branching.all_direct_lights or branching.all_indirect_lights, integrator),
        Feature.PILOT: (automatic or guided, "Path Guiding" if guided else integrator),
        Feature.BAKING: (scene.bake, "baking"),
        Feature.PACKED_GEOMETRY: (placed.packed, "the size of the geometry"),
    }
    for feature, (on, reason) in by_settings.items():
        add(feature, [reason] if on else [])
    if materials.cutouts and not _clear_hits_show(scene, causes):
        causes[Feature.CLEAR_SKIPPING] = causes[Feature.OPACITY_MASKS]
    return {feature: tuple(dict.fromkeys(found)) for feature, found in causes.items()}


def _clear_hits_show(scene: Scene, features: Collection[Feature]) -> bool:
    """Whether a wholly clear surface does more to a path than to count as a bounce."""
    marking = {
        *(Feature.VOLUMES, Feature.SHADOW_CAUSTICS, Feature.SHADOW_CATCHER, Feature.OWN_OCCLUSION_DISTANCE),
        *(Feature.AOVS, Feature.DENOISING_MOTION),
    }
    is_described = Feature.DATA_PASSES in features and scene.film.pass_alpha_threshold <= 0
    return not marking.isdisjoint(features) or is_described or scene.film.has_pass(PassKind.DENOISING_DEPTH)


def _is_tiny(placed: SceneInstances) -> bool:
    """Whether there is next to nothing to trace, so that no pilot could pay."""
    return int(placed.primitive_counts @ placed.user_counts) <= TINY_SCENE_PRIMITIVES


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
