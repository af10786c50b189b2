"""Lamps, emitters, the world and the light tree."""

from enum import IntFlag

from ...device.layout import FLOAT, FLOAT3, FLOAT4, UINT, UINT64, Struct, Type, members, pointer
from ...scene.light import LampKind
from .geometry import TRANSFORM

LIGHT_TREE_WIDTH = 8
LINK_TAG_BITS = 8


class LampFlag(IntFlag):
    """The switches of a lamp."""

    SPHERE = 1
    ELLIPSE = 2
    CASTS_SHADOW = 4
    MIS = 8
    SYNTHETIC = 16  # it is not in the footage, so a shadow catcher shows its light
    SKEWED = 32  # its edges are not at right angles
    CAUSTIC = 64
    PARALLEL = 128  # an area lamp with no spread
    UNNORMALIZED = 256


class LightLink(IntFlag):
    """The top bits of a light node's link. The rest is its first child, or a leaf's light."""

    LEAF = 1 << 31
    TWO_SIDED = 1 << 30
    DISTANT = 1 << 29
    LAMPS = 1 << 28  # local lamps are beneath it
    TRIANGLES = 1 << 27
    FLAGS = 31 << 27


LAMP = Struct(
    "Lamp",
    16,
    position=FLOAT3,
    kind=UINT,
    radiance=FLOAT3,  # for a lamp without size, intensity or irradiance
    flags=UINT,
    direction=FLOAT3,
    radius=FLOAT,
    axis_u=FLOAT3,  # area: its edges. spot: with axis_w, the rows that take a direction to lamp space
    one_minus_cos=FLOAT,  # of half the cone: a spot's, a sun's, or an area lamp's spread
    axis_v=FLOAT3,
    edge_scale=FLOAT,  # spot: 1 / the width of its soft edge. area: normalises the spread, or 0
    axis_w=FLOAT3,
    tan_spread=FLOAT,
    material=UINT,
    visibility=UINT,
    max_bounces=UINT,
    node=UINT,
    samples=UINT,  # when a branched path samples all lights
    group=UINT,
    index=UINT,
    rules=UINT,  # of light and shadow linking
)
LAMP_SPACE = Struct("LampSpace", to_world=TRANSFORM, to_object=TRANSFORM)
INSTANCE_LINKS = Struct("InstanceLinks", 8, blocker_exceptions=UINT64, receiver_set=UINT, rules=UINT)
EMITTER = Struct("Emitter", 16, a=FLOAT3, triangle=UINT, b=FLOAT3, instance=UINT, c=FLOAT3, material=UINT)
LIGHT_NODE = Struct(
    "LightNode",
    16,
    center=FLOAT3,
    radius=FLOAT,
    # Pairs of bfloat16. Towards v, the share of the intensity is axis . v + spread + depth * radius / distance.
    axis_xy=UINT,
    axis_z_spread=UINT,
    intensity_depth=UINT,
    link=UINT,
)
LIGHT_POWERS = Struct("LightPowers", 16, of=FLOAT[LIGHT_TREE_WIDTH])
WORLD = Struct(
    "World",
    row_cdf=pointer(FLOAT),
    column_cdfs=pointer(FLOAT),
    width=UINT,
    height=UINT,
    material=UINT,
    visibility=UINT,
    max_bounces=UINT,
    node=UINT,
    samples=UINT,  # when a branched path samples all lights
    group=UINT,
    disc_direction=FLOAT3,  # of a sky's sun, which is too small for the map
    disc_one_minus_cos=FLOAT,
    disc_share=FLOAT,  # of the samples that the portals leave
    portals=pointer(LAMP),
    portal_count=UINT,
    portal_share=FLOAT,
)
LIGHTS = Struct(
    "Lights",
    nodes=pointer(LIGHT_NODE),
    parents=pointer(UINT),  # of each group of siblings
    powers=pointer(LIGHT_POWERS),  # likewise
    hedged=UINT,  # see light_importance()
    distant_weight=FLOAT,
    lamps=pointer(LAMP),  # suns first
    lamp_count=UINT,
    suns=UINT,
    lamp_spaces=pointer(LAMP_SPACE),  # these two only if a lamp has a graph
    lamp_attributes=pointer(FLOAT4),  # [lamp, slot]
    emitters=pointer(EMITTER),
    emitter_nodes=pointer(UINT),
    emitter_ranks=pointer(UINT),  # of each triangle among the emissive ones of its mesh
    instance_links=pointer(INSTANCE_LINKS),
    receiver_exceptions=pointer(UINT64),  # of each set of receivers
    flat_chances=pointer(FLOAT),  # of each node; see lights/flat_choice.py
    first_flat_bounce=UINT,
    has_linked_emitters=UINT,  # whether a mesh has shadow linking
)


GLOBAL_FIELDS: dict[str, Type | Struct] = {"lights": LIGHTS, "world": WORLD}
CONSTANTS = {
    "LIGHT_TREE_WIDTH": LIGHT_TREE_WIDTH,
    "LINK_TAG_BITS": LINK_TAG_BITS,
    **members("LAMP", LampKind),
    **members("LAMP", LampFlag),
    **members("LINK", LightLink),
}
