"""`warpath merge`. Blender renders the frame with the parts' sums in place of sampling, so what follows is as ever."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..engine.render.film.render_buffers import RenderBuffers
from ..engine.render.final.partial_frames import PartHeader, merged_film
from ..engine.render.final.scene_id import scenes_match
from ..engine.render.monitor import RenderError
from ..engine.scene.settings import Film
from .arguments import parse_output
from .blender import blender_with_addon, open_blend
from .errors import CommandError, warn
from .frame import render_frame, set_border, set_size, switch_to_warpath
from .inputs import blend_inputs, check_outputs
from .output import frame_path, set_format, set_multilayer_format, view_paths
from .part_file import PartFile

Key = tuple[str, str]  # the names of a view layer and a view


def add_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Merge the sample subsets and borders of one frame, and denoise the result if they ask for it."
    add = parser.add_argument
    add("parts", type=Path, nargs="+", metavar="PART", help="an .exr rendered with a sample subset, or with --border")
    add("-o", "--output", type=parse_output, required=True, metavar="OUT", help="the image to write")
    add(
        "--blend",
        type=Path,
        metavar="FILE",
        help="the file whose compositor, colour management and format apply. Without it, OUT is a multilayer .exr",
    )
    add("--run-scripts", action="store_true", help="run the scripts and Python drivers in FILE")
    add("--force", action="store_true", help="merge parts even if their scenes differ")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    if not arguments.blend and arguments.output.suffix.lower() != ".exr":
        raise CommandError(f"writing {arguments.output.suffix} needs the scene's colour management: add --blend FILE")
    with blender_with_addon() as bpy:
        from ..engine.blender.request import Merged, RenderRequest

        files = [PartFile(path) for path in arguments.parts]
        films = checked_films(files, arguments.force)
        first = next(iter(files[0].headers.values()))

        def merged(layer: str, view: str) -> Merged:
            if (layer, view) not in films:
                raise RenderError(f"no part has {describe((layer, view))}")
            sums = RenderBuffers.zeros(films[layer, view])
            for file in files:
                sums.add(file.sums(file.headers[layer, view]))
            header = files[0].headers[layer, view]
            return Merged(sums, header.samples_in_all, header.channels, files[0].metadata)

        if arguments.blend:
            scene = open_blend(bpy, arguments.blend, arguments.run_scripts)
            set_format(scene, arguments.output.suffix)
        else:
            scene = stand_in_scene(bpy, list(films))
        switch_to_warpath(bpy, scene)
        frame_like(scene, films[first.layer, first.view], first)
        path = frame_path(arguments.output, first.frame)
        check_outputs(view_paths(scene, path), [*arguments.parts, *(blend_inputs(bpy) if arguments.blend else ())])
        render_frame(bpy, scene, path, RenderRequest(merged=merged))


def describe(key: Key) -> str:
    return f'the view layer "{key[0]}"' + (f' in the view "{key[1]}"' if key[1] else "")


def checked_films(files: Sequence[PartFile], ignore_scene: bool) -> dict[Key, Film]:
    for file in files[1:]:
        if odd := sorted(files[0].headers.keys() ^ file.headers.keys()):
            raise CommandError(f"cannot merge: only one of {files[0].path} and {file.path} has {describe(odd[0])}")
    try:
        films = {
            key: merged_film([(str(file.path), file.headers[key]) for file in files], ignore_scene)
            for key in files[0].headers
        }
    except RenderError as error:
        raise CommandError(f"cannot merge: {error}") from error
    check_releases(files, ignore_scene)
    return films


def check_releases(files: Sequence[PartFile], ignore_scene: bool) -> None:
    """The first part cannot vouch for the scenes of another release's parts, so all ids are compared."""
    unknown = None
    for key in files[0].headers:
        paths: dict[str, Path] = {}
        for file in files:
            paths.setdefault(file.headers[key].scene, file.path)
        for one, other in itertools.combinations(paths, 2):
            match, names = scenes_match(one, other), f"{paths[one]} and {paths[other]}"
            if match is False and not ignore_scene:
                raise CommandError(f"cannot merge: {names} differ in the scene (--force merges them all the same)")
            if match is None:
                unknown = unknown or names
    if unknown:
        warn(f"{unknown} are from different releases, so their scenes cannot be compared")


def frame_like(scene: Any, film: Film, header: PartHeader) -> None:
    region = film.region
    set_size(scene, film.width, film.height)
    set_border(scene, region)
    scene.frame_set(header.frame)
    if scene.render.use_border:
        warn(f"the parts cover only the pixels {region.x},{region.y},{region.width}x{region.height}")


def stand_in_scene(bpy: Any, keys: Sequence[Key]) -> Any:
    """An empty scene with these view layers and views."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    layers, views = (list(dict.fromkeys(names)) for names in zip(*keys, strict=True))
    scene.view_layers[0].name = layers[0]
    for name in layers[1:]:
        scene.view_layers.new(name)
    render, scene.cycles.use_denoising = scene.render, False  # the parts say which passes there are
    render.use_multiview, render.views_format = views != [""], "MULTIVIEW"
    for view in render.views:
        view.use = view.name in views
    for name in filter(None, views):
        if name not in render.views:
            render.views.new(name)
    set_multilayer_format(scene)
    return scene
