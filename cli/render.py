"""`warpath render`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..engine.render.final.checkpoints import CheckpointFolder
from .arguments import (
    MAX_SAMPLES,
    inclusive_range,
    parse_border,
    parse_frames,
    parse_picture_or_video,
    parse_seconds,
    parse_size,
    whole_number,
)
from .blender import blender_with_addon, open_blend
from .console import write_json, write_text
from .errors import CommandError
from .frame import render_frame, set_border, set_size, switch_to_warpath
from .image_file import is_whole_image
from .inputs import blend_inputs, check_outputs
from .output import (
    checkpoint_path,
    frame_path,
    is_video,
    numbered,
    set_format,
    set_part_format,
    set_video_format,
    view_paths,
)
from .shot import choose_shot, chosen_frames, own_output
from .slurm import frames as slurm
from .video import check_video_arguments, render_video, set_range

CHECKPOINT_SECONDS = 60
MAX_PERCENTAGE = 32767


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Render a .blend file with its Cycles settings."
    parser.epilog = "Set WARPATH_DEVICE to cuda or cpu to insist on a device, and WARPATH_GPUS to use several GPUs."
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="the .blend file")
    add(
        "-o",
        "--output",
        type=parse_picture_or_video,
        metavar="OUT",
        help="the image or video. Its suffix sets the format, and a run of # is the frame (default: the file's)",
    )
    add("--samples", type=whole_number(1, MAX_SAMPLES), metavar="N", help="samples per pixel (default: the file's)")
    add("--size", type=parse_size, metavar="WxH", help="size in pixels (default: the file's)")
    add("--percentage", type=whole_number(1, MAX_PERCENTAGE), metavar="N", help="of the size (default: the file's)")
    which = parser.add_mutually_exclusive_group().add_argument
    which(
        "--frames", type=parse_frames, metavar="LIST", help="such as 1-250, 1-9x2 or 1,5-8 (default: the current one)"
    )
    which("-a", "--animation", action="store_true", help="the file's range of frames, which a video takes anyway")
    add("--scene", metavar="NAME", help="the scene (default: the active one)")
    add("--camera", metavar="NAME", help="the camera object, for all frames")
    add("--layer", action="append", metavar="NAME", help="only this view layer. It can be given several times")
    add("--skip-existing", action="store_true", help="leave out frames whose images exist and are whole")
    add("--run-scripts", action="store_true", help="run the scripts and Python drivers in the file")
    add(
        "--report", type=Path, metavar="F", help="write the figures as JSON, or as a page if F is .html; # is as in OUT"
    )
    add("--resume", action="store_true", help="go on from the checkpoint in OUT.checkpoint, if there is one")
    add(
        "--checkpoint",
        type=parse_seconds,
        default=CHECKPOINT_SECONDS,
        metavar="SECONDS",
        help="time between checkpoints, or 0 for none (default: %(default)s)",
    )
    add = parser.add_argument_group(
        "parts", "With either of these, an .exr is a part for `warpath merge`."
    ).add_argument
    add("--subset", type=inclusive_range(MAX_SAMPLES - 1), metavar="A-B", help="only these samples, counted from 0")
    add("--border", type=parse_border, metavar="X,Y,WxH", help="only these pixels, counted from the bottom left")
    slurm.add_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    slurm.check_arguments(arguments)
    with blender_with_addon() as bpy:
        open_blend(bpy, arguments.file, arguments.run_scripts)
        scene = choose_shot(bpy, arguments)
        switch_to_warpath(bpy, scene)
        if is_video(arguments.output) if arguments.output else scene.render.is_movie_format:
            run_for_video(bpy, scene, arguments)
            return
        arguments.skip_existing |= not (arguments.output or scene.render.use_overwrite)
        arguments.frames, arguments.output = chosen_frames(scene, arguments), arguments.output or own_output(scene)
        if len(arguments.frames) > 1:
            arguments.output, arguments.report = (
                numbered(arguments.output),
                arguments.report and numbered(arguments.report),
            )
        subset = apply_overrides(scene, arguments)
        check_outputs(all_outputs(scene, arguments), blend_inputs(bpy))
        frames = missing_frames(scene, arguments)
        if arguments.slurm:
            slurm.render_frames(scene, list(frames), arguments)
            return
        for frame in frames:
            scene.frame_set(frame)
            render_with_checkpoints(bpy, scene, frame_path(arguments.output, frame), subset, arguments)
            if arguments.report:
                write_report(scene, frame_path(arguments.report, frame))


def run_for_video(bpy: Any, scene: Any, arguments: argparse.Namespace) -> None:
    """The report is of the last frame."""
    check_video_arguments(arguments)
    if frames := chosen_frames(scene, arguments):
        set_range(scene, frames)
    set_samples_and_size(scene, arguments)
    path = arguments.output or own_output(scene)
    set_video_format(scene, path.suffix)
    check_outputs([*view_paths(scene, path), *filter(None, [arguments.report])], blend_inputs(bpy))
    render_video(bpy, scene, path)
    if arguments.report:
        write_report(scene, arguments.report)


def all_outputs(scene: Any, arguments: argparse.Namespace) -> Iterator[Path]:
    for frame in arguments.frames or [scene.frame_current]:
        path = frame_path(arguments.output, frame)
        yield from view_paths(scene, path)
        yield checkpoint_path(path)
        if arguments.report:
            yield frame_path(arguments.report, frame)


def missing_frames(scene: Any, arguments: argparse.Namespace) -> Iterator[int]:
    """Each is looked for when its turn comes, since another machine may have rendered it meanwhile."""
    for frame in arguments.frames or [scene.frame_current]:
        path = frame_path(arguments.output, frame)
        if arguments.skip_existing and is_finished(scene, path):
            print(f"Skipped {path}", flush=True)
        else:
            yield frame


def is_finished(scene: Any, path: Path) -> bool:
    """A render that was killed can leave an empty or a cut file."""
    try:
        return all(map(is_whole_image, view_paths(scene, path)))
    except OSError as error:
        raise CommandError(f"cannot read {error.filename}: {error.strerror}") from error


def set_samples_and_size(scene: Any, arguments: argparse.Namespace) -> None:
    if arguments.samples:
        scene.cycles.samples, scene.cycles.use_layer_samples = arguments.samples, "IGNORE"
    if arguments.size:
        set_size(scene, *arguments.size)
    if arguments.percentage:
        scene.render.resolution_percentage = arguments.percentage


def apply_overrides(scene: Any, arguments: argparse.Namespace) -> range | None:
    """Returns the sample subset."""
    from ..engine.blender.subset import stored_subset

    set_samples_and_size(scene, arguments)
    subset: range | None = arguments.subset or stored_subset(scene)
    if arguments.border:
        set_border(scene, arguments.border)
        subset = subset or range(MAX_SAMPLES)
    if subset and arguments.output.suffix.lower() == ".exr":
        set_part_format(scene)
    else:
        set_format(scene, arguments.output.suffix)
    return subset


def render_with_checkpoints(
    bpy: Any, scene: Any, path: Path, subset: range | None, arguments: argparse.Namespace
) -> None:
    from ..engine.blender.request import RenderRequest

    folder = CheckpointFolder(checkpoint_path(path), arguments.checkpoint, arguments.resume)
    render_frame(bpy, scene, path, RenderRequest(subset, folder))
    folder.remove()


def write_report(scene: Any, path: Path) -> None:
    from ..engine.blender.last_reports import last_reports

    if path.suffix.lower() == ".html":
        write_text(path, last_reports[scene.name].as_page(scene.name))
    else:
        write_json(path, last_reports[scene.name].as_json())
