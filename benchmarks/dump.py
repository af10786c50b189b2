"""Exports .blend files to dumps that replay.py renders without Blender.

    python benchmarks/dump.py OUT_DIR FILE.blend ...

A dump is a pickle for profiling one version of the code. Load only your own.
"""

import argparse
import lzma
import pickle
from pathlib import Path

import bpy

from warpath.engine.blender.export.motion.time_cursor import open_cursor
from warpath.engine.blender.export.scene import export_scene
from warpath.engine.render.monitor import Monitor


def dump(blend: Path, output: Path) -> None:
    class Dumper(bpy.types.RenderEngine):  # type: ignore[misc]
        """Only a render engine is given the depsgraph that a render evaluates."""

        bl_idname = bl_label = "WARPATH_DUMP"
        bl_use_shading_nodes_custom = False

        def render(self, depsgraph: bpy.types.Depsgraph) -> None:
            with open_cursor(self, depsgraph, Monitor()) as cursor:
                scene = export_scene(depsgraph, Monitor(), cursor)
            output.write_bytes(lzma.compress(pickle.dumps(scene), preset=0))

    output.unlink(missing_ok=True)
    bpy.utils.register_class(Dumper)
    bpy.ops.wm.open_mainfile(filepath=str(blend), use_scripts=False, load_ui=False)
    render = bpy.context.scene.render
    render.engine, render.use_compositing, render.use_sequencer = Dumper.bl_idname, False, False
    if hasattr(render, "use_texture_cache"):  # a dump holds its images whole
        render.use_texture_cache = False
    bpy.ops.render.render()
    bpy.utils.unregister_class(Dumper)
    print(f"{output}: {output.stat().st_size / 2**20:.1f} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for file in arguments.files:
        dump(file, arguments.folder / f"{file.stem}.dump")
