"""The Render Time pass, and the materials' shares of the time."""

import time

import bpy
import numpy as np
import pytest

import warpath
from support import planted
from warpath.engine.blender.last_reports import last_reports
from warpath.engine.device.cores import core_count

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 0), reason="the pass came with Blender 5.0")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("scheduler", ["SPLIT", "MEGAKERNEL"])
def test_it_shows_where_the_time_goes(scene, monkeypatch, device, scheduler):
    """One ball traces 128 rays of its own at each hit, which no load on the machine hides."""
    monkeypatch.setenv("WARPATH_DEVICE", device)
    planted.clean_scene(scene)
    bpy.context.object.location.y = -2
    planted.occluded()[0].nodes["Ambient Occlusion"].samples = 128
    bpy.context.object.location.y = 2
    scene.warpath.scheduler, scene.cycles.samples = scheduler, 64
    scene.view_layers[0].cycles.pass_render_time = True
    start = time.perf_counter()
    milliseconds = warpath.render()["Render Time"].squeeze()
    waited = 1000 * (time.perf_counter() - start)
    costly, plain = sorted((np.sort(half, None)[-20] for half in np.split(milliseconds, 2)), reverse=True)
    assert costly > 2 * plain > 0 and milliseconds.min() > 0
    assert device == "cuda" or 1 < milliseconds.sum() < waited * core_count()
    shares = last_reports[scene.name].kernels.shading_shares
    assert list(shares) == ["Costly", "Plain"] and sum(shares.values()) == pytest.approx(1)
