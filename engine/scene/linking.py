"""Reads the light and shadow linking of a scene's instances and lamps."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .light import LINK_MASK_BITS, LINKS
from .scene import Scene


def has_shadow_linking(scene: Scene) -> bool:
    attributes = [scene.instances.attributes, scene.lamps.attributes]
    return any(each[LINKS][..., 3].any() for each in attributes if LINKS in each)


def blocked_by(lamp_links: Floats, links: Floats) -> bool:
    """Whether the instance with these links casts the lamp's shadows."""
    number, only_exceptions = divmod(int(lamp_links[3]), 2)
    return not number or int(link_masks(links[None])[0, 1]) >> number & 1 == only_exceptions


def link_masks(links: Floats) -> NDArray[np.uint64]:
    """(objects, 2): the receiver and the blocker collections to which each is an exception."""
    pairs = np.delete(links, (2, 3), axis=1).astype(np.uint64)
    masks = pairs[:, :2]
    for word in range(1, pairs.shape[1] // 2):
        masks |= pairs[:, 2 * word : 2 * word + 2] << np.uint64(word * LINK_MASK_BITS)
    return masks
