"""Takes over the branched path settings that Cycles had from Blender 2.7x to 2.93. Files keep them to this day."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy

from ..scene.branching import MAX_BRANCHES
from .export.util.cycles_settings import stored_group

COUNTS = ("diffuse", "glossy", "transmission", "subsurface", "volume", "mesh_light")
SWITCHES = ("sample_all_lights_direct", "sample_all_lights_indirect")
OLD_BRANCHED_PATH = 0  # of the enum "progressive"
OLD_PATH = 1
BRANCHING_REMOVED = (3, 0, 0)
# A file holds only the values that were set. These are the last versions in which the default was 4.
FOUR_AA_SAMPLES_UNTIL = (2, 79, 0)
FOUR_WORLD_SAMPLES_UNTIL = (2, 76, 9)


def _file_is_old() -> bool:
    return tuple(bpy.data.version) < BRANCHING_REMOVED


def has_old_settings(scene: Any) -> bool:
    stored = stored_group(scene)
    return any(name in stored for name in ("progressive", "aa_samples", *(f"{count}_samples" for count in COUNTS)))


def _squared_on_disk(scene: Any) -> bool | None:
    """Cycles clears Square Samples as it opens a file, but not in a scene that is only linked. None if unknown."""
    if not (_file_is_old() and Path(bpy.data.filepath).is_file()):
        return None
    with tempfile.TemporaryDirectory(prefix="warpath-") as folder, bpy.data.temp_data() as data:
        copy = shutil.copyfile(bpy.data.filepath, Path(folder, "old.blend"))  # Blender will not link from the open file
        with data.libraries.load(str(copy), link=True) as (present, wanted):
            wanted.scenes = [name for name in present.scenes if name == scene.name]
        return bool(stored_group(wanted.scenes[0]).get("use_square_samples")) if wanted.scenes else None


def take_over(scene: Any) -> list[str]:
    """Fill in the settings of the scene, of its lamps and of its world. Return what the user should know."""
    stored, version, settings = stored_group(scene), tuple(bpy.data.version), scene.warpath
    notes = []
    squared = bool(stored.get("use_square_samples")) or _squared_on_disk(scene)
    if squared is None and "use_square_samples" in stored:
        notes.append("A newer Blender has saved this file and dropped Square Samples, so the counts are not squared")
    power = 2 if squared else 1

    def count(what: str, old: int) -> int:
        wanted: int = max(old, 1) ** power
        if wanted > MAX_BRANCHES:
            notes.append(f"{what} had {wanted} samples, and now has the most there can be, {MAX_BRANCHES}")
        return min(wanted, MAX_BRANCHES)

    for name in COUNTS:
        old = stored.get(f"{name}_samples", 1)
        setattr(settings, f"{name}_samples", count(name.replace("_", " ").capitalize(), old))
    for name in SWITCHES:
        setattr(settings, name, bool(stored.get(name, True)))
    for owner in _lights_and_world(scene):
        default = 4 if owner == scene.world and version <= FOUR_WORLD_SAMPLES_UNTIL else 1
        samples = count(f'"{owner.name}"', stored_group(owner).get("samples", default))
        if owner.library is None:
            owner.warpath.samples = samples
        elif samples != owner.warpath.samples:
            notes.append(f'"{owner.name}" is linked from another file, so its {samples} samples were not set')

    if stored.get("progressive", OLD_PATH) != OLD_BRANCHED_PATH:
        return [*notes, "The file used plain path tracing: the counts apply once you choose Branched Path"]
    settings.integrator = "BRANCHED_PATH"
    camera_samples = stored.get("aa_samples", 4 if version <= FOUR_AA_SAMPLES_UNTIL else 128) ** power
    if hasattr(scene, "cycles"):
        scene.cycles.samples = camera_samples
    else:
        notes.append(f"Enable the Cycles add-on and set Samples to {camera_samples}, the file's AA Samples")
    return notes


def _lights_and_world(scene: Any) -> list[Any]:
    """Lamps may be in instanced collections, which `scene.objects` leaves out."""
    objects, visited = list(scene.objects), set()
    lights: dict[Any, None] = {}
    while objects:
        each = objects.pop()
        if each.type == "LIGHT":
            lights[each.data] = None
        if (collection := each.instance_collection) and collection not in visited:
            visited.add(collection)
            objects += collection.all_objects
    return [*lights, *filter(None, [scene.world])]
