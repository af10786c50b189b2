"""Meshes, their attributes and their instances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, IntFlag, auto
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Floats, Ints
from .grid import Grid
from .subdivision import Adaptive, Subdivision


class Visibility(IntFlag):
    """The kinds of ray that see a thing."""

    CAMERA = 1
    DIFFUSE = 2
    GLOSSY = 4
    TRANSMISSION = 8
    SHADOW = 16
    ALL = 31
    SCATTER_DIFFERS = 1 << 30  # its light reaches volumes if, and only if, it lacks DIFFUSE


class Domain(IntEnum):
    """The elements on which an attribute has its values."""

    POINT = 1
    CORNER = 2
    FACE = 3
    INSTANCE = 4
    GRID = 5


class AttributeKind(Enum):
    """What an attribute holds."""

    # Of a mesh. An empty name means the layer that is active for rendering.
    UV = auto()
    TANGENT = auto()  # of the named UV map: MikkTSpace xyz in object space, and the sign in w
    GENERATED = auto()
    COLOR = auto()
    NAMED = auto()
    POINTINESS = auto()
    ISLAND_RANDOM = auto()
    UNDISPLACED_POSITION = auto()
    UNDISPLACED_NORMAL = auto()
    UNDISPLACED_TANGENT = auto()
    FLOW = auto()  # a grid of how far a volume's matter moves while the shutter is open
    # Of hair and point clouds.
    RADIUS = auto()
    CURVE_INTERCEPT = auto()
    CURVE_LENGTH = auto()
    CURVE_RANDOM = auto()
    CURVE_NORMAL = auto()
    SPHERE_CENTER = auto()
    SPHERE_RANDOM = auto()
    # Of an instance.
    OBJECT_COLOR = auto()
    OBJECT_INDEX = auto()
    OBJECT_RANDOM = auto()
    INSTANCER_GENERATED = auto()
    INSTANCER_UV = auto()
    OBJECT_PROPERTY = auto()
    INSTANCER_PROPERTY = auto()
    LINKS = auto()  # see scene.light.LINKS
    ROLES = auto()  # what the instance is to the passes
    PARTICLE = auto()  # the name is that of an output of the Particle Info node


@dataclass(frozen=True)
class AttributeKey:
    """The kind and the name by which a graph asks for an attribute."""

    kind: AttributeKind
    name: str = ""


FLOW = AttributeKey(AttributeKind.FLOW)
NORMALS = AttributeKey(AttributeKind.NAMED, "N")
AttributeSlots = Mapping[AttributeKey, int]  # the numbers by which kernels ask for them


class Packing(IntEnum):
    """How four values of a point or a corner are kept in one word. Kernels get it in place of the channels."""

    TANGENT = 5  # see kernels/geometry/packed_attribute.cuh
    SRGB_BYTES = 6  # with a linear alpha


@dataclass(frozen=True, eq=False)
class Attribute:
    """Values on the elements of a mesh."""

    domain: Domain
    values: NDArray[Any]  # (elements, 1 to 4) of float32, or if packed (elements, 1) of uint32
    # (3, 3) from Rec. 709 to the scene's colours. Only on an adaptive cage, whose byte colours are blended as sRGB.
    srgb_primaries: Floats | None = None
    packing: Packing | None = None


class Shape(IntEnum):
    """The shapes of curves and points."""

    RIBBON = 0
    ROUND = 1
    LINEAR = 2
    SPHERE = 3


@dataclass(frozen=True, eq=False)
class Curves:
    """Hair or a point cloud, in place of a mesh's triangles. A face is then a curve or a sphere."""

    shape: Shape
    radii: Floats  # (points,)
    segment_points: Ints  # (segments,): a sphere's point, or the first of two in a row on a curve
    segment_faces: Ints  # (segments,)
    subdivisions: int = 0  # a ribbon's segment has 2 ** subdivisions straight subsegments


@dataclass(frozen=True, eq=False)
class Deformation:
    """What is added to a mesh's positions and normals, at even steps from the shutter's opening to its closing."""

    positions: Floats  # (points, steps, 3)
    normals: Floats | None = None  # (points or corners, steps, 3)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in object space. Positions need not be finite: such faces are left out."""

    name: str
    positions: Floats  # (points, 3)
    corner_points: Ints  # (corners,)
    triangle_corners: Ints  # (triangles, 3)
    triangle_faces: Ints  # (triangles,)
    face_materials: Ints  # (faces,), into Scene.materials
    face_smooth: Bools  # (faces,): whether the face uses `normals`
    normals: Attribute | None = None  # on points or corners; None if no face is smooth, or if it `is_unfinished`
    attributes: Mapping[AttributeKey, Attribute] = field(default_factory=dict)
    grids: Mapping[AttributeKey, Grid] = field(default_factory=dict)  # which fill it
    curves: Curves | None = None
    texture_space: Floats | None = None  # (3, 4): from object space to the GENERATED coordinates of its volume
    density_in_object_space: bool = False  # so that scaling an instance leaves its volume as opaque
    deformation: Deformation | None = None
    # The attributes that are tangents yet to be worked out, each with its (corners, 2) UVs, or None to do without.
    tangent_maps: Mapping[AttributeKey, Floats | None] = field(default_factory=dict)
    subdivision: Subdivision | None = None  # if it is a cage

    @cached_property
    def is_unfinished(self) -> bool:
        """Whether the device has yet to subdivide it, or to work out the normals of its points."""
        return bool(self.subdivision or (not (self.normals or self.curves) and self.face_smooth.any()))

    @property
    def adaptive(self) -> Adaptive | None:
        return self.subdivision.adaptive if self.subdivision else None

    @property
    def triangle_count(self) -> int:
        """Once it is subdivided."""
        return 2 * self.subdivision.quads if self.subdivision else len(self.triangle_faces)

    @property
    def deformed_domains(self) -> tuple[Domain, ...]:
        if self.deformation and self.deformation.normals is not None and self.normals:
            return Domain.POINT, self.normals.domain
        return (Domain.POINT,) if self.deformation else ()

    def point_sweeps(self) -> Floats:
        """(points, 2, 3): the lowest and the highest shift of each point."""
        if not self.deformation:
            return np.zeros((len(self.positions), 2, 3), np.float32)
        steps = self.deformation.positions.swapaxes(0, 1)  # NumPy reduces along so short an axis ten times slower
        return np.stack([reduce(np.minimum, steps), reduce(np.maximum, steps)], 1)


@dataclass(frozen=True, eq=False)
class Instances:
    """Every placed mesh, one row each. Transforms may be singular or not finite."""

    meshes: Ints  # into Scene.meshes
    transforms: Floats  # (instances, 3, 4), object to world
    visibility: Ints  # Visibility bits
    terminator_offsets: Floats  # (instances, 2): Cycles' geometry offset and shading offset
    attributes: Mapping[AttributeKey, Floats] = field(default_factory=dict)  # (instances, 1 to 4)
    # A moving instance has a run of transforms, at even steps from the shutter's opening to its closing.
    tracks: Ints | None = None  # (instances, 2): its first in `poses`, and their number or 0
    poses: Floats | None = None  # (any, 3, 4)

    @property
    def pose_counts(self) -> Ints:
        return np.zeros(len(self.meshes), np.int32) if self.tracks is None else self.tracks[:, 1]

    def by_pose_count(self) -> Iterator[tuple[Ints, Floats]]:
        """Groups of moving instances: their rows, and their (rows, count, 3, 4) poses."""
        if self.tracks is not None and self.poses is not None:
            for count in np.unique(self.pose_counts[self.pose_counts > 0]):
                rows = np.flatnonzero(self.pose_counts == count).astype(np.int32)
                yield rows, self.poses[self.tracks[rows, :1] + np.arange(count)]

    def held_still(self, chosen: Bools) -> "Instances":
        return self if self.tracks is None else replace(self, tracks=self.tracks * ~chosen[:, None])
