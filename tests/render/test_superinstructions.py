"""The interpreter's superinstructions are reached from nodes, and give what their parts give."""

import numpy as np

from support.plain import (
    Output,
    Thing,
    bsdf,
    emission,
    image_texture,
    lamp,
    material,
    placed,
    principled,
    render,
    scene_of,
)
from support.same_paths import assert_as_specialised
from support.scenes import gallery
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.scene.image import TiledImage
from warpath.engine.shading.bytecode import NUMBERS_A_LINE, bytecode, opcodes
from warpath.engine.shading.program import compile_material
from warpath.engine.shading.superinstructions import fused, is_superinstruction

PLACE = Output("TexCoord", "Object")


def noise(distortion=0.0):
    inputs = {"Vector": PLACE, "Scale": 3.0, "Detail": 1.5, "Roughness": 0.7, "Lacunarity": 2.3}
    return Output("TexNoise", "Fac", inputs | {"Distortion": distortion})


def mapped(value):
    inputs = {"Value": value, "From Min": 0.35, "From Max": 0.6, "To Min": 0.9, "To Max": 0.1}
    return Output("MapRange", "Result", inputs, {"clamp": True})


def materials():
    """No two operands of an instruction are equal, so that none can stand in for another."""
    rows = np.random.default_rng(1).random((5, 4), np.float32)
    ramp = Output("ValToRGB", "Color", {"Fac": mapped(noise())}, {"ramp": rows, "interpolate": True})
    bump = Output("Bump", "Normal", {"Height": noise(), "Strength": 0.8, "Distance": 0.3}, {"invert": False})
    gradient = Output("TexGradient", "Color", {"Vector": PLACE}, {"gradient_type": "SPHERICAL"})
    density = Output("Convert", "Value", {"Value": gradient}, {"source": "COLOR", "target": "VALUE"})
    cloud = {"Color": gallery.ORANGE, "Absorption Color": (0.2, 0.5, 0.7), "Density": density, "Anisotropy": 0.4}
    return [
        material(emission(ramp, noise(distortion=0.8))),
        material(emission(image_texture(gallery.noise_image(), PLACE))),
        material(bsdf("Glossy", gallery.ORANGE, "MULTI_GGX", Roughness=0.4, Normal=bump)),
        material(principled(Base_Color=gallery.ORANGE, Specular_Tint=(0.2, 1, 0.6), Specular_IOR_Level=0.9, IOR=1.8)),
        material(None, Output("VolumePrincipled", "Volume", cloud)),
    ]


def superinstructions_of(each):
    program = compile_material(each)
    shaders = filter(None, (program.surface, program.volume))
    return {step[0] for shader in shaders for step in fused(shader.function.steps).values()} & every_superinstruction()


def every_superinstruction():
    return set(filter(is_superinstruction, opcodes()))


def test_each_is_the_form_of_some_node():
    paged = material(bsdf("Diffuse", image_texture(TiledImage("tiled", None), PLACE)))
    assert set().union(*map(superinstructions_of, [*materials(), paged])) == every_superinstruction()


def test_they_give_the_picture_of_specialised_kernels(device):
    things = [Thing(gallery.BALL, each, placed((index - 2, 0, 0), 0.48)) for index, each in enumerate(materials())]
    scene = scene_of([*things, gallery.FLOOR], [lamp("AREA", (1, -1, 4), 100, size=(2, 1))], size=(64, 64), samples=16)
    picture = render(scene, device, Monitor(), Options(specialization="GENERAL"))
    assert_as_specialised(picture, scene, device)


def test_a_result_that_is_also_used_elsewhere_is_kept():
    def operations(output):
        function = compile_material(material(output)).emission.function
        return [operation.code for operation, _ in fused(function.steps).values()]

    grey = Output("Convert", "Value", {"Value": noise()}, {"source": "VALUE", "target": "COLOR"})
    strength = Output("RGBToBW", "Val", {"Color": grey})
    assert "splat({0})" not in operations(emission(strength=strength))
    assert "splat({0})" in operations(emission(grey, strength))


def test_a_plain_diffuse_surface_takes_no_instruction_for_its_constants():
    function = compile_material(material(bsdf("Diffuse", gallery.ORANGE))).surface.function
    lines = bytecode(function).code.view(np.uint16).reshape(-1, NUMBERS_A_LINE)
    executed = [operation for operation, opcode in opcodes().items() if opcode in lines[:, 0]]
    assert executed and all(operation.parameters for operation in executed)
