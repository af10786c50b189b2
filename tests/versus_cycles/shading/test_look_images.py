"""Image formats, colour spaces and alpha modes, against Cycles."""

import itertools
import math

import bpy
import numpy as np

from support import build
from support.cases import Chart
from support.exporting import write_image
from support.nodes import emission, node

PATTERN = np.random.default_rng(2).uniform(0.2, 0.9, (3, 4, 4))
FORMATS = {"8-bit": ("png", "uint8"), "16-bit": ("png", "uint16"), "float": ("exr", "float")}


def show(image, *, with_alpha=False):
    texture = node("TexImage", image=image)
    build.plane(emission(texture, texture["Alpha"] if with_alpha else 1.0))


def file_case(path, storage, channels=3, *, packed=False, space=None, alpha_mode=None, with_alpha=False):
    def case(on):
        pixels = (PATTERN if on else PATTERN[::-1])[..., :channels]
        image = bpy.data.images.load(write_image(path, pixels, storage))
        image.colorspace_settings.name = space or image.colorspace_settings.name
        image.alpha_mode = alpha_mode or image.alpha_mode
        if packed:
            image.pack()
            path.unlink()
        show(image, with_alpha=with_alpha)

    return case


def generated_case(float_buffer, painted):
    def case(on):
        image = bpy.data.images.new("Generated", 4, 3, alpha=True, float_buffer=float_buffer)
        image.generated_color = (0.8, 0.3, 0.6 if on else 0.1, 1)
        if painted and on:
            image.pixels[:] = np.dstack([PATTERN[..., :3], np.ones((3, 4))]).ravel()
        show(image)

    return case


def missing_case(path):
    def case(on):
        image = bpy.data.images.load(write_image(path, PATTERN))
        if on:
            image.filepath = str(path.with_name("absent.png"))
        show(image)

    return case


def mapped_case(path, vector_type):
    def case(on):
        def configure(made):
            mapping = made.texture_mapping
            mapping.translation, mapping.rotation, mapping.scale = (0.2, 0.1, 0), (0, 0, math.pi / 5), (1.5, 0.7, 1)
            mapping.vector_type = vector_type
            if on:
                mapping.mapping_x, mapping.mapping_y = "Y", "X"

        image = bpy.data.images.load(write_image(path, PATTERN[..., :3]))
        build.plane(emission(node("TexImage", image=image, configure=configure)))

    return case


def test_images_look_as_in_cycles(tmp_path):
    chart, numbers = Chart(cell_pixels=12, samples=16), itertools.count()

    def path(extension):
        return tmp_path / f"{next(numbers)}.{extension}"

    for (depth, (extension, storage)), packed in itertools.product(FORMATS.items(), (False, True)):
        variants = {f"{channels} channels": {"channels": channels} for channels in (1, 2, 3)}
        variants |= {space: {"space": space} for space in ("Non-Color", "ACEScg", "Display P3", "Linear Rec.709")}
        variants |= {
            f"{mode} alpha, {'used' if used else 'unused'}": {"channels": 4, "alpha_mode": mode, "with_alpha": used}
            for mode in ("STRAIGHT", "PREMUL", "CHANNEL_PACKED", "NONE")
            for used in (False, True)
        }
        variants["Display P3 with alpha"] = {"channels": 4, "space": "Display P3", "with_alpha": True}
        for variant, settings in variants.items():
            name = f"{depth}, {'packed' if packed else 'on disk'}, {variant}"
            chart.cases[name] = file_case(path(extension), storage, packed=packed, **settings)
    chart.cases["JPEG"] = file_case(path("jpg"), "uint8")
    chart.cases["Radiance"] = file_case(path("hdr"), "float")
    chart.cases["half"] = file_case(path("exr"), "half")
    chart.cases["missing"] = missing_case(path("png"))
    for float_buffer, painted in itertools.product((False, True), repeat=2):
        chart.cases[f"generated, {float_buffer=}, {painted=}"] = generated_case(float_buffer, painted)
    for vector_type in ("POINT", "TEXTURE", "VECTOR", "NORMAL"):
        chart.cases[f"mapped as {vector_type}"] = mapped_case(path("png"), vector_type)
    chart.check(changed="2 channels|PREMUL|(16-bit, packed|float).*(STRAIGHT|with alpha)")
