"""The reports as rows of text, for the panels and the command alike. The first row holds the headings."""

from collections.abc import Sequence

from ...device.ledger import size_text
from ..codegen.modules import CROSSINGS, OPTIX_PROGRAMS
from ..options import DEFAULT_REGISTERS
from ..report import (
    NAMES_SHOWN,
    Advice,
    Cause,
    Consumer,
    KernelFigures,
    KernelReport,
    MemoryReport,
    TuningReport,
    listed,
)

Rows = list[list[str]]
UNKNOWN = "-"
MOST_CAUSES = 20  # in a feature's own entry; the JSON has all


def figure(value: object, form: str = "", unit: str = "") -> str:
    return UNKNOWN if value is None else f"{value:{form}}{unit}"


def spills(kernel: KernelFigures) -> str:
    return UNKNOWN if kernel.spill_store_bytes is None else f"{kernel.spill_store_bytes}/{kernel.spill_load_bytes}"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def title(name: str) -> str:
    return name.replace("_", " ").title()


def memory_verdict(report: MemoryReport) -> str:
    peak = size_text(report.peak)
    if report.moved_to_host:
        moved = f"{size_text(sum(report.moved_to_host.values()))} of {' and '.join(report.moved_to_host)}"
        if report.estimated:
            return f"It does not fit on the {report.device}: {moved} would go to host memory, which is much slower."
        return f"It did not fit on the {report.device}: {moved} went to host memory, which is much slower."
    if report.free is not None and report.other_programs is not None:
        peak += f" of {size_text(report.used + report.other_programs + report.free)}"
    barely = "only just " * bool(report.measures)
    if report.estimated:
        return f"It {barely}fits on the {report.device}, with a peak of about {peak}."
    return f"It {barely}fitted on the {report.device}, with a peak of {peak}."


def kernel_verdict(report: KernelReport) -> str | None:
    if not (costs := report.costs):
        return None
    stack = f"The kernels reserve {size_text(costs.reservation)} of stack on the {costs.card}"
    top = next(iter(costs.materials), None)
    if not (top and top.added_reservation):
        return f"{stack}, and no material adds to that."
    node = f', mostly for its "{top.node}" node' if top.node else ""
    return f'{stack}, of which "{top.name}" adds {size_text(top.added_reservation)}{node}.'


def consumer_details(consumer: Consumer) -> str:
    if consumer.kind == "image":
        texel = f"{'grey' if consumer.channels == 1 else 'RGBA'}, {consumer.bits}-bit"
        return f"{consumer.width:,} x {consumer.height:,}, {texel}"
    return f"{consumer.triangles:,} triangles" + f", {consumer.copies:,} copies" * (consumer.copies > 1)


def causes_text(causes: Sequence[Cause], most: int = NAMES_SHOWN) -> str:
    names = {kind: [cause.name for cause in causes if cause.kind == kind] for kind in ("material", "object", "light")}
    parts = [f"{kind}{'s' * (len(found) > 1)} {listed(found, most)}" for kind, found in names.items() if found]
    return "; ".join([*parts, *(cause.name for cause in causes if cause.kind == "setting")])


def advice_effect(advice: Advice) -> str:
    picture = "The picture can change" if advice.changes_picture else "The picture stays the same"
    return f"Saves {size_text(advice.gain)}. {picture}."


def material_rows(report: KernelReport) -> Rows:
    """Those whose needs were compiled, the costliest first, and then those that were only timed."""
    costs, shares = report.costs.materials if report.costs else (), dict(report.shading_shares)
    rows = [["Material", "Registers", "Frame", "Spills", "Stack", "Time", "Costly node"]]
    for each in costs:
        needs = [f"{each.registers} (+{each.added_registers})", f"{each.stack_bytes} (+{each.added_stack_bytes})"]
        stack, share = f"+{size_text(each.added_reservation)}", figure(shares.pop(each.name, None), ".0%")
        rows.append([each.name, *needs, str(each.spill_bytes), stack, share, figure(each.node)])
    return rows + [[name, *[UNKNOWN] * 4, f"{share:.0%}", UNKNOWN] for name, share in shares.items()]


def feature_cost_text(report: KernelReport, feature: str) -> str | None:
    if not (cost := report.costs and report.costs.features.get(feature)):
        return None
    parts = {
        f"{cost.registers} registers": cost.registers,
        f"{cost.stack_bytes} B of frame": cost.stack_bytes,
        f"{size_text(cost.path_state_bytes)} of paths": cost.path_state_bytes,
        f"{size_text(cost.code_bytes)} of code": cost.code_bytes,
    }
    return ", ".join(text for text, amount in parts.items() if amount) or "nothing while sampling"


def follows_paths(kernel: KernelFigures) -> bool:
    return kernel.module in (*DEFAULT_REGISTERS, OPTIX_PROGRAMS, CROSSINGS)


def kernel_rows(report: KernelReport, with_set_up: bool = True) -> Rows:
    """Each kernel, followed by the functions that it calls rather than inlines."""
    rows = [["Kernel", "Limit", "Block", "Registers", "Frame", "Spills", "Shared", "Occupancy", "Bound by", "Compile"]]
    for kernel in report.kernels:
        if not (with_set_up or follows_paths(kernel)):
            continue
        rows.append(
            [
                kernel.name,
                figure(kernel.register_limit or None),
                figure(kernel.block),
                figure(kernel.registers),
                figure(kernel.stack_bytes),
                spills(kernel),
                figure(kernel.shared_bytes),
                figure(kernel.occupancy, ".0%"),
                figure(kernel.occupancy_bound),
                figure(kernel.compile_seconds, ".1f", " s"),
            ]
        )
        rows += [
            [f"  {each.name}", "", "", "", str(each.stack_bytes), f"{each.spill_store_bytes}/{each.spill_load_bytes}"]
            for each in kernel.functions
        ]
    return rows


def tuning_rows(outcome: TuningReport) -> Rows:
    """A star marks each kernel's winner."""
    return [["Kernel", "Compiler", "Limit", "Block", "Inlined", "Registers", "Spills", "Occupancy", "Time"]] + [
        [
            f"{timing.kernel}{' *' * timing.won}",
            timing.compiler.removeprefix("NVRTC "),
            figure(timing.bounds.registers),
            figure(timing.bounds.block),
            "yes" if timing.bounds.inline_helpers else "no",
            figure(timing.figures.registers),
            spills(timing.figures),
            figure(timing.figures.occupancy, ".0%"),
            figure(1000 * timing.seconds, ".1f", " ms"),
        ]
        for timing in outcome.timings
    ]


def tuning_summary(outcome: TuningReport) -> str:
    return (
        f"A trial took {outcome.default_seconds:.3f} s with the defaults, "
        f"and takes {outcome.tuned_seconds:.3f} s tuned, with {outcome.compiler}"
    ) + (f"; on the general kernels it takes {outcome.general_seconds:.3f} s" if outcome.general_seconds else "")


def kernels_text(report: KernelReport) -> str:
    """Which kind of kernels the report is of."""
    general = {each.general for each in report.kernels if each.module in DEFAULT_REGISTERS}
    if True in general:
        return "General and specialised kernels" if False in general else "General kernels"
    return "Specialised kernels, after general ones" if report.began_general else "Specialised kernels"


def tracer_text(report: KernelReport) -> str:
    name = "OptiX" if report.tracer == "OPTIX" else "The software tracer"
    return f"{name} traces the rays" + (f". {report.tracer_note}" if report.tracer_note else "")
