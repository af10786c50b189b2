"""Has Blender render and save one frame."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.scene.settings import Region
from .blender import operator_message
from .errors import CommandError
from .image_file import import_oiio
from .progress import printing_progress
from .saving import save_picture
from .signals import interruptible
from .staging import check_writable

if TYPE_CHECKING:
    from ..engine.blender.request import RenderRequest


def switch_to_warpath(bpy: Any, scene: Any) -> None:
    for other in bpy.data.scenes:  # the compositor and the sequencer can call for other scenes
        if other == scene or other.render.engine == "CYCLES":
            other.render.engine = "WARPATH"
        other.render.compositor_device = "CPU"  # Blender's GPU compositor needs a graphics context


def set_size(scene: Any, width: int, height: int) -> None:
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = width, height, 100


def set_border(scene: Any, region: Region) -> None:
    render = scene.render
    width, height = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    if region.x + region.width > width or region.y + region.height > height:
        raise CommandError(f"the border reaches beyond the frame's {width}x{height} pixels")
    render.use_border = (region.width, region.height) != (width, height)
    # Blender truncates, so the middle of a pixel is safe from rounding.
    render.border_min_x, render.border_max_x = ((x + 0.5) / width for x in (region.x, region.x + region.width))
    render.border_min_y, render.border_max_y = ((y + 0.5) / height for y in (region.y, region.y + region.height))


def run_render(bpy: Any, scene: Any, animation: bool = False) -> None:
    try:
        with interruptible(), printing_progress(bpy, scene):
            if bpy.ops.render.render(animation=animation) != {"FINISHED"}:
                raise CommandError("the render was cancelled")
    except RuntimeError as error:
        raise CommandError(operator_message(error)) from error


def render_frame(bpy: Any, scene: Any, path: Path, request: "RenderRequest") -> None:
    """Render the current frame. If anything fails, `path` stays as it was."""
    from ..engine.blender.request import requesting

    check_writable(path)
    import_oiio()  # if the check of the saved picture lacks it, no render is wasted
    start = time.perf_counter()
    with requesting(scene.name, request):
        run_render(bpy, scene)
    save_picture(bpy, scene, path)
    print(f"Wrote {path} in {time.perf_counter() - start:.1f} s", flush=True)
