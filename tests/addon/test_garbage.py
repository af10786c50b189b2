"""A frame's arrays are freed when it ends. The garbage collector counts objects, not bytes, and so comes too late."""

import gc

import numpy as np
import pytest

from support import blender, build, nodes
from support.nodes import node
from support.scenes import gallery
from warpath.engine.device.base import Module
from warpath.engine.render.final.scene_id import scene_id
from warpath.engine.render.options import Options


@pytest.fixture
def uncollected():
    """Gives all that only the garbage collector would have freed since the test began."""

    def garbage():
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        gc.set_debug(0)
        found = gc.garbage[:]
        gc.garbage.clear()
        return found

    gc.collect()
    gc.disable()
    yield garbage
    gc.enable()


def arrays_held_by(objects):
    """Dictionaries and tuples of arrays are no concern of the collector's, so it does not list them."""
    held = gc.get_referents(*objects)
    held += gc.get_referents(*(each for each in held if isinstance(each, dict | tuple) and not gc.is_tracked(each)))
    return [each.shape for each in held if isinstance(each, np.ndarray)]


def test_a_frame_leaves_no_array_and_no_module_in_a_cycle(scene, uncollected):
    build.camera()
    build.light("POINT", energy=100)
    build.cube(nodes.material(None, Volume=node("VolumeScatter", Density=node("TexNoise"))))
    blender.render(samples=1)
    garbage = uncollected()
    assert arrays_held_by(garbage) == []
    assert not any(isinstance(each, Module) for each in garbage)


def test_a_checkpoints_scene_id_leaves_no_array_in_a_cycle(uncollected):
    scene_id(gallery.one_ball(), Options())
    assert arrays_held_by(uncollected()) == []
