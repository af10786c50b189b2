"""Light and shadow linking with volumes, against Cycles."""

import bpy
import pytest

from support import build
from support.cases import Chart
from support.nodes import node
from support.scenes.booth import booth, lamp, unseen
from support.scenes.media import filled

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles has other volumes")
chart = Chart(cell_pixels=8, samples=128)


def listing(state, *members):
    collection = bpy.data.collections.new("Links")
    for member in members:
        collection.objects.link(member)
    for entry in collection.collection_objects:
        entry.light_linking.link_state = state
    return collection


def add_cases(state):
    def lit_fog(on):
        booth()
        fog, light = filled(node("VolumeScatter", Density=3)), lamp("AREA", 0.9, size=0.6)
        light.light_linking.receiver_collection = listing(state, fog) if on else None

    def shadow_of_smoke(on):
        earlier = set(bpy.context.scene.objects)
        booth()
        walls = set(bpy.context.scene.objects) - earlier if state == "INCLUDE" else ()
        smoke = unseen(filled(node("VolumeAbsorption", Color=(0, 0, 0), Density=6), (0.2, 0, 0.5), 0.4))
        unseen(build.cube(location=(-0.2, 0, 0.5), size=0.3))
        lamp("POINT", 1.2, energy=12).light_linking.blocker_collection = listing(state, smoke, *walls) if on else None

    def fire_on_a_tile(on):
        booth()
        tile = build.plane(location=(0.2, 0, 0.01), size=0.5)
        fire = unseen(filled(node("Emission", Strength=3), (0, 0, 0.4), 0.7))
        fire.light_linking.receiver_collection = listing(state, tile) if on else None

    chart.cases |= {f"{case.__name__}, {state}": case for case in (lit_fog, shadow_of_smoke, fire_on_a_tile)}


add_cases("INCLUDE")
add_cases("EXCLUDE")


def test_linking_with_volumes_looks_as_in_cycles():
    chart.check()
