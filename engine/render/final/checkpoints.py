"""Stores a long render's sums now and then, so that it can go on after it was killed.

A checkpoint is an .npz file for one tile, whose checksums show any damage.
"""

import contextlib
import hashlib
import json
import os
import time
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.scene import Scene
from ...scene.settings import Film
from ..film.passes import stored_floats, stored_layers
from ..film.render_buffers import RenderBuffers
from ..monitor import Monitor
from ..options import Options
from .scene_id import scene_id, scenes_match

FORMAT_VERSION = 2  # version 1 does not say which samples were asked for, nor which pixels have settled
SUFFIX, DRAFT_SUFFIX = ".npz", ".draft"
DAMAGE = (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile)  # what reading a bad file raises


@dataclass(frozen=True)
class Checkpoint:
    """A tile's state between two batches."""

    sums: RenderBuffers
    samples_done: int
    seconds: float  # of sampling, which count towards a time limit
    settled: NDArray[np.uint8] | None = None  # for each pixel, with adaptive sampling


@dataclass(frozen=True)
class CheckpointFolder:
    """The folder for all view layers and views of one frame. It is made with the first checkpoint."""

    path: Path
    interval: float  # seconds; 0 for never
    resume: bool
    start: float = field(default_factory=time.monotonic)

    def samples_stored(self) -> int:
        """Over all tiles, so it grows as the frame advances. A damaged file holds none."""
        samples = 0
        for path in self.path.glob(f"warpath-*{SUFFIX}"):
            with contextlib.suppress(*DAMAGE, KeyError), path.open("rb") as file, np.load(file) as stored:
                samples += json.loads(str(stored["header"]))["samples_done"]
        return samples

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            for suffix in (SUFFIX, DRAFT_SUFFIX):
                for file in self.path.glob(f"warpath-*{suffix}"):
                    file.unlink()
            self.path.rmdir()


class Checkpoints:
    """The checkpoint files of one render, which `name` tells from the others in the folder."""

    def __init__(self, folder: CheckpointFolder, name: str, scene: Scene, options: Options, monitor: Monitor) -> None:
        self._folder, self._scene, self._options, self._monitor = folder, scene, options, monitor
        self._prefix = f"warpath-{hashlib.sha256(repr(name).encode()).hexdigest()[:12]}"
        self._found = self._files() if folder.resume else []
        self._stored: dict[Film, float] = {}  # when each tile last was, or was begun
        self._rows = 0
        self._samples = [scene.sampling.taken.start, scene.sampling.taken.stop, scene.sampling.samples]

    @property
    def resuming(self) -> bool:
        return bool(self._found)

    def tile_rows(self, wanted: int, most: int) -> int:
        """The rows of a tile from here on: those of the stored tiles, if they fit."""
        stored = min((int(file.stem.split("-")[2]) for file in self._found), default=wanted)
        if stored > most:
            self._ignore("its tiles do not fit in memory now")
        self._rows = stored if stored <= most else wanted
        return self._rows

    def is_due(self, tile: Film, finished: bool) -> bool:
        """A finished tile is kept once the frame has taken long, since other tiles or layers may follow."""
        now = time.monotonic()
        last = self._folder.start if finished else self._stored.setdefault(tile, now)
        return 0 < self._folder.interval <= now - last

    def store(self, checkpoint: Checkpoint) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "scene": self._scene_id,
            "samples": self._samples,
            "samples_done": checkpoint.samples_done,
            "seconds": checkpoint.seconds,
        }
        arrays: dict[str, Any] = checkpoint.sums.arrays()
        if checkpoint.settled is not None:
            arrays["SETTLED"] = checkpoint.settled
        path = self._path(checkpoint.sums.film)
        draft = path.with_suffix(DRAFT_SUFFIX)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, header=json.dumps(header), **arrays)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            for other_tiling in set(self._files()) - set(self._files(str(self._rows))):
                other_tiling.unlink()
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()  # on a full disk it holds the room that the picture needs
            self._monitor.warn(f"No checkpoint can be stored in {path.parent}: {error.strerror or error}.")
        self._stored[checkpoint.sums.film] = time.monotonic()

    def load(self, tile: Film) -> Checkpoint | None:
        path = self._path(tile)
        if path not in self._found:
            return None
        try:
            with path.open("rb") as file, np.load(file) as stored:
                arrays = dict(stored)
            header = json.loads(str(arrays.pop("header", "")))
        except DAMAGE as error:
            self._ignore(f"it is damaged ({error})")
            return None
        settled = arrays.pop("SETTLED", None)
        if reason := self._misfit(header, arrays, tile):
            self._ignore(reason)
            return None
        if scenes_match(header["scene"], self._scene_id) is None:
            self._monitor.warn(f"{path} is from another release, so it cannot be checked that its scene is this one.")
        self._monitor.inform(f"Resuming after {header['samples_done']} samples, from {path}")
        passes = {kind: arrays[kind.name] for kind in stored_layers(tile)}
        sums = RenderBuffers(tile, arrays["COUNTS"], arrays["COMBINED"], passes)
        return Checkpoint(sums, header["samples_done"], header["seconds"], settled)

    def _misfit(self, header: dict[str, Any], arrays: dict[str, NDArray[Any]], tile: Film) -> str | None:
        if header["format_version"] > FORMAT_VERSION:
            return f"its format is version {header['format_version']}, and this release reads up to {FORMAT_VERSION}"
        if scenes_match(header["scene"], self._scene_id) is False:
            return "the scene or its settings have changed"
        size = (tile.region.height, tile.region.width)
        shapes = {kind.name: (layers, *size, stored_floats(kind)) for kind, layers in stored_layers(tile).items()}
        shapes["COMBINED"] = (2 if tile.adaptive else 1, *size, 4)
        if {name: array.shape for name, array in arrays.items() if name != "COUNTS"} != shapes:
            return "the size, the passes or the noise threshold have changed"
        too_many = header["samples_done"] > len(self._scene.sampling.taken)
        return "the samples have changed" if too_many or header.get("samples", self._samples) != self._samples else None

    @cached_property
    def _scene_id(self) -> str:
        """Left until it is needed, so that a short render does not pay for it."""
        return scene_id(self._scene, self._options)

    def _files(self, rows: str = "*") -> list[Path]:
        return list(self._folder.path.glob(f"{self._prefix}-{rows}-*{SUFFIX}"))

    def _path(self, tile: Film) -> Path:
        return self._folder.path / f"{self._prefix}-{self._rows}-{tile.region.y}{SUFFIX}"

    def _ignore(self, reason: str) -> None:
        self._monitor.warn(f"A checkpoint in {self._folder.path} is ignored: {reason}.")
