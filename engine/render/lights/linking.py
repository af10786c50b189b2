"""Light and shadow linking, as the kernels read it."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import Instances
from ...scene.light import LINKS
from ...scene.linking import link_masks
from ..monitor import RenderError
from ..structs.lights import INSTANCE_LINKS, LINK_TAG_BITS


def light_rules(links: Floats) -> NDArray[np.uint32]:
    """The rules of a light for its receivers and its blockers, in one word."""
    rules = links[..., 2:4].astype(np.uint32)
    word: NDArray[np.uint32] = rules[..., 0] | rules[..., 1] << np.uint32(LINK_TAG_BITS)
    return word


def upload_links(device: Device, instances: Instances, globals_: NDArray[np.void]) -> None:
    """Receivers with the same exceptions form a set. The first set has none."""
    links = instances.attributes[LINKS]
    masks = link_masks(links)
    exceptions, sets = np.unique(np.append(np.uint64(0), masks[:, 0]), return_inverse=True)
    if len(exceptions) > 1 << LINK_TAG_BITS:
        raise RenderError(f"Light linking can tell at most {1 << LINK_TAG_BITS} combinations of lights apart")
    records = INSTANCE_LINKS.columns(
        len(links), receiver_set=sets[1:], blocker_exceptions=masks[:, 1], rules=light_rules(links)
    )
    globals_["lights"]["has_linked_emitters"] = links[:, 3].any()
    for field, array in (("instance_links", records), ("receiver_exceptions", exceptions)):
        globals_["lights"][field] = device.upload(array, Category.LIGHTS, "light linking").address
