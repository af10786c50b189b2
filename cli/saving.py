"""Saves Blender's Render Result. Blender calls many a cut file saved, so the files themselves are checked."""

import os
import tempfile
from pathlib import Path
from typing import Any

from .blender import operator_message
from .errors import CommandError
from .image_file import is_whole_image
from .output import view_paths
from .staging import rescued_path, staged, writing

PROBE_BYTES = 2**24


def save_picture(bpy: Any, scene: Any, path: Path) -> None:
    """If `path` cannot be written it stays as it was, and the error says where the picture went instead."""
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    try:
        _save(result, scene, path)
    except CommandError as error:
        raise CommandError(f"{error}. {_rescue(result, scene, path)}") from error


def _rescue(result: Any, scene: Any, path: Path) -> str:
    """Beside a file that is locked, or else on the disk of the temporary folder. Returns how that went."""
    spare = rescued_path(path)
    try:
        try:
            _save(result, scene, spare)
        except CommandError:
            with writing(spare):
                spare = Path(tempfile.gettempdir(), spare.name)
            _save(result, scene, spare)
    except CommandError as error:
        return f"No other place takes the picture: {error}"
    return f"The picture is kept as {' and '.join(map(str, view_paths(scene, spare)))}"


def _save(result: Any, scene: Any, path: Path) -> None:
    with staged(path) as draft:
        problem = _attempt(result, scene, draft)
        if problem and scene.render.use_multiview:
            # The image learns of its views only while it is saved, and until then is saved in the wrong layout.
            for written in list(draft.parent.iterdir()):
                written.unlink()
            problem = _attempt(result, scene, draft)
        if problem:
            _raise_disk_error(view_paths(scene, draft))
            raise CommandError(f"cannot write {path}: {problem}")


def _attempt(result: Any, scene: Any, path: Path) -> str | None:
    """Returns what went wrong."""
    files, reported = view_paths(scene, path), None
    try:
        result.save_render(str(path), scene=scene)
    except RuntimeError as error:
        reported = operator_message(error)
    if not all(map(is_whole_image, files)):
        return reported or "Blender wrote a broken file"
    # With a file for each view, Blender reports an error even when it has saved them all.
    return reported if len(files) == 1 else None


def _raise_disk_error(drafts: list[Path]) -> None:
    """Blender does not pass on why a write failed. Writing on from where it stopped fails for the same reason."""
    for draft in drafts:
        with draft.open("ab") as file:
            file.write(os.urandom(PROBE_BYTES))  # zeros take no room on a disk that compresses
            file.flush()
            os.fsync(file.fileno())
