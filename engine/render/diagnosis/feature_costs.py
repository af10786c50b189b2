"""What each feature costs, from compiling the kernels without it. They shade one plain surface, which is quick."""

from dataclasses import replace

from ...device.cards import Card
from ...device.toolchain.cache import Binary
from ...device.toolchain.compiler import Unit
from ...device.toolchain.resources import kernel_resources
from ..codegen.features import Feature
from ..codegen.plan import Plan
from ..integrator.split import PoolShape
from ..monitor import Monitor
from ..report import FeatureCost, KernelReport
from .material_costs import PLAIN, material_costs, surface_of

_LAMP_KINDS = {feature for feature in Feature if feature.name.endswith("_LAMPS")}
_OF_LAMPS = {Feature.LAMPS, Feature.LAMP_GRAPHS, *_LAMP_KINDS}
_OF_SHADOW_WEIGHTS = {
    *(Feature.SHADOW_PASS_WEIGHTS, Feature.LIGHT_PASSES, Feature.LIGHT_GROUPS),
    *(Feature.VOLUME_PASSES, Feature.SHADOW_CATCHER),
}
# What cannot stay on without each.
DEPENDENTS = {
    Feature.LIGHTS: {Feature.EMITTERS, Feature.WORLD_MAP, *_OF_LAMPS},
    Feature.LAMPS: _OF_LAMPS,
    Feature.TRANSPARENT_SHADOWS: {Feature.OPACITY_MASKS, Feature.CLEAR_SKIPPING},
    Feature.OPACITY_MASKS: {Feature.CLEAR_SKIPPING},
    Feature.CURVES: {Feature.ROUND_CURVES},
    Feature.MOTION: {Feature.DEFORMATION},
    Feature.LINKING: {Feature.SHADOW_LINKING},
    Feature.BRANCHING: {Feature.ALL_LIGHTS},
    Feature.DATA_PASSES: {Feature.AVERAGED_DATA_PASSES},
    Feature.VOLUMES: {Feature.VARYING_VOLUMES, Feature.WORLD_VOLUME, Feature.VOLUME_FLOW},
    Feature.SHADOW_PASS_WEIGHTS: _OF_SHADOW_WEIGHTS,
    Feature.PATH_PASS_WEIGHTS: _OF_SHADOW_WEIGHTS,
}


def without_feature(plan: Plan, feature: Feature) -> Plan:
    gone = {feature, *DEPENDENTS.get(feature, ())}
    causes = {each: found for each, found in plan.analysis.causes.items() if each not in gone}
    analysis = replace(plan.analysis, causes=causes)
    return plan.with_analysis(analysis)


def with_costs(report: KernelReport, plan: Plan, card: Card, monitor: Monitor) -> KernelReport:
    """Of both the materials and the features."""
    costs = material_costs(plan, card, monitor)
    return replace(report, costs=costs and replace(costs, features=feature_costs(plan, monitor)))


def feature_costs(plan: Plan, monitor: Monitor) -> dict[str, FeatureCost]:
    others = {feature: without_feature(plan, feature) for feature in plan.analysis.features}
    whole, lacking = _units(plan), {feature: _units(other) for feature, other in others.items()}
    wanted = list(dict.fromkeys(unit for units in (whole, *lacking.values()) for unit in units.values()))
    binaries = dict(zip(wanted, plan.compile(wanted, monitor), strict=True))
    costs = {}
    for feature, units in lacking.items():
        savings = [
            [
                with_it - without
                for with_it, without in zip(
                    _needs(binaries[unit]), _needs(binaries[units[stage]] if stage in units else None), strict=True
                )
            ]
            for stage, unit in whole.items()
        ]
        registers, frames, code = zip(*savings, strict=True)
        paths = _path_state_bytes(plan) - _path_state_bytes(others[feature])
        costs[feature.name] = FeatureCost(*(max(each, 0) for each in (max(registers), max(frames), sum(code), paths)))
    return dict(sorted(costs.items()))


def _units(plan: Plan) -> dict[str, Unit]:
    """By the stage. A kernel that branches stands for the plain one, which it contains."""
    return {unit.name.removesuffix("_branched"): unit for unit in plan.integrator_units(surface_of(PLAIN))}


def _needs(binary: Binary | None) -> tuple[int, int, int]:
    if not binary:
        return 0, 0, 0
    kernels = kernel_resources(binary).values()
    return max(each.registers for each in kernels), max(each.stack_bytes for each in kernels), len(binary.code)


def _path_state_bytes(plan: Plan) -> int:
    return 0 if plan.megakernel else PoolShape.of(plan.analysis, plan.options, is_gpu=True).size
