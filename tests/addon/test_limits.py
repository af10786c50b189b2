"""What is too large is refused by name, before the slow work begins. Limits of gigabytes are lowered here."""

import time

import bpy
import numpy as np
import pytest

from support import build, plain
from support.exporting import export, group, write_image
from support.nodes import emission, node
from warpath.engine.blender.export.geometry import library as geometries
from warpath.engine.blender.export.images import files
from warpath.engine.blender.export.objects import expansion
from warpath.engine.blender.export.shaders import flatten
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.geometry import instancing
from warpath.engine.render.monitor import Monitor, RenderError


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} ran before the refusal"))


def nested(depth, uses):
    """Each group passes its input through the next, that many times."""
    tree = group(lambda given: given, ["Float"], "Float")
    for _ in range(depth - 1):

        def body(given, inner=tree):
            for _ in range(uses):
                given = node("Group", given, node_tree=inner)
            return given

        tree = group(body, ["Float"], "Float")
    return emission(1.0, node("Group", node("LightPath"), node_tree=tree), name="Deep")


def test_resolution(scene, monkeypatch):
    build.cube()
    forbid(monkeypatch, geometries, "export_mesh")
    scene.render.resolution_x, scene.render.resolution_percentage = 40_000, 200
    with pytest.raises(RenderError, match="at most 65,536 pixels a side"):
        export()


def test_triangles(scene, monkeypatch):
    monkeypatch.setattr(instancing, "MAX_PRIMITIVES", 12)
    build.add_object(build.cube(name="First").data)
    export()
    build.plane(name="Last")
    forbid(monkeypatch, geometries, "export_mesh")
    with pytest.raises(RenderError, match='"Last" takes the scene past 12 triangles'):
        export()


def test_copies_of_triangles_count_and_shared_instances_do_not(monkeypatch):
    monkeypatch.setattr(instancing, "MAX_PRIMITIVES", 3)
    scene = plain.scene_of([plain.Thing(plain.SQUARE)] * 2)
    Analysis.of(scene, 0, Monitor())
    with pytest.raises(RenderError, match='"shape" takes the scene past 3 triangles'):
        Analysis.of(scene, 100, Monitor())


def test_instances(scene, monkeypatch):
    monkeypatch.setattr(expansion, "MAX_INSTANCES", 4096)
    crowd = build.mesh(np.zeros((4000, 3)), [], name="Crowd")
    crowd.instance_type, build.cube().parent = "VERTS", crowd
    assert len(export().instances.meshes) >= 4000
    crowd.data.vertices.add(200)
    crowd.data.update()
    with pytest.raises(RenderError, match='"Crowd" takes the scene past 4,096 objects and instances'):
        export()


def test_nodes(scene):
    """Unrolled, these would be 65,536 groups."""
    build.cube(nested(16, uses=2))
    start = time.thread_time()
    with pytest.raises(RenderError, match='"Deep" has more than 100,000 nodes'):
        export()
    assert time.thread_time() - start < 10


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="needs repeat zones in shaders")
def test_turns_of_a_repeat_zone_count_as_nodes(scene, monkeypatch):
    monkeypatch.setattr(flatten, "MAX_NODES", 1000)
    tree = build.cube(emission(1.0, name="Endless")).active_material.node_tree
    start, end = (tree.nodes.new(f"GeometryNodeRepeat{side}") for side in ("Input", "Output"))
    start.pair_with_output(end)
    end.repeat_items.clear()
    end.repeat_items.new("FLOAT", "Value")
    start.inputs["Iterations"].default_value = 2_000_000_000
    tree.links.new(start.outputs["Value"], end.inputs["Value"])
    tree.links.new(end.outputs["Value"], tree.nodes["Emission"].inputs["Strength"])
    with pytest.raises(RenderError, match='"Endless" has more than 1,000 nodes'):
        export()


def test_group_depth(scene, monkeypatch):
    monkeypatch.setattr(flatten, "MAX_GROUP_DEPTH", 5)
    build.cube(nested(5, uses=1))
    export()
    build.cube(nested(6, uses=1))
    with pytest.raises(RenderError, match=r'"Deep.001" has node groups nested more than 5 deep'):
        export()


def test_texture_size(scene, monkeypatch, tmp_path):
    def show(width):
        image = bpy.data.images.load(write_image(tmp_path / f"{width}.png", np.zeros((1, width, 1))))
        build.cube(emission(node("TexImage", image=image)))

    show(65536)
    export()
    bpy.data.batch_remove(list(bpy.data.meshes))
    show(65537)
    forbid(monkeypatch, files.ImageFile, "decode")
    with pytest.raises(RenderError, match=r'Image "65537.png" is 65,537 x 1: the most is 65,536'):
        export()
