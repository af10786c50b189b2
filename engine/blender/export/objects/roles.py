"""What the film needs to know of each instance: holdouts, shadow catchers, light groups and ids."""

from dataclasses import replace

import numpy as np

from ....scene.arrays import Bools, Floats, Ints
from ....scene.cryptomatte import matte_id
from ....scene.geometry import AttributeKey, AttributeKind, Instances
from ....scene.passes import OCCLUSION_DISTANCE, Role
from ....scene.settings import Film
from ..settings.passes import asset_name
from ..util.cycles_settings import cycles_settings
from .walk import Placements


def film_attributes(placed: Placements) -> dict[AttributeKey, Floats]:
    view_layer, attributes = placed.walked.depsgraph.view_layer_eval, {}
    if view_layer.use_pass_object_index:
        indices = placed.of_sources(lambda source: source.pass_index, np.float32)
        attributes[AttributeKey(AttributeKind.OBJECT_INDEX)] = indices[:, None]

    holdouts, catchers = placed.walked.holdouts[placed.owners], shadow_catchers(placed)
    mattes = view_layer.use_pass_cryptomatte_object or view_layer.use_pass_cryptomatte_asset
    if mattes or view_layer.lightgroups or holdouts.any() or catchers.any():
        attributes[AttributeKey(AttributeKind.ROLES)] = roles = np.zeros((len(placed), 4), np.float32)
        roles[catchers, 0], roles[holdouts, 0], roles[:, 1] = Role.SHADOW_CATCHER, Role.HOLDOUT, light_groups(placed)
        if mattes:
            roles[:, 2:] = placed.of_sources(lambda it: (matte_id(it.name), matte_id(asset_name(it))), np.float32, 2)
    if cycles_settings(view_layer.id_data, {"use_fast_gi": False})["use_fast_gi"]:
        distances = placed.of_either(lambda it: cycles_settings(it, {"ao_distance": 0.0})["ao_distance"], np.float32)
        if distances.any():
            attributes[OCCLUSION_DISTANCE] = distances[:, None]
    return attributes


def shadow_catchers(placed: Placements) -> Bools:
    return placed.of_either(lambda each: each.is_shadow_catcher, bool)


def light_groups(placed: Placements) -> Ints:
    """Counted from one, or 0. An object in a group that the view layer lacks does not take its instancer's."""
    groups = placed.walked.depsgraph.view_layer_eval.lightgroups
    return placed.of_either(lambda it: (1 + groups.find(it.lightgroup) or -1) if it.lightgroup else 0, np.int32).clip(0)


def with_roles(film: Film, instances: Instances) -> Film:
    """Tells the film whether there are shadow catchers."""
    roles = instances.attributes.get(AttributeKey(AttributeKind.ROLES))
    return replace(film, shadow_catcher=roles is not None and bool((roles[:, 0] == Role.SHADOW_CATCHER).any()))
