"""Terse builders of scenes and graphs as plain data, for the tests that need no Blender."""

from dataclasses import dataclass, field, replace

import numpy as np

from warpath.engine.render.film.film import DeviceFilm, film_unit
from warpath.engine.render.film.picture import COMBINED, Picture, given
from warpath.engine.render.final.session import sample_frame
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.scene.camera import Camera
from warpath.engine.scene.geometry import Attribute, AttributeKey, AttributeKind, Domain, Instances, Mesh, Visibility
from warpath.engine.scene.graph import Graph, Link, Node
from warpath.engine.scene.light import Lamp, LampKind, Lamps, World
from warpath.engine.scene.material import Material
from warpath.engine.scene.passes import Pass, PassKind
from warpath.engine.scene.scene import Scene
from warpath.engine.scene.settings import Film, LightPaths, Sampling

SCHEDULERS = ("MEGAKERNEL", "SPLIT")
WHITE = (1.0, 1.0, 1.0)
UNBIASED = LightPaths(256, 256, 256, 256, 256, 256, clamp_indirect=0, filter_glossy=0)


@dataclass(frozen=True, eq=False)
class Output:
    """An output socket, with the node behind it. Inputs are numbers, triples or other outputs."""

    kind: str
    socket: str
    inputs: dict = field(default_factory=dict)
    properties: dict = field(default_factory=dict)


def bsdf(kind, color=WHITE, distribution="GGX", **inputs):
    return Output(f"Bsdf{kind}", "BSDF", {"Color": color, **inputs}, {"distribution": distribution})


def hair(model="CHIANG", **inputs):
    """Principled Hair that absorbs nothing, unless told to."""
    defaults = {"Roughness": 0.3, "Radial_Roughness": 0.3, "IOR": 1.55, "Offset": 0.035, "Aspect_Ratio": 1}
    defaults |= {"R_lobe": 1, "TT_lobe": 1, "TRT_lobe": 1}
    sockets = {name.replace("_", " "): value for name, value in (defaults | inputs).items()}
    return Output("BsdfHairPrincipled", "BSDF", sockets, {"model": model, "parametrization": "ABSORPTION"})


def principled(distribution="MULTI_GGX", **inputs):
    """Underscores in the names of inputs stand for spaces."""
    defaults = {"Base_Color": WHITE, "Roughness": 0.5, "IOR": 1.5, "Alpha": 1, "Specular_IOR_Level": 0.5}
    defaults |= {"Specular_Tint": WHITE, "Coat_Tint": WHITE, "Coat_IOR": 1.5, "Coat_Roughness": 0.03}
    defaults |= {"Sheen_Tint": WHITE, "Sheen_Roughness": 0.5, "Emission_Color": WHITE, "Emission_Strength": 0}
    sockets = {name.replace("_", " "): value for name, value in (defaults | inputs).items()}
    return Output("BsdfPrincipled", "BSDF", sockets, {"distribution": distribution})


def emission(color=WHITE, strength=1):
    return Output("Emission", "Emission", {"Color": color, "Strength": strength})


def subsurface(color=WHITE, radius=(1.0, 0.5, 0.25), scale=0.2, method="RANDOM_WALK", anisotropy=0):
    inputs = {"Color": color, "Radius": radius, "Scale": scale, "Roughness": 1, "IOR": 1.4, "Anisotropy": anisotropy}
    return Output("SubsurfaceScattering", "BSSRDF", inputs, {"falloff": method})


def fog(color=WHITE, density=1, anisotropy=0):
    return Output("VolumeScatter", "Volume", {"Color": color, "Density": density, "Anisotropy": anisotropy})


def mix(factor, first, second):
    return Output("MixShader", "Shader", {"Fac": factor, "Shader": first, "Shader_001": second})


def image_texture(image, vector=None, extension="REPEAT", interpolation="Linear"):
    properties = {"image": image, "projection": "FLAT", "extension": extension, "interpolation": interpolation}
    return Output("TexImage", "Color", {"Vector": vector}, properties)


def environment(image, interpolation="Linear"):
    properties = {"image": image, "projection": "EQUIRECTANGULAR", "extension": "REPEAT"}
    return Output("TexEnvironment", "Color", {}, properties | {"interpolation": interpolation})


def material(surface, volume=None, **settings):
    nodes, links = [], {}

    def link(source):
        if isinstance(source, Output) and source not in links:
            inputs = {name: link(each) for name, each in source.inputs.items()}
            links[source] = Link(len(nodes), source.socket)
            nodes.append(Node(source.kind, source.kind, inputs, source.properties))
        return links.get(source, source)

    outputs = link(surface), link(volume)
    return Material((surface or volume).kind, Graph(tuple(nodes), *outputs), **settings)


@dataclass(frozen=True, eq=False)
class Shape:
    points: np.ndarray
    triangles: np.ndarray
    normals: np.ndarray | None = None


SQUARE = Shape(np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]), np.array([[0, 1, 2], [0, 2, 3]]))


def soup(corners):
    """Unconnected triangles, from (triangles, 3, 3)."""
    points = np.asarray(corners, np.float32).reshape(-1, 3)
    return Shape(points, np.arange(len(points)).reshape(-1, 3))


def ball(subdivisions=2, smooth=True):
    """A closed unit sphere, subdivided from an octahedron."""
    corners = np.array([np.diag([x, y, z])[:: x * y * z] for x in (1, -1) for y in (1, -1) for z in (1, -1)], float)
    for _ in range(subdivisions):
        middles = corners + np.roll(corners, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        corners = np.concatenate([corners, middles], 1)[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3, 3)
    points, triangles = np.unique(corners.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    return Shape(points, triangles.reshape(-1, 3), points if smooth else None)


def placed(at=(0, 0, 0), scale=1, facing=(0, 0, 1)):
    """A transform that takes +Z to `facing`. Cameras and lamps look the opposite way."""
    z = np.divide(facing, np.linalg.norm(facing))
    x = np.cross((0, 0, 1), z) if z[:2].any() else np.array([1.0, 0, 0])
    x /= np.linalg.norm(x)
    return np.column_stack([np.column_stack([x, np.cross(z, x), z]) * scale, at]).astype(np.float32)


GREY = material(bsdf("Diffuse", (0.5, 0.5, 0.5)))


@dataclass(frozen=True, eq=False)
class Thing:
    """Things of one shape and material are instances of one mesh."""

    shape: Shape
    material: Material = GREY
    transform: np.ndarray = field(default_factory=placed)
    visibility: int = Visibility.ALL
    terminator_offsets: tuple[float, float] = (0, 0)


@dataclass(frozen=True, eq=False)
class PlacedLamp(Lamp):
    transform: np.ndarray = field(default_factory=placed)


def lamps_of(lamps):
    transforms = np.array([each.transform for each in lamps], np.float32).reshape(-1, 3, 4)
    return Lamps(tuple(lamps), np.arange(len(lamps), dtype=np.int32), transforms)


def lamp(kind, at=(0, 0, 0), strength=1, facing=(0, 0, 1), scale=1, **settings):
    """`material`, if given, is the material itself: `scene_of` numbers it."""
    color = tuple(np.multiply(WHITE, strength))
    return PlacedLamp(kind, LampKind[kind], color, transform=placed(at, scale, facing), **settings)


def camera_at(position, target=(0, 0, 0), half_width=0.5, half_height=None, **settings):
    window = (-half_width, -(half_height or half_width), half_width, half_height or half_width)
    return Camera(placed(position, facing=np.subtract(position, target)), window, **settings)


def _mesh(shape, material_index):
    points, count = np.asarray(shape.points, np.float32), len(shape.triangles)
    corner_points = np.asarray(shape.triangles, np.int32).ravel()
    return Mesh(
        "shape",
        points,
        corner_points,
        np.arange(3 * count, dtype=np.int32).reshape(-1, 3),
        np.arange(count, dtype=np.int32),
        np.full(count, material_index, np.int32),
        np.full(count, shape.normals is not None),
        None if shape.normals is None else Attribute(Domain.POINT, shape.normals.astype(np.float32)),
        {AttributeKey(AttributeKind.UV): Attribute(Domain.CORNER, (points[corner_points, :2] + 1) / 2)},
    )


def scene_of(things=(), lamps=(), world=None, camera=None, size=(16, 16), samples=4, light_paths=None):
    """`world` is a material. The camera looks down from above unless another is given."""
    users = [*(each.material for each in (*things, *lamps)), world]
    materials = {each: index for index, each in enumerate(dict.fromkeys(filter(None, users)))}
    meshes = {key: index for index, key in enumerate(dict.fromkeys((each.shape, each.material) for each in things))}
    return Scene(
        camera or camera_at((0, 0, 4)),
        Film(*size),
        Sampling(samples),
        light_paths or LightPaths(),
        tuple(materials),
        tuple(_mesh(shape, materials[surface]) for shape, surface in meshes),
        Instances(
            np.array([meshes[each.shape, each.material] for each in things], np.int32),
            np.array([each.transform for each in things], np.float32).reshape(-1, 3, 4),
            np.array([each.visibility for each in things], np.int32),
            np.array([each.terminator_offsets for each in things], np.float32).reshape(-1, 2),
        ),
        lamps_of([replace(each, material=materials.get(each.material)) for each in lamps]),
        world and World(materials[world], map_resolution=64),
    )


def passes(*kinds):
    return tuple(Pass(PassKind[kind], f"{kind} {number}") for number, kind in enumerate(kinds))


def stacked(picture):
    """Combined, and then the channels of each pass."""
    return np.dstack([picture[COMBINED], *(picture[each.name] for each in picture.film.passes)])


def pass_channels(film):
    """Where each pass is in a stacked picture."""
    places, end = {}, 4
    for each in film.passes:
        places[each] = slice(end, end := end + each.kind.channels)
    return places


def unstacked(pixels, film):
    places = {COMBINED: slice(4), **{each.name: place for each, place in pass_channels(film).items()}}
    return Picture(film, {name: given(pixels[..., place].copy()) for name, place in places.items()})


def device_film(device, film):
    return DeviceFilm(device, device.load(device.compiler.compile([film_unit()])[0]), film)


def render(scene, device, *arguments, **keywords):
    """The stacked picture, without denoising."""
    sums = sample_frame(scene, device, *arguments, **keywords).sums
    with device.scratch():
        return stacked(sums.resolve(len(scene.sampling.taken)))


def picture_of(scene, device, scheduler="MEGAKERNEL", monitor=None, **tuning):
    return render(scene, device, monitor or Monitor(), Options(scheduler, tuning=SchedulerParameters(**tuning)))
