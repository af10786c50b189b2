"""Libraries that remember their last export, and read again only what Blender has flagged since."""

import glob
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...render.monitor import Monitor, WarningRecorder
from ...scene.equality import same
from ...scene.geometry import AttributeKey, Instances, Mesh
from ...scene.graph import Graph, Node
from ...scene.image import AnyImage
from ...scene.material import Material
from .cache import ExportCache, FlatGraph, ImageUse, Stage, uid_of
from .changes import Change
from .geometry.library import GeometryLibrary
from .images.colorspace import luminance_weights
from .images.library import ImageLibrary, chosen_pass
from .libraries import Libraries
from .motion.time_cursor import TimeCursor
from .motion.transforms import MovingObjects
from .objects.stages import Arrangement, Shapes
from .objects.walk import DepsgraphInstances
from .shaders.flatten import Flattener
from .shaders.library import MaterialLibrary

_STILL_SOURCES = ("FILE", "GENERATED", "TILED")


class _Geometries(GeometryLibrary):
    """A geometry library that reuses the meshes of the last export."""

    def __init__(self, kept: ExportCache[Mesh], recorder: WarningRecorder, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._kept, self._recorder = kept, recorder

    def _read(self, source: Any, inputs: Hashable, export: Callable[[], Mesh]) -> Mesh:
        export = partial(self._kept.unless_equal, source, export)
        return self._kept.get(source, (source.name, inputs), export, self._recorder)


class _Images(ImageLibrary):
    """An image library that reuses the images of the last export."""

    def __init__(
        self, kept: ExportCache[AnyImage], recorder: WarningRecorder, monitor: Monitor, depsgraph: Any
    ) -> None:
        super().__init__(monitor, depsgraph)
        self._kept, self._recorder = kept, recorder
        self._blocks = {uid_of(block): block.evaluated_get(depsgraph) for block in bpy.data.images}
        self.uses: list[ImageUse] = []

    def add(self, image: Any, user: Any) -> AnyImage:
        exported, still = super().add(image, user), image.source in _STILL_SOURCES and not any(chosen_pass(user))
        self.uses.append(ImageUse(uid_of(image), exported if still else None))
        return exported

    def add_tiles(self, image: Any) -> dict[int, AnyImage]:
        tiles = super().add_tiles(image)
        self.uses.append(ImageUse(uid_of(image), tiles))
        return tiles

    def still_gives(self, use: ImageUse) -> bool:
        image = self._blocks.get(use.uid)
        if image is None or use.exported is None or image.source not in _STILL_SOURCES:
            return False
        tiled = isinstance(use.exported, dict) and image.source == "TILED"
        return use.exported == (self.add_tiles(image) if tiled else self.add(image, None))

    def wait(self) -> None:
        super().wait()
        damaged = {image for image, decoded in self._decoding if decoded.exception()}
        for made in self._kept.current.values() if damaged else ():
            for key in [key for key, each in made.items() if each.item in damaged]:
                del made[key]  # so that it warns again

    def _export(self, image: Any, path: str, layer_pass: tuple[int, int]) -> AnyImage:
        export = partial(super()._export, image, path, layer_pass)
        if image.is_dirty:  # its pixels come from Blender, and so are complete at once
            export = partial(self._kept.unless_equal, image, export)
        return self._unless_changed(image, (path, layer_pass), [Path(path)], export)

    def _export_tile(self, image: Any, tile: Any) -> AnyImage:
        template = Path(bpy.path.abspath(image.filepath, library=image.library))
        pattern = re.sub("<UDIM>|<UVTILE>", "*", glob.escape(template.name))
        paths = sorted(template.parent.glob(pattern)) if pattern else []
        export = partial(super()._export_tile, image, tile)
        return self._unless_changed(image, tile.number, paths, export)

    def _unless_changed(
        self, image: Any, part: Hashable, paths: list[Path], export: Callable[[], AnyImage]
    ) -> AnyImage:
        """The depsgraph does not list an image that was reloaded, packed or painted."""
        files = [path.stat() for path in paths if path.is_file()]
        saved = [(file.st_mtime_ns, file.st_size) for file in files]
        packed = [(each.packed_file.as_pointer(), each.packed_file.size) for each in image.packed_files]
        key = (part, image.name, image.is_dirty, image.colorspace_settings.name, image.alpha_mode, *saved, *packed)
        trusted = not image.is_dirty and image.source in (*_STILL_SOURCES, "SEQUENCE")
        return self._kept.get(
            image, (key, self._limit.for_image(image), self._cache_settings), export, self._recorder, trusted
        )


class _Flattener(Flattener):
    """A flattener that reuses the graphs of the last export."""

    def __init__(
        self, kept: ExportCache[FlatGraph], images: _Images, layer_owners: Sequence[Any], recorder: WarningRecorder
    ) -> None:
        super().__init__(images, layer_owners, recorder)
        self._kept, self._kept_images, self._recorder = kept, images, recorder
        self._inputs = frozenset(self._aov_names), luminance_weights()

    def flatten(self, owner: Any) -> Graph:
        old = self._kept.previous(owner)
        trusted = old is not None and not old.reads_scene and all(map(self._kept_images.still_gives, old.uses))
        export = partial(self._read, owner)
        return self._kept.get(owner, (owner.name, self._inputs), export, self._recorder, trusted).graph

    def _read(self, owner: Any) -> FlatGraph:
        images = self._kept_images
        images.uses = []
        self._properties.clear()  # or the images in a group would count only for its first user
        graph = super().flatten(owner)
        return FlatGraph(graph, list(images.uses), self.read_scene or any(map(_reads_scene, graph.nodes)))


def _reads_scene(node: Node) -> bool:
    """Whether it holds something that can change without its tree being flagged."""
    return node.kind in ("TexIES", "AmbientOcclusion") or node.properties.get("object_inverse") is not None


class _Materials(MaterialLibrary):
    """A material library that reuses the materials of the last export.

    A material whose graph was kept stays the same object, which is then not compiled again.
    """

    def __init__(self, last: dict[str, Material], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._last = last

    def _store(self, owner: Any, material: Material) -> None:
        old = self._last.get(material.name)
        super()._store(owner, old if old and old.graph is material.graph and same(old, material) else material)


class IncrementalLibraries(Libraries):
    """Libraries that read again only what Blender has flagged.

    They must serve every export from one depsgraph, since Blender clears its flags after each.
    """

    def __init__(self, preview: bool = False) -> None:
        self.preview = preview
        self._meshes, self._images, self._graphs = (
            ExportCache[Mesh](),
            ExportCache[AnyImage](),
            ExportCache[FlatGraph](),
        )
        self._materials: dict[str, Material] = {}
        self._recorder = WarningRecorder(Monitor())
        self._change = Change.SHAPES  # since the last export that succeeded
        self._shapes: Stage[Shapes] | None = None
        self._arrangement: Stage[Arrangement] | None = None
        self._motion: Stage[MovingObjects] | None = None
        self._depsgraph: Any = None

    def begin(self, depsgraph: Any, monitor: Monitor) -> Monitor:
        self.note_updates(depsgraph)
        self._meshes.current, self._images.current, self._graphs.current = {}, {}, {}
        self._depsgraph, self._recorder = depsgraph, WarningRecorder(monitor)
        return self._recorder

    def images(self, depsgraph: Any, monitor: Monitor) -> ImageLibrary:
        return _Images(self._images, self._recorder, monitor, depsgraph)

    def materials(self, images: Any, layer_owners: Sequence[Any], monitor: Monitor) -> MaterialLibrary:
        return _Materials(self._materials, _Flattener(self._graphs, images, layer_owners, self._recorder), monitor)

    def geometries(
        self, depsgraph: Any, materials: MaterialLibrary, always: list[AttributeKey], monitor: Monitor
    ) -> GeometryLibrary:
        self.note_updates(depsgraph)  # it may have gone to the middle of the shutter
        return _Geometries(self._meshes, self._recorder, depsgraph, materials, always, monitor)

    def shapes(self, export: Callable[[], Shapes], materials: MaterialLibrary, cursor: TimeCursor | None) -> Shapes:
        last, self._shapes = self._shapes, None
        inputs = (self._depsgraph.view_layer.name, len(materials.exported), materials.required_attributes())
        if last and last.inputs == inputs and (walked := self._unless_reshaped(last.result.walked)):
            materials.add_again(last.materials)
            if self._change and cursor and cursor.is_off_centre:
                cursor.go_to(0.5)
                self.note_updates(self._depsgraph)
                walked = self._unless_reshaped(walked)
            if walked:
                self._recorder.repeat(last.warnings)
                self._meshes.current = self._meshes.last
                self._shapes = replace(last, result=replace(last.result, walked=walked))
                return self._shapes.result
        self._change, first = Change.SHAPES, inputs[1]
        self._shapes = Stage(*self._recorder.during(export), inputs, materials.owners(first))
        return self._shapes.result

    def _unless_reshaped(self, walked: DepsgraphInstances) -> DepsgraphInstances | None:
        if self._change is Change.ARRANGEMENT:
            return walked.moved(self._recorder)
        return None if self._change else walked

    def arrangement(self, export: Callable[[], Arrangement], materials: MaterialLibrary) -> Arrangement:
        if self._arrangement and not self._change:
            materials.add_again(self._arrangement.materials)
            self._recorder.repeat(self._arrangement.warnings)
        else:
            first, self._arrangement, self._motion = len(materials.exported), None, None
            self._arrangement = Stage(*self._recorder.during(export), None, materials.owners(first))
        return self._arrangement.result

    def motion(self, export: Callable[[], MovingObjects], still: Instances, monitor: Any) -> MovingObjects:
        """Whatever moves within a shutter is flagged when the frame changes, and so has another arrangement."""
        if self._motion and self._motion.inputs is still:
            monitor.repeat(self._motion.warnings)
        else:
            moving, warnings = monitor.during(export)
            self._motion = Stage(moving, warnings, still)
        return self._motion.result

    def finish(self, materials: Sequence[Material]) -> None:
        for kept in (self._meshes, self._images, self._graphs):
            kept.finish()
        self._materials, self._recorder = {each.name: each for each in materials}, WarningRecorder(Monitor())
        self._change, self._depsgraph = Change.NONE, None

    def forget_objects(self) -> None:
        """The next export walks them again, whatever Blender has flagged."""
        self._change, self._shapes, self._arrangement = Change.SHAPES, None, None

    def note_updates(self, depsgraph: Any) -> None:
        for update in depsgraph.updates:
            block, self._change = update.id, max(self._change, Change.of(update))
            if isinstance(block, bpy.types.Object):
                self._meshes.flagged |= {uid_of(block)} if update.is_updated_geometry else set()
            elif isinstance(block, bpy.types.Image):
                self._images.flagged.add(uid_of(block))
            elif isinstance(block, bpy.types.Material | bpy.types.Light | bpy.types.World):
                self._graphs.flagged.add(uid_of(block))
