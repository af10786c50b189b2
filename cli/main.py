"""Parses the command line, and turns failures into messages and exit codes."""

import argparse
import signal
import sys
from collections.abc import Sequence

from ..engine.device.errors import DeviceError
from ..engine.render.final.scene_id import release
from ..engine.render.monitor import RenderError
from . import benchmark, check, doctor, kernels, merge, prepare, render, tune
from .errors import CommandError, warn
from .signals import interruptible
from .streams import TolerantStream, tolerant_streams

EXIT_FAILED = 1  # argparse exits with 2 on a bad command line
EXIT_INTERRUPTED = 128 + signal.SIGINT


class _PrintVersion(argparse.Action):
    """Unlike argparse's own, it reads the manifest only when it is asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(parser.prog, release())
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="warpath", description="Render Blender's Cycles scenes with Warpath.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version and exit")
    parser.set_defaults(prints_result=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    render.add_parser(commands.add_parser("render", help="render a .blend file to images"))
    merge.add_parser(commands.add_parser("merge", help="merge the parts of a frame into its picture"))
    check.add_parser(commands.add_parser("check", help="say whether a file fits on a card, and what to do if not"))
    kernels.add_parser(commands.add_parser("kernels", help="show the registers, frames and spills of a file's kernels"))
    tune.add_parser(commands.add_parser("tune", help="find the fastest kernel settings for a file on this GPU"))
    prepare.add_parser(commands.add_parser("prepare", help="build the general kernels, so that no render waits"))
    benchmark.add_parser(commands.add_parser("benchmark", help="race Cycles on this machine, and print a table"))
    doctor.add_parser(commands.add_parser("doctor", help="check that this machine can render"))
    return parser


def main(command_line: Sequence[str] | None = None) -> int:
    with tolerant_streams() as output:
        arguments = build_parser().parse_args(command_line)
        try:
            with interruptible():
                arguments.run(arguments)
            check_delivered(output, arguments.prints_result)
        except (CommandError, DeviceError, RenderError) as error:
            print(f"warpath: error: {error}", file=sys.stderr)
            return EXIT_FAILED
        except KeyboardInterrupt:
            print("warpath: interrupted", file=sys.stderr)
            return EXIT_INTERRUPTED
    return 0


def check_delivered(output: TolerantStream, is_result: bool) -> None:
    """A command whose result is a file has succeeded even if its log is lost."""
    output.flush()
    if output.error:
        message = f"cannot write to standard output: {output.error.strerror or output.error}"
        if is_result:
            raise CommandError(message)
        warn(message)
