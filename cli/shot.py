"""Which scene, camera, view layers and frames the command renders, and where the file itself would put them."""

import argparse
import re
from pathlib import Path
from typing import Any

from .arguments import FrameRange
from .errors import CommandError
from .output import CONTAINERS, DEFAULT_PADDING, FORMATS

NAMES_SHOWN = 10


def _named(kind: str, name: str, candidates: Any) -> Any:
    found = {each.name: each for each in candidates}
    if name not in found:
        known = ", ".join(f'"{each}"' for each in list(found)[:NAMES_SHOWN]) + ", ..." * (len(found) > NAMES_SHOWN)
        raise CommandError(f'there is no {kind} "{name}", only {known or "none"}')
    return found[name]


def choose_shot(bpy: Any, arguments: argparse.Namespace) -> Any:
    """Returns the scene, which is now the active one."""
    if arguments.scene is not None:
        bpy.context.window_manager.windows[0].scene = _named("scene", arguments.scene, bpy.data.scenes)
    scene = bpy.context.scene
    if arguments.camera is not None:
        scene.camera = _named("camera", arguments.camera, (each for each in scene.objects if each.type == "CAMERA"))
        for marker in scene.timeline_markers:  # or they would switch to theirs
            marker.camera = None
    if arguments.layer:
        wanted = [_named("view layer", name, scene.view_layers) for name in arguments.layer]
        scene.render.use_single_layer = False
        for layer in scene.view_layers:
            layer.use = layer in wanted
    return scene


def chosen_frames(scene: Any, arguments: argparse.Namespace) -> list[int]:
    """In the order given, each once. There are none if the current frame is meant."""
    whole = [FrameRange(scene.frame_start, scene.frame_end, 0)] if arguments.animation else []
    ranges = (range(first, last + 1, step or scene.frame_step) for first, last, step in arguments.frames or whole)
    return list(dict.fromkeys(frame for frames in ranges for frame in frames))


def own_output(scene: Any) -> Path:
    """As Blender names it, with a run of # for an image's frame number. A video's name has the scene's range."""
    render = scene.render
    first, second = (Path(render.frame_path(frame=frame)) for frame in (1, 2))
    if first.suffix.lower() not in FORMATS | CONTAINERS:
        raise CommandError(f"the file's output {first} has no suffix that names a format: give -o")
    if render.is_movie_format:
        return first
    runs = re.findall("#+", Path(render.filepath).name) if not render.filepath.endswith(("/", "\\")) else []
    digits = [place for place, pair in enumerate(zip(first.name, second.name, strict=False)) if pair[0] != pair[1]]
    if first.parent != second.parent or len(digits) != 1:
        raise CommandError(f"the file's output {render.filepath} must have the frame number once, in its name: give -o")
    padding, digit = (runs or [DEFAULT_PADDING])[-1], digits[0]
    return first.with_name(first.name[: digit + 1 - len(padding)] + padding + first.name[digit + 1 :])
