"""The BVH agrees with brute force on scenes that Hypothesis makes up."""

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from support.plain import GREY, Thing, placed, scene_of, soup
from support.probes.tracing import FLATTENED, SHARED, check, tracer

seeded = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

# A coarse lattice makes shared corners, equal boxes and zero areas common.
coordinates = st.integers(-2, 2).map(float) | st.floats(-2, 2).map(lambda x: round(x, 5))
soups = arrays(float, st.tuples(st.integers(1, 24), st.just(3), st.just(3)), elements=coordinates, fill=st.nothing())
vectors = st.tuples(coordinates, coordinates, coordinates)
scales = st.tuples(*[st.sampled_from([1, -1, 0.5, 2, 0])] * 3)
transforms = st.builds(placed, vectors, scales, vectors.filter(any))
seeds = st.integers(0, 1 << 16)


@seeded
@given(corners=soups, exponent=st.integers(-24, 24), offset=st.sampled_from([0, 100, -1e5]), seed=seeds)
def test_any_triangles_at_any_scale(device, corners, exponent, offset, seed):
    scene = scene_of([Thing(soup((corners + offset) * 2.0**exponent))])
    check(tracer(device, scene, FLATTENED), scene, 100, seed)


@seeded
@given(
    meshes=st.lists(soups.map(soup), min_size=2, max_size=2),
    users=st.lists(st.tuples(st.integers(0, 1), transforms, st.integers(0, 31)), min_size=2, max_size=8),
    flatten=st.sampled_from([SHARED, 20, FLATTENED]),
    seed=seeds,
)
def test_any_instances(device, meshes, users, flatten, seed):
    scene = scene_of([Thing(meshes[mesh], GREY, np.float32(transform), mask) for mesh, transform, mask in users])
    check(tracer(device, scene, flatten), scene, 100, seed)
