"""Render settings, with the meaning and the defaults that they have in Cycles."""

from dataclasses import dataclass
from typing import Literal

from .passes import Pass, PassKind


@dataclass(frozen=True)
class Region:
    """Pixels of the frame, counted from its bottom left."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Adaptive:
    """When a pixel has had enough samples. Zero leaves either setting to be chosen."""

    threshold: float = 0.01
    min_samples: int = 0


@dataclass(frozen=True)
class Denoising:
    """The denoiser's settings."""

    guides: Literal["RGB", "RGB_ALBEDO", "RGB_ALBEDO_NORMAL"] = "RGB_ALBEDO_NORMAL"
    prefilter: Literal["NONE", "FAST", "ACCURATE"] = "ACCURATE"
    quality: Literal["HIGH", "BALANCED", "FAST"] = "HIGH"
    use_gpu: bool = True  # if that is where the picture was rendered


@dataclass(frozen=True)
class Mist:
    """The range and the falloff of the Mist pass."""

    start: float = 5.0
    depth: float = 25.0
    exponent: float = 2.0


@dataclass(frozen=True)
class Occlusion:
    """The Ambient Occlusion pass, and Fast GI."""

    distance: float = 10.0
    bounces: int = 0  # after which a path sees the world unless something is near; 0 for never
    factor: float = 1.0  # scales the world for those paths
    added: float = 0.0  # the white light that diffuse surfaces get from where nothing is near


@dataclass(frozen=True)
class Film:
    """The size, the filter and the passes of the picture."""

    width: int
    height: int
    border: Region | None = None
    filter: Literal["BOX", "GAUSSIAN", "BLACKMAN_HARRIS"] = "BLACKMAN_HARRIS"
    filter_width: float = 1.5  # pixels; a box is always one pixel wide
    exposure: float = 1.0
    transparent: bool = False
    transparent_glass_roughness: float | None = None  # None keeps glass opaque
    adaptive: Adaptive | None = None
    denoising: Denoising | None = None
    passes: tuple[Pass, ...] = ()  # the denoiser's features among them
    pass_alpha_threshold: float = 0.5  # the normal and UV passes see through what is less opaque
    mist: Mist = Mist()
    occlusion: Occlusion = Occlusion()
    shadow_catcher: bool = False  # whether any instance is one
    follow_reflections: bool = True  # whether the denoiser's features go on through mirrors and glass
    albedo_by_roughness: bool = True  # whether a lobe's roughness decides which albedo has it, or its kind

    @property
    def region(self) -> Region:
        return self.border or Region(0, 0, self.width, self.height)

    @property
    def wants_uv(self) -> bool:
        return self.has_pass(PassKind.UV)

    def has_pass(self, kind: PassKind) -> bool:
        return any(each.kind is kind for each in self.passes)


@dataclass(frozen=True)
class Sampling:
    """The samples to take."""

    samples: int = 64
    seed: int = 0
    time_limit: float = 0.0  # seconds of sampling; 0 for none
    subset: range | None = None  # of the samples, counted from 0. It cannot go with adaptive sampling
    guiding_samples: int = 0  # the most that a pixel may take to train path guiding; 0 for no guiding
    holds_noise: bool = False  # whether it is a frame of a shot in which the noise stands still wherever the scene does

    @property
    def taken(self) -> range:
        every = range(self.samples)
        return every if self.subset is None else every[self.subset.start : self.subset.stop]


@dataclass(frozen=True)
class LightPaths:
    """The limits on bounces, the clamps and the caustics."""

    max_bounces: int = 12
    diffuse_bounces: int = 4
    glossy_bounces: int = 4
    transmission_bounces: int = 12
    volume_bounces: int = 0
    transparent_bounces: int = 8
    min_light_bounces: int = 0
    min_transparent_bounces: int = 0
    clamp_direct: float = 0.0  # 0 for none
    clamp_indirect: float = 10.0
    filter_glossy: float = 1.0
    reflective_caustics: bool = True
    refractive_caustics: bool = True
    light_tree: bool = True  # Cycles' switch, which matters to what the clamps take
