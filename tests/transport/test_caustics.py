"""Shadow caustics bring the light that plain paths would, once, however the paths are run."""

from dataclasses import replace

import numpy as np
import pytest

from support import plain
from support.plain import SQUARE, UNBIASED, Shape, Thing, bsdf, lamp, material, picture_of, placed
from support.reports import Reporter
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes.caustic_stage import eventful_stage, with_roles
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.codegen.general_layout import beyond_general
from warpath.engine.render.final.artefacts import warn_of_distant_caustics
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.caustics import CausticRole
from warpath.engine.scene.geometry import Visibility

CASTER, RECEIVER = CausticRole.CASTER, CausticRole.RECEIVER
IOR = 1.33
SHEET = Shape(SQUARE.points, SQUARE.triangles, np.tile([0.0, 0, 1], (4, 1)))
WATER = material(bsdf("Glass", Roughness=0, IOR=IOR))


def pool(lamps, albedo=0.5, samples=256, roles=(RECEIVER, CASTER), **light_paths):
    floor = Thing(SQUARE, material(bsdf("Diffuse", (albedo,) * 3)), placed(scale=20))
    surface = Thing(SHEET, WATER, placed((0, 0, 0.5), 20), Visibility.ALL & ~Visibility.CAMERA)
    camera = plain.camera_at((0, 0, 4), half_width=0.001)
    scene = plain.scene_of([floor, surface], lamps, None, camera, (16, 16), samples, replace(UNBIASED, **light_paths))
    return with_roles(scene, roles)


@pytest.mark.parametrize("angle", [0.0, 0.5, 1.2])
def test_a_sun_through_still_water_obeys_snell_and_fresnel(device, angle):
    """Neither engine scales radiance where it refracts, which leaves the square of the index over."""
    sun = lamp("SUN", facing=(np.sin(angle), 0, np.cos(angle)), caustic=True)
    above, below = np.cos(angle), np.sqrt(1 - (np.sin(angle) / IOR) ** 2)
    reflected = ((above - IOR * below) / (above + IOR * below)) ** 2 + (
        (below - IOR * above) / (below + IOR * above)
    ) ** 2
    expected = 0.5 / np.pi * above * (1 - reflected / 2) / IOR**2
    found = picture_of(pool([sun], samples=1, diffuse_bounces=1, glossy_bounces=0), device)[..., :3]
    np.testing.assert_allclose(found, expected, rtol=5e-3)


def test_they_converge_to_the_picture_of_plain_paths(device):
    """Bounces find so wide a lamp easily, and would double its light. Cycles' weights are exact for a disk."""

    def picture(caustic):
        disk = lamp("AREA", (0.5, 0, 3), 50, size=(3, 3), ellipse=True, caustic=caustic)
        return picture_of(pool([disk], samples=1024), device)[..., 0]

    plain_paths, with_caustics = picture(False), picture(True)
    assert with_caustics.mean() == pytest.approx(plain_paths.mean(), rel=0.015)
    assert with_caustics.std() < plain_paths.std() / 2


def test_both_schedulers_take_the_same_paths_and_branching_keeps_the_mean(device):
    def picture(branching, scheduler="SPLIT", seeded=lambda scene: scene, **tuning):
        return picture_of(
            seeded(replace(eventful_stage(samples=256), branching=branching)), device, scheduler, **tuning
        )

    pictures = []
    for branching in (Branching("PATH"), Branching("BRANCHED_PATH", 2, 2, all_indirect_lights=True)):
        pictures.append(picture(branching, pool_paths=1024))
        assert_same_paths(picture(branching, "MEGAKERNEL"), pictures[-1], picture(branching, seeded=with_another_seed))
    means = [each[..., :3].mean((0, 1)) for each in pictures]
    np.testing.assert_allclose(*means, rtol=0.025)


def test_the_default_clamp_warns_where_it_rests_on_the_choice_of_lights(device):
    def warnings(strength):
        lamps = [lamp("POINT", (x, 1, 3), strength, caustic=True) for x in (-1, 0, 1)]
        picture_of(pool(lamps, samples=32, clamp_indirect=10), device, monitor=(monitor := Reporter()))
        return "".join(monitor.warnings)

    assert "Clamp Indirect Light takes a share" in warnings(6000) and not warnings(100)


@pytest.mark.parametrize(("points", "light_tree", "warns"), [(1, True, False), (2, True, True), (2, False, False)])
def test_a_sun_among_several_lamps_warns(points, light_tree, warns):
    lamps = [lamp("SUN", caustic=True), *(lamp("POINT", (x, 0, 3)) for x in range(points))]
    warn_of_distant_caustics(Analysis.of(pool(lamps, light_tree=light_tree), 0, Monitor()), monitor := Reporter())
    assert [each.startswith('Light "SUN"') for each in monitor.warnings] == [True] * warns


@pytest.mark.parametrize(
    ("caustic", "roles", "on"),
    [
        (True, (RECEIVER, CASTER), True),
        (True, (RECEIVER, CASTER | RECEIVER), True),
        (False, (RECEIVER, CASTER), False),
        (True, (RECEIVER, 0), False),
        (True, (0, CASTER | RECEIVER), False),
    ],
)
def test_the_flag_takes_a_light_a_caster_and_another_receiver(caustic, roles, on):
    analysis = Analysis.of(pool([lamp("SUN", caustic=caustic)], roles=roles), 0, Monitor())
    causes = {each.name for each in analysis.causes.get(Feature.SHADOW_CAUSTICS, ())}
    assert causes == ({"SUN", "BsdfGlass"} if on else set())
    assert ("shadow caustics" in (beyond_general(analysis, Options()) or "")) == on
