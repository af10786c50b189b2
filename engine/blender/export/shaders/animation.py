"""Finds the sockets of a node tree whose values are keyed or driven."""

from contextlib import suppress
from typing import Any


def animated_sockets(tree: Any) -> set[Any]:
    data, sockets = tree.animation_data, set[Any]()
    if data is None:
        return sockets
    users = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
    for curve in [*data.drivers, *(curve for user in users if user.action for curve in _curves(user))]:
        socket, _, field = curve.data_path.rpartition(".")
        if field == "default_value":
            with suppress(ValueError):  # its node is gone
                sockets.add(tree.path_resolve(socket))
    return sockets


def _curves(user: Any) -> list[Any]:
    if not hasattr(user, "action_slot"):  # before Blender 4.4
        return list(user.action.fcurves)
    bags = (bag for layer in user.action.layers for strip in layer.strips for bag in strip.channelbags)
    return [curve for bag in bags if bag.slot == user.action_slot for curve in bag.fcurves]
