"""The pictures that a render can make beside Combined."""

from dataclasses import dataclass
from enum import IntEnum, auto

from .geometry import AttributeKey, AttributeKind

OCCLUSION_DISTANCE = AttributeKey(AttributeKind.ROLES, "occlusion distance")  # of Fast GI; 0 stands for the world's


class PassKind(IntEnum):
    """The kinds of render pass. Their names are stored in parts and checkpoints."""

    # Each indirect pass follows its direct one.
    DIFFUSE_DIRECT = 0
    DIFFUSE_INDIRECT = auto()
    GLOSSY_DIRECT = auto()
    GLOSSY_INDIRECT = auto()
    TRANSMISSION_DIRECT = auto()
    TRANSMISSION_INDIRECT = auto()
    VOLUME_DIRECT = auto()
    VOLUME_INDIRECT = auto()
    EMISSION = auto()
    ENVIRONMENT = auto()
    LIGHT_GROUP = auto()
    DIFFUSE_COLOR = auto()
    GLOSSY_COLOR = auto()
    TRANSMISSION_COLOR = auto()
    DEPTH = auto()
    MIST = auto()
    POSITION = auto()
    NORMAL = auto()
    UV = auto()
    OBJECT_INDEX = auto()
    MATERIAL_INDEX = auto()
    CRYPTO_OBJECT = auto()
    CRYPTO_MATERIAL = auto()
    CRYPTO_ASSET = auto()
    AOV_COLOR = auto()
    AOV_VALUE = auto()
    OCCLUSION = auto()
    DENOISING_ALBEDO = auto()
    DENOISING_NORMAL = auto()
    DENOISING_SPECULAR_ALBEDO = auto()
    DENOISING_ROUGHNESS = auto()
    DENOISING_DEPTH = auto()
    SHADOW_CATCHER = auto()
    SAMPLE_COUNT = auto()
    VECTOR = auto()
    VOLUME_SCATTER = auto()
    VOLUME_TRANSMIT = auto()
    VOLUME_MAJORANT = auto()
    DENOISING_BACKWARD_MOTION = auto()
    DENOISING_SPECULAR_MOTION = auto()
    RENDER_TIME = auto()

    @property
    def channels(self) -> int:
        return 1 if self in _SCALARS else 4 if self in (*CRYPTOMATTES, PassKind.AOV_COLOR, PassKind.VECTOR) else 3


CRYPTOMATTES = (PassKind.CRYPTO_OBJECT, PassKind.CRYPTO_MATERIAL, PassKind.CRYPTO_ASSET)
_SCALARS = frozenset(
    {
        PassKind.DEPTH,
        PassKind.MIST,
        PassKind.OBJECT_INDEX,
        PassKind.MATERIAL_INDEX,
        PassKind.AOV_VALUE,
        PassKind.DENOISING_ROUGHNESS,
        PassKind.DENOISING_DEPTH,
        PassKind.SAMPLE_COUNT,
        PassKind.VOLUME_MAJORANT,
        PassKind.RENDER_TIME,
    }
)


@dataclass(frozen=True)
class Pass:
    """One render pass.

    Light groups, AOVs and Cryptomattes can have several passes of a kind: its layers, in their order.
    """

    kind: PassKind
    name: str


class Role(IntEnum):
    """What an instance is to the film.

    The first value of an instance's ROLES. The others are its light group, counted from 1, and the Cryptomatte ids of
    its object and its asset.
    """

    ORDINARY = 0
    HOLDOUT = 1
    SHADOW_CATCHER = 2
