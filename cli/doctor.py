"""`warpath doctor`."""

import argparse

from ..engine.device.toolchain.cache import KernelCache
from .blender import import_bpy
from .errors import CommandError


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "List the devices, run a kernel on them, and say what is missing and how to mend it."
    parser.add_argument("--clear-cache", action="store_true", help="first delete the compiled kernels")
    parser.set_defaults(run=run, prints_result=True)


def run(arguments: argparse.Namespace) -> None:
    if arguments.clear_cache:
        try:
            KernelCache().clear()
        except OSError as error:
            raise CommandError(f"cannot delete {error.filename}: {error.strerror}") from error
    import_bpy()
    from ..engine.blender.doctor import cache_size_text, check_machine, verdict

    checks = list(check_machine(run_kernels=True))
    for check in checks:
        text = check.text.replace("\n", "\n" + " " * 14)
        print(f"{'ok' if check.passed else 'no':4}{check.name:10}{text}")
    print(f"\n{cache_size_text()}")
    if not (outcome := verdict(checks)):
        raise CommandError("this machine cannot render as it is set up")
    print(outcome)
