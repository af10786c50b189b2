"""Rendered shading in one 3D view. All of this runs on Blender's main thread, and none of it waits for the device."""

from typing import Any

import bpy
import gpu
from gpu_extras.presets import draw_texture_2d

from ..render.monitor import Monitor, explain
from ..render.options import Options
from ..render.viewport.session import Picture, Request, State, ViewportSession
from ..scene.equality import same
from ..scene.scene import Scene
from ..scene.settings import Region
from .export.settings.shading import ViewShading, export_shading
from .export.util.text import printable
from .export.viewport import ViewportExport
from .settings import device_choice, render_options
from .view_framing import frame_view

POLL_SECONDS = 1 / 120
IDLE_POLL_SECONDS = 0.1
PAUSED_BY_CYCLES = "view_pause" not in bpy.types.RenderEngine.bl_rna.functions  # whose button it is before Blender 5.3

# Each until its session has freed the device, which can be after Blender has freed its engine.
viewports: set["Viewport"] = set()


class _Warnings(Monitor):
    """A monitor that collects the warnings of a view's export."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


class Viewport:
    """Rendered shading in one 3D view."""

    def __init__(self, engine: Any) -> None:
        self.session: ViewportSession | None = None
        self.request: Request | None = None
        self.drawn: State | None = None
        self._engine, self._export = engine, ViewportExport()
        self._scene: Scene | None = None
        self._options, self._device, self._shading = Options(), "", ViewShading()
        self._problem = ""  # with the export
        self._paused = False
        self._warnings: dict[str, None] = {}  # of the last export
        self.notes: list[str] = []  # all warnings, as last drawn
        self._printed: set[str] = set()
        self._texture: tuple[Picture, Any] | None = None
        self._timer = self._poll  # Blender knows a timer by its identity
        viewports.add(self)
        bpy.app.timers.register(self._timer, persistent=True)

    def update(self, context: Any, depsgraph: Any) -> None:
        warnings = _Warnings()
        try:
            self._shading = export_shading(context.space_data.shading)
            self._scene, self._problem = self._export.update(depsgraph, warnings, self._shading), ""
            self._options, self._device = render_options(depsgraph.scene), device_choice()
        except Exception as error:
            self._scene, self._problem = None, f"Error: {explain(error)}"
        self._warnings = dict.fromkeys(warnings.messages)
        self._engine.tag_redraw()

    def draw(self, context: Any, depsgraph: Any) -> None:
        if not (self._scene or self._problem):
            self.update(context, depsgraph)
        elif export_shading(context.space_data.shading) != self._shading:  # which is not in the depsgraph
            self._engine.tag_update()
        cycles = getattr(context.scene, "cycles", None)
        if PAUSED_BY_CYCLES and cycles and cycles.preview_pause != self._paused:
            self.pause(cycles.preview_pause)
        self.drawn = state = self.session.state if self.session else State()
        status = self._problem
        try:
            pixel_size = self._engine.get_preview_pixel_size(depsgraph.scene)
            framing = frame_view(context, depsgraph, pixel_size)
        except Exception as error:
            framing, status = None, f"Error: {explain(error)}"
        if self._scene and framing:
            self._show(Request(self._scene, framing.view, self._options, self._device))
            status = state.status
            if state.picture:
                self._blit(state.picture, framing.place, depsgraph.scene)
        self._report(
            status, [*self._warnings, *state.notes, *_ignored_settings(context.space_data, context.region_data)]
        )

    def pause(self, paused: bool) -> None:
        self._paused = paused
        if self.session:
            self.session.pause(paused)

    def close(self) -> None:
        """Waits for the device to be freed."""
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
        if self.session:
            self.session.close()
            self.session.join()
        self._let_go()

    def _show(self, request: Request) -> None:
        if self.request and request.scene is self.request.scene and same(request, self.request):
            return
        self.request = request
        if self.session:
            self.session.show(request)
        else:
            self.session = ViewportSession(request, self._paused)
        # An idle timer would hold the first picture back.
        bpy.app.timers.unregister(self._timer)
        bpy.app.timers.register(self._timer, first_interval=POLL_SECONDS, persistent=True)

    def _blit(self, picture: Picture, place: Region, scene: Any) -> None:
        if not (self._texture and self._texture[0] is picture):
            height, width = picture.pixels.shape[:2]
            data = gpu.types.Buffer("FLOAT", picture.pixels.size, picture.pixels.ravel())
            self._texture = picture, gpu.types.GPUTexture((width, height), format="RGBA32F", data=data)
        gpu.state.blend_set("ALPHA_PREMULT")
        self._engine.bind_display_space_shader(scene)
        draw_texture_2d(self._texture[1], (place.x, place.y), place.width, place.height)
        self._engine.unbind_display_space_shader()
        gpu.state.blend_set("NONE")

    def _report(self, status: str, notes: list[str]) -> None:
        self.notes = list(map(printable, notes))
        for note in notes:
            if note not in self._printed:
                self._printed.add(note)
                print(f"Warpath: {printable(note)}")
        count = f"{len(notes)} warning{'s' * (len(notes) > 1)} under Render > Warpath" if notes else ""
        self._engine.update_stats("", printable(" | ".join(filter(None, [status, count]))))

    def _poll(self) -> float | None:
        """Only this thread may touch the engine. Blender tells that it has freed one only by failing to find it."""
        try:
            self._engine.path_resolve("is_preview")
        except ReferenceError:
            return self._wind_down()
        state = self.session.state if self.session else None
        if state and state is not self.drawn:
            self._engine.tag_redraw()
        finished = state and state.picture and state.picture.request is self.request and state.picture.is_final
        return IDLE_POLL_SECONDS if finished or self._paused or not state else POLL_SECONDS

    def _wind_down(self) -> float | None:
        if self.session:
            self.session.close()
            if self.session.running:
                return IDLE_POLL_SECONDS
        self._let_go()
        return None

    def _let_go(self) -> None:
        """The garbage collector would free these late, and on any thread."""
        self.session = self.request = self.drawn = self._scene = self._texture = None
        self._export = ViewportExport()
        viewports.discard(self)


def _ignored_settings(space: Any, region_3d: Any) -> list[str]:
    in_use = {
        "local view": space.local_view,
        "a local choice of collections": space.use_local_collections,
        "a clipping region": region_3d.use_clip_planes,
    }
    return [f"The viewport does not support {name} yet, and ignores it." for name, used in in_use.items() if used]


def close_viewports() -> None:
    for viewport in list(viewports):
        viewport.close()
