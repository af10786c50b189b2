"""A few small scenes that together use every feature. Render them with `flatten_triangles=0`, so that instances
share their trees."""

import itertools
from dataclasses import replace

import numpy as np

from support.photometry import ies_text
from support.plain import (
    SQUARE,
    Output,
    Thing,
    ball,
    bsdf,
    camera_at,
    emission,
    environment,
    fog,
    hair,
    image_texture,
    lamp,
    material,
    mix,
    placed,
    principled,
    scene_of,
    subsurface,
)
from warpath.engine.device.base import CHANNEL_TYPES
from warpath.engine.scene.geometry import Deformation, Visibility
from warpath.engine.scene.image import Extension, Image
from warpath.engine.scene.light import LINKS
from warpath.engine.scene.settings import LightPaths
from warpath.engine.scene.shutter import Shutter

BALL = ball()
FLOOR = Thing(SQUARE, transform=placed((0, 0, -0.5), 8))
ORANGE = (0.9, 0.5, 0.2)
POSITION = Output("NewGeometry", "Position")


def noise_image(dtype=np.float32, channels=4, size=(4, 8)):
    values = np.random.default_rng(1).random((*size, channels))
    return Image("noise", (values * (np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1)).astype(dtype))


def nested_shells():
    """The corners of octahedra from a millionth to a million wide, which make a very deep tree."""
    shell = ball(0)
    return (shell.points[shell.triangles] * np.geomspace(1e-6, 1e6, 320)[:, None, None, None]).reshape(-1, 3, 3)


def sky():
    return material(emission(environment(noise_image())))


def one_ball(surface=None, strength=200):
    """The kind of scene that Blender starts with."""
    things = [Thing(BALL, material(surface or principled(Base_Color=ORANGE)), placed(scale=0.5)), FLOOR]
    lamps = [lamp("POINT", (2, -1, 3), strength, radius=0.3)]
    return scene_of(things, lamps, material(emission(strength=0.2)), camera_at((0, -2, 1)), (27, 21), 8)


def lobes():
    surfaces = [
        bsdf("Diffuse", ORANGE, Roughness=0.7),
        bsdf("Translucent", ORANGE),
        bsdf("Sheen", ORANGE, "MICROFIBER", Roughness=0.4),
        bsdf("Sheen", ORANGE, "ASHIKHMIN", Roughness=0.6),
        bsdf("Glossy", ORANGE, Roughness=0),
        bsdf("Glossy", ORANGE, "MULTI_GGX", Roughness=0.7),
        bsdf("Glossy", ORANGE, "BECKMANN", Roughness=0.4),
        bsdf("Glossy", ORANGE, "ASHIKHMIN_SHIRLEY", Roughness=0.4),
        bsdf("Glossy", ORANGE, Roughness=0.4, Anisotropy=0.6, Rotation=0.1),
        bsdf("Glass", Roughness=0, IOR=1.5),
        bsdf("Glass", ORANGE, "MULTI_GGX", Roughness=0.5, IOR=1.5),
        bsdf("Refraction", ORANGE, "BECKMANN", Roughness=0.3, IOR=1.3),
        principled(Base_Color=ORANGE, Metallic=1),
        principled(Base_Color=ORANGE, Coat_Weight=1, Coat_Tint=(0.5, 1, 0.5), Sheen_Weight=0.5),
        principled(Base_Color=ORANGE, Transmission_Weight=0.6, Metallic=0.2),
        principled(Base_Color=ORANGE),
    ]
    return balls_of(surfaces)


def rare_lobes():
    film = {"Thin_Film_Thickness": 400, "Thin_Film_IOR": 2}
    gold = {"IOR": (0.18, 0.42, 1.37), "Extinction": (3.4, 2.3, 1.8), "Roughness": 0.4}
    toon = {"Color": ORANGE, "Size": 0.4, "Smooth": 0.3}
    curves = {"Color": ORANGE, "RoughnessU": 0.2, "RoughnessV": 0.5}
    return balls_of(
        [
            Output("BsdfMetallic", "BSDF", gold, {"distribution": "MULTI_GGX", "fresnel_type": "PHYSICAL_CONDUCTOR"}),
            *(Output("BsdfToon", "BSDF", toon, {"component": each}) for each in ("DIFFUSE", "GLOSSY")),
            *(Output("BsdfHair", "BSDF", curves, {"component": each}) for each in ("Reflection", "Transmission")),
            *(hair(model, Absorption_Coefficient=ORANGE) for model in ("CHIANG", "HUANG")),
            principled(Base_Color=ORANGE, Metallic=0.5, Transmission_Weight=0.5, **film),
            principled(Base_Color=ORANGE, Transmission_Weight=0.5, Subsurface_Weight=1, Thin_Wall=1),
            bsdf("RayPortal", ORANGE),
            mix(0.5, bsdf("Diffuse"), Output("Holdout", "Holdout")),
        ]
    )


def balls_of(surfaces):
    things = [
        Thing(BALL, material(surface), placed((index % 4 - 1.5, index // 4 - 1.5, 0), 0.45))
        for index, surface in enumerate(surfaces)
    ]
    lamps = [lamp("AREA", (1, -1, 4), 100, size=(2, 1))]
    return scene_of([*things, FLOOR], lamps, material(emission(strength=0.3)), size=(64, 64), samples=64)


def rare_lights():
    """A portal, an IES profile, and a lamp that lights only the floor and that the ball does not block."""
    profile = Output("TexIES", "Fac", {"Strength": 0.1}, {"profile": ies_text(1, (0, 45, 90), (0, 90))})
    lamps = [
        lamp("PORTAL", (0, 0, 2), size=(2, 1)),
        lamp("POINT", (1, 1, 1), 5, material=material(emission(strength=profile))),
        lamp("SPOT", (-1, 0, 2), 40, radius=0.1, angle=1.5),
    ]
    scene = scene_of([FLOOR, Thing(BALL, transform=placed(scale=0.4))], lamps, sky(), size=(32, 32), samples=64)
    links = {LINKS: np.float32([[2, 0, 0, 0], [0, 2, 0, 0]])}
    linked = replace(scene.lamps, attributes={LINKS: np.float32([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 3, 2]])})
    return replace(scene, instances=replace(scene.instances, attributes=links), lamps=linked)


def lights():
    """Every kind of light, over instances of which some are mirrored, transparent or hidden from some rays."""
    veil = material(mix(0.4, bsdf("Transparent", ORANGE), bsdf("Diffuse")))
    glow = material(emission(ORANGE, 4))
    things = [
        FLOOR,
        Thing(BALL, transform=placed((-1, -1, 0), 0.4), terminator_offsets=(0.1, 0.2)),
        Thing(BALL, transform=placed((1, -1, 0), (-0.5, 0.3, 0.4), (1, 2, 3))),
        Thing(BALL, transform=placed((0, 1.5, 0), 0.3), visibility=Visibility.ALL & ~Visibility.SHADOW),
        *(Thing(BALL, veil, placed((x, 0.5, 0.2), 0.5)) for x in (-1.2, 1.2)),
        *(Thing(BALL, glow, placed((0, y, 0), 0.2)) for y in (-1, 0.3)),
        Thing(SQUARE, glow, placed((-2, 0, 0.3), 0.4, (1, 0, 0))),
    ]
    lamps = [
        lamp("SUN", facing=(1, 1, 2), strength=0.5, angle=0.3),
        lamp("SUN", facing=(-1, 1, 2), strength=0.2),
        lamp("POINT", (1.5, 1.5, 0.5), 10),
        lamp("POINT", (-1.5, 1.5, 0.5), 10, radius=0.2),
        lamp("POINT", (0, -1.7, 0.5), 10, radius=0.2, soft_falloff=False, material=material(emission(POSITION))),
        lamp("SPOT", (1, 0, 2), 40, radius=0.1, angle=0.8, blend=0.3),
        lamp("AREA", (0, 0, 2), 10, size=(1, 0.5)),
        lamp("AREA", (-1.5, -1.5, 1), 3, ellipse=True, spread=0.7),
    ]
    camera = camera_at((0, -1, 4), aperture_radius=0.03, focus_distance=4, aperture_blades=5)
    return scene_of(things, lamps, sky(), camera, (64, 64), 64)


def media():
    """Every subsurface method, and uniform and varying volumes that overlap, bound glass and hold a lamp."""
    ramp = Output("SeparateXYZ", "X", {"Vector": POSITION})
    methods = ("RANDOM_WALK", "RANDOM_WALK_SKIN", "RANDOM_WALK_LEGACY", "BURLEY")
    things = [
        FLOOR,
        *(
            Thing(BALL, material(subsurface(ORANGE, method=each)), placed((x - 1.5, -1.2, 0), 0.45))
            for x, each in enumerate(methods)
        ),
        Thing(BALL, material(None, fog(ORANGE, 2, 0.4)), placed((-0.3, 0.6, 0.3), 0.7)),
        Thing(BALL, material(None, fog(density=ramp)), placed((0.8, 0.6, 0.3), 0.7)),
        Thing(BALL, material(bsdf("Glass", Roughness=0.2, IOR=1.3), fog(ORANGE, 3)), placed((-1.5, 1.2, 0), 0.4)),
        Thing(SQUARE, material(mix(0.5, bsdf("Transparent"), bsdf("Glossy", Roughness=0.4))), placed((1.4, 0, 1), 0.4)),
        Thing(SQUARE, material(emission(strength=4)), placed((-2, 0, 0.3), 0.4, (1, 0, 0))),
    ]
    lamps = [lamp("POINT", (-0.3, 0.6, 0.5), 10, radius=0.15), lamp("SUN", facing=(1, 1, 2), angle=0.3)]
    return scene_of(things, lamps, sky(), size=(32, 32), samples=16, light_paths=LightPaths(volume_bounces=4))


def textures():
    """A glowing tile for each bit depth, channel count, extension and filter, looking beyond the image's edges."""
    mapping = {"Vector": Output("TexCoord", "UV"), "Vector_001": (3.0, 3.0, 0.0), "Vector_002": (-1.0, -1.0, 0.0)}
    beyond = Output("VectorMath", "Vector", mapping, {"operation": "MULTIPLY_ADD"})
    images = [noise_image(dtype, channels) for dtype in CHANNEL_TYPES.values() for channels in (1, 4)]
    cases = itertools.product(images, Extension.__members__, ("Linear", "Closest"))
    things = [
        Thing(
            SQUARE,
            material(emission(image_texture(image, beyond, extension, interpolation))),
            placed((index % 8 - 3.5, index // 8 - 3.5, 0), 0.5),
        )
        for index, (image, extension, interpolation) in enumerate(cases)
    ]
    return scene_of(things, camera=camera_at((0, 0, 1), (0, 0, 0), 4, orthographic=True), size=(128, 128), samples=64)


def everything():
    """Every feature flag and every kind of lobe at once, in a picture that is quick to render."""
    lit, shiny = lights(), lobes()
    offset = len(lit.materials)
    meshes = [replace(mesh, face_materials=mesh.face_materials + offset) for mesh in shiny.meshes[:-1]]
    first, second = lit.instances, shiny.instances
    lowered = second.transforms[:-1] * np.float32(0.5) + np.float32([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0.8]])
    instances = replace(
        first,
        meshes=np.concatenate([first.meshes, second.meshes[:-1] + len(lit.meshes)]),
        transforms=np.concatenate([first.transforms, lowered]),
        visibility=np.concatenate([first.visibility, second.visibility[:-1]]),
        terminator_offsets=np.concatenate([first.terminator_offsets, second.terminator_offsets[:-1]]),
    )
    return replace(
        lit,
        film=replace(lit.film, width=27, height=21),
        sampling=replace(lit.sampling, samples=6),
        materials=lit.materials + shiny.materials,
        meshes=(*lit.meshes, *meshes),
        instances=instances,
    )


def in_motion(scene=None):
    """The camera and every other instance slide and turn, and the first mesh swells."""
    scene = scene or lobes()
    track = np.float32([np.eye(3, 4)] * 3)
    track[::2, :2] = [[[0.96, -0.28, 0, 0.1], [0.28, 0.96, 0, 0]], [[0.96, 0.28, 0, 0], [-0.28, 0.96, 0, 0.2]]]
    still, first = scene.instances.transforms, scene.meshes[0]
    poses = still[:, None, :, :3] @ track
    poses[..., 3] += still[:, None, :, 3]
    rows = np.arange(len(still), dtype=np.int32)
    shifts = first.positions[:, None] * np.float32([-0.2, 0, 0.1])[:, None]
    return replace(
        scene,
        meshes=(replace(first, deformation=Deformation(shifts)), *scene.meshes[1:]),
        instances=replace(scene.instances, tracks=np.stack([3 * rows, rows % 2 * 3], 1), poses=poses.reshape(-1, 3, 4)),
        shutter=Shutter(
            np.ones(2, np.float32), 0.8, track[1] + (track - track[1]) * np.float32([0, 0, 0, 1]), (1, 1, 1.1)
        ),
    )
