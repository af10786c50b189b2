"""The files that Blender reads by itself, and leaves out of a render without a word to the engine."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from .export.util.text import printable, read_text

BUILT_IN_FONT = "<builtin>"


def missing_files(scene: Any) -> Iterator[str]:
    """A warning for each that the scene draws on. The export finds the images and the volumes."""
    for block in _used_by(scene):
        if block.is_missing:
            yield printable(f'"{block.name}" is missing from the library {_path(None, block.library)}.')
        for kind, owner in _file_owners(block):
            if not Path(path := _path(block.library, owner)).is_file():
                yield printable(f'{kind} "{block.name}" needs the file {path}, which is missing.')


def _used_by(scene: Any) -> list[Any]:
    uses: dict[Any, list[Any]] = {}
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses.setdefault(user, []).append(block)
    found, seen = [scene], {scene}
    for block in found:
        found += (new := [each for each in uses.get(block, ()) if each not in seen])
        seen.update(new)
    return found


def _file_owners(block: Any) -> list[tuple[str, Any]]:
    if isinstance(block, bpy.types.CacheFile):
        return [] if block.is_sequence else [("Cache", block)]
    if isinstance(block, bpy.types.VectorFont):
        return [] if block.packed_file or read_text(block, "filepath") == BUILT_IN_FONT else [("Font", block)]
    if isinstance(block, bpy.types.Object):
        return [("Object", each) for each in block.modifiers if each.type == "MESH_CACHE" and each.show_render]
    tree = block if isinstance(block, bpy.types.NodeTree) else getattr(block, "node_tree", None)
    profiles = [node for node in (tree.nodes if tree else ()) if node.type == "TEX_IES" and node.mode == "EXTERNAL"]
    return [("The IES node of", node) for node in profiles if node.outputs[0].is_linked and not node.mute]


def _path(library: Any, owner: Any) -> str:
    return str(bpy.path.abspath(owner.filepath, library=library)).replace("\\", "/")
