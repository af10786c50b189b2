"""Instances are read in bulk, and come out as Blender's own iterator gives them."""

from functools import partial

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene
from support.exporting import in_a_render, instance_of
from support.instancers import (
    DOUBTFUL,
    ORDINARY,
    figure,
    holder,
    instancers_on_points,
    meshes_on_points,
    particles_among_others,
    scattered,
    with_ids_that_repeat,
)
from support.nodes import emission, node
from warpath.engine.blender.export.geometry import library
from warpath.engine.blender.export.objects import direct, items, iterated, unique_ids
from warpath.engine.blender.export.objects.reading import read_items
from warpath.engine.blender.export.scene import export_scene
from warpath.engine.blender.export.viewport import ViewportExport
from warpath.engine.render.chunks import in_chunks
from warpath.engine.render.monitor import Monitor
from warpath.engine.scene.equality import same

needs_geometry_sets = pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender has no bulk read")
needs_the_direct_read = pytest.mark.skipif(bpy.app.version[:2] not in direct.TESTED_VERSIONS, reason="not in use here")
pytestmark = pytest.mark.usefixtures("scene")


def in_a_view(read):
    build.camera()
    return read(bpy.context.evaluated_depsgraph_get())


in_both_modes = pytest.mark.parametrize("within", [in_a_view, in_a_render])


def described(item):
    shown = item.object
    points = [each.co[:] for each in shown.data.vertices[:2]] if shown.type == "MESH" else None
    materials = [slot.material and slot.material.name for slot in shown.material_slots]
    return shown.type, points, materials, item.show_self, item.show_particles


def one_by_one(depsgraph):
    rows = [
        (
            (item.instance_object or item.object).name,
            (item.parent or item.object).name,
            item.is_instance,
            described(item),
            item.random_id % 2**32,
            item.matrix_world.copy(),
        )
        for item in depsgraph.object_instances
    ]
    return [row[:-1] for row in rows], np.array([row[-1] for row in rows])[:, :3]


def in_bulk(depsgraph):
    kinds = []
    read = read_items(depsgraph, lambda item: kinds.append(described(item)), Monitor())
    rows = np.arange(len(read))
    columns = zip(read.kinds, read.owner_of_item, read.instanced, read.random_ids(rows), strict=True)
    found = [
        (read.sources[kind].name, read.owners[owner].name, on, kinds[kind], id_) for kind, owner, on, id_ in columns
    ]
    return found, read.transforms(rows)


def assert_read_as_by_blender(within=in_a_view):
    (found, transforms), (expected, matrices) = within(lambda depsgraph: (in_bulk(depsgraph), one_by_one(depsgraph)))
    assert found == expected
    np.testing.assert_allclose(transforms, matrices, atol=1e-4)
    return len(found)


@pytest.fixture
def looks(monkeypatch):
    """One entry for each item of the iterator that Python looks at. A pass over all for their ids is an error."""
    seen, look = [], iterated._Reader._look
    monkeypatch.setattr(iterated._Reader, "_look", lambda reader, **how: seen.append(look(reader, **how)))
    if bpy.app.version >= (5, 0):  # before, ids are hashed in another way
        monkeypatch.delattr(items, "read_array")
    return seen


@pytest.fixture
def few_are_many(monkeypatch):
    monkeypatch.setattr(direct, "MANY_INSTANCES", 400)


@pytest.mark.parametrize("make", [*ORDINARY, particles_among_others])
@needs_geometry_sets
def test_instances_are_those_of_blender_though_python_looks_at_few(looks, make):
    make()
    count = assert_read_as_by_blender()
    assert count > 1500 and 0 < len(looks) < count / 6


@needs_geometry_sets
def test_an_expansion_that_blender_contradicts_is_not_used(looks, monkeypatch):
    monkeypatch.setattr(iterated, "composed", lambda outer, inner: inner)
    meshes_on_points()
    assert assert_read_as_by_blender() < len(looks)


@needs_geometry_sets
def test_drawn_ids_that_blender_contradicts_are_not_used(monkeypatch):
    monkeypatch.setattr(unique_ids, "_seeded", abs)
    with_ids_that_repeat()
    assert assert_read_as_by_blender() > 1500


@pytest.mark.parametrize("make", ORDINARY)
@in_both_modes
@needs_the_direct_read
def test_many_instances_are_those_of_blender_without_its_iterator(looks, few_are_many, make, within):
    make()
    assert assert_read_as_by_blender(within) > 1500 and not looks


@pytest.mark.parametrize("make", DOUBTFUL)
@in_both_modes
@needs_the_direct_read
def test_doubtful_scenes_keep_the_iterator(looks, few_are_many, make, within):
    make()
    assert assert_read_as_by_blender(within) > 1500 and looks


@needs_the_direct_read
def test_collections_alone_can_make_many_instances(looks, few_are_many):
    collection = figure()
    for index in range(150):
        instance_of(collection, (index, 0, 0), (0, 0, index))
    assert assert_read_as_by_blender() > 600 and not looks


def test_an_untested_blender_keeps_the_iterator(looks, few_are_many, monkeypatch):
    monkeypatch.setattr(direct, "TESTED_VERSIONS", ())
    meshes_on_points()
    assert assert_read_as_by_blender() > 1500 and looks


@pytest.mark.parametrize("make", ORDINARY)
@needs_the_direct_read
def test_the_scene_is_the_same_without_the_iterator(looks, monkeypatch, make):
    def both(depsgraph):
        walked, count = export_scene(depsgraph, Monitor()), len(looks)
        monkeypatch.setattr(direct, "MANY_INSTANCES", 400)
        return walked, export_scene(depsgraph, Monitor()), count

    monkeypatch.setattr(iterated, "FEW_ITEMS", 0)  # so that both round alike
    make()
    walked, read, count = in_a_render(both)
    assert 0 < count == len(looks) and same(walked, read)


@needs_geometry_sets
def test_any_rows_can_be_asked_for(monkeypatch):
    monkeypatch.setattr(items, "in_chunks", partial(in_chunks, rows=100))
    instancers_on_points()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    read, (expected, matrices) = read_items(depsgraph, lambda item: None, Monitor()), one_by_one(depsgraph)
    for rows in (np.arange(len(read)), np.arange(len(read))[::-3], np.arange(0)):
        assert read.random_ids(rows).tolist() == [expected[row][-1] for row in rows]
        np.testing.assert_allclose(read.transforms(rows), matrices[rows], atol=1e-4)


@needs_geometry_sets
def test_transforms_outlast_the_evaluation_that_made_them(few_are_many):
    made = holder(lambda own: scattered(own, 200))
    read = read_items(bpy.context.evaluated_depsgraph_get(), lambda item: None, Monitor())
    before = read.transforms(np.arange(len(read)))
    made.modifiers[0].node_group.nodes["Grid"].inputs[0].default_value = 9
    bpy.context.evaluated_depsgraph_get()
    empty_scene()
    np.testing.assert_array_equal(read.transforms(np.arange(len(read))), before)


@needs_the_direct_read
def test_a_view_keeps_instanced_meshes_until_their_object_changes(looks, few_are_many, monkeypatch):
    view, scenes, reads, read = ViewportExport(), [], [], library.export_mesh
    monkeypatch.setattr(library, "export_mesh", lambda name, *rest: reads.append(name) or read(name, *rest))

    def update(_scene, depsgraph):
        scenes.append(view.update(depsgraph, Monitor()))

    def read_again():
        reads.clear()
        depsgraph = bpy.context.evaluated_depsgraph_get()
        names = list(reads)
        assert same(ViewportExport().update(depsgraph, Monitor()), scenes[-1])
        return names

    made = holder(
        lambda own: scattered(own, 40), emission(node("Attribute", attribute_name="a", attribute_type="OBJECT"))
    )
    bpy.app.handlers.depsgraph_update_post.append(update)
    try:
        assert read_again() == [made.name]
        other = build.plane()
        assert read_again() == [other.name]
        for step in range(2):
            other.location.x = step + 1
            assert read_again() == []
        made.data.vertices[0].co.x = 3
        assert read_again() == [made.name] and not looks
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(update)
