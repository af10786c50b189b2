"""Render the current scene's passes through a multilayer EXR file, and a set that has something for each."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
import pytest

from warpath.engine.blender.export.util.bundled import bundled_module

from . import build
from .blender import empty_scene
from .nodes import build as build_node
from .nodes import emission, material, node, world


def render_layers(engine="WARPATH", seed=0):
    """Each pass by name as (height, width, channels), and the file's header."""
    oiio = bundled_module("OpenImageIO") or pytest.skip("needs OpenImageIO")
    scene, settings = bpy.context.scene, bpy.context.scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "MULTI_LAYER_IMAGE"
    settings.file_format, settings.color_depth = "OPEN_EXR_MULTILAYER", "32"
    scene.render.engine, scene.cycles.seed = engine, seed
    channels, header = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "layers.exr"))
        bpy.ops.render.render(write_still=True)
        file, part = oiio.ImageInput.open(scene.render.filepath), 0
        while file.seek_subimage(part, 0):
            spec = file.spec()
            header |= {each.name: each.value for each in spec.extra_attribs}
            pixels = file.read_image(part, 0, 0, spec.nchannels, "float")[::-1]
            for index, name in enumerate(spec.channelnames):
                *_, pass_name, channel = name.split(".")
                channels.setdefault(pass_name, {})[channel] = pixels[..., index]
            part += 1
        file.close()
    order = "RGBrgbXYZWUVAa".index
    return {name: np.dstack([each[key] for key in sorted(each, key=order)]) for name, each in channels.items()}, header


def layer_pairs(engine="WARPATH"):
    """Each pass as a pair of pictures with different seeds."""
    first, second = (render_layers(engine, seed)[0] for seed in ((1, 2) if engine == "CYCLES" else (3, 4)))
    return {name: np.stack([first[name], second[name]]) for name in first}


def still_life(samples=128, size=(64, 48)):
    """Diffuse, glossy, glass, half-transparent and emissive things on a floor, under a lamp and a sky."""
    scene = empty_scene(*size, samples=samples)
    scene.warpath.integrator = "PATH"
    build.camera((0, -5, 2.6), look_at=(0, 0, 0.5), lens=38)
    world((0.3, 0.4, 0.6))
    build.light("AREA", (2, -2, 4), look_at=(0, 0, 0), energy=150, size=2)
    checks = node("TexChecker", Color1=(0.8, 0.7, 0.5), Color2=(0.2, 0.3, 0.4), Scale=6)
    build.plane(material(node("BsdfDiffuse", Color=checks), "Floor"), size=6, name="Floor")
    plastic = material(node("BsdfPrincipled", Base_Color=(0.7, 0.2, 0.1), Roughness=0.4), "Plastic")
    build.sphere(plastic, (-1.4, 0, 0.6), 1.2, name="Plastic")
    build.sphere(material(node("BsdfGlass", Color=(0.7, 0.9, 0.8), Roughness=0), "Glass"), (0, -0.8, 0.5), name="Glass")
    build.sphere(
        material(node("BsdfAnisotropic", Color=(0.9, 0.7, 0.3), Roughness=0.1), "Gold"), (1.4, 0, 0.6), 1.2, name="Gold"
    )
    veil = node("MixShader", 0.3, node("BsdfTransparent"), node("BsdfDiffuse", Color=(0.2, 0.8, 0.3)))
    build.plane(material(veil, "Veil"), (0.6, 1, 1.5), 1.5, rotation=(1.4, 0, 0), name="Veil")
    build.cube(emission((1, 0.6, 0.3), 3, "Glow"), (-0.7, 1.5, 1.3), 0.7, name="Glow")
    return scene


def add_aov(owner, name, **inputs):
    build_node(owner.node_tree, node("OutputAOV", aov_name=name, **inputs), {})


SWITCHES = (
    *("z", "mist", "position", "normal", "uv", "object_index", "material_index", "emit", "environment"),
    *(f"{part}_{way}" for part in ("diffuse", "glossy", "transmission") for way in ("direct", "indirect", "color")),
    *("ambient_occlusion", "cryptomatte_object", "cryptomatte_material", "cryptomatte_asset"),
)


def set_with_every_pass():
    scene = still_life()
    layer, objects = scene.view_layers[0], scene.objects
    build.set_properties(layer, {f"use_pass_{name}": True for name in SWITCHES})
    layer.cycles.denoising_store_passes = True
    scene.cycles.film_exposure = 1.3
    build.set_properties(scene.world.mist_settings, {"start": 3, "depth": 6})
    scene.world.light_settings.distance = 1
    frosted = material(node("BsdfRefraction", Color=(0.9, 0.6, 0.8), Roughness=0.4), "Frosted")
    build.plane(frosted, (-1.9, 1, 2), 1.2, rotation=(1.2, 0, 0))
    objects["Gold"].parent = objects["Floor"]
    for index, each in enumerate((*objects, *bpy.data.materials), 1):
        each.pass_index = index
    for owner, name in ((objects["Area"], "key"), (objects["Glow"], "glow"), (scene.world, "sky")):
        owner.lightgroup = layer.lightgroups.add(name=name).name
    for name, kind in (("Tint", "COLOR"), ("Amount", "VALUE"), ("Place", "COLOR")):
        build.set_properties(layer.aovs.add(), {"name": name, "type": kind})
    add_aov(bpy.data.materials["Floor"], "Tint", Color=node("TexCoord")["UV"])
    add_aov(bpy.data.materials["Veil"], "Tint", Color=(0.1, 0.5, 0.9))
    add_aov(bpy.data.materials["Gold"], "Amount", Value=node("LayerWeight")["Facing"])
    add_aov(scene.world, "Place", Color=node("TexCoord")["Window"])
    return scene
