"""The camera, the film, and the batches in which it is sampled."""

from enum import IntEnum, IntFlag

from ...device.layout import FLOAT, FLOAT2, FLOAT3, FLOAT4, UINT, UINT64, Struct, Type, members, pointer
from ...scene.camera import Projection
from ...scene.passes import PassKind, Role
from .geometry import POSE, TRANSFORM

FILTER_TABLE_STEPS = 1024
SHUTTER_TABLE_STEPS = 256
ARTEFACT_CELLS = 8  # along each side of the frame
TIME_SLOTS = 32  # so that the lanes of a warp add to different sums
STRIP_ROWS = 8  # a batch goes through the picture in strips this high


class TracePurpose(IntEnum):
    """What the paths of a batch are for."""

    PICTURE = 0
    OCCLUSION_PASS = 1
    ADDED_OCCLUSION = 2
    UNSHADOWED_CATCHER = 3  # shadow catchers, lit as if nothing else were there


class PassFlag(IntFlag):
    """What has happened to a path."""

    DESCRIBED = 1  # it has met the surface that the data passes show
    CAUGHT = 2  # by a shadow catcher
    THROUGH = 4  # its first bounce crossed the surface
    VOLUME = 8  # its first bounce was in a volume
    REPLAYED = 16  # its hit is being shaded again for another branch
    MONOCHROME = 32  # dispersion has left it one wavelength
    CROSSED_VOLUME = 64  # before its first bounce
    SCATTERED = 128  # of a shadow ray: its light is for the Volume Scatter pass
    REFLECTS_SHARPLY = 256  # its last surface left some of the denoiser's features to the next


class ArtefactSum(IntEnum):
    """What the watch for Cycles' artefacts sums. Each indirect sum follows its direct one."""

    LIGHT = 0  # all of it
    SECOND_LAMP = 1  # what bounces find of a lamp that coincides with another
    CLAMP_IN_VOLUME = 2  # by how much the clamp's effect on light samples may differ
    INDIRECT_CLAMP_IN_VOLUME = 3
    CLAMP_OF_CHOICE = 4
    INDIRECT_CLAMP_OF_CHOICE = 5
    CHOICES = 6  # light samples on surfaces where several lights compete
    INDIRECT_CHOICES = 7
    CLAMPED_CHOICES = 8
    INDIRECT_CLAMPED_CHOICES = 9


class CatcherLayer(IntEnum):
    """The layers of the shadow catcher's buffer."""

    MATTE = 0  # the paths that met no catcher
    UNSHADOWED = 1


CAMERA = Struct(
    "Camera",
    to_world=TRANSFORM,
    to_camera=TRANSFORM,
    window=FLOAT4,
    orthographic=UINT,
    clip_start=FLOAT,
    clip_length=FLOAT,
    focus_distance=FLOAT,
    aperture=FLOAT2,
    blades=UINT,
    blade_rotation=FLOAT,
    projection=UINT,
    widest_angle=FLOAT,
    shift=FLOAT2,
    polynomial=FLOAT[5],
    eye_offset=FLOAT,
    inverse_convergence=FLOAT,
    pole=FLOAT3,
    pole_merge=FLOAT2,
)
SHUTTER = Struct(
    "Shutter",
    times=pointer(FLOAT),  # the inverse of the shutter curve's distribution
    row_delay=FLOAT,  # of a rolling shutter: what each row adds to the time
    camera_poses=pointer(POSE),
    camera_pose_count=UINT,
    zooms=FLOAT2,  # the window's scale as the shutter opens and closes
)
FILM = Struct(
    "Film",
    sums=pointer(FLOAT4),  # of radiance, and of transparency
    filter=pointer(FLOAT),
    width=UINT,
    height=UINT,
    region_x=UINT,
    region_y=UINT,
    region_width=UINT,
    region_height=UINT,
    transparent=UINT,
    glass_alpha_squared=FLOAT,
    # Of adaptive sampling; without it, `active` is null.
    active=pointer(UINT),  # the pixels that batches take
    counts=pointer(UINT),  # of samples
    second_half=UINT,  # where in `sums` the other half of the samples is
    row_mask=UINT,
    passes=pointer(FLOAT)[len(PassKind)],  # null if not wanted; a pixel has one float or four, layer after layer
    matte_layers=UINT,
    pass_alpha_threshold=FLOAT,
    mist_start=FLOAT,
    mist_scale=FLOAT,
    mist_exponent=FLOAT,
    purpose=pointer(UINT),
    occlusion_distance=FLOAT,
    occlusion_bounces=UINT,
    occlusion_factor=FLOAT,
    added_occlusion=FLOAT,
)
# Where the passes find what they show. A slot is an attribute's, or NONE.
IDS = Struct(
    "Ids",
    materials=pointer(FLOAT2),  # the pass index and the Cryptomatte id
    shading_times=pointer(UINT64),  # nanoseconds, in TIME_SLOTS sums for each material, or null
    aovs=pointer(FLOAT),  # the ids of their names, colours first
    color_aovs=UINT,
    value_aovs=UINT,
    roles_slot=UINT,
    index_slot=UINT,
    uv_slot=UINT,
    occlusion_distance_slot=UINT,
)
# The shares are packed RGB. A shadow ray's flags have its light group on top.
PASS_WEIGHTS = Struct("PassWeights", 16, diffuse_share=UINT64, feature_weight=UINT, flags=UINT)
# `sums` is [sum, row, column], or null. A watched pixel has all the bits of the mask.
ARTEFACT_WATCH = Struct("ArtefactWatch", sums=pointer(FLOAT), pixel_mask=UINT)
BATCH = Struct("Batch", first_sample=UINT, samples=UINT, paths=UINT, started=UINT)

GLOBAL_FIELDS: dict[str, Type | Struct] = {
    "camera": CAMERA,
    "film": FILM,
    "ids": IDS,
    "shutter": SHUTTER,
    "artefacts": ARTEFACT_WATCH,
}
CONSTANTS = {
    "FILTER_TABLE_STEPS": FILTER_TABLE_STEPS,
    "SHUTTER_TABLE_STEPS": SHUTTER_TABLE_STEPS,
    "STRIP_ROWS": STRIP_ROWS,
    "TIME_SLOTS": TIME_SLOTS,
    "ARTEFACT_CELLS": ARTEFACT_CELLS,
    **members("ARTEFACT", ArtefactSum),
    **members("PROJECTION", Projection),
    **members("PASS", PassKind),
    **members("ROLE", Role),
    **members("PURPOSE", TracePurpose),
    **members("PASS_FLAG", PassFlag),
    **members("CATCHER", CatcherLayer),
    "ONE_LIGHT_GROUP": 1 << 9,
}
