"""What the command or a script asks of a render beyond the scene's settings. Blender's operator cannot pass it on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..render.film.render_buffers import RenderBuffers
from ..render.final.checkpoints import CheckpointFolder
from ..scene.arrays import Floats


@dataclass(frozen=True)
class Merged:
    """Sums that stand in for the sampling of one view of one view layer."""

    sums: RenderBuffers
    samples: int
    channels: Mapping[str, str]  # of each pass to show
    metadata: Mapping[str, str]


@dataclass(frozen=True)
class RenderRequest:
    """What the command or a script asks of a render, beyond the scene's settings."""

    subset: range | None = None  # in place of the scene's
    checkpoints: CheckpointFolder | None = None
    merged: Callable[[str, str], Merged] | None = None  # from the names of the view layer and the view
    only_view: str | None = None
    receiver: Callable[[dict[str, Floats]], None] | None = None  # takes the passes in place of Blender
    reported: set[str] | None = None  # the messages that are not to be shown again, in place of the render's own
    metadata: dict[str, str] = field(default_factory=dict)  # which gets the picture's header


_requests: dict[str, RenderRequest] = {}


@contextmanager
def requesting(scene_name: str, request: RenderRequest) -> Iterator[None]:
    """Other scenes, which the compositor may call for, render as they are."""
    _requests[scene_name] = request
    try:
        yield
    finally:
        del _requests[scene_name]


def request_for(scene_name: str) -> RenderRequest:
    return _requests.get(scene_name, RenderRequest())
