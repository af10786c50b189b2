"""Writes the source of each module. A module sees only the flags and graphs that it uses, so that its binary
outlives changes to the rest of the scene."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ...device.toolchain.compiler import OptixLinkage, Unit
from ...shading.closure import Scattering
from ...shading.function import Function
from ..materials.casters import caster_materials
from ..materials.shade_modules import surface_numbers
from ..options import Options
from ..source import assemble
from .analysis import Analysis
from .features import Feature
from .limits import max_lobes, volume_depth
from .path_state import path_state, shadow_state
from .shaders import LIGHT_SHADERS, shaders_source

OPTIX_PROGRAMS, CROSSINGS = "OptiX", "crossings"  # the names of two modules
DEFAULT_STACK_DEPTH = 24  # entries; a deeper tree compiles a deeper stack

# These add members to structs, or code that does not compile without them.
SHAPING_FEATURES = (
    Feature.MOTION,
    Feature.VOLUMES,
    Feature.PATH_PASS_WEIGHTS,
    Feature.SHADOW_PASS_WEIGHTS,
    Feature.LIGHT_GROUPS,
    Feature.LINKING,
    Feature.SHADOW_LINKING,
    Feature.SHADOW_CAUSTICS,
    Scattering.THIN_FILM,
    Scattering.CHIANG_HAIR,
    Scattering.HUANG_HAIR,
)
# Which the megakernel includes only with their flag.
OPTIONAL_STAGES = {Feature.VOLUMES: ("volume", "volume_shadow"), Feature.SHADOW_CAUSTICS: ("caustics",)}
PRIMITIVE_FEATURES = {
    Feature.MOTION,
    Feature.DEFORMATION,
    Feature.INSTANCING,
    Feature.CURVES,
    Feature.ROUND_CURVES,
    Feature.POINTS,
    Feature.FAR_VERTICES,
    Feature.PACKED_GEOMETRY,
}
BOX_FEATURES = {Feature.CURVES, Feature.POINTS, Feature.FAR_VERTICES}  # with primitives that OptiX cannot test
# Attribute lookups depend on these.
GRAPH_FEATURES = {Feature.VOLUMES, Feature.GRIDS, Feature.CURVES, Feature.POINTS, Feature.PACKED_GEOMETRY}
MEASURED_FEATURES = {
    Feature.EMITTERS,
    Feature.WORLD_MAP,
    Feature.LAMP_GRAPHS,
    Feature.VARYING_VOLUMES,
    Feature.DISPLACEMENT,
}
PATH_FEATURES = {Feature.PATH_PASS_WEIGHTS, Feature.VOLUMES, Feature.SHADOW_CAUSTICS}  # that set a path's layout
PURPOSE_FEATURES = {Feature.OCCLUSION_PASS, Feature.ADDED_OCCLUSION, Feature.SHADOW_CATCHER}
TRACE_FEATURES = PRIMITIVE_FEATURES | {
    Feature.SHORT_RAYS,
    Feature.BAKING,
    Feature.RENDER_TIME,
    Feature.OWN_OCCLUSION_DISTANCE,
    Feature.SHADOW_CATCHER,
    Feature.CAMERA_MOTION,
}
# The trace kernel needs these only to take paths through clear hits.
SKIPPING_FEATURES = PATH_FEATURES | {
    *(Feature.CLEAR_SKIPPING, Feature.PILOT, Feature.DATA_PASSES, Feature.SUBSURFACE),
    *(Feature.POINT_LAMPS, Feature.SPOT_LAMPS, Feature.AREA_LAMPS, Feature.SKEWED_LAMPS),
}
QUEUE_FEATURES = {
    Feature.CAMERA_MOTION,
    Feature.PANORAMA,
    Feature.BAKING,
    Feature.PATH_PASS_WEIGHTS,
    Feature.DATA_PASSES,
    Feature.DENOISING_PASSES,
    Feature.VOLUMES,
    Feature.BRANCHING,
    Feature.PILOT,
    Feature.SHADOW_CAUSTICS,
}
SHADOW_FEATURES = PURPOSE_FEATURES | {
    Feature.LINKING,
    Feature.SHADOW_PASS_WEIGHTS,
    Feature.LIGHT_PASSES,
    Feature.LIGHT_GROUPS,
    Feature.VOLUME_PASSES,
    Feature.ARTEFACT_WATCH,
    Feature.TRANSPARENT_SHADOWS,
    Feature.OPACITY_MASKS,
    Feature.RENDER_TIME,
    Feature.BAKING,
    Feature.VOLUMES,
    Feature.PILOT,
}


def feature_headers(features: Collection[Feature | Scattering], constants: Mapping[str, int]) -> dict[str, str]:
    """The generated files that follow from the flags and constants alone."""
    flags = {f"HAS_{flag.name}": int(flag in features) for flag in (*Feature, *Scattering)}
    room = {"GENERAL": 0, "VOLUME_ROOM": constants["VOLUME_DEPTH"]}
    return macro_headers(features, {**flags, **constants, **room}, constants["VOLUME_DEPTH"])


def macro_headers(compiled: Collection[object], macros: Mapping[str, object], volume_room: int) -> dict[str, str]:
    """Code that cannot ask a flag at run time, such as a member of a struct, asks its MAY_HAVE_ macro."""
    possible = {f"MAY_HAVE_{flag.name}": int(flag in compiled) for flag in SHAPING_FEATURES}
    return {
        "generated/features.cuh": "".join(
            f"#define {name} {value}\n" for name, value in (possible | {**macros}).items()
        ),
        "generated/path_state.cuh": "".join(
            state(compiled, volume_room).declaration() for state in (path_state, shadow_state)
        ),
    }


def stage_source(file: str, headers: Mapping[str, str], shaders: str, features: Collection[Feature] = ()) -> str:
    stages = (stage for feature, its in OPTIONAL_STAGES.items() if feature in features for stage in its)
    includes = "".join(f'#include "integrator/{stage}.cuh"\n' for stage in stages)
    generated = {**headers, "generated/shaders.cuh": shaders, "generated/stages.cuh": includes}
    return assemble(f'#include "generated/features.cuh"\n#include "{file}.cu"', generated)


def traversal_constants(options: Options, stack_depth: int = DEFAULT_STACK_DEPTH) -> dict[str, int]:
    return {
        "STACK_DEPTH": stack_depth,
        "RAYS_PER_FETCH": options.tuning.rays_per_fetch,
        "IDLE_LANES_TO_REFILL": options.tuning.idle_lanes_to_refill,
        "TRIANGLE_POSTPONE_RATIO": options.tuning.triangle_postpone_ratio,
    }


def builder_unit() -> Unit:
    return Unit("BVH build", assemble('#include "bvh/build.cu"', {}), general=True)


def survey_unit() -> Unit:
    """Its photons start from every kind of lamp."""
    lamps = {Feature.POINT_LAMPS, Feature.SPOT_LAMPS, Feature.AREA_LAMPS, Feature.SUN_LAMPS, Feature.SKEWED_LAMPS}
    headers = feature_headers(lamps, {"VOLUME_DEPTH": 0})
    return Unit("survey", assemble('#include "pilot/survey.cu"', headers), general=True)


def meshes_unit() -> Unit:
    return Unit("meshes", assemble('#include "geometry/meshes.cu"', {}), general=True)


@dataclass(frozen=True)
class ModuleWriter:
    """Writes the source of a scene's modules."""

    analysis: Analysis
    options: Options
    stack_depth: int = DEFAULT_STACK_DEPTH

    @property
    def measures(self) -> bool:
        return bool(self.analysis.features & MEASURED_FEATURES)

    def measure(self) -> list[Unit]:
        if not self.measures:
            return []
        return [
            self._unit(
                "measure",
                "integrator/measure",
                MEASURED_FEATURES | GRAPH_FEATURES,
                (*LIGHT_SHADERS, "volume", "displacement"),
            )
        ]

    def megakernel(self, only: Function | None = None) -> list[Unit]:
        """With `only`, as if that were the scene's one surface."""
        name = "megakernel_branched" if Feature.BRANCHING in self.analysis.features else "megakernel"
        (surfaces,) = self._numbered([self.analysis.materials.surfaces], only)
        shaders = (*LIGHT_SHADERS, "transparency", "volume", "caster")
        return [self._unit(name, "integrator/megakernel", {*Feature}, shaders, surfaces)]

    def split(self, only: Function | None = None) -> list[Unit]:
        features, every = self.analysis.features, {*Feature}
        modules = self._numbered(self.analysis.materials.modules, only)
        bakes = Feature.BAKING in features
        # A ray's time, length and pixel may follow from its path's state, whose layout these set.
        reads_paths = features & {
            Feature.MOTION,
            Feature.CAMERA_MOTION,
            Feature.OWN_OCCLUSION_DISTANCE,
            Feature.RENDER_TIME,
        }
        layout = PATH_FEATURES if reads_paths or bakes else set()
        skipping = SKIPPING_FEATURES if Feature.CLEAR_SKIPPING in features else set()
        units = [
            self._unit("queue", "integrator/split/queue", QUEUE_FEATURES | (PRIMITIVE_FEATURES if bakes else set())),
            self._unit("trace", "integrator/split/trace", TRACE_FEATURES | layout | skipping),
            self._unit("shadow", "integrator/split/shadow", PRIMITIVE_FEATURES | SHADOW_FEATURES, ("transparency",)),
            *self.shade(only),
        ]
        if Feature.BRANCHING in features:
            units += [
                self._unit("shade_branched", "integrator/split/shade", every, LIGHT_SHADERS, each) for each in modules
            ]
        if Feature.SUBSURFACE in features:
            wanted = (
                PRIMITIVE_FEATURES
                | PURPOSE_FEATURES
                | PATH_FEATURES
                | {Feature.SUBSURFACE, Feature.PILOT, Feature.RENDER_TIME, Feature.BAKING}
            )
            units.append(self._unit("subsurface", "integrator/split/subsurface", wanted))
        if Feature.VOLUMES in features:
            units.append(self._unit("volume", "integrator/split/volume", every, (*LIGHT_SHADERS, "volume")))
            units.append(self._unit("volume_shadow", "integrator/split/volume_shadow", every, ("volume",)))
        if Feature.SHADOW_CAUSTICS in features:  # it goes through the light samples that shading will tally
            wanted = every - {Feature.ARTEFACT_WATCH}
            units.append(self._unit("caustics", "integrator/split/caustics", wanted, ("lamp", "world", "caster")))
        return units

    def shade(self, only: Function | None = None, guides: bool = True) -> list[Unit]:
        """For hits that do not branch. Without `guides`, they can serve neither a pilot nor a guided frame."""
        left_out = {Feature.BRANCHING} | (set() if guides else {Feature.PILOT})
        left_out |= set() if self.analysis.scene.branching.all_indirect_lights else {Feature.ALL_LIGHTS}
        return [
            self._unit("shade", "integrator/split/shade", {*Feature} - left_out, LIGHT_SHADERS, surfaces)
            for surfaces in self._numbered(self.analysis.materials.modules, only)
        ]

    def optix(self) -> list[Unit]:
        """OptiX's programs, the kernels that prepare its trees, and the one that finishes its shadow rays."""
        features = self.analysis.features
        linkage = OptixLinkage(
            ("trace", "shadow"), Feature.MOTION in features, bool(features & BOX_FEATURES), self.options.tuning.pools
        )
        read = TRACE_FEATURES | PATH_FEATURES | SHADOW_FEATURES
        return [
            replace(self._unit(OPTIX_PROGRAMS, "optix/programs", read), optix=linkage, inline_helpers=True),
            self._unit("OptiX inputs", "optix/inputs", PRIMITIVE_FEATURES),
            self._unit(CROSSINGS, "optix/crossings", PRIMITIVE_FEATURES | SHADOW_FEATURES, ("transparency",)),
        ]

    def _numbered(self, modules: Sequence[Sequence[Function]], only: Function | None) -> list[dict[Function, int]]:
        if only:
            return [surface_numbers([[only]])]
        numbers = self.analysis.materials.numbers["surface"]
        return [{function: numbers[function] for function in module} for module in modules]

    def _functions(self, shader: str) -> dict[Function, int]:
        materials, has_casters = self.analysis.materials, Feature.SHADOW_CAUSTICS in self.analysis.features
        part, users = {
            "caster": ("surface", caster_materials(self.analysis.placed, materials) if has_casters else []),
            "emitter": ("emission", materials.emitting),
            "lamp": ("emission", materials.on_lamps),
            "world": ("emission", materials.on_world),
            "transparency": ("transparency", materials.with_transparent_shadows),
            "volume": ("volume", materials.with_volume),
            "aov": ("aovs", materials.on_surfaces + materials.on_world),
            "displacement": ("displacement", materials.displacing),
        }[shader]
        return {function: materials.numbers[part][function] for function in materials.functions(part, users)}

    def _unit(
        self,
        name: str,
        file: str,
        relevant: set[Feature],
        shaders: Sequence[str] = (),
        surfaces: dict[Function, int] | None = None,
    ) -> Unit:
        features = self.analysis.features & relevant
        functions = {shader: self._functions(shader) for shader in (*shaders, *["aov"] * ("world" in shaders))}
        functions["surface"] = surfaces or {}
        with_lobes = [*functions["surface"], *functions.get("caster", ())]
        constants = traversal_constants(self.options, self.stack_depth) | {
            "MAX_LOBES": max_lobes(with_lobes, self.options),
            "VOLUME_DEPTH": volume_depth(self.analysis, self.options) if Feature.VOLUMES in features else 0,
        }
        scattering = {part for function in with_lobes for part in function.scattering}
        headers = feature_headers({*features, *scattering}, constants)
        return self.options.unit(name, stage_source(file, headers, shaders_source(functions), features))
