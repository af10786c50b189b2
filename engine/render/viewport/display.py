"""The passes that a view can show in place of Combined, and how each becomes colours."""

import numpy as np

from ...scene.arrays import Floats
from ...scene.passes import PassKind
from ..film.passes import DIVISORS
from ..film.picture import COMBINED, Picture

DISPLAYED = "Displayed"  # the name of that pass, in a film that has one
_WITH_ALPHA = frozenset({*DIVISORS, *DIVISORS.values()})  # Combined's. As in Cycles, the others are opaque


def displayed(picture: Picture) -> Floats:
    """RGBA. A pass of one channel is grey."""
    kind: PassKind | None = next((each.kind for each in picture.film.passes if each.name == DISPLAYED), None)
    if kind is None:
        return picture[COMBINED]
    values = picture[DISPLAYED]
    pixels = np.empty((*values.shape[:2], 4), np.float32)
    pixels[..., :3], pixels[..., 3] = values, picture[COMBINED][..., 3] if kind in _WITH_ALPHA else 1
    return pixels
