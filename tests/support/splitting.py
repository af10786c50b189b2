"""Lets the AUTO integrator split the paths of frames that are far too small for it."""

import numpy as np

from support.plain import Thing, ball, placed
from warpath.engine.render import branching
from warpath.engine.render.final import worker
from warpath.engine.render.guiding.tree import build_tree
from warpath.engine.render.report import AutoChoice
from warpath.engine.render.splitting import pilot
from warpath.engine.render.splitting.cache import SplitCache
from warpath.engine.render.structs.splitting import IMPORTANCE_SIDE, SPLIT_CELL

BALLAST = Thing(ball(4), transform=placed((1e3, 1e3, 0), 1e-3))  # enough triangles for AUTO to split, out of sight


def pilot_small_frames(monkeypatch):
    monkeypatch.setattr(branching, "LEAST_PILOTED_PATHS", 0)
    monkeypatch.setattr(pilot, "LEAST_WORK", 0)
    monkeypatch.setattr(pilot, "PILOTED_PATHS", (1 << 27, 1 << 27))


def split_wildly(monkeypatch, stride=2):
    """In place of the pilot, counts that differ from place to place by a factor of 250, and reach every limit."""
    random = np.random.default_rng(0)
    tree = build_tree(random.normal(size=(400, 3)).astype(np.float32), np.zeros((400, 3), np.float32), 4)
    count = len(tree.extents)
    cells = SPLIT_CELL.columns(count, **{name: 2 ** random.uniform(-1, 6, count) for name in SPLIT_CELL.fields})
    cache = SplitCache(tree.nodes, cells, random.uniform(0.5, 1, (IMPORTANCE_SIDE,) * 2).astype(np.float32))
    pilot_small_frames(monkeypatch)
    monkeypatch.setattr(worker, "learn", lambda *_: pilot.Learnt(cache, AutoChoice(stride)))
