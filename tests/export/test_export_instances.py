"""Instances are read in bulk, and come out as Blender's own iterator gives them."""

import bpy
import numpy as np
import pytest

from support import build
from support.exporting import geometry_nodes, hidden_collection, instance_of
from support.nodes import node
from warpath.engine.blender.export.objects import items as reading
from warpath.engine.render.monitor import Monitor

needs_geometry_sets = pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender has no bulk read")


def geometry(kind, *arguments, **keywords):
    return node(f"GeometryNode{kind}", *arguments, **keywords)


def scattered(shown, side, pick=False):
    points = geometry("MeshGrid", 5, 7, side, side)
    turn = node("FunctionNodeRandomValue", data_type="FLOAT_VECTOR")
    return geometry("InstanceOnPoints", points, Instance=shown, Pick_Instance=pick, Rotation=turn, Scale=turn)


def holder(shown):
    return geometry_nodes(build.cube(location=(1, 2, 3), rotation=(0.3, 0.2, 0.1), scale=(1, 2, -1)), shown)


def figure():
    members = [build.cube(location=(1, 0, 0)), build.sphere(rotation=(1, 0, 0), segments=4), build.light("POINT")]
    hidden = build.cube()
    hidden.hide_viewport = hidden.hide_render = True
    collection = hidden_collection(hidden, *members)
    collection.instance_offset = (0.5, 0, 1)
    return collection


def meshes_on_points():
    holder(lambda own: geometry("JoinGeometry", scattered(own, 40)))


def objects_on_points():
    model = build.sphere(location=(0, 1, 0), segments=4)
    holder(lambda _: scattered(geometry("ObjectInfo", model, True)["Geometry"], 40))


def picked_from_a_collection():
    holder(lambda _: scattered(geometry("CollectionInfo", figure(), True), 40, pick=True))


def whole_collections():
    holder(lambda _: scattered(geometry("CollectionInfo", figure()), 25))


def nested_in_nodes():
    holder(lambda own: scattered(scattered(scattered(own, 3), 4), 4))


def with_ids_that_repeat():
    ids = node("Math", geometry("InputIndex"), 1590, operation="MODULO")
    holder(lambda own: geometry("SetID", scattered(own, 40), ID=ids))


def many_collection_instances():
    inner = hidden_collection(instance_of(figure(), (0, 0, 2)), holder(lambda own: scattered(own, 3)), build.cube())
    for index in range(150):
        instance_of(inner, (index, 0, 0), (0, 0, index))


def particles_among_others():
    meshes_on_points()
    emitter = build.plane()
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 100, "OBJECT"
    settings.instance_object = build.cube()


def described(source, owner, instanced, data):
    return source.name, owner.name, instanced, data


def one_by_one(depsgraph):
    rows = [
        (
            described(
                item.instance_object or item.object, item.parent or item.object, item.is_instance, item.object.data
            ),
            item.matrix_world.copy(),
            item.random_id % 2**32,
        )
        for item in depsgraph.object_instances
    ]
    descriptions, matrices, ids = zip(*rows, strict=True)
    return list(descriptions), np.array(matrices)[:, :3], np.array(ids)


@pytest.fixture
def looks(monkeypatch):
    """One entry for each item that Python looks at. A pass over all of them for their ids is an error."""
    seen, look = [], reading._Reader._look
    monkeypatch.setattr(reading._Reader, "_look", lambda reader, **how: seen.append(look(reader, **how)))
    monkeypatch.delattr(reading, "read_array")
    return seen


def assert_read_as_by_blender():
    depsgraph, data = bpy.context.evaluated_depsgraph_get(), []
    items = reading.read_items(depsgraph, lambda item: data.append(item.object.data), Monitor())
    descriptions, matrices, ids = one_by_one(depsgraph)
    rows = zip(items.kinds, items.owner_of_item, items.instanced, strict=True)
    assert [
        described(items.sources[kind], items.owners[owner], on, data[kind]) for kind, owner, on in rows
    ] == descriptions
    np.testing.assert_allclose(items.transforms, matrices, atol=1e-4)
    np.testing.assert_array_equal(items.random_ids(), ids)
    return len(items)


@pytest.mark.parametrize(
    "make",
    [
        meshes_on_points,
        objects_on_points,
        picked_from_a_collection,
        whole_collections,
        nested_in_nodes,
        with_ids_that_repeat,
        many_collection_instances,
        particles_among_others,
    ],
)
@needs_geometry_sets
def test_instances_are_those_of_blender_though_python_looks_at_few(scene, looks, make):
    make()
    count = assert_read_as_by_blender()
    assert count > 1500 and len(looks) < count / 6


@needs_geometry_sets
def test_an_expansion_that_blender_contradicts_is_not_used(scene, looks, monkeypatch):
    monkeypatch.setattr(reading, "composed", lambda outer, inner: inner)
    meshes_on_points()
    assert assert_read_as_by_blender() < len(looks)
