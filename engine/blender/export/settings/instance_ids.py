"""What the film needs to know of each instance: holdouts, shadow catchers, light groups and ids."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....scene.arrays import Floats
from ....scene.cryptomatte import matte_id
from ....scene.geometry import AttributeKey, AttributeKind, Instances
from ....scene.passes import OCCLUSION_DISTANCE, Role
from ....scene.settings import Film
from ..util.cycles_settings import cycles_settings


def film_attributes(
    view_layer: Any, prototypes: Sequence[Any], of_prototypes: Callable[..., Floats]
) -> dict[AttributeKey, Floats]:
    """`of_prototypes` spreads a value of each prototype over its instances."""
    attributes = {}
    if view_layer.use_pass_object_index:
        indices = of_prototypes(lambda prototype: prototype.source.pass_index, np.float32)
        attributes[AttributeKey(AttributeKind.OBJECT_INDEX)] = indices

    mattes = view_layer.use_pass_cryptomatte_object or view_layer.use_pass_cryptomatte_asset

    def roles(prototype: Any) -> tuple[float, ...]:
        source, owner = prototype.source, prototype.instancer or prototype.source
        group = 1 + view_layer.lightgroups.find(source.lightgroup or owner.lightgroup)
        ids = (matte_id(source.name), matte_id(asset_name(source))) if mattes else (0, 0)
        return _role(prototype), group, *ids

    if mattes or view_layer.lightgroups or any(_role(prototype) for prototype in prototypes):
        attributes[AttributeKey(AttributeKind.ROLES)] = of_prototypes(roles, np.float32, 4)
    if cycles_settings(view_layer.id_data, {"use_fast_gi": False})["use_fast_gi"]:
        distances = of_prototypes(_occlusion_distance, np.float32)
        if distances.any():
            attributes[OCCLUSION_DISTANCE] = distances
    return attributes


def with_roles(film: Film, instances: Instances) -> Film:
    """Tells the film whether there are shadow catchers."""
    roles = instances.attributes.get(AttributeKey(AttributeKind.ROLES))
    return replace(film, shadow_catcher=roles is not None and bool((roles[:, 0] == Role.SHADOW_CATCHER).any()))


def _occlusion_distance(prototype: Any) -> float:
    owners = filter(None, (prototype.source, prototype.instancer))
    return next(filter(None, (cycles_settings(each, {"ao_distance": 0.0})["ao_distance"] for each in owners)), 0.0)


def asset_name(member: Any) -> str:
    while member.parent is not None:
        member = member.parent
    return str(member.name)


def _role(prototype: Any) -> Role:
    source, owner = prototype.source, prototype.instancer or prototype.source
    if source.type == "LIGHT":
        return Role.ORDINARY
    if prototype.holdout:
        return Role.HOLDOUT
    return Role.SHADOW_CATCHER if source.is_shadow_catcher or owner.is_shadow_catcher else Role.ORDINARY
