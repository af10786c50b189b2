"""Numbers the scene's shader functions, groups them into modules, and lays out what they read."""

import itertools
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import AttributeKey, AttributeKind, AttributeSlots, Mesh, Visibility
from ...scene.image import Texture
from ...scene.light import Lamps, World
from ...scene.material import EmissionSampling, Material
from ...shading.bytecode import CONSTANTS, EMPTY_PROGRAM, Bytecode, bytecode
from ...shading.closure import Scattering
from ...shading.function import Function, Shader, resource_width
from ...shading.nodes.traced import attributes_of_all_meshes
from ...shading.program import Program, compile_material
from ..device_cache import UploadCache
from ..geometry.curves import is_hair
from ..geometry.instancing import SceneInstances, once_per_mesh
from ..monitor import Monitor, RenderError
from ..structs.general import READS_POINT
from ..structs.geometry import MATERIAL_SHIFT, PrimitiveFlag
from ..structs.materials import MATERIAL, MaterialFlag
from ..structs.paths import SORT_KEYS
from ..textures.page_cache import PageCache
from ..textures.upload import upload_textures
from .attribute_slots import assign_slots
from .closure_tables import upload_fringes_for
from .shade_modules import group_into_modules, in_order, surface_numbers

MAX_MATERIALS = (1 << 32 - MATERIAL_SHIFT) - 1
PARTS = ("surface", "transparency", "emission", "volume", "aovs", "displacement")

# Which a mesh can have without holding it yet: inside a volume, or once it is displaced.
_NOT_EXPORTED = [
    AttributeKey(AttributeKind[name]) for name in ("GENERATED", "UNDISPLACED_POSITION", "UNDISPLACED_NORMAL")
]


class MaterialSet:
    """The materials in use. Functions are ordered by their text, so the code depends on the topologies alone."""

    def __init__(
        self,
        materials: tuple[Material, ...],
        placed: SceneInstances,
        lamps: Lamps,
        world: World | None,
        of_film: list[AttributeKey],
        monitor: Monitor,
    ) -> None:
        if len(materials) > MAX_MATERIALS:
            raise RenderError(f"The scene has more than {MAX_MATERIALS:,} materials")
        self.materials = materials
        self.of_meshes = list(map(_materials_of, placed.meshes))
        self.on_surfaces: list[int] = sorted({index for used in self.of_meshes for index in used.tolist()})
        self.on_lamps = sorted({lamp.material for lamp in lamps.models if lamp.material is not None})
        self.on_world = [world.material] if world else []
        self.programs: dict[int, Program] = {}
        for index in self.on_surfaces + self.on_lamps + self.on_world:
            monitor.raise_if_cancelled()
            self.programs[index] = compile_material(materials[index])
            for warning in self.programs[index].warnings:
                monitor.warn(warning)
        self.with_transparent_shadows = [
            index
            for index in self.on_surfaces
            if self.programs[index].transparency and materials[index].transparent_shadows
        ]
        self.cutouts = {
            index: cutout for index in self.with_transparent_shadows if (cutout := self.programs[index].cutout)
        }
        self.emitting = [
            index
            for index in self.on_surfaces
            if self.programs[index].emission and materials[index].emission_sampling != EmissionSampling.NONE
        ]
        self.with_volume = [index for index in self.on_surfaces + self.on_world if self.programs[index].volume]
        self.displacing = [index for index in self.on_surfaces if self.programs[index].displacement]
        self.paging = [
            index for index in self.on_surfaces if any(map(_is_paged, self.programs[index].surface.resources))
        ]
        self.surfaces = self.functions("surface", self.on_surfaces)
        self.modules = group_into_modules(self.surfaces)
        self.shaders = {(index, "surface"): self.programs[index].surface for index in self.on_surfaces}
        for part, users in (
            ("transparency", self.with_transparent_shadows),
            ("volume", self.with_volume),
            ("aovs", self.on_surfaces + self.on_world),
            ("displacement", self.displacing),
            ("emission", self.emitting + self.on_lamps + self.on_world),
        ):
            self.shaders |= {
                (index, part): shader for index in users if (shader := getattr(self.programs[index], part))
            }
        resources = [resource for shader in self.shaders.values() for resource in shader.resources]
        self.numbers = {"surface": surface_numbers(self.modules)}
        for part in PARTS[1:]:
            functions = in_order(shader.function for (_, its), shader in self.shaders.items() if its == part)
            self.numbers[part] = {function: number for number, function in enumerate(functions, 1)}
        self.attributes = self._attribute_slots(placed, lamps, of_film)
        self.textures = list(dict.fromkeys(each for each in resources if isinstance(each, Texture)))

    def functions(self, part: str, users: Iterable[int]) -> list[Function]:
        """The distinct functions of these materials for one part of their programs."""
        shaders = (getattr(self.programs[index], part) for index in users)
        return in_order(shader.function for shader in shaders if shader)

    def _attribute_slots(self, placed: SceneInstances, lamps: Lamps, of_film: list[AttributeKey]) -> AttributeSlots:
        read: dict[int, list[AttributeKey]] = {index: [] for index in self.programs}
        for (index, _), shader in self.shaders.items():
            read[index] += [each for each in shader.resources if isinstance(each, AttributeKey)]
        anywhere = {*of_film, *placed.instances.attributes, *lamps.attributes, *_NOT_EXPORTED}
        anywhere.update(*(attributes_of_all_meshes(self.materials[index].graph) for index in read))
        pairs = zip(placed.meshes, self.of_meshes, strict=True)
        kinds = {
            (frozenset([*mesh.attributes, *mesh.grids, *mesh.tangent_maps]), tuple(used.tolist()))
            for mesh, used in pairs
        }
        together = (held.union(*(read[index] for index in used)) for held, used in kinds)
        return assign_slots(list(dict.fromkeys(itertools.chain(*read.values(), of_film))), anywhere, together)

    def primitive_tags(self) -> NDArray[np.uint32]:
        tags = np.arange(len(self.materials), dtype=np.uint32) << np.uint32(MATERIAL_SHIFT)
        tags[[index for index in self.on_surfaces if not self.programs[index].only_volume]] |= np.uint32(Visibility.ALL)
        tags[self.with_volume] |= np.uint32(PrimitiveFlag.BOUNDARY)
        tags[self.with_transparent_shadows] |= np.uint32(PrimitiveFlag.TRANSPARENT_SHADOW)
        return tags

    def mesh_tags(self, placed: SceneInstances) -> NDArray[np.uint32]:
        """The bits that any of a mesh's primitives has in its tag."""
        tags = self.primitive_tags()
        found = np.array([np.bitwise_or.reduce(tags[used]) for used in self.of_meshes], np.uint32)
        found[np.array([is_hair(mesh) for mesh in placed.meshes], bool)] &= ~np.uint32(PrimitiveFlag.BOUNDARY)
        return found

    def bytecodes(self, parts: Collection[str]) -> dict[Function, Bytecode | None]:
        """For those parts of the programs. None stands for a function that is too large for the interpreter."""
        return {
            shader.function: bytecode(shader.function) for (_, part), shader in self.shaders.items() if part in parts
        }

    def upload(
        self,
        device: Device,
        globals_: NDArray[np.void],
        interpreted: Collection[str],
        cache: UploadCache,
        monitor: Monitor,
    ) -> PageCache | None:
        """`interpreted` are the parts of the programs that general kernels will run."""
        records = MATERIAL.zeros(len(self.materials))
        slots: dict[AttributeKey | Texture, int] = dict(self.attributes.items())
        slots |= {texture: slot for slot, texture in enumerate(self.textures)}
        values, size, codes = [EMPTY_PROGRAM], len(EMPTY_PROGRAM), {}
        for function, written in self.bytecodes(interpreted).items():
            if written:
                codes[function] = size | READS_POINT * written.reads_point
                values.append(written.code)
                size += len(written.code)
        for (index, part), shader in self.shaders.items():
            size += len(CONSTANTS)
            records[part][index] = self.numbers[part][shader.function], size, codes.get(shader.function, 0)
            values += [CONSTANTS, _lay_out(shader, slots)]
            size += len(values[-1])
        module_of = {function: module for module, functions in enumerate(self.modules) for function in functions}
        by_function = sorted(self.on_surfaces, key=lambda index: self.programs[index].surface.function.digests)
        for rank, index in enumerate(by_function):
            records["flags"][index] = self._flags(index)
            records["module"][index] = module_of[self.programs[index].surface.function]
            records["sort_key"][index] = 1 + rank * (SORT_KEYS - 1) // max(
                len(by_function), SORT_KEYS - 1
            )  # 0 is for misses
        if (from_rec709 := self._working_space_of_films()) is not None:
            upload_fringes_for(from_rec709, device, globals_)
        globals_["material_count"] = len(records)
        for field, array in {"materials": records, "values": np.concatenate(values)}.items():
            globals_[field] = device.upload(array, Category.MATERIALS, field).address
        return upload_textures(device, self.textures, globals_, cache, monitor)

    def _working_space_of_films(self) -> Floats | None:
        """None for Rec. 709, or where there is no thin film."""
        spaces = (
            node.properties.get("from_rec709")
            for index in self.on_surfaces
            if Scattering.THIN_FILM in self.programs[index].surface.function.scattering
            for node in self.materials[index].graph.nodes
        )
        return next((space for space in spaces if space is not None), None)

    def _flags(self, index: int) -> int:
        program, material = self.programs[index], self.materials[index]
        sampled = program.emission is not None and material.emission_sampling != EmissionSampling.NONE
        return (
            MaterialFlag.HAS_EMITTERS * sampled
            | MaterialFlag.HAS_VOLUME * (program.volume is not None)
            | MaterialFlag.BUMP_CORRECTION * material.bump_correction
            | MaterialFlag.ONLY_SCATTERS * (program.emission is None and program.transparency is None)
        )


def _is_paged(resource: object) -> bool:
    return isinstance(resource, Texture) and resource.paged


@once_per_mesh
def _materials_of(mesh: Mesh) -> NDArray[np.intp]:
    return np.flatnonzero(np.bincount(mesh.face_materials))


def _lay_out(shader: Shader, slots: dict[AttributeKey | Texture, int]) -> NDArray[np.uint32]:
    """The shader's words: its resources in order, and after them its tables."""
    end = sum(map(resource_width, shader.resources))
    words: list[NDArray[np.uint32]] = [np.zeros(0, np.uint32)]
    tables = []
    for resource in shader.resources:
        if isinstance(resource, AttributeKey | Texture):
            words.append(np.array([slots[resource]], np.uint32))
        elif isinstance(resource, np.ndarray):
            words.append(np.array([end], np.uint32))
            tables.append(resource.view(np.uint32))
            end += resource.size
        else:
            words.append(np.array(resource, np.float32, ndmin=1).view(np.uint32))
    return np.concatenate(words + tables)
