"""When the film is exposed, and how the camera moves meanwhile."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats


@dataclass(frozen=True, eq=False)
class Shutter:
    """The shutter, and the camera's motion while it is open.

    The camera's changes are relative to the scene's camera, so they hold for each eye of a stereo pair.
    """

    openness: Floats  # at even steps from opening to closing
    row_exposure: float  # the share of that time for which one row is exposed; under 1 for a rolling shutter
    camera_track: Floats  # (an odd number of even steps, 3, 4): applied to the camera in world space
    camera_zooms: tuple[float, float, float]  # the scale of its window at the start, the middle and the end
    blurs: bool = True  # else it spans the frames before and after, for the Vector pass alone
    flow_time: float = 0.5  # at which volumes with a velocity are where their grids say

    @property
    def camera_moves(self) -> bool:
        return bool(np.any(self.camera_track != self.camera_track[0])) or len(set(self.camera_zooms)) > 1
