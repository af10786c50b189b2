"""Names as Cryptomatte ids (Friedman and Jones 2015, and the Cryptomatte specification 1.2)."""

import json
import struct
from collections.abc import Iterable, Mapping

_WORD = 0xFFFFFFFF


def _rotated(word: int, bits: int) -> int:
    word &= _WORD
    return (word << bits | word >> 32 - bits) & _WORD


def name_hash(name: str) -> int:
    """MurmurHash3 (x86, 32 bits) with seed 0. Blender's Python has no library for it."""
    data, state = name.encode(errors="surrogateescape"), 0
    for start in range(0, len(data), 4):
        block = data[start : start + 4]
        state ^= _rotated(int.from_bytes(block, "little") * 0xCC9E2D51, 15) * 0x1B873593 & _WORD
        if len(block) == 4:
            state = _rotated(state, 13) * 5 + 0xE6546B64 & _WORD
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B & _WORD
    state = (state ^ state >> 13) * 0xC2B2AE35 & _WORD
    return state ^ state >> 16


def matte_id(name: str) -> float:
    """The hash's bits as a float, with its exponent kept from zero and infinity."""
    bits = name_hash(name)
    exponent = min(max(bits >> 23 & 0xFF, 1), 254)
    return float(struct.unpack("<f", struct.pack("<I", bits & 0x807FFFFF | exponent << 23))[0])


def metadata(layer: str, names: Iterable[str]) -> dict[str, str]:
    """What a compositor needs in the picture's header to find the mattes by name."""
    manifest = {name: f"{name_hash(name):08x}" for name in sorted(set(names))}
    fields = {
        "name": layer,
        "hash": "MurmurHash3_32",
        "conversion": "uint32_to_float32",
        "manifest": json.dumps(manifest, ensure_ascii=False, separators=(",", ":")),
    }
    return {f"cryptomatte/{name_hash(layer) >> 4:07x}/{key}": value for key, value in fields.items()}


def named_ids(header: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """From what `metadata` wrote: for each layer, the id of each name."""
    stems = [
        key.removesuffix("manifest") for key in header if key.startswith("cryptomatte/") and key.endswith("/manifest")
    ]
    return {
        header[f"{stem}name"]: {name: matte_id(name) for name in json.loads(header[f"{stem}manifest"])}
        for stem in stems
    }
