"""The layers and passes of an EXR file, in the order in which Blender numbers them."""

from collections.abc import Sequence
from dataclasses import dataclass

# These passes come first. The others stay in the order of the file.
_FIRST_PASSES = (
    *("Combined", "Depth", "Shadow", "Ambient Occlusion", "Normal", "Vector", "Object Index", "UV", "Mist"),
    *("Emission", "Environment", "Material Index"),
    *(
        f"{lobe} {part}"
        for lobe in ("Diffuse", "Glossy", "Transmission", "Subsurface")
        for part in ("Direct", "Indirect", "Color")
    ),
)
_CHANNEL_ORDER = "RGBXYZWUVA"


@dataclass(frozen=True)
class LayerPass:
    """Where one pass is in a file."""

    part: int
    channels: tuple[int, ...]
    is_color: bool


def find_pass(parts: Sequence[tuple[str, Sequence[str]]], layer: int, number: int) -> LayerPass | None:
    """`parts` are the name of each part and those of its channels. None if the file has no layers."""
    if len(parts) == 1 and not any("." in name for name in parts[0][1]):
        return None
    layers: dict[str, dict[str, list[tuple[str, int, int]]]] = {}
    for part, (prefix, names) in enumerate(parts):
        for channel, name in sorted(enumerate(names), key=lambda each: each[1]):
            whole = name if len(parts) == 1 or name.startswith(prefix) else f"{prefix}.{name}"
            path, _, letter = whole.rpartition(".")
            layer_name, _, pass_name = path.rpartition(".")
            pass_name = pass_name or ("Combined" if letter in tuple("RGBA") else "Depth" if letter == "Z" else letter)
            layers.setdefault(layer_name, {}).setdefault(pass_name, []).append((letter.upper()[:1], part, channel))
    passes = list(layers.values())[layer if layer < len(layers) else 0]
    ordered = sorted(passes, key=lambda name: (*_FIRST_PASSES, name).index(name))
    found = passes[ordered[number if number < len(ordered) else 0]]
    found = sorted((each for each in found if each[1] == found[0][1]), key=lambda it: _CHANNEL_ORDER.find(it[0]))[:4]
    return LayerPass(found[0][1], tuple(channel for *_, channel in found), len(found) > 2 and found[0][0] == "R")
