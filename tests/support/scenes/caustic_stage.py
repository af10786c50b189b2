"""Scenes with shadow caustics, as plain data."""

from dataclasses import replace

import numpy as np

from warpath.engine.scene.caustics import CAUSTIC_ROLES, CausticRole
from warpath.engine.scene.settings import Film, LightPaths

from .. import plain
from ..plain import SQUARE, WHITE, Thing, bsdf, lamp, material, mix, placed


def with_roles(scene, roles):
    """One for each thing."""
    attributes = {CAUSTIC_ROLES: np.array(roles, np.float32)[:, None]}
    return replace(scene, instances=replace(scene.instances, attributes=attributes))


def eventful_stage(tint=WHITE, samples=64):
    """Smooth and rough casters over a translucent floor and a subsurface ball, in fog, under lights of both sorts."""
    things = {
        Thing(SQUARE, material(mix(0.2, bsdf("Diffuse"), bsdf("Translucent"))), placed(scale=2)): CausticRole.RECEIVER,
        Thing(plain.ball(), material(plain.subsurface()), placed((0.7, 0.3, 0), 0.3)): CausticRole.RECEIVER,
        Thing(plain.ball(3), material(bsdf("Glass", tint, IOR=1.2)), placed((-0.7, 0, 1), 0.6)): CausticRole.CASTER,
        Thing(plain.ball(3), material(bsdf("Glass", Roughness=0.2, IOR=1.2)), placed((0.7, 0, 1), 0.6)): 3,
        Thing(plain.ball(), material(None, plain.fog(density=0.1)), placed(scale=2.5)): 0,
    }
    lamps = [
        lamp("POINT", (0, 1, 4), 200, radius=0.2, caustic=True, samples=2),
        lamp("SUN", facing=(0.2, 0.3, 1), angle=0.1, caustic=True),
        lamp("AREA", (0, -2, 3), 20),
    ]
    camera, paths = plain.camera_at((0, -3, 2)), LightPaths(volume_bounces=1, filter_glossy=0, clamp_indirect=0)
    scene = plain.scene_of(list(things), lamps, camera=camera, samples=samples, light_paths=paths)
    return with_roles(replace(scene, film=Film(24, 24, passes=plain.passes("DIFFUSE_INDIRECT"))), list(things.values()))
