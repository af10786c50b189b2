"""Writes a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import CommandError

DRAFT_STEM = "draft"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Words the system's errors for the user."""
    try:
        yield
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror or error}") from error


def unique_name(prefix: str) -> str:
    """On Windows, tempfile's folders pass on an owner-only access list, and it tries a denied folder 2^31 times."""
    return prefix + secrets.token_hex(4)


def rescued_path(path: Path) -> Path:
    return path.with_stem(unique_name(f"{path.stem[:40]}-rescued-"))


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A path in a temporary folder on the same disk."""
    with writing(path):
        if path.is_dir():
            raise CommandError(f"cannot write {path}: it is a folder")
        folder = path.parent.resolve() / unique_name(".warpath-")
        folder.mkdir(parents=True)
        try:
            yield folder / f"{DRAFT_STEM}{path.suffix}"
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def check_writable(path: Path) -> None:
    """Before any time goes into a render."""
    with _draft_of(path) as draft:
        draft.write_bytes(b"\0")  # an empty file fits on a full disk


@contextmanager
def staged(path: Path, rescue: bool = False) -> Iterator[Path]:
    """Yields a temporary path, whose file takes the place of `path` only if all goes well. With `rescue`, one that
    cannot is kept beside it."""
    with _draft_of(path) as draft:
        yield draft
        files = sorted(draft.parent.iterdir())  # Blender adds each view's suffix to the stem
        for written in files:
            with written.open("ab") as file:
                os.fsync(file.fileno())  # a network disk may say only now that it is full
        for written in files:
            target = path.with_stem(path.stem + written.stem.removeprefix(DRAFT_STEM))
            try:
                with writing(target):
                    written.replace(target)
            except CommandError as error:
                if not rescue:
                    raise
                spares = [each.replace(rescued_path(path)) for each in files if each.exists()]
                raise CommandError(f"{error}. It is kept as {' and '.join(map(str, spares))}") from error
