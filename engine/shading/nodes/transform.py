"""Nodes that move, turn and scale vectors."""

from typing import Any

import numpy as np

from ..context import NodeContext, Outputs, lowers
from ..value import POINT, Value, declare, literal, parameter
from .expression import (
    DOT,
    OBJECT_TO_WORLD,
    TRANSFORM_DIRECTION,
    TRANSFORM_POINT,
    UNIT,
    WORLD_TO_OBJECT,
    known,
    matrix,
    mode,
)
from .geometry import VIEW_TO_WORLD, WORLD_TO_VIEW

MAPPINGS = {
    "POINT": TRANSFORM_POINT,
    "TEXTURE": TRANSFORM_POINT,
    "VECTOR": TRANSFORM_DIRECTION,
    "NORMAL": declare("float3(Transform, float3)", "safe_normalize(transform_direction({0}, {1}))"),
}
RECIPROCAL = declare("float3 reciprocal_or_zero(float3)")
POINT_MAPPING = declare("Transform point_transform(float3, float3, float3)")
TEXTURE_MAPPING = declare("Transform texture_transform(float3, float3, float3)")
ROTATION_AXES = {
    "AXIS_ANGLE": None,
    "X_AXIS": literal("float3", "make_float3(1, 0, 0)"),
    "Y_AXIS": literal("float3", "make_float3(0, 1, 0)"),
    "Z_AXIS": literal("float3", "make_float3(0, 0, 1)"),
}
TURN = declare("float3 turned(float3, float3, float)")
BY_EULER = declare("float3(float3, float3)", "euler_frame({0}).to_world({1})")
BY_INVERSE_EULER = declare("float3(float3, float3)", "euler_frame({0}).to_local({1})")
# For each space, its transforms to and from the world.
SPACES = {
    "WORLD": None,
    "OBJECT": (OBJECT_TO_WORLD(POINT), WORLD_TO_OBJECT(POINT)),
    "CAMERA": (VIEW_TO_WORLD, WORLD_TO_VIEW),
}
# How each type of vector is carried, and whether by the inverse transform.
CARRIERS = {
    "POINT": (TRANSFORM_POINT, False),
    "VECTOR": (TRANSFORM_DIRECTION, False),
    "NORMAL": (declare("float3(Transform, float3)", "safe_normalize(transform_transposed({0}, {1}))"), True),
}


def _euler_matrix(angles: Any) -> Any:
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    return about_z @ about_y @ about_x


def _mapping_transform(kind: str, location: Value, rotation: Value, scale: Value) -> Value:
    """Worked out here where nothing is linked, which spares every shading point six sines and cosines."""
    numbers = known(location, rotation, scale)
    if numbers is None:
        scale = RECIPROCAL(scale) if kind in ("TEXTURE", "NORMAL") else scale
        return (TEXTURE_MAPPING if kind == "TEXTURE" else POINT_MAPPING)(location, rotation, scale)
    shift, turn, factors = numbers[0], _euler_matrix(numbers[1]), numbers[2]
    if kind in ("TEXTURE", "NORMAL"):
        factors = np.divide(1, factors, out=np.zeros(3), where=factors != 0)
    linear = turn * factors
    return matrix(np.column_stack([linear.T, -linear.T @ shift] if kind == "TEXTURE" else [linear, shift]))


@lowers("Mapping")
def mapping(node: NodeContext) -> Outputs:
    location = node.vector("Location", parameter((0, 0, 0)))
    transform = _mapping_transform(node["vector_type"], location, node.vector("Rotation"), node.vector("Scale"))
    return {"Vector": mode(node, "vector_type", MAPPINGS)(transform, node.vector("Vector"))}


@lowers("VectorRotate")
def rotate(node: NodeContext) -> Outputs:
    centre = node.vector("Center")
    arm = node.vector("Vector") - centre
    if node["rotation_type"] == "EULER_XYZ":
        arm = (BY_INVERSE_EULER if node["invert"] else BY_EULER)(node.vector("Rotation"), arm)
    else:
        axis = mode(node, "rotation_type", ROTATION_AXES) or node.vector("Axis")
        angle = -node.scalar("Angle") if node["invert"] else node.scalar("Angle")
        arm = TURN(arm, axis, angle)
    return {"Vector": arm + centre}


@lowers("VectorTransform")
def change_space(node: NodeContext) -> Outputs:
    value, (carrier, inverse) = node.vector("Vector"), mode(node, "vector_type", CARRIERS)
    source, target = mode(node, "convert_from", SPACES), mode(node, "convert_to", SPACES)
    if source is target:
        return {"Vector": value}
    if source:
        value = carrier(source[inverse], value)
    if target:
        value = carrier(target[not inverse], value)
    return {"Vector": value}


@lowers("Normal")
def normal(node: NodeContext) -> Outputs:
    direction = UNIT(parameter(tuple(node["direction"])))
    return {"Normal": direction, "Dot": DOT(direction, UNIT(node.vector("Normal")))}
