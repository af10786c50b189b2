"""`warpath prepare`."""

import argparse

from ..engine.render.codegen.plan import compile_status
from ..engine.render.codegen.prepare import prepare
from ..engine.render.options import DEFAULT_ARCHITECTURE
from .cards import parse_architecture
from .console import ConsoleMonitor
from .kernels import find_target


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Build the general kernels, on which every render can begin at once. It takes some minutes and needs no GPU. "
        "They are stored beside the package, or in the cache if that cannot be written."
    )
    parser.add_argument(
        "--arch",
        type=parse_architecture,
        action="append",
        metavar="sm_90",
        help=f"an architecture; may be repeated (default: this machine's GPU, else sm_{DEFAULT_ARCHITECTURE})",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    defaults = [find_target(architecture).compilers[0] for architecture in arguments.arch or [None]]
    compilers = list({compiler.family: compiler for compiler in defaults}.values())
    for folder in dict.fromkeys(prepare(compilers, compile_status(ConsoleMonitor()))):
        print(f"The general kernels are in {folder}")
