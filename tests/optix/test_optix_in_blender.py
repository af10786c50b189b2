"""The Tracer setting, from a Blender scene."""

import bpy
import numpy as np
import pytest

from support import fake_optix
from warpath.engine.blender.doctor import check_machine
from warpath.engine.device.optix import library


def baked(scene, tracer):
    scene.warpath.tracer = tracer
    bpy.ops.object.bake(type="COMBINED")
    return np.array(bpy.data.images["light"].pixels).reshape(-1, 4)[:, :3]


def test_a_bake_is_the_same_with_optix(scene, monkeypatch, tmp_path):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    fake = fake_optix.install(monkeypatch, tmp_path)
    scene.render.engine, scene.cycles.samples = "WARPATH", 4
    bpy.ops.object.light_add(type="SUN")
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 1))
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.data.materials.append(material := bpy.data.materials.new("ground"))
    material.use_nodes = True
    nodes = material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image, nodes.active.select = bpy.data.images.new("light", 16, 16, float_buffer=True), True
    expected = baked(scene, "SOFTWARE")
    assert expected.min() < 0.5 * expected.max() and not fake.calls
    np.testing.assert_allclose(baked(scene, "OPTIX"), expected, rtol=1e-3, atol=1e-4)
    assert "Launch" in fake.calls


def test_a_render_that_asks_for_optix_fails_without_it(scene, monkeypatch):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    bpy.ops.object.camera_add()
    scene.camera, scene.render.engine, scene.warpath.tracer = bpy.context.object, "WARPATH", "OPTIX"
    with pytest.raises(RuntimeError, match=r"OptiX needs an NVIDIA GPU\. Set Tracer to Automatic or Software"):
        bpy.ops.render.render()


def test_the_doctor_says_why_optix_cannot_be_used(scene, monkeypatch):
    monkeypatch.setattr(library, "library_paths", list)
    (check,) = (each for each in check_machine(run_kernels=False) if each.name == "OptiX")
    assert not check.passed and "is missing" in check.text and "software tracer" in check.text
