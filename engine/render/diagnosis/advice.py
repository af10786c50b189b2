"""Changes that save memory. Each gain is worked out by planning the scene again with the change made."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ...device.base import Device
from ...device.footprint import stack_reservation
from ...device.ledger import MIB, Category
from ...scene.fingerprint import fingerprint
from ...scene.scene import Scene
from ...shading.bypass import without_nodes
from ..codegen.analysis import Analysis
from ..codegen.plan import Plan, analyse
from ..geometry.buffers import stretched_alone
from ..geometry.instancing import SceneInstances, place
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from ..report import Advice, CostReport, KernelReport, listed
from ..upload.sizes import geometry_sizes
from .coverage import spans
from .frames import sampling_frame
from .material_costs import COSTLY_KINDS, TRACED_KINDS

LEAST_GAIN = 8 * MIB
TEXELS_A_PIXEL = 2  # along a side, that an image keeps
SMALLEST_SIDE = 128


class ImageNeeds:
    """What all view layers of a frame need of its images."""

    def __init__(self) -> None:
        self._spans: dict[str, float] = defaultdict(float)
        self._texels: dict[str, tuple[int, int, int]] = {}  # the height, the width, and the bytes of one

    def add(self, analysis: Analysis) -> None:
        for image, span in spans(analysis, LEAST_GAIN):
            self._spans[image.name] = max(self._spans[image.name], span)
            self._texels[image.name] = image.shape[0], image.shape[1], image.shape[2] * image.dtype.itemsize

    def advice(self, device: Device) -> Iterator[Advice]:
        for name, (height, width, texel) in self._texels.items():
            longest, span = max(height, width), self._spans[name]
            divisor = 1 << int(math.log2(max(longest / max(TEXELS_A_PIXEL * span, SMALLEST_SIDE), 1)))
            before, after = (
                device.pixels_footprint(height // each or 1, (width // each or 1) * texel) for each in (1, divisor)
            )
            if divisor > 1:
                size = -(-longest // divisor)
                text = f'"{name}" has {longest:,} pixels a side, which span at most {span:,.0f} in this frame'
                yield Advice("image size", f"{text}: limit it to {size:,}", before - after, True, ((name,),), size)


def equal_meshes(plan: Plan, monitor: Monitor) -> Iterator[Advice]:
    placed, tuning = plan.analysis.placed, plan.options.tuning
    groups = _equal_groups(placed, monitor)
    if not groups:
        return
    numbers = np.arange(len(placed.meshes), dtype=np.int32)
    for group in groups:
        numbers[group] = group[0]
    instances = replace(placed.instances, meshes=numbers[placed.instances.meshes])
    budgets = tuning.flatten_triangles, tuning.flatten_in_all
    linked = place(placed.meshes, instances, placed.blurs, *budgets, CancelOnlyMonitor(monitor))
    linked = replace(linked, packed=placed.packed)
    saved = geometry_sizes(placed, plan.analysis.materials.attributes)
    saved.subtract(geometry_sizes(linked, plan.analysis.materials.attributes))
    names = tuple(tuple(placed.meshes[index].name for index in group) for group in groups)
    count, firsts = sum(map(len, groups)), listed([group[0] for group in names])
    text = f"{count:,} meshes are equal to {firsts}: link them, or instance one"
    # As in Cycles, a mesh with one user gets its normals in world space.
    changes = bool(stretched_alone(placed)[np.concatenate(groups)].any())
    yield Advice("equal meshes", text, saved[Category.GEOMETRY] + saved[Category.BVH], changes, names)


def _equal_groups(placed: SceneInstances, monitor: Monitor) -> list[list[int]]:
    """The one that saves the most triangles first. What moves, is diced or holds voxels is left alone."""
    alike: dict[tuple[int, int], list[int]] = defaultdict(list)
    for index, mesh in enumerate(placed.meshes):
        if not (mesh.deformation or mesh.grids or mesh.adaptive):
            alike[len(mesh.positions), mesh.triangle_count].append(index)
    equal: dict[str, list[int]] = defaultdict(list)
    for index in (index for group in alike.values() if len(group) > 1 for index in group):
        monitor.raise_if_cancelled()
        equal[fingerprint(replace(placed.meshes[index], name=""))].append(index)
    groups = [group for group in equal.values() if len({placed.meshes[index].name for index in group}) > 1]
    return sorted(groups, key=lambda group: -placed.primitive_counts[group[1:]].sum())


def costly_node(plan: Plan, costs: CostReport, threads: int, monitor: Monitor) -> Iterator[Advice]:
    """A node that traces rays has the same frame in any material, so it has to go from all."""
    top, scene = next(iter(costs.materials), None), plan.analysis.scene
    if not (top and top.node_kind in COSTLY_KINDS and top.added_reservation):
        return
    materials, subjects = list(scene.materials), []
    for index in plan.analysis.materials.on_surfaces:
        material = materials[index]
        nodes = dict.fromkeys(node.name for node in material.graph.nodes if node.kind == top.node_kind)
        if nodes and (top.node_kind in TRACED_KINDS or material.name == top.name):
            materials[index] = without_nodes(material, top.node_kind)
            subjects.append((material.name, *nodes))
    frame = sampling_frame(_replanned(plan, replace(scene, materials=tuple(materials)), monitor), monitor)
    owners = listed([top.name, *(name for name, *_ in subjects if name != top.name)])
    text = f'The "{top.node}" node of {owners} takes the stack frame from {frame} B to {costs.stack_bytes} B'
    gain = costs.reservation - stack_reservation(frame, threads)
    yield Advice("costly node", f"{text}: mute it, or bake it into an image", gain, True, tuple(subjects))


def register_limit(plan: Plan, report: KernelReport, threads: int, monitor: Monitor) -> Iterator[Advice]:
    options = plan.options
    lowered = [
        each
        for each in report.kernels
        if each.limit_origin == "chosen" and each.spill_store_bytes
        if each.register_limit < _with_open_limits(options, [each.module]).bounds(each.module).registers
    ]
    if not lowered:
        return
    worst = max(lowered, key=lambda each: each.stack_bytes or 0)
    kernels = tuple(dict.fromkeys(each.module for each in lowered))
    opened = replace(plan, writer=replace(plan.writer, options=_with_open_limits(options, kernels)))
    before, after = (stack_reservation(sampling_frame(each, monitor), threads) for each in (plan, opened))
    text = f"The {worst.module} kernel spills {worst.spill_store_bytes:,} B at your limit of {worst.register_limit}"
    yield Advice("register limit", f"{text} registers: reset it, or tune", before - after, False, (kernels,))


def _with_open_limits(options: Options, kernels: Collection[str]) -> Options:
    chosen = {name: replace(each, registers=0) if name in kernels else each for name, each in options.chosen.items()}
    return replace(options, register_limit=0, chosen=chosen)


def _replanned(plan: Plan, scene: Scene, monitor: Monitor) -> Plan:
    return plan.with_analysis(analyse(scene, plan.options, CancelOnlyMonitor(monitor)))
