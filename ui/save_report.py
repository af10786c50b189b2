"""Save Report."""

import json
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ..engine.blender.last_reports import last_reports
from ..engine.device.drafts import write_whole


class WARPATH_OT_save_report(ExportHelper, bpy.types.Operator):
    bl_idname = "warpath.save_report"
    bl_label = "Save Report"
    bl_description = "Write the figures and the advice as JSON, and beside that as a web page"
    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        reports = last_reports[context.scene.name]
        return bool(reports.memory or reports.check)

    def execute(self, context: Any) -> set[str]:
        from ..engine.render.reports.page import OPENING

        reports, path = last_reports[context.scene.name], Path(self.filepath)
        try:
            write_whole(path, json.dumps(reports.as_json(), indent=2).encode() + b"\n")
            path = path.with_name(f"{path.name.removesuffix(self.filename_ext)}.html")
            # The file browser asked only about the JSON.
            if path.exists() and not path.read_bytes().startswith(OPENING.encode()):
                self.report({"WARNING"}, f"The page is not saved, since {path} is there and is no report")
            else:
                write_whole(path, reports.as_page(context.scene.name).encode())
        except OSError as error:
            self.report({"ERROR"}, f"Cannot write {path}: {error.strerror or error}")
            return {"CANCELLED"}
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory((WARPATH_OT_save_report,))
