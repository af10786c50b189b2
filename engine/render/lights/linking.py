"""Light and shadow linking, as the kernels read it."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import Instances
from ...scene.light import LINK_MASK_BITS, LINKS, Lamp
from ...scene.scene import Scene
from ..monitor import RenderError
from ..structs.lights import INSTANCE_LINKS, LINK_TAG_BITS


def light_rules(links: Floats) -> NDArray[np.uint32]:
    """The rules of a light for its receivers and its blockers, in one word."""
    rules = links[..., 2:4].astype(np.uint32)
    word: NDArray[np.uint32] = rules[..., 0] | rules[..., 1] << np.uint32(LINK_TAG_BITS)
    return word


def has_shadow_linking(scene: Scene) -> bool:
    attributes = [scene.instances.attributes, *(lamp.attributes for lamp in scene.lamps)]
    return any(each[LINKS][..., 3].any() for each in attributes if LINKS in each)


def blocked_by(lamp: Lamp, links: Floats) -> bool:
    """Whether the instance with these links casts the lamp's shadows."""
    number, only_exceptions = divmod(int(lamp.attributes[LINKS][3]), 2)
    return not number or int(_masks(links[None])[0, 1]) >> number & 1 == only_exceptions


def _masks(links: Floats) -> NDArray[np.uint64]:
    """(objects, 2): the receiver and the blocker collections to which each is an exception."""
    pairs = np.delete(links, (2, 3), axis=1).astype(np.uint64)
    masks = pairs[:, :2]
    for word in range(1, pairs.shape[1] // 2):
        masks |= pairs[:, 2 * word : 2 * word + 2] << np.uint64(word * LINK_MASK_BITS)
    return masks


def upload_links(device: Device, instances: Instances, globals_: NDArray[np.void]) -> None:
    """Receivers with the same exceptions form a set. The first set has none."""
    links = instances.attributes[LINKS]
    masks = _masks(links)
    exceptions, sets = np.unique(np.append(np.uint64(0), masks[:, 0]), return_inverse=True)
    if len(exceptions) > 1 << LINK_TAG_BITS:
        raise RenderError(f"Light linking can tell at most {1 << LINK_TAG_BITS} combinations of lights apart")
    records = INSTANCE_LINKS.columns(
        len(links), receiver_set=sets[1:], blocker_exceptions=masks[:, 1], rules=light_rules(links)
    )
    globals_["lights"]["has_linked_emitters"] = links[:, 3].any()
    for field, array in (("instance_links", records), ("receiver_exceptions", exceptions)):
        globals_["lights"][field] = device.upload(array, Category.LIGHTS, "light linking").address
