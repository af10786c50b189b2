"""Panoramic cameras and stereo views, against Cycles."""

import math

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene, read_picture, render_pair
from support.compare import assert_same, differing_cells
from support.nodes import emission, node, world

POLYNOMIAL = {"fisheye_polynomial_k1": -0.07, "fisheye_polynomial_k2": -0.001, "fisheye_fov": 2.6}
CYLINDER = {"central_cylindrical_range_u_min": -2, "central_cylindrical_radius": 0.7}
# The type, and the settings that the case must be seen to follow.
PANORAMAS = {
    "equirectangular": ("EQUIRECTANGULAR", {"longitude_min": -2, "latitude_max": 0.9}),
    "shift": ("EQUIRECTANGULAR", {"shift_x": 0.2, "shift_y": -0.1}),
    "clipping": ("EQUIRECTANGULAR", {"clip_start": 1.8, "clip_end": 2.3}),
    "depth of field": ("EQUIRECTANGULAR", {"dof.use_dof": True, "dof.aperture_fstop": 0.03}),
    "cubemap face": ("EQUIANGULAR_CUBEMAP_FACE", {"shift_x": 0.1}),
    "mirror ball": ("MIRRORBALL", {"shift_y": 0.1}),
    "equidistant": ("FISHEYE_EQUIDISTANT", {"fisheye_fov": 4.5}),
    "equisolid": ("FISHEYE_EQUISOLID", {"fisheye_lens": 8, "fisheye_fov": 4}),
    "polynomial": ("FISHEYE_LENS_POLYNOMIAL", POLYNOMIAL),
    "cylindrical": ("CENTRAL_CYLINDRICAL", CYLINDER),
}
SPHERICAL = {"stereo.use_spherical_stereo": True}
STEREO = {
    "off axis": {},
    "toe in": {"stereo.convergence_mode": "TOE", "stereo.pivot": "RIGHT"},
    "spherical perspective": SPHERICAL | {"stereo.convergence_mode": "PARALLEL"},
    "spherical panorama": SPHERICAL | {"type": "PANO", "stereo.use_pole_merge": True},
}


def change(data, settings):
    for path, value in settings.items():
        owner, _, name = path.rpartition(".")
        setattr(data.path_resolve(owner) if owner else data, name, value)


def surrounded_camera():
    """Cubes all round, and a sky that shows its window and camera coordinates."""
    empty_scene(48, 32, samples=64)
    random = np.random.default_rng(5)
    for direction in random.normal(size=(30, 3)):
        build.cube(emission(tuple(random.uniform(0, 2, 3))), 2.2 * direction / np.linalg.norm(direction), 0.6)
    coordinates = node("TexCoord")
    both = node("VectorMath", coordinates["Camera"], (0.3,) * 3, coordinates["Window"], operation="MULTIPLY_ADD")
    world(node("VectorMath", both, (0.6,) * 3)).cycles.sampling_method = "NONE"
    return build.camera((0.1, 0, 0), (math.pi / 2 - 0.2, 0.1, 0.3), lens=20, panorama_type="EQUIRECTANGULAR").data


@pytest.mark.parametrize("case", PANORAMAS)
def test_panorama_looks_as_in_cycles(case):
    data, (kind, settings) = surrounded_camera(), PANORAMAS[case]
    change(data, {"type": "PANO", "panorama_type": kind})
    without = render_pair("CYCLES")
    change(data, settings)
    reference = render_pair("CYCLES")
    assert differing_cells(without, reference)
    assert_same(render_pair(), reference)


def render_eyes(engine, folder):
    """For each eye, a pair of pictures."""
    scene, eyes = bpy.context.scene, {"_L": [], "_R": []}
    scene.render.engine, scene.render.filepath = engine, str(folder / "eye")
    for seed in (1, 2):
        scene.cycles.seed = seed
        bpy.ops.render.render(write_still=True)
        for suffix, pictures in eyes.items():
            pictures.append(read_picture(folder / f"eye{suffix}.exr"))
    return np.array(list(eyes.values()))


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="Blender cannot read back the eyes' files")
@pytest.mark.parametrize("case", STEREO)
def test_both_eyes_see_what_they_do_in_cycles(case, tmp_path):
    change(surrounded_camera(), {"stereo.interocular_distance": 0.5, "stereo.convergence_distance": 4} | STEREO[case])
    bpy.context.scene.render.use_multiview = True
    left, right = render_eyes("CYCLES", tmp_path)
    assert differing_cells(left, right)
    for ours, reference in zip(render_eyes("WARPATH", tmp_path), (left, right), strict=True):
        assert_same(ours, reference)
