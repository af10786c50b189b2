"""The limits that the Simplify panel puts on the size of textures."""

import math
from dataclasses import dataclass
from typing import Any

from .cycles_settings import SCENE_DEFAULTS, cycles_settings


@dataclass(frozen=True)
class TextureLimit:
    scale: float = 1.0
    longest_side: float = math.inf

    @staticmethod
    def of(depsgraph: Any) -> "TextureLimit":
        if not depsgraph.scene_eval.render.use_simplify:
            return TextureLimit()
        cycles = cycles_settings(depsgraph.scene_eval, SCENE_DEFAULTS)
        suffix = "_render" if depsgraph.mode == "RENDER" else ""
        limit = cycles[f"texture_limit{suffix}"]
        return TextureLimit(cycles[f"texture_resolution{suffix}"], math.inf if limit == "OFF" else int(limit))

    def divisor(self, height: int, width: int) -> int:
        """The least power of two that makes an image small enough."""
        return 1 << math.ceil(math.log2(max(1 / self.scale, max(height, width) / self.longest_side, 1)))
