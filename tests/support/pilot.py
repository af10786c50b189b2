"""Lets the AUTO integrator guide frames that are far too small for it."""

from support.plain import Thing, ball, placed
from warpath.engine.render import branching
from warpath.engine.render.pilot import choice

BALLAST = Thing(ball(4), transform=placed((1e3, 1e3, 0), 1e-3))  # enough triangles for AUTO to guide, out of sight


def pilot_small_frames(monkeypatch):
    monkeypatch.setattr(branching, "LEAST_PILOTED_PATHS", 0)
    monkeypatch.setattr(choice, "TRAINING_PATHS", (1 << 16, 1 << 16))
    monkeypatch.setattr(choice, "TRIAL_PATHS", (1 << 17, 1 << 17))
