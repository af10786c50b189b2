"""Bounce limits, clamps, Filter Glossy and the film, against Cycles. One compiled scene serves them all."""

from support import build
from support.blender import empty_scene
from support.compare import Grid
from support.nodes import emission, material, node, world
from support.scenes.booth import booth, in_cell, lamp, unseen
from support.variations import check_steps


def facing_plates(name, kind, **inputs):
    booth(kind, Color=0.9, **inputs)
    unseen(build.plane(material(node(kind, Color=0.9, **inputs)), (0, 0, 0.15), 0.95))
    lamp("POINT", 0.08, energy=0.3).name = name


def diffuse():
    facing_plates("diffuse", "BsdfDiffuse")


def glossy():
    facing_plates("glossy", "BsdfAnisotropic", Roughness=0.6)


def glass():
    """From no pane on the left to three on the right, over nothing."""
    for index in range(3):
        pane = material(node("BsdfRefraction", Color=0.8, Roughness=0.15 * index, IOR=1.1))
        build.plane(pane, (0.12 * (index + 1), 0, -0.1 * index), scale=(0.75 - 0.25 * index, 1, 1))


def veils():
    """The camera and the lamp both reach the floor through up to three."""
    booth()
    lamp("POINT", 0.8, energy=6).name = "veils"
    for index in range(3):
        veil = material(node("BsdfTransparent", (0.9, 0.8, 0.6)), f"Veil {index}")
        placed = build.plane(veil, (0.12 * (index + 1), 0, 0.1 * (index + 1)), scale=(0.74 - 0.25 * index, 0.98, 1))
        placed.name = f"Veil{index}"


def caustic():
    """A small panel that faces up lights the floor by way of a nearly smooth mirror."""
    booth()
    unseen(build.plane(material(node("BsdfAnisotropic", Roughness=0.1)), (0, 0, 0.3), 0.3))
    lamp("AREA", 0.1, (3.1416, 0, 0), energy=0.5, size=0.3, spread=1.5).name = "caustic"


def edges():
    build.plane(emission(0.0), (0, 0, -0.1))
    build.plane(emission(2.0), size=0.45, rotation=(0, 0, 0.1)).active_material.cycles.emission_sampling = "NONE"


CELLS = (diffuse, glossy, glass, veils, caustic, edges)
GRID = Grid([cell.__name__ for cell in CELLS], columns=3)
STEPS = [
    {"render.film_transparent": (True, "glass"), "cycles.blur_glossy": (10, "caustic")},
    {"cycles.film_transparent_glass": (True, "glass"), "cycles.caustics_reflective": (False, "caustic")},
    {
        "cycles.film_transparent_roughness": (0.2, "glass"),
        "Veil1.active_material.use_transparent_shadow": (False, "veils"),
        "cycles.max_bounces": (2, "diffuse"),
    },
    {
        "cycles.diffuse_bounces": (1, "diffuse"),
        "cycles.glossy_bounces": (0, "glossy"),
        "cycles.transmission_bounces": (1, "glass"),
        "cycles.transparent_max_bounces": (3, "veils"),
    },
    {"cycles.filter_width": (4, "edges")},
    {"cycles.pixel_filter_type": ("BOX", "edges"), "cycles.transparent_max_bounces": (0, "veils")},
    # What a clamp takes depends on the chance of each light, so only one is left.
    {f"{cell}.data.energy": (0, "glossy") for cell in ("glossy", "veils", "caustic")},
    {"cycles.sample_clamp_indirect": (0.01, "diffuse")},
    {"cycles.sample_clamp_direct": (0.3, "diffuse"), "cycles.max_bounces": (0, "glass")},
    {"cycles.pixel_filter_type": ("GAUSSIAN", "edges")},
]


def test_settings_act_as_in_cycles():
    scene = empty_scene(samples=64)
    scene.cycles.blur_glossy = 0
    build.chart_camera(GRID, 12)
    world(0.3)
    for cell in CELLS:
        with in_cell(GRID, cell.__name__):
            cell()
    check_steps(GRID, STEPS)
