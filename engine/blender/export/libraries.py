"""Makes the libraries of one export."""

from collections.abc import Callable, Sequence
from typing import Any

from ...render.monitor import Monitor
from ...scene.geometry import AttributeKey, Instances
from ...scene.material import Material
from .geometry.library import GeometryLibrary
from .images.library import ImageLibrary
from .motion.time_cursor import TimeCursor
from .motion.transforms import MovingObjects
from .objects.stages import Arrangement, Shapes
from .shaders.flatten import Flattener
from .shaders.library import MaterialLibrary


class Libraries:
    """The source of an export's geometry, image and material libraries. These read everything afresh."""

    preview = False  # whether it is for a 3D view

    def begin(self, depsgraph: Any, monitor: Monitor) -> Monitor:
        """Returns the monitor that the export is to use."""
        return monitor

    def images(self, depsgraph: Any, monitor: Monitor) -> ImageLibrary:
        return ImageLibrary(monitor, depsgraph)

    def materials(self, images: ImageLibrary, layer_owners: Sequence[Any], monitor: Monitor) -> MaterialLibrary:
        return MaterialLibrary(Flattener(images, layer_owners, monitor), monitor)

    def geometries(
        self, depsgraph: Any, materials: MaterialLibrary, always: list[AttributeKey], monitor: Monitor
    ) -> GeometryLibrary:
        return GeometryLibrary(depsgraph, materials, always, monitor)

    def shapes(self, export: Callable[[], Shapes], materials: MaterialLibrary, cursor: TimeCursor | None) -> Shapes:
        return export()

    def arrangement(self, export: Callable[[], Arrangement], materials: MaterialLibrary) -> Arrangement:
        return export()

    def motion(self, export: Callable[[], MovingObjects], still: Instances, monitor: Monitor) -> MovingObjects:
        return export()

    def finish(self, materials: Sequence[Material]) -> None:
        """The export has succeeded, and its images are complete."""
