"""`warpath check`."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ..engine.device.ledger import size_text
from ..engine.render.diagnosis.check import SceneCheck
from ..engine.render.report import CheckReport, heaviest
from ..engine.render.reports import text
from ..engine.render.reports.page import report_page
from . import cards
from .console import ConsoleMonitor, opened_file, print_table, write_text
from .errors import CommandError


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Say whether a file's current frame fits on a card, what it would warn of, and how to make it smaller. "
        "Needs no GPU. Exits with 1 if it does not fit, or if a file is missing."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="the .blend file")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--html", type=Path, metavar="F", help="also write the report as a web page")
    parser.add_argument("--run-scripts", action="store_true", help="run the scripts and Python drivers in the file")
    cards.add_arguments(parser)
    parser.set_defaults(run=run, prints_result=True)


def run(arguments: argparse.Namespace) -> None:
    check = SceneCheck(cards.chosen_card(arguments), ConsoleMonitor())
    with opened_file(arguments.file, [arguments.html] if arguments.html else [], arguments.run_scripts) as scene:
        import bpy

        from ..engine.blender.missing_files import missing_files
        from ..engine.blender.settings import render_options
        from ..engine.blender.snapshot import rendered_layers, snapshot

        for warning in missing_files(scene):
            check.missing(warning)
        for layer in rendered_layers(scene, bpy.context.view_layer):
            check.add(layer, snapshot(scene, layer, check), render_options(scene), scene.render.use_persistent_data)
    report = check.report()
    if arguments.json:
        print(json.dumps(asdict(report), indent=2))
    else:
        print_report(report)
    if arguments.html:
        write_text(arguments.html, report_page(arguments.file.name, report.layers, None, report, [*report.warnings]))
    if not report.fits:
        raise CommandError(f"{arguments.file} does not fit on the {report.card}")
    if count := len(report.missing):
        raise CommandError(f"{arguments.file} needs {count} file{'s that are' if count > 1 else ' that is'} missing")


def print_report(report: CheckReport) -> None:
    print(report.verdict)
    _print_list("Warnings", list(report.warnings))
    _print_list("Advice", [f"{each.text}. {text.advice_effect(each)}" for each in report.advice])
    if not (worst := heaviest(report.layers)):
        return
    memory = worst.memory
    _print_list("Memory is short", list(memory.measures))
    sizes = sorted(((size, name) for name, size in memory.categories.items() if size), reverse=True)
    totals = {"In all": memory.used, "While denoising": memory.denoising, "Peak": memory.peak}
    rows = [[text.sentence_case(name), size_text(size)] for size, name in sizes]
    print("\nWhile samples are taken:")
    print_table(rows + [[name, size_text(size)] for name, size in totals.items() if size], indent="  ")
    if memory.largest:
        print("\nLargest:")
        print_table([[each.name, text.consumer_details(each), size_text(each.bytes)] for each in memory.largest], "  ")
    if len(report.layers) > 1:
        print("\nThe peak of each view layer:")
        print_table([[name, size_text(each.memory.peak)] for name, each in report.layers.items()], "  ")
    if verdict := text.kernel_verdict(worst.kernels):
        print(f"\n{verdict}")


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{heading}:", *lines, sep="\n  ")
