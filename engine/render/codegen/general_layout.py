"""What a scene tells the general kernels: its flags, and the sizes of its queues and of each thread's row."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ...device.layout import round_up
from ...shading.bytecode import INPUT_WORDS, WORDS, bytecode
from ..materials.materials import PARTS
from ..options import Options
from ..structs.general import GENERAL, VOLUME_ROOM
from .analysis import Analysis
from .features import Feature
from .general import FEATURE_BITS, ONLY_SPECIALISED
from .limits import max_lobes, volume_depth
from .path_state import path_state, shadow_state

MEASURED_PARTS = ("emission", "volume", "displacement")
STACK_ENTRY_WORDS = 2
LINE_WORDS = 16  # rows that share a cache line would slow the CPU's threads


def beyond_general(analysis: Analysis, options: Options, parts: Collection[str] = PARTS) -> str | None:
    """What keeps the general kernels from running these parts of the scene's programs, if anything does."""
    for (index, part), shader in analysis.materials.shaders.items():
        if part in parts and not bytecode(shader.function):
            return f'the graph of "{analysis.materials.materials[index].name}" is too large for the general kernels'
    for feature, reason in ONLY_SPECIALISED.items():
        if "surface" in parts and feature in analysis.features:
            return reason
    if "surface" in parts and volume_depth(analysis, options) > VOLUME_ROOM:
        return f"the general kernels have room for only {VOLUME_ROOM} volumes around a point"
    return None


def measuring_record(analysis: Analysis) -> NDArray[np.void]:
    return _record(analysis, MEASURED_PARTS, 0, 0)


def sampling_record(analysis: Analysis, options: Options, stack_depth: int) -> NDArray[np.void]:
    depth = volume_depth(analysis, options) if Feature.VOLUMES in analysis.features else 0
    path, shadow = (state(analysis.features, depth) for state in (path_state, shadow_state))
    record = _record(analysis, PARTS, stack_depth, max_lobes(analysis.materials.surfaces, options))
    record["volume_depth"], record["shadow_time_at"] = depth, shadow.offsets.get("time", 0)
    record["path_size"], record["path_volumes_at"] = path.dtype.itemsize, path.offsets.get("volumes", 0)
    record["shadow_size"], record["shadow_volumes_at"] = shadow.dtype.itemsize, shadow.offsets.get("volumes", 0)
    return record


def _record(analysis: Analysis, parts: Collection[str], stack_depth: int, lobes: int) -> NDArray[np.void]:
    """It lacks only the buffer of rows."""
    slots = max((each.words for each in analysis.materials.bytecodes(parts).values() if each), default=INPUT_WORDS)
    lobes_at = round_up(STACK_ENTRY_WORDS * stack_depth, 4)
    slots_at = lobes_at + WORDS["Lobe"] * lobes
    bits = sum(1 << FEATURE_BITS[feature] for feature in analysis.features)
    return GENERAL(
        features=np.frombuffer(bits.to_bytes(GENERAL.dtype["features"].itemsize, "little"), np.uint32),
        row_words=round_up(slots_at + slots, LINE_WORDS),
        lobes_at=lobes_at,
        slots_at=slots_at,
        stack_depth=stack_depth,
        max_lobes=lobes,
    )
