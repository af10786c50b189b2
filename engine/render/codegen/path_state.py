"""The structs in the queues, whose members depend on the feature flags."""

from collections.abc import Collection

from ...device.layout import FLOAT, UINT, DerivedStruct, Struct, Type, round_up
from ..structs.caustics import PATH_CAUSTICS
from ..structs.film import PASS_WEIGHTS
from ..structs.paths import PATH, SHADOW_RAY
from .features import Feature


def path_state(features: Collection[object], volume_depth: int) -> Struct:
    fields = _carried(Feature.PATH_PASS_WEIGHTS, features, volume_depth)
    if Feature.SHADOW_CAUSTICS in features:
        fields["caustics"] = PATH_CAUSTICS
    return DerivedStruct("PathState", PATH, **fields)


def shadow_state(features: Collection[object], volume_depth: int) -> Struct:
    fields = _carried(Feature.SHADOW_PASS_WEIGHTS, features, volume_depth)
    if Feature.MOTION in features:
        return DerivedStruct("Shadow", SHADOW_RAY, **fields, time=FLOAT)
    return DerivedStruct("Shadow", SHADOW_RAY, "  TIME_MEMBER;\n", **fields)


def _carried(weights: Feature, features: Collection[object], volume_depth: int) -> dict[str, Type | Struct]:
    fields: dict[str, Type | Struct] = {"pass_weights": PASS_WEIGHTS} if weights in features else {}
    if Feature.VOLUMES in features:
        fields["volumes"] = Type("VolumeStack", UINT[round_up(volume_depth, 4)].dtype, 16)
    return fields
