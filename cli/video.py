"""Has Blender render frames into one video."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import CommandError
from .frame import run_render
from .staging import check_writable, staged

FLAGS_OF_IMAGES = ("slurm", "subset", "border", "resume", "skip_existing")


def check_video_arguments(arguments: argparse.Namespace) -> None:
    if flag := next((name for name in FLAGS_OF_IMAGES if getattr(arguments, name)), None):
        raise CommandError(f"--{flag.replace('_', '-')} needs images, since a video is written in one go")


def set_range(scene: Any, frames: Sequence[int]) -> None:
    step = frames[1] - frames[0] if len(frames) > 1 else 1
    if frames[0] < 0 or step < 0 or list(frames) != list(range(frames[0], frames[-1] + 1, step)):
        raise CommandError("the frames of a video must rise in even steps, from 0 or later")
    scene.frame_end, scene.frame_start, scene.frame_step = frames[-1], frames[0], step


def render_video(bpy: Any, scene: Any, path: Path) -> None:
    """The scene's range. If anything fails, `path` stays as it was."""
    check_writable(path)
    start, frames = time.perf_counter(), len(range(scene.frame_start, scene.frame_end + 1, scene.frame_step))
    with staged(path, rescue=True) as draft:
        # From 4.5 on, Blender reads braces as templates.
        name = str(draft).replace("{", "{{").replace("}", "}}") if bpy.app.version >= (4, 5) else str(draft)
        scene.render.filepath, scene.render.use_file_extension = name, False
        run_render(bpy, scene, animation=True)
        written = list(draft.parent.iterdir())
        if not written or any(_frames_in(bpy, each) < frames - 1 for each in written):
            raise CommandError(f"cannot write {path}: Blender wrote a broken video")
    print(f"Wrote {path} in {time.perf_counter() - start:.1f} s", flush=True)


def _frames_in(bpy: Any, path: Path) -> int:
    """Some containers give only a duration, from which this may be one short."""
    try:
        clip = bpy.data.movieclips.load(str(path))
    except RuntimeError:
        return -1
    frames = int(clip.frame_duration) if all(clip.size) else -1
    bpy.data.movieclips.remove(clip)
    return frames
