"""`warpath benchmark`."""

import argparse
import json
from contextlib import suppress

from .arguments import MAX_SAMPLES, parse_size, whole_number
from .errors import CommandError

MIN_SIDE, MAX_SIDE = 16, 4096  # six pictures are held at once, at 16 bytes a pixel
GPU_SIZE, GPU_SAMPLES = 1920, 64
CPU_SIZE, CPU_SAMPLES = 256, 16
MAX_TIMEOUT = 10**6
FILES_OWN = "file"


def _parse_size(text: str) -> int | tuple[int, int]:
    with suppress(argparse.ArgumentTypeError):
        if text.isdecimal():
            return whole_number(MIN_SIDE, MAX_SIDE)(text)
        if all(MIN_SIDE <= side <= MAX_SIDE for side in parse_size(text)):
            return parse_size(text)
    raise argparse.ArgumentTypeError(
        f"expected the longer side or WIDTHxHEIGHT, from {MIN_SIDE} to {MAX_SIDE} pixels, not {text!r}"
    )


def _parse_samples(text: str) -> int | str:
    return text if text == FILES_OWN else whole_number(1, MAX_SAMPLES)(text)


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Race Cycles' CUDA and OptiX on this machine's GPU, or with no GPU race Cycles on the CPU, and print a table "
        "to share. It takes some minutes. Run `warpath prepare` first, and close other programs that use the GPU."
    )
    parser.add_argument(
        "scenes",
        nargs="*",
        default=["standard"],
        metavar="SCENE",
        help="a .blend file, a built-in scene, `standard` (the default) or `all`",
    )
    parser.add_argument("--list", action="store_true", help="list the built-in scenes and exit")
    parser.add_argument(
        "--samples",
        type=_parse_samples,
        metavar="N",
        help=f"a number, or `{FILES_OWN}` for each scene's own (default: {GPU_SAMPLES}, and {CPU_SAMPLES} on the CPU)",
    )
    parser.add_argument(
        "--size",
        type=_parse_size,
        metavar="N|WxH",
        help=f"in pixels; N is the longer side (default: {GPU_SIZE}, and {CPU_SIZE} on the CPU)",
    )
    parser.add_argument(
        "--timeout",
        type=whole_number(1, MAX_TIMEOUT),
        default=600,
        metavar="SECONDS",
        help="for one engine on one scene (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of the table")
    parser.add_argument("--run-scripts", action="store_true", help="run the scripts and Python drivers in the files")
    parser.set_defaults(run=run, prints_result=True)


def run(arguments: argparse.Namespace) -> None:
    # Imported here, since the extension's zip has the other commands without it.
    from .race import contest, entries, machine, table
    from .race.results import Settings

    if arguments.list:
        for name, description in entries.listing().items():
            print(f"{name:11}{description}")
        return
    chosen = entries.choose(arguments.scenes, arguments.run_scripts)
    here = machine.survey()
    size, usual_samples = (GPU_SIZE, GPU_SAMPLES) if here.machine.gpu else (CPU_SIZE, CPU_SAMPLES)
    samples = None if arguments.samples == FILES_OWN else arguments.samples or usual_samples
    settings = Settings(arguments.size or size, samples, arguments.timeout, arguments.run_scripts)
    results = contest.race(chosen, here, settings)
    print(json.dumps(results.as_json(), indent=2) if arguments.json else table.markdown(results))
    if unfinished := [scene.name for scene in results.scenes if not scene.is_compared]:
        raise CommandError(f"nothing was compared for {', '.join(unfinished)}")
