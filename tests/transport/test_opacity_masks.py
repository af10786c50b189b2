"""Opacity masks leave a picture and its passes as the graphs alone make them."""

from dataclasses import replace

import numpy as np
import pytest

from support.pilot import BALLAST, pilot_small_frames
from support.plain import (
    SCHEDULERS,
    SQUARE,
    Output,
    Thing,
    bsdf,
    camera_at,
    emission,
    fog,
    image_texture,
    lamp,
    material,
    mix,
    passes,
    picture_of,
    placed,
    principled,
    scene_of,
    soup,
)
from support.probes.probe import Probe
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.structs.opacity import Opacity
from warpath.engine.render.upload import opacity_masks
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.image import Extension, Image
from warpath.engine.scene.settings import LightPaths
from warpath.engine.shading.bounds.cutout import Cutout

CLEAR, GREEN = bsdf("Transparent"), bsdf("Diffuse", (0.3, 0.8, 0.2))
UV = Output("TexCoord", "UV")


def blotches(height, width, texels=3, channels=4, dtype=np.uint8, **encoding):
    """Squares of that many texels a side, which are white and opaque, or black and clear."""
    squares = np.random.default_rng(height).random((height, width)) < 0.4
    shown = squares[np.arange(height) // texels][:, np.arange(width) // texels]
    pixels = shown[..., None].repeat(channels, 2) * (255 if dtype is np.uint8 else 1)
    return Image("blotches", pixels.astype(dtype), **encoding)


def alpha(image, *arguments, **keywords):
    return replace(image_texture(image, *arguments, **keywords), socket="Alpha")


def mapped(location, angle, scale):
    inputs = {"Vector": UV, "Location": (*location, 0), "Rotation": (0, 0, angle), "Scale": (*scale, 1)}
    return Output("Mapping", "Vector", inputs, {"vector_type": "POINT"})


def math(operation, first, second):
    return Output("Math", "Value", {"Value": first, "Value_001": second}, {"operation": operation, "use_clamp": False})


def grey(color):
    return Output("RGBToBW", "Val", {"Color": color})


def leaf(opacity):
    return mix(opacity, CLEAR, GREEN)


SMALL, BOTH = blotches(20, 17, 5), {Opacity.CLEAR, Opacity.OPAQUE}
DEPTH = Output("LightPath", "Transparent Depth")
# With what their masks can prove.
SURFACES = {
    **{
        f"{extension.name} {filtering}": (leaf(alpha(SMALL, None, extension.name, filtering)), BOTH)
        for extension in Extension
        for filtering in ("Closest", "Linear", "Cubic")
    },
    "large": (leaf(alpha(blotches(1100, 700, 40))), BOTH),
    "repeated": (leaf(alpha(SMALL, mapped((-7.3, 2), 0.7, (3, -2)))), BOTH),
    "repeated far away": (leaf(alpha(SMALL, mapped((1e5, 0), 0, (1, 1)))), set()),
    "past a clipped edge": (leaf(alpha(SMALL, mapped((0.4, 0), 0, (1, 1)), "CLIP")), set()),
    "grey sRGB": (leaf(grey(image_texture(blotches(24, 24, 6, 1, srgb=True)))), BOTH),
    "halves": (leaf(grey(image_texture(blotches(24, 24, 6, dtype=np.float16)))), BOTH),
    "threshold": (leaf(math("LESS_THAN", alpha(SMALL), 0.3)), BOTH),
    "principled": (principled(Alpha=alpha(SMALL), Emission_Strength=0.5), BOTH),
    "faint": (leaf(math("MULTIPLY", alpha(SMALL), 0.6)), {Opacity.CLEAR}),
    "by depth": (leaf(math("MULTIPLY", alpha(SMALL), math("MULTIPLY", DEPTH, 0.3))), {Opacity.CLEAR}),
    "tinted": (mix(alpha(SMALL), bsdf("Transparent", (1, 0.5, 1)), GREEN), {Opacity.OPAQUE}),
    "glowing": (
        Output("AddShader", "Shader", {"Shader": leaf(alpha(SMALL)), "Shader_001": emission(strength=0.2)}),
        {Opacity.OPAQUE},
    ),
    "not by UV": (leaf(alpha(SMALL, Output("TexCoord", "Object"))), set()),
}
MATERIALS = {name: material(surface) for name, (surface, _) in SURFACES.items()}


def hedge(**settings):
    """A stack of cut-outs for each surface, with a lamp within it and a wall behind that shows Transparent Depth."""
    random, things = np.random.default_rng(0), [BALLAST]
    for number, surface in enumerate(MATERIALS.values()):
        at = 2 * (number % 5 - 2), 2 * (number // 5 - 2)
        layers = [
            placed((*at, 0.1 * layer), facing=(*random.normal(0, 0.01, 2), 1)) for layer in range(2 + number % 11)
        ]
        things += [Thing(SQUARE, surface, each) for each in layers]
    twice = soup(np.tile(SQUARE.points[SQUARE.triangles], (2, 1, 1)))  # whose coincident faces count once
    things += [Thing(twice, MATERIALS["large"], placed((0, 0, 2), 3))]
    things += [
        Thing(SQUARE, material(mix(math("MULTIPLY", DEPTH, 0.08), GREEN, bsdf("Diffuse"))), placed((0, 0, -1), 6))
    ]
    lamps = [lamp("SUN", strength=3, facing=(1, 1, 4)), lamp("AREA", (3, 0, 0.15), 40, (0, 0, -1), 4)]
    camera, paths = camera_at((0, 0, 20), half_width=0.27), LightPaths(**settings)
    scene = scene_of(things, lamps, material(emission()), camera, (80, 80), 8, paths)
    kinds = passes("DEPTH", "NORMAL", "MIST", "DENOISING_ALBEDO", "DENOISING_NORMAL")
    return replace(scene, film=replace(scene.film, passes=kinds), branching=Branching("AUTO"))


def share_that_differs(picture, expected):
    return (np.abs(picture - expected) > 1e-4 * (1 + np.abs(expected))).any(2).mean()


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_masks_change_no_path(device, scheduler, monkeypatch):
    scenes = [hedge(transparent_bounces=limit) for limit in (0, 3, 8, 64)]
    scenes[2] = replace(scenes[2], sampling=replace(scenes[2].sampling, samples=64, guiding_samples=16))
    pilot_small_frames(monkeypatch)

    def render(scene):
        return picture_of(scene, device, scheduler, flatten_triangles=20)

    masked = list(map(render, scenes))
    with monkeypatch.context() as patch:
        patch.setattr(opacity_masks, "MOST_TRIANGLES", 0)
        for scene, picture in zip(scenes, masked, strict=True):
            assert share_that_differs(picture, render(scene)) < 1e-3

    # Path rays do heed the masks: the depth comes from the first sample alone, but the mist from all.
    prove = Cutout.clear_and_opaque
    monkeypatch.setattr(Cutout, "clear_and_opaque", lambda *arguments: prove(*arguments)[::-1])
    assert share_that_differs(render(scenes[3])[..., 8:9], masked[3][..., 8:9]) > 0.3


def test_what_the_masks_prove(device):
    things = [Thing(SQUARE, each, placed((2 * number, 0, 0))) for number, each in enumerate(MATERIALS.values())]
    probe = Probe(device, "rays", scene_of(things))
    points = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    for number, (name, (_, provable)) in enumerate(SURFACES.items()):
        proven = probe("opacity_from_above", np.add(points, (2 * number, 0)), 1)[:, 0]
        assert set(proven) - {Opacity.UNKNOWN} == provable, name
    # No filter reaches from the middle of a square to another.
    middles = np.mgrid[2:15:5, 2:20:5].reshape(2, -1).T
    expected = np.where(SMALL.pixels[middles[:, 1], middles[:, 0], 3], Opacity.OPAQUE, Opacity.CLEAR)
    for number in range(3 * len(Extension)):
        points = (middles + 0.5) / (17, 20) * 2 + (2 * number - 1, -1)
        assert (probe("opacity_from_above", points, 1)[:, 0] == expected).all()


def features_of(scene, **film):
    return Analysis.of(replace(scene, film=replace(scene.film, **film)), 0, Monitor()).features


def test_paths_skip_no_hit_that_would_leave_a_mark():
    cut_out = Thing(SQUARE, MATERIALS["large"])
    scene = scene_of([cut_out])
    assert Feature.CLEAR_SKIPPING in features_of(scene, passes=passes("NORMAL"))
    for features in (
        features_of(scene, passes=passes("NORMAL"), pass_alpha_threshold=0),
        features_of(scene, passes=passes("DENOISING_DEPTH")),
        features_of(scene, passes=passes("AOV_VALUE")),
        features_of(scene_of([cut_out, Thing(SQUARE, material(None, fog()))])),
    ):
        assert features & {Feature.OPACITY_MASKS, Feature.CLEAR_SKIPPING} == {Feature.OPACITY_MASKS}
