"""Makes the change that a piece of advice names. Nothing is deleted, and no linked data is touched."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ..render.report import Advice
from .export.images.identity import images_like
from .settings import addon_preferences

_Step = Callable[[], None]


class NoRemedy(Exception):
    """The error of advice that only the user can follow. The message says why."""


def follow(advice: Advice, scene: Any) -> None:
    """The file may have been edited since the check, so nothing changes until every step is known to be possible."""
    for step in _STEPS[advice.kind](advice, scene):
        step()


def _own(blocks: Any, name: str) -> Any:
    found = [each for each in blocks if each.name == name] if bpy.data.libraries else [blocks.get(name)]
    if not any(found):
        raise NoRemedy(f'"{name}" is no longer in the file')
    if any(each.library or each.override_library for each in found):
        raise NoRemedy(f'"{name}" is linked, so change it in its own file')
    return found[0]


def _limit_image(advice: Advice, _scene: Any) -> list[_Step]:
    """Images that read one file alike are one on the device, until their limits differ."""
    alike = images_like(_own(bpy.data.images, advice.subjects[0][0]))
    return [partial(setattr, _own(bpy.data.images, each.name).warpath, "size_limit", advice.size) for each in alike]


def _link_meshes(advice: Advice, _scene: Any) -> list[_Step]:
    """The render saw only what its materials read, so all else is compared now."""
    steps: list[_Step] = []
    objects, users = {each.name: each for each in bpy.data.objects}, bpy.data.user_map(key_types={"MESH"})
    for group in advice.subjects:
        first, *others = (_plain_mesh(objects.get(name), name, users) for name in dict.fromkeys(group))
        for mesh in dict.fromkeys(others):
            if mesh.materials[:] != first.materials[:] or mesh.unit_test_compare(mesh=first, threshold=0) != "Same":
                raise NoRemedy(f'"{mesh.name}" and "{first.name}" differ in data that this render does not use')
            steps += [partial(setattr, user, "data", first) for user in users[mesh] if mesh != first]
    return steps


def _plain_mesh(owner: Any, name: str, users: dict[Any, set[Any]]) -> Any:
    if not (owner and owner.type == "MESH"):
        raise NoRemedy(f'"{name}" is not a mesh object')
    mesh = owner.data
    for user in users[mesh]:
        if any(each.library or each.override_library for each in (user, mesh)):
            raise NoRemedy(f'"{user.name}" is linked, so change it in its own file')
        if not isinstance(user, bpy.types.Object) or user.mode != "OBJECT" or user.data != mesh:
            raise NoRemedy(f'"{mesh.name}" is being edited, or is used by more than objects')
        if (
            user.modifiers
            or user.vertex_groups
            or mesh.shape_keys
            or mesh.animation_data
            or set(mesh.keys()) - {"cycles"}
        ):
            raise NoRemedy(f'"{user.name}" has modifiers or data of its own, so instance a collection instead')
    return mesh


def _mute_nodes(advice: Advice, _scene: Any) -> list[_Step]:
    """A node in a group may serve other materials too, and has the same name in each."""
    steps: list[_Step] = []
    for name, *nodes in advice.subjects:
        tree = _own(bpy.data.materials, name).node_tree
        grouped = {node.name for node in _nodes_in_groups(tree)}
        for node in nodes:
            if node in grouped or node not in tree.nodes:
                raise NoRemedy(f'"{node}" is in a node group of "{name}", or is gone')
            steps.append(partial(setattr, tree.nodes[node], "mute", True))
    return steps


def _nodes_in_groups(tree: Any) -> list[Any]:
    trees = [tree]
    for each in trees:
        trees += {inner for node in each.nodes if (inner := getattr(node, "node_tree", None))} - set(trees)
    return [node for each in trees[1:] for node in each.nodes]


def _reset_limits(advice: Advice, scene: Any) -> list[_Step]:
    kernels, preferences = advice.subjects[0], addon_preferences()
    if preferences and any(getattr(preferences.kernels, kernel).registers for kernel in kernels):
        raise NoRemedy("The limit is in the add-on's preferences, which have no undo")
    steps: list[_Step] = [partial(setattr, getattr(scene.warpath.kernels, each), "registers", 0) for each in kernels]
    return [*steps, partial(setattr, scene.warpath, "register_limit", 0)]


_STEPS = {
    "image size": _limit_image,
    "equal meshes": _link_meshes,
    "costly node": _mute_nodes,
    "register limit": _reset_limits,
}
