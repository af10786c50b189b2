"""Light and shadow linking, against Cycles."""

import bpy

from support import build
from support.cases import Chart
from support.exporting import hidden_collection, instance_of
from support.nodes import emission, material, node
from support.scenes.booth import booth, lamp, unseen

chart = Chart(cell_pixels=12, samples=64)


def listing(*members, state="INCLUDE"):
    collection = bpy.data.collections.new("Links")
    for member in members:
        (collection.children if isinstance(member, bpy.types.Collection) else collection.objects).link(member)
    for entry in (*collection.collection_objects, *collection.collection_children):
        entry.light_linking.link_state = state
    return collection


def tile(kind="BsdfDiffuse", height=0.01, **inputs):
    return build.plane(material(node(kind, **inputs)), (0.1, 0, height), 0.4)


LIGHTS = {
    "lamp": lambda size=0.6: lamp("AREA", 0.5, size=size, energy=1),
    "mesh": lambda size=0.6: unseen(build.plane(emission(0.7 / size**2), (0, 0, 0.5), size)),
}


def add_cases(light, state):
    def receivers(on):
        booth()
        LIGHTS[light]().light_linking.receiver_collection = [None, listing(tile(), state=state)][on]

    def blockers(on):
        earlier = set(bpy.context.scene.objects)
        booth()
        unseen(build.plane(emission(0.0), (-0.22, 0, 0.1), 0.4))
        blocking = set(bpy.context.scene.objects) - earlier
        passed = unseen(build.plane(emission(0.0), (0.22, 0, 0.1), 0.4))
        members = blocking if state == "INCLUDE" else [passed]
        # Cycles loses the bounces' share of the light behind an unlisted object, and a small light has no such share.
        placed = LIGHTS[light](0.05 if state == "INCLUDE" else 0.6)
        placed.light_linking.blocker_collection = listing(*members, state=state) if on else None

    chart.cases |= {f"{light} {state} {case.__name__}": case for case in (receivers, blockers)}


for light_name in LIGHTS:
    for link_state in ("INCLUDE", "EXCLUDE"):
        add_cases(light_name, link_state)


def exclude(member, on):
    LIGHTS["lamp"]().light_linking.receiver_collection = listing(member, state="EXCLUDE") if on else None


@chart.case
def mirror(on):
    booth()
    exclude(tile("BsdfAnisotropic", Roughness=0), on)


@chart.case
def nested_collection(on):
    booth()
    exclude(listing(listing(tile())), on)


@chart.case
def instancer(on):
    booth()
    exclude(instance_of(hidden_collection(tile())), on)


def test_linking_looks_as_in_cycles():
    chart.check()
