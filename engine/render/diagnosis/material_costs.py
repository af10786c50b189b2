"""What each material costs the kernel that shades, from compiling that kernel for it alone."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from ...device.cards import Card
from ...device.footprint import stack_reservation
from ...device.toolchain.resources import kernel_resources
from ...scene.graph import Graph, Link, Node
from ...scene.material import Material
from ...shading.bypass import without_nodes
from ...shading.function import Function
from ...shading.program import compile_material
from ..codegen.plan import Plan
from ..monitor import Monitor
from ..report import CostReport, MaterialCost
from .frames import frame_of

# Each measurement is a compilation of a few seconds.
MOST_GRAPHS, MOST_DISSECTED, MOST_KINDS = 8, 3, 4
TRACED_KINDS = ("AmbientOcclusion", "Bevel", "Raycast")
COSTLY_KINDS = (*TRACED_KINDS, "TexVoronoi", "Bump", "TexGabor", "TexNoise", "TexWave", "TexSky")  # the likeliest first
SHADING_KERNELS = ("shade", "shade_branched", "megakernel", "megakernel_branched")
PLAIN = Material("plain", Graph((Node("BsdfDiffuse", inputs={"Color": (0.8, 0.8, 0.8)}),), Link(0, "BSDF")))

Needs = tuple[int, int, int]  # the frame, the spills and the registers: in the order in which they matter


def surface_of(material: Material) -> Function:
    return compile_material(material).surface.function


def material_costs(plan: Plan, card: Card, monitor: Monitor) -> CostReport | None:
    """None where the compiler makes only PTX, which has no figures."""
    units, materials = plan.integrator_units(), plan.analysis.materials
    binaries = plan.compile(units, monitor)
    if not all(map(kernel_resources, binaries)):
        return None
    frames = [(frame_of([binary]), unit.name) for unit, binary in zip(units, binaries, strict=True)]
    shading = max(each for each in frames if each[1] in SHADING_KERNELS)[1]
    others = max((frame for frame, name in frames if name not in SHADING_KERNELS), default=0)

    def measure(functions: Sequence[Function]) -> dict[Function, Needs]:
        probes = [next(unit for unit in plan.integrator_units(each) if unit.name == shading) for each in functions]
        kernels = (next(iter(kernel_resources(binary).values())) for binary in plan.compile(probes, monitor))
        needs = [(each.stack_bytes, each.spill_store_bytes or 0, each.registers) for each in kernels]
        return dict(zip(functions, needs, strict=True))

    def reservation(frame: int) -> int:
        return stack_reservation(max(frame, others), card.resident_threads)

    users: dict[Function, list[Material]] = defaultdict(list)
    for index in materials.on_surfaces:
        users[materials.programs[index].surface.function].append(materials.materials[index])
    plain, chosen = surface_of(PLAIN), _likely_costliest(materials.surfaces)
    needs = measure([plain, *chosen])
    chosen.sort(key=needs.__getitem__, reverse=True)
    dissected = [each for each in chosen[:MOST_DISSECTED] if reservation(needs[each][0]) > reservation(needs[plain][0])]
    variants = {each: _variants(users[each][0]) for each in dissected}
    needs |= measure([variant for each in variants.values() for variant in each.values()])

    costs = []
    for function in chosen:
        frame, spills, registers = needs[function]
        savers = {kind: needs[each] for kind, each in variants.get(function, {}).items() if needs[each][0] < frame}
        for material in users[function]:
            node = _costly_node(material, savers) if function in variants else None
            cost = MaterialCost(
                name=material.name,
                registers=registers,
                stack_bytes=frame,
                spill_bytes=spills,
                added_registers=max(registers - needs[plain][2], 0),
                added_stack_bytes=max(frame - needs[plain][0], 0),
                added_reservation=max(reservation(frame) - reservation(needs[plain][0]), 0),
                node=node.name if node else None,
                node_kind=node.kind if node else None,
            )
            costs.append(cost)
    frame, kernel = max(frames)
    unmeasured = len(materials.on_surfaces) - len(costs)
    return CostReport(card.name, kernel, frame, reservation(frame), tuple(costs), unmeasured, {})


def _likely_costliest(functions: Sequence[Function]) -> list[Function]:
    """A frame grows with rays that nodes trace, with the lobes, and with the values that are alive at once."""
    rankings = (
        sorted(functions, key=lambda each: (each.traces, each.lobes, len(each.steps)), reverse=True),
        sorted(functions, key=lambda each: (each.lobes, len(each.scattering)), reverse=True),
        sorted(functions, key=lambda each: len(each.steps), reverse=True),
    )
    return list(dict.fromkeys(itertools.chain(*zip(*rankings, strict=True))))[:MOST_GRAPHS]


def _variants(material: Material) -> dict[str, Function]:
    """Without each kind of node in turn. Nodes of one kind share their code, so each would hide the other's cost."""
    present = {node.kind for node in material.graph.nodes}
    kinds = [kind for kind in COSTLY_KINDS if kind in present][:MOST_KINDS]
    return {kind: surface_of(without_nodes(material, kind)) for kind in kinds}


def _costly_node(material: Material, savers: dict[str, Needs]) -> Node | None:
    """Muting a node also drops all that feeds it, so of those that save the most, the first is the cause. If none
    saves anything, it is the last shader."""
    nodes = material.graph.nodes
    if savers:
        return min((node for node in nodes if node.kind in savers), key=lambda node: savers[node.kind][0])
    shaders = [node for node in nodes if "Bsdf" in node.kind or node.kind == "SubsurfaceScattering"]
    return max(reversed(shaders), key=lambda node: node.kind == "BsdfPrincipled", default=None)
