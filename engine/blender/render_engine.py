"""The class through which Blender asks for a picture."""

import itertools
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import bpy

from ..render.monitor import Cancelled, RenderError, explain
from ..render.viewport.device_lock import device_lock
from .export.util.text import printable
from .last_reports import FrameRecord

if TYPE_CHECKING:
    from .persistent_data import PersistentData
    from .viewport import Viewport

ENGINE_ID = "WARPATH"

_begun: dict[str, FrameRecord] = {}  # of the frames that Blender is evaluating, by the scene's name


class WarpathEngine(bpy.types.RenderEngine):
    """The render engine that Blender calls.

    One instance serves a 3D view, or all view layers of a frame, and all frames if Persistent Data is on.
    """

    bl_idname = ENGINE_ID
    bl_label = "Warpath"
    bl_use_preview = True
    bl_use_eevee_viewport = True
    bl_use_custom_freestyle = True  # or Blender draws the strokes with EEVEE, which needs a display
    bl_use_shading_nodes_custom = False  # or the Shader Editor disappears
    bl_use_spherical_stereo = True  # or the camera's Stereoscopy panel hides it

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._reported: set[str] = set()
        self._failed = self._is_baking = False
        self._frame: FrameRecord | None = None  # of the frame in hand
        self._viewport: Viewport | None = None
        self.persistent_data: PersistentData | None = None
        # Blender knows a bake's images by the names that the first object's engine gave them.
        self.bake_targets = itertools.count()

    def view_update(self, context: Any, depsgraph: Any) -> None:
        self._live().update(context, depsgraph)

    def view_draw(self, context: Any, depsgraph: Any) -> None:
        self._live().draw(context, depsgraph)

    def view_pause(self, context: Any) -> None:
        self._live().pause(True)

    def view_resume(self, context: Any) -> None:
        self._live().pause(False)

    def update_render_passes(self, scene: Any = None, layer: Any = None) -> None:
        from .layer import pass_sockets

        for name, (channels, socket_type) in pass_sockets(scene, layer).items():
            self.register_pass(scene, layer, name, len(channels), channels, socket_type)

    def render(self, depsgraph: Any) -> None:
        self._guarded(partial(self._render_layer, depsgraph))

    def bake(self, depsgraph: Any, baked: Any, pass_type: str, pass_filter: int, width: int, height: int) -> None:
        def work() -> None:
            from .bake import bake, bake_type
            from .monitor import BlenderMonitor

            frame = self._frame = self._frame or FrameRecord()
            monitor = BlenderMonitor(self, baked.name, self._reported, None, depsgraph.scene.name, frame)
            with device_lock.exclusive(monitor):
                bake(self, depsgraph, baked, bake_type(pass_type, pass_filter), (width, height), monitor)

        self._is_baking = True
        self._guarded(work)

    def render_frame_finish(self) -> None:
        self._failed, self._frame = False, None
        if self._is_baking:
            from .bake_call import end_object

            end_object()

    def _guarded(self, work: Callable[[], None]) -> None:
        """Blender takes an uncaught exception for success and saves the picture, so nothing may get past here."""
        if self._failed:
            return
        try:
            work()
        except Cancelled:
            pass
        except KeyboardInterrupt:
            self._fail("interrupted")
        except Exception as error:
            self._fail(explain(error))

    def _live(self) -> "Viewport":
        from .viewport import Viewport

        self._viewport = self._viewport or Viewport(self)
        return self._viewport

    def _render_layer(self, depsgraph: Any) -> None:
        # Imported here so that enabling the add-on is quick and loads no CUDA.
        from .layer import LayerRender
        from .persistent_data import PersistentData

        if not self.persistent_data:
            self.persistent_data = PersistentData()
            # Blender frees the engine when it wants the kept data gone. Nothing else may hold on to it, then.
            weakref.finalize(self, self.persistent_data.close)
        persistent = depsgraph.scene.render.use_persistent_data and not self.is_preview
        begun = None if self.is_preview else _begun.pop(depsgraph.scene.name, None)
        self._frame = begun or self._frame or FrameRecord()
        layer = LayerRender(weakref.proxy(self), depsgraph, self._reported, self._frame)
        with (
            self.persistent_data.layer(depsgraph, persistent, len(self.get_result().views)),
            device_lock.exclusive(layer.monitor, small=self.is_preview),
        ):
            try:
                layer.run()
            finally:
                del layer.monitor  # which leads back to it, and would keep its scene until the garbage collector runs

    def _fail(self, message: str) -> None:
        self._failed, message = True, printable(message)
        self.error_set(f"Warpath: {message}")  # stays visible in the Image Editor
        self.report({"ERROR"}, f"Warpath: {message}")  # stops the animation and the saving


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _frame_begins(scene: Any, *_: Any) -> None:
    """Blender calls this before it evaluates the scene, and CUDA can start meanwhile."""
    if scene.render.engine != ENGINE_ID:
        return
    _end_bake()
    _begun[scene.name] = FrameRecord()
    from ..device.select import start_cuda
    from .settings import device_choice

    with suppress(RenderError):  # the render reports it
        if device_choice() != "cpu":
            start_cuda()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _end_bake(*_: Any) -> None:
    """Frees what a bake has kept, if Blender stopped it before its last object."""
    if bake_call := sys.modules.get(f"{__package__}.bake_call"):  # loaded with the first bake
        bake_call.end_call()


_AFTER_A_BAKE = (bpy.app.handlers.object_bake_complete, bpy.app.handlers.object_bake_cancel, bpy.app.handlers.load_pre)


def register() -> None:
    bpy.utils.register_class(WarpathEngine)
    bpy.app.handlers.render_pre.append(_frame_begins)
    for handlers in _AFTER_A_BAKE:
        handlers.append(_end_bake)


def unregister() -> None:
    if viewport := sys.modules.get(f"{__package__}.viewport"):  # loaded with the first rendered view
        viewport.close_viewports()
    _end_bake()
    for handlers in _AFTER_A_BAKE:
        handlers.remove(_end_bake)
    bpy.app.handlers.render_pre.remove(_frame_begins)
    bpy.utils.unregister_class(WarpathEngine)
