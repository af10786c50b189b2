"""How much of the objects' export one of Blender's updates undoes."""

from enum import IntEnum
from typing import Any

_OF_NO_CONCERN = {"ACTION", "CAMERA", "IMAGE", "NODETREE", "WORLD"}  # but through the objects that they flag


class Change(IntEnum):
    """Each undoes the export's stage of that name, and those before it in this order."""

    NONE = 0
    ARRANGEMENT = 1
    SHAPES = 2

    @staticmethod
    def of(update: Any) -> "Change":
        block = update.id
        if block.id_type in _OF_NO_CONCERN:
            return Change.NONE
        if block.id_type != "OBJECT":
            return Change.ARRANGEMENT if block.id_type == "LIGHT" else Change.SHAPES
        if block.type == "CAMERA":
            return Change.NONE
        moved = (update.is_updated_transform or update.is_updated_shading) and not update.is_updated_geometry
        return Change.ARRANGEMENT if moved or block.type == "LIGHT" else Change.SHAPES
