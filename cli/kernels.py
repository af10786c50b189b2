"""`warpath kernels`."""

import argparse
import json
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, replace
from pathlib import Path

from ..engine.device.cards import typical_card
from ..engine.device.errors import DeviceError
from ..engine.device.gpus import own_card
from ..engine.device.select import open_device
from ..engine.render.codegen.plan import Target, plan_render
from ..engine.render.diagnosis.feature_costs import with_costs
from ..engine.render.options import DEFAULT_ARCHITECTURE
from ..engine.render.report import KernelReport
from ..engine.render.reports import text
from ..engine.render.reports.kernels import compile_report
from .cards import parse_architecture
from .comparison import compare, read_baseline
from .console import ConsoleMonitor, export_file, print_table, write_json
from .errors import CommandError
from .inputs import check_outputs


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Compile the kernels that a file would render with, and show what they need. Needs no GPU."
    parser.epilog = "WARPATH_NVRTC_PATH names more folders in which to look for compilers."
    parser.add_argument("file", type=Path, metavar="FILE", help="the .blend file")
    parser.add_argument(
        "--arch",
        type=parse_architecture,
        metavar="sm_90",
        help=f"the architecture (default: this machine's GPU with its tuned limits, else sm_{DEFAULT_ARCHITECTURE})",
    )
    parser.add_argument("--nvrtc", metavar="VERSION", help="the compiler, such as 12 or 13.0")
    parser.add_argument("--general", action="store_true", help="show the general kernels, not the specialised ones")
    parser.add_argument("--all", action="store_true", help="also list the kernels that set up and keep the queues")
    parser.add_argument("--no-costs", action="store_true", help="do not compile each material and feature apart")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--save", type=Path, metavar="F", help="write the JSON to this file")
    parser.add_argument(
        "--compare", type=Path, metavar="F", help="fail if registers, frames or spills have grown since this was saved"
    )
    parser.set_defaults(run=run, prints_result=True)


def find_target(architecture: int | None) -> Target:
    if architecture is None:
        with suppress(DeviceError), open_device("cuda") as device:
            return Target.of(device)
    return Target.without_gpu(architecture or DEFAULT_ARCHITECTURE)


def with_compiler(target: Target, version: str) -> Target:
    matching = [each for each in target.compilers if f"{each.version}.".startswith(f"{version}.")]
    if not matching:
        names = ", ".join(each.version for each in target.compilers)
        raise CommandError(f"no NVRTC {version} that builds for {target.name} is installed; there is {names}")
    return replace(target, compilers=matching)


def run(arguments: argparse.Namespace) -> None:
    baseline = read_baseline(arguments.compare) if arguments.compare else None
    outputs = [arguments.save] if arguments.save else []
    if arguments.compare:
        check_outputs(outputs, [arguments.compare])
    target, monitor = find_target(arguments.arch), ConsoleMonitor()
    if arguments.nvrtc:
        target = with_compiler(target, arguments.nvrtc)
    scene, options = export_file(arguments.file, monitor, outputs)
    plan = plan_render(scene, target, monitor, options)
    report = compile_report(plan, monitor, arguments.general)
    if not (arguments.no_costs or arguments.general or baseline):
        card = (None if arguments.arch else own_card()) or typical_card(arguments.arch or DEFAULT_ARCHITECTURE)
        report = with_costs(report, plan, card, monitor)
    if arguments.json:
        print(json.dumps(asdict(report), indent=2))
    elif not baseline:
        print_report(report, arguments.all)
    if arguments.save:
        write_json(arguments.save, asdict(report))
    if baseline:
        with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            compare(baseline, asdict(report))


def print_report(report: KernelReport, with_set_up: bool) -> None:
    if verdict := text.kernel_verdict(report):
        print(f"{verdict}\n")
    print(f"{report.architecture}, {report.compiler}, {report.scheduler.lower()} scheduler")
    print(f"{text.kernels_text(report)}\n")
    print_table(text.kernel_rows(report, with_set_up))
    print("\nFrames, spills (stores/loads) and shared memory are in bytes.")
    if any(kernel.registers is None for kernel in report.kernels):
        print(f"{report.compiler} is older than {report.architecture}: it makes PTX, which only a driver assembles.")
    if report.costs and report.costs.materials:
        print("\nWhat each material needs alone, and (+) adds to a plain diffuse one:")
        print_table([[*row[:5], row[6]] for row in text.material_rows(report)])
        if report.costs.unmeasured_materials:
            print(f"{report.costs.unmeasured_materials:,} simpler materials were not measured.")
    print("\nFeatures:" if report.features else "\nNo features are on.")
    for feature, causes in report.feature_causes.items():
        cost = text.feature_cost_text(report, feature)
        print(f"  {feature}: {text.causes_text(causes, text.MOST_CAUSES)}" + (f"\n      costs {cost}" if cost else ""))
