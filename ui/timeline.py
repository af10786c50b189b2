"""The panel that shows where the wait for the last frame went."""

from typing import Any

import bpy

from ..engine.blender.last_reports import last_reports
from ..engine.render.timeline import Phase
from .layout import Panel, bars, paragraph


class WARPATH_RENDER_PT_timeline(Panel, bpy.types.Panel):
    bl_label = "Timeline"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        if not (report := last_reports[context.scene.name].timeline):
            paragraph(self.layout, context, "Render a frame to see where the time goes.")
            return
        seconds = {Phase[name.upper()].value: each for name, each in report.seconds.items()}
        self.layout.label(text=f"The last frame took {sum(seconds.values()):.2f} s", translate=False)
        bars(self.layout, seconds, "{:.2f} s".format)


register, unregister = bpy.utils.register_classes_factory((WARPATH_RENDER_PT_timeline,))
