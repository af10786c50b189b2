"""Gathers each kernel's figures from the assembler's log, and after a render from the device."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...device.occupancy import WARP, occupancy
from ...device.toolchain.compiler import Unit
from ...device.toolchain.resources import FunctionResources, kernel_resources
from ..codegen.general import general_block
from ..codegen.plan import Built, Plan
from ..integrator.split import SORT_BLOCK
from ..monitor import Monitor
from ..report import KernelFigures, KernelReport

FIXED_BLOCKS = {"sort": SORT_BLOCK, **dict.fromkeys(("count_digits", "sum_runs", "scan_runs", "move_keys"), WARP)}


def compile_report(plan: Plan, monitor: Monitor, general: bool = False) -> KernelReport:
    """Compiles what a render would end on, or with `general` begin on, and runs nothing."""
    units = plan.general_units() if general else plan.units()
    return kernel_report(plan, list(map(Built, units, plan.compile(units, monitor))), general)


def kernel_report(plan: Plan, built: Sequence[Built], began_general: bool) -> KernelReport:
    seconds = [each.module.seconds() if each.module else {} for each in built]
    total = sum(sum(each.values()) for each in seconds)
    seen: Counter[str] = Counter()
    kernels: list[KernelFigures] = []
    for each, times in zip(built, seconds, strict=True):
        name = each.unit.name
        seen[name] += 1
        kernels += _figures(plan, each, name if seen[name] == 1 else f"{name} {seen[name]}", times, total)
    causes = dict(sorted((feature.name, found) for feature, found in plan.analysis.causes.items()))
    architecture = plan.target.architecture
    return KernelReport(
        architecture=f"sm_{architecture}" if architecture else "CPU",
        compiler=plan.compiler.name,
        scheduler="MEGAKERNEL" if any(name.startswith("megakernel") for name in seen) else "SPLIT",
        features=tuple(causes),
        feature_reasons={feature: found[0].name for feature, found in causes.items()},
        feature_causes=causes,
        kernels=tuple(kernels),
        began_general=began_general,
        tracer="OPTIX" if plan.options.tracer == "OPTIX" else "SOFTWARE",
    )


def _figures(plan: Plan, built: Built, name: str, seconds: dict[str, float], total: float) -> Iterator[KernelFigures]:
    unit = built.unit
    architecture = None if unit.optix else plan.target.architecture  # OptiX chooses its own blocks
    resources = (built.module and built.module.resources()) or kernel_resources(built.binary)
    entries = sorted(resources or seconds or built.binary.entries() or [unit.name])
    usual_block = general_block(unit.name) if unit.general else plan.options.block(unit.name)
    for entry in entries:
        used, block = resources.get(entry), FIXED_BLOCKS.get(entry) or usual_block
        held = occupancy(architecture, used.registers, block, used.shared_bytes) if used and architecture else None
        yield KernelFigures(
            name=name if len(entries) == 1 else f"{name}/{entry}",
            module=unit.name,
            entry=entry,
            register_limit=unit.register_limit if architecture else 0,
            limit_origin="general" if unit.general and unit.register_limit else plan.options.origin(unit.name),
            block=block,
            inline_helpers=unit.inline_helpers,
            registers=(used.registers or None) if used else None,
            stack_bytes=used.stack_bytes if used else None,
            spill_store_bytes=used.spill_store_bytes if used else None,
            spill_load_bytes=used.spill_load_bytes if used else None,
            shared_bytes=used.shared_bytes if used else None,
            occupancy=held.fraction if held else None,
            occupancy_bound=held.bound_by if held else None,
            compile_seconds=built.binary.seconds,
            share=seconds.get(entry, 0) / total if total else None,
            seconds=seconds.get(entry, 0) if total else None,
            functions=tuple(each for each in (used.functions if used else ()) if _is_listed(each, unit)),
            general=unit.general,
        )


def _is_listed(function: FunctionResources, unit: Unit) -> bool:
    """The interpreter has a function for each of hundreds of operations."""
    return not unit.general or bool(function.stack_bytes or function.spill_store_bytes)
