"""Builds the general kernels ahead, for `warpath prepare` and for the extension's zips."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ...device.errors import DeviceError
from ...device.toolchain.cache import KernelCache, is_writable
from ...device.toolchain.compile_queue import Urgency
from ...device.toolchain.compiler import Compilation, Compiler
from .general import prepared_units


def is_prepared(compiler: Compiler) -> bool:
    return not Compilation(compiler, prepared_units()).left


def prepare(compilers: Sequence[Compiler], waiting: Callable[[int], None], root: Path | None = None) -> list[Path]:
    """Returns the folder of each compiler's binaries: under `root` or beside the package, and else the cache."""
    units, folders = prepared_units(), []
    with ExitStack() as stack:
        compilations = [stack.enter_context(closing(Compilation(compiler, units))) for compiler in compilers]
        for compilation in compilations:
            compilation.start(Urgency.WAITED_FOR)
        for compiler, compilation in zip(compilers, compilations, strict=True):
            binaries = compilation.wait(units, lambda _: waiting(sum(each.left for each in compilations)))
            store, keys = compiler.prepared(root), list(map(compiler.key, units))
            if is_writable(store.folder):
                store.clear(kept=keys)
            else:
                store = KernelCache()
            for key, binary in zip(keys, binaries, strict=True):
                store.store(key, binary)
            if not all(map(store.load, keys)):
                raise DeviceError(f"The general kernels cannot be stored in {store.folder}")
            folders.append(store.folder)
    return folders
