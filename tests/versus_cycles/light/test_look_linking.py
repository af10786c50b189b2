"""Light and shadow linking, against Cycles."""

import bpy

from support import build
from support.blender import render
from support.cases import Chart
from support.exporting import export_warnings, hidden_collection, instance_of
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
        # The bounces' share of a light stops at an unlisted object. That share rests on the choice among the chart's
        # lights, and a small light has none.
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


def add_reflection(light, roughness, state):
    def reflection(on):
        """The light is seen in the floor, through a pane that only the camera does not see."""
        booth("BsdfAnisotropic", Roughness=roughness)
        pane = unseen(build.plane(emission(0.0), (0.2, 0, 0.2), 0.5))
        unseen(build.plane(emission(0.0), (-0.3, 0, 0.2), 0.3))  # unlisted: it shows even if it casts no shadow
        placed = LIGHTS[light]()
        placed.light_linking.blocker_collection = listing(pane, state="EXCLUDE") if on else None
        if state == "INCLUDE" and on:
            links = placed.light_linking.blocker_collection
            links.objects.link(unseen(build.plane(emission(0.0), (0, 0.3, 0.3), 0.2)))
            links.collection_objects[1].light_linking.link_state = "INCLUDE"

    chart.cases[f"{light} {state} reflected with roughness {roughness}"] = reflection


for light_name in LIGHTS:
    add_reflection(light_name, 0, "EXCLUDE")
    add_reflection(light_name, 0, "INCLUDE")
    add_reflection(light_name, 0.1, "EXCLUDE")


def test_linking_looks_as_in_cycles():
    chart.check()


def test_63_collections_of_each_kind_count_and_more_are_named(scene):
    """Only the last lamp is bright. It lights one of two tiles, through a roof."""
    build.camera(type="ORTHO", ortho_scale=1)
    lit, dark = (build.plane(None, (x, 0, 0)) for x in (-0.5, 0.5))
    roof = unseen(build.plane(emission(0.0), (0, 0, 0.5), 4))

    def add_lamp(energy, excluded):
        linking = lamp("AREA", 1, energy=energy).light_linking
        linking.receiver_collection = listing(excluded, state="EXCLUDE")
        linking.blocker_collection = listing(roof, state="EXCLUDE")

    for _ in range(62):
        add_lamp(0, lit)
    add_lamp(10, dark)
    picture = render()[..., 0]
    assert picture[:, :12].min() > 0.2 and picture[:, 20:].max() == 0
    assert not export_warnings()
    add_lamp(0, lit)
    assert "light linking is ignored beyond 63" in "\n".join(export_warnings())
