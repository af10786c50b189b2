"""The scenes that enter a race: built-in ones, and the user's files."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..blender import import_bpy, open_blend
from ..errors import CommandError
from .apart import SET_UP_SECONDS, Failure, call_apart
from .privacy import without_user

STANDARD = ("showroom", "classroom", "pavilion", "fur")


@dataclass(frozen=True)
class Entry:
    """A scene, under the name that the results give it."""

    name: str
    file: Path | None = None  # None for a built-in one

    def ready(self, folder: Path) -> Path:
        """Its file. A built-in scene is written to the folder."""
        return self.file or call_apart(partial(_build, self.name, folder), SET_UP_SECONDS)


def listing() -> dict[str, str]:
    described = call_apart(_descriptions, SET_UP_SECONDS)
    return described | {"standard": ", ".join(STANDARD), "all": "Every built-in scene"}


def choose(words: Sequence[str], run_scripts: bool = False) -> list[Entry]:
    """Each once, in the order given. What could not be rendered is refused now, before any time goes into the rest."""
    known = call_apart(_descriptions, SET_UP_SECONDS)
    groups = {name: (name,) for name in known} | {"standard": STANDARD, "all": tuple(known)}
    entries: dict[str | Path, Entry] = {}
    for word in words:
        if word in groups:
            entries |= {name: Entry(name) for name in groups[word]}
        elif os.path.isfile(word):  # noqa: PTH113 - Path's raises for a name that is too long
            file = Path(word)
            entries.setdefault(file.resolve(), Entry(_name_of(file, [each.name for each in entries.values()]), file))
        elif word.lower().endswith(".blend") or Path(word).name != word:
            raise CommandError(f"cannot open {word}: no such file")
        else:
            raise CommandError(f'there is no file or scene "{word}", only {", ".join(groups)}')
    for file in filter(None, (entry.file for entry in entries.values())):
        try:
            print(call_apart(partial(_check, file, run_scripts), SET_UP_SECONDS), end="", file=sys.stderr)
        except Failure as failure:
            is_named = str(file) in str(failure)
            raise CommandError(str(failure) if is_named else f"cannot open {file}: {failure}") from failure
    return list(entries.values())


def _name_of(file: Path, taken: list[str]) -> str:
    """Its suffix tells it from a built-in scene."""
    name = f"{without_user(file.stem)}.blend"
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)


def _descriptions() -> dict[str, str]:
    import_bpy()
    from .scenes import SCENES

    return {name: str(make.__doc__) for name, make in SCENES.items()}


def _build(name: str, folder: Path) -> Path:
    from .scenes import build

    return build(name, folder)


def _check(file: Path, run_scripts: bool) -> str:
    """Returns its warnings."""
    with redirect_stderr(io.StringIO()) as warnings:
        scene = open_blend(import_bpy(), file, run_scripts)
    if not (scene.camera or any(each.type == "CAMERA" for each in scene.objects)):
        raise CommandError(f"cannot render {file}: its scene has no camera")
    return warnings.getvalue()
