"""Duplicates are subdivided once, and nothing that differs is taken for one."""

import bpy
import pytest

from support import build
from support.exporting import in_a_render
from support.nodes import emission, node
from warpath.engine.blender.export.geometry.cage import Cage
from warpath.engine.blender.export.geometry.deduplicate import MeshDeduplicator
from warpath.engine.blender.export.scene import export_scene
from warpath.engine.render.monitor import Monitor
from warpath.engine.scene.equality import same

pytestmark = pytest.mark.usefixtures("scene")


def subdivided(name):
    made = build.cube(emission(node("TexCoord")["Generated"]), name=name)
    made.modifiers.new(name, "SUBSURF").render_levels = 1
    return made


def distinct_meshes(depsgraph):
    twins = MeshDeduplicator(depsgraph)
    return len({twins.data(each) for each in depsgraph.objects if each.type == "MESH"})


def mirrored_about_an_object(made):
    made.modifiers.new("Mirror", "MIRROR").mirror_object = build.add_object(None, (1, 0, 0))
    made.modifiers.move(1, 0)


def displaced_first(made):
    made.modifiers.new("Displace", "DISPLACE")
    made.modifiers.move(1, 0)


def under_a_lattice(made):
    made.parent, made.parent_type = build.add_object(bpy.data.lattices.new("Lattice")), "LATTICE"


def with_own_texture_space(made):
    made.data.use_auto_texspace, made.data.texspace_size = False, (3, 3, 3)


DIFFERENCES = {
    "a vertex": lambda made: setattr(made.data.vertices[0], "co", (2, 2, 2)),
    "a crease": lambda made: setattr(made.data.edge_creases_ensure().data[0], "value", 1),
    "a flat face": lambda made: setattr(made.data.polygons[0], "use_smooth", not made.data.polygons[0].use_smooth),
    "a UV": lambda made: setattr(made.data.uv_layers[0].data[0], "uv", (0.3, 0.7)),
    "a shape key": lambda made: made.shape_key_add(),
    "a custom property": lambda made: made.data.__setitem__("tint", 0.5),
    "the level": lambda made: setattr(made.modifiers[0], "render_levels", 2),
    "the kind": lambda made: setattr(made.modifiers[0], "subdivision_type", "SIMPLE"),
    "a mirror object": mirrored_about_an_object,
    "another modifier": displaced_first,
    "a lattice": under_a_lattice,
    "the texture space": with_own_texture_space,
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_an_object_that_differs_keeps_its_own_mesh(difference):
    subdivided("Plain"), subdivided("Duplicate")
    DIFFERENCES[difference](subdivided("Other"))
    assert in_a_render(distinct_meshes) == 2


def test_duplicates_export_as_they_would_alone(monkeypatch):
    first, linked, recoloured = map(subdivided, ("First", "Linked", "Recoloured"))
    linked.data, linked.location = first.data, (3, 0, 0)
    recoloured.data.materials[0] = emission(node("TexCoord")["UV"])

    def placed_meshes(depsgraph):
        scene = export_scene(depsgraph, Monitor())
        meshes = [scene.meshes[index] for index in scene.instances.meshes]
        return tuple((mesh.positions, mesh.triangle_corners, mesh.face_materials, mesh.attributes) for mesh in meshes)

    assert in_a_render(distinct_meshes) == 1
    shared = in_a_render(placed_meshes)
    monkeypatch.setattr(
        MeshDeduplicator, "data", lambda twins, source: Cage.of(source, twins._depsgraph) or source.data
    )
    assert len(shared) == 3 and same(shared, in_a_render(placed_meshes))
