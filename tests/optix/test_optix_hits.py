"""OptiX finds what brute force finds."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import Thing, bsdf, material, mix, scene_of, soup
from support.probes.brute_force import BruteForce, WorldTriangles
from support.probes.tracing import FLATTENED, SHARED, aimed_rays
from support.scenes.soups import CROWDS, SOUPS
from warpath.engine.device.ledger import Category
from warpath.engine.render.accel import optix_trees
from warpath.engine.render.codegen.path_state import shadow_state
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.render.structs.geometry import INSTANCE, NONE, PRIMITIVE
from warpath.engine.render.structs.optix import CROSSING, MAX_CROSSINGS
from warpath.engine.render.structs.paths import HIT, POOL_COUNTS, RAY
from warpath.engine.render.upload.loader import SceneLoader
from warpath.engine.scene.geometry import Visibility

COUNT = 400
VEIL = material(mix(0.5, bsdf("Transparent"), bsdf("Diffuse")))


class Launcher:
    def __init__(self, device, scene, flatten):
        options = Options(
            tracer="OPTIX", specialization="GENERAL", tuning=SchedulerParameters(flatten_triangles=flatten)
        )
        with pytest.MonkeyPatch.context() as patch:  # no other stage is launched, so none is compiled
            patch.setattr("warpath.engine.render.upload.specialisation.general_stages", lambda _: [])
            loaded = SceneLoader(device).load(scene, Monitor(), options)
        self.device, self.globals, self.optix = device, loaded.uploaded.globals, loaded.kernels.tracers.optix
        self.features, self.triangles = loaded.plan.analysis.features, WorldTriangles(scene)
        self.optix.programs.set_global("globals", self.globals)

    def launch(self, kernel, *arrays):
        buffers = [self.device.upload(array, Category.PATH_STATE, "test") for array in arrays]
        self.optix.programs.launch(kernel, COUNT + 50, self.optix.trees, *buffers)
        return [self.device.download(buffer) for buffer in buffers]

    def stored(self, name, struct):
        array = self.device.empty(struct.dtype, self.globals[f"{name}_count"][0], Category.SCRATCH, "test")
        self.device.copy(array, replace(array, address=int(self.globals[f"{name}s"][0])))
        return self.device.download(array)

    def results(self, hits, owners):
        """As rows of tests/kernels/rays.cu."""
        found = hits["primitive"] != NONE
        primitives = self.stored("primitive", PRIMITIVE)[hits["primitive"][found]]
        to_world = (
            self.stored("instance", INSTANCE)["to_world"][owners[found]].view("f4").reshape(-1, 3, 4).astype(float)
        )
        placed = np.einsum("iwo,io->iw", to_world[..., :3], primitives["a"]) + to_world[..., 3]
        corners = np.where(primitives["instance"][:, None] == NONE, placed, primitives["a"])
        rows = np.full((len(hits), 8), np.nan)
        rows[found, 1:] = np.column_stack([*(hits[name][found] for name in "tuv"), primitives["tag"] >> 8, corners])
        return rows

    def check_paths(self):
        rays = aimed_rays(self.triangles, COUNT)
        rays[:, 7], rays[rays[:, 8] == Visibility.CAMERA, 8] = 3e38, Visibility.DIFFUSE  # which no clipping ends
        queue = RAY.columns(COUNT, origin=rays[:, :3], direction=rays[:, 3:6], t_min=rays[:, 6], flags=rays[:, 8])
        unused, owners = np.zeros(1, "u1"), np.zeros(2 * COUNT, "u4")
        *_, hits, owners, _ = self.launch("trace", queue, unused, HIT.zeros(COUNT), owners, POOL_COUNTS(live=COUNT))
        truth = BruteForce(self.triangles, rays)
        truth.check_hits(self.results(hits, owners[::2]), nearest=True)
        return truth.certain.any(1).mean()

    def shadows(self):
        """The truth, and each ray's outcome and crossings."""
        rays = aimed_rays(self.triangles, COUNT, seed=1)
        rays[:, 3:6] *= 10
        rays[:, 6:] = 0, 1 - 2.0**-18, Visibility.SHADOW
        queue = shadow_state(self.features, 0).zeros(COUNT)
        queue["base"]["origin"], queue["base"]["span"] = rays[:, :3], rays[:, 3:6]
        records = np.full(COUNT, 99, "u4"), CROSSING.zeros(COUNT * MAX_CROSSINGS)
        _, outcomes, crossings, _ = self.launch("shadow", queue, *records, POOL_COUNTS(shadows=COUNT))
        return BruteForce(self.triangles, rays), outcomes, crossings.reshape(COUNT, -1)

    def check_opaque_shadows(self):
        truth, outcomes, _ = self.shadows()
        assert set(outcomes.tolist()) == {0, NONE}
        assert (outcomes[truth.certain.any(1)] == NONE).all() and not outcomes[~truth.possible.any(1)].any()


@pytest.mark.parametrize("name", SOUPS)
def test_triangles(optix_device, name):
    launcher = Launcher(optix_device, scene_of([Thing(soup(SOUPS[name]))]), FLATTENED)
    assert launcher.check_paths() > 0.3
    launcher.check_opaque_shadows()


@pytest.mark.parametrize("name", CROWDS)
def test_instances(optix_device, name, monkeypatch):
    monkeypatch.setattr(optix_trees, "BATCH_PRIMITIVES", 40)
    launcher = Launcher(optix_device, scene_of(CROWDS[name]), SHARED)
    assert launcher.check_paths() > 0.3
    launcher.check_opaque_shadows()


def test_each_transparent_surface_is_recorded_once(optix_device):
    things = [replace(thing, material=VEIL) for thing in CROWDS["mirrored"]]
    truth, outcomes, crossings = (launcher := Launcher(optix_device, scene_of(things), SHARED)).shadows()
    least, most = (np.minimum(each.sum(1), MAX_CROSSINGS + 1) for each in (truth.certain, truth.possible))
    assert ((least <= outcomes) & (outcomes <= most)).all() and set(outcomes.tolist()) == set(range(MAX_CROSSINGS + 2))
    for index in range(MAX_CROSSINGS):
        hits = crossings[:, index].copy()
        hits["primitive"][outcomes <= index] = NONE
        truth.certain[outcomes <= index] = False
        truth.check_hits(launcher.results(hits, hits["instance"]), nearest=False)
