"""`warpath tune`."""

import argparse
from pathlib import Path

from ..engine.device.select import open_device
from ..engine.device.toolchain.cache import cache_folder
from ..engine.render.reports.text import tuning_rows, tuning_summary
from ..engine.render.tuner import Tuner
from .console import ConsoleMonitor, export_file, print_table
from .errors import CommandError


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Time register limits, block sizes, inlining and compilers on a file, and store the winners. "
        "Later renders with the same features use them on this GPU, driver and compiler."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="the .blend file")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    open_device("cuda").close()  # fails before the file is read, if there is no GPU to tune
    monitor = ConsoleMonitor()
    scene, options = export_file(arguments.file, monitor)
    try:
        outcome = Tuner(scene, lambda: open_device("cuda"), monitor, options).run()
    except OSError as error:
        raise CommandError(f"cannot store the winners in {cache_folder()}: {error.strerror or error}") from error
    print_table(tuning_rows(outcome))
    print(f"\n{tuning_summary(outcome)}. The winners (*) are stored in {cache_folder()}.")
