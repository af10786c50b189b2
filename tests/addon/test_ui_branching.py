"""The settings of branched path tracing, and taking them over from old files."""

from types import SimpleNamespace

import bpy
import pytest

from support import build, nodes
from warpath.engine.blender import old_branching
from warpath.engine.blender.snapshot import snapshot
from warpath.engine.render.monitor import Monitor
from warpath.engine.scene.branching import MAX_BRANCHES, Branching


def test_the_settings_reach_the_scene(scene):
    build.camera()
    settings = scene.warpath
    assert settings.bl_rna.properties["integrator"].default == "AUTO"
    items = settings.bl_rna.properties["integrator"].enum_items
    assert {item.identifier: item.value for item in items} == {"AUTO": 0, "PATH": 1, "BRANCHED_PATH": 2}
    settings.integrator = "BRANCHED_PATH"
    for count, name in enumerate(old_branching.COUNTS, 2):
        setattr(settings, f"{name}_samples", count)
    settings.sample_all_lights_direct, settings.sample_all_lights_indirect = False, True
    build.light("POINT").data.warpath.samples, nodes.world().warpath.samples = 1000, 9
    exported = snapshot(scene, scene.view_layers[0].name, Monitor())
    assert exported.branching == Branching("BRANCHED_PATH", 2, 3, 4, 5, 6, 7, False, True)
    assert (exported.lamps.model(0).samples, exported.world.samples) == (MAX_BRANCHES, 9)
    assert list(bpy.data.scenes) == [scene] and scene.render.engine == "WARPATH"


@pytest.fixture
def saved_by(monkeypatch):
    """Only an old Blender can write an old version number."""

    class OldData:
        def __init__(self, version):
            self.version = version

        def __getattr__(self, name):
            return getattr(bpy.data, name)

    return lambda *version: monkeypatch.setattr(old_branching, "bpy", SimpleNamespace(data=OldData(version)))


def test_squared_counts_are_found_in_the_file_after_cycles_has_cleared_the_switch(scene, saved_by, tmp_path):
    lamp, world = build.light("POINT").data, nodes.world()
    old = {"progressive": 0, "aa_samples": 8, "diffuse_samples": 3, "volume_samples": 10, "use_square_samples": 1}
    for name, value in (old | {"sample_all_lights_indirect": 0}).items():
        scene.cycles[name] = value
    lamp.cycles["samples"] = 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"))
    scene.cycles["use_square_samples"] = False
    saved_by(2, 75, 0)
    (note,) = old_branching.take_over(scene)
    assert note.startswith("Volume had 100 samples")
    settings = scene.warpath
    assert (settings.integrator, scene.cycles.samples) == ("BRANCHED_PATH", 64)
    assert (settings.diffuse_samples, settings.glossy_samples, settings.volume_samples) == (9, 1, MAX_BRANCHES)
    assert (settings.sample_all_lights_direct, settings.sample_all_lights_indirect) == (True, False)
    assert (lamp.warpath.samples, world.warpath.samples) == (4, 16)


@pytest.mark.parametrize(("version", "camera", "world"), [((2, 76, 0), 4, 4), ((2, 79, 0), 4, 1), ((2, 93, 0), 128, 1)])
def test_values_never_set_have_the_defaults_of_their_time(scene, saved_by, version, camera, world):
    scene.cycles["progressive"], settings = 0, nodes.world().warpath
    saved_by(*version)
    assert bpy.ops.warpath.take_over_branching() == {"FINISHED"}
    assert (scene.cycles.samples, settings.samples, scene.warpath.sample_all_lights_indirect) == (camera, world, True)


def test_a_file_that_did_not_branch_keeps_its_integrator_and_samples(scene):
    assert not bpy.ops.warpath.take_over_branching.poll()
    scene.cycles["glossy_samples"], scene.cycles["aa_samples"], scene.cycles["use_square_samples"] = 3, 7, False
    notes = old_branching.take_over(scene)
    assert (scene.warpath.integrator, scene.warpath.glossy_samples, scene.cycles.samples) == ("PATH", 3, 16)
    assert "not squared" in notes[0] and "plain path tracing" in notes[1]
