"""What a final render keeps: between frames if Persistent Data is on, and else between the views of one layer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..device.base import Device
from ..render.upload.loader import SceneLoader, persistent_loader
from .export.incremental import IncrementalLibraries
from .export.libraries import Libraries


class PersistentData:
    """The exported scene and the device that a final render keeps between frames or views."""

    def __init__(self) -> None:
        self.libraries = Libraries()
        self._keeps_device = False
        self._held: tuple[str, SceneLoader] | None = None
        self._closing = ExitStack()

    @contextmanager
    def layer(self, depsgraph: Any, persistent: bool, views: int) -> Iterator[None]:
        """A render that fails or is cancelled may have missed Blender's updates, so it leaves nothing behind."""
        if persistent != isinstance(self.libraries, IncrementalLibraries):
            self.close()
            self.libraries = IncrementalLibraries() if persistent else Libraries()
        if isinstance(self.libraries, IncrementalLibraries):
            self.libraries.note_updates(depsgraph)  # even if this layer is not exported
        self._keeps_device = persistent or views > 1
        with ExitStack() as stack:
            stack.callback(self.close)
            yield
            if persistent:
                stack.pop_all()

    @contextmanager
    def device(self, open_device: Callable[[str], Device], choice: str) -> Iterator[Device]:
        if not self._keeps_device:
            with open_device(choice) as device:
                yield device
            return
        if self._held and self._held[0] != choice:
            self._close_device()
        held, self._held = self._held, None
        with self._closing.pop_all() as stack:
            loader = (
                held[1] if held else stack.enter_context(persistent_loader(stack.enter_context(open_device(choice))))
            )
            loader.device.activate()  # each render has a thread of its own
            yield loader.device
            loader.unload()
            loader.device.deactivate()
            self._held, self._closing = (choice, loader), stack.pop_all()

    def close(self) -> None:
        self.libraries = Libraries()
        self._close_device()

    def _close_device(self) -> None:
        self._held = None
        self._closing.close()
