"""Keeps the command's outputs off the files that it reads."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .errors import CommandError


def _file_id(path: Path) -> tuple[int, int] | str | None:
    """The same for all of a file's names: through links, and in any case where the disk ignores case."""
    try:
        status = path.stat()
    except OSError:
        return None  # what cannot be reached cannot be overwritten either
    return (status.st_dev, status.st_ino) if status.st_ino else _real_name(path)  # some network disks number no files


def _real_name(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    read = {file_id: path for path in inputs if (file_id := _file_id(path))}
    written: set[str] = set()
    for path in outputs:
        if (file_id := _file_id(path)) in read:
            raise CommandError(f"cannot write {path}: it would overwrite the input {read[file_id]}")
        if (name := _real_name(path)) in written:
            raise CommandError(f"cannot write {path}: it would overwrite another output of this command")
        written.add(name)


def blend_inputs(bpy: Any) -> Iterator[Path]:
    """The open file, its libraries, and the files that its scenes draw on.

    Images that nothing uses and the sequencer's strips are left out, since they are often earlier renders.
    """
    yield Path(bpy.data.filepath)
    data = bpy.data
    for kind in (data.libraries, data.images, data.movieclips, data.volumes, data.cache_files, data.fonts, data.texts):
        for block in kind:
            if block.filepath and (
                kind != data.images or (block.users > block.use_fake_user and not block.packed_file)
            ):
                yield from _files_of(block, Path(bpy.path.abspath(block.filepath, library=block.library)))


def _files_of(block: Any, path: Path) -> Iterator[Path]:
    """With the other tiles or frames, if it has any."""
    yield path
    source = "SEQUENCE" if getattr(block, "is_sequence", False) else getattr(block, "source", None)
    if number := {"TILED": r"<UDIM>|<UVTILE>", "SEQUENCE": r"\d+(?=\D*$)"}.get(source or ""):
        parts = re.split(number, path.stem)
        numbered = re.compile(r"(\d+|u\d+_v\d+)".join(map(re.escape, parts)))
        candidates = path.parent.glob("*".join(map(glob.escape, parts)) + glob.escape(path.suffix))
        yield from (each for each in candidates if numbered.fullmatch(each.stem))
