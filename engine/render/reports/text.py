"""The reports as rows of text, for the panels and the command alike. The first row holds the headings."""

from ..options import DEFAULT_REGISTERS
from ..report import KernelFigures, KernelReport, TuningReport

Rows = list[list[str]]
UNKNOWN = "-"


def figure(value: object, form: str = "", unit: str = "") -> str:
    return UNKNOWN if value is None else f"{value:{form}}{unit}"


def spills(kernel: KernelFigures) -> str:
    return UNKNOWN if kernel.spill_store_bytes is None else f"{kernel.spill_store_bytes}/{kernel.spill_load_bytes}"


def kernel_rows(report: KernelReport) -> Rows:
    """Each kernel, followed by the functions that it calls rather than inlines."""
    rows = [["Kernel", "Limit", "Block", "Registers", "Frame", "Spills", "Shared", "Occupancy", "Bound by", "Compile"]]
    for kernel in report.kernels:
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
