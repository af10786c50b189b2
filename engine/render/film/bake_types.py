"""What each of Blender's bake types asks of the kernels and the film, and how its image is made of their picture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ...scene.arrays import Floats
from ...scene.bake import BakeFilter, BakeOutput
from ...scene.passes import Pass, PassKind
from ...scene.settings import Denoising, Film, LightPaths
from .denoise import feature_passes
from .light_maps import light_map_guides
from .picture import COMBINED, Picture

_LOBES = BakeFilter.DIFFUSE | BakeFilter.GLOSSY | BakeFilter.TRANSMISSION
_WAYS = BakeFilter.DIRECT | BakeFilter.INDIRECT
_OF_PASSES = {"AO": PassKind.OCCLUSION, "SHADOW": PassKind.SHADOW_CATCHER}
_OUTPUTS = {"EMIT": BakeOutput.EMISSION, "AO": BakeOutput.NOTHING}


@dataclass(frozen=True)
class BakeType:
    """One of the types, by Blender's name, with the contributions that are switched on."""

    name: str
    switches: BakeFilter

    @property
    def kept(self) -> BakeFilter:
        if self._is_of_lobes:
            return self.switches & _WAYS | BakeFilter[self.name] | BakeFilter.EMIT  # which lights it
        return self.switches if self.name == "COMBINED" else ~BakeFilter(0)

    @property
    def output(self) -> BakeOutput:
        if self._is_of_lobes and not self.switches & _WAYS:
            return BakeOutput.NOTHING
        return _OUTPUTS.get(self.name) or BakeOutput.__members__.get(self.name, BakeOutput.LIGHT)

    @property
    def is_light_map(self) -> bool:
        """Whether it has the noise of light, which Cycles leaves in it."""
        return self.name == "AO" or (self._is_of_lobes and bool(self.switches & _WAYS))

    def light_paths(self, paths: LightPaths) -> LightPaths:
        return paths if BakeFilter.INDIRECT in self.kept else replace(paths, max_bounces=0)

    def film(self, film: Film, shape: tuple[int, ...], is_image: bool, of_light_map: Denoising | None) -> Film:
        """Only an image has neighbours to denoise with. As in Cycles, the film does that to two of the types.
        For a light map's denoising it only gathers the guides."""
        denoising = film.denoising if is_image and self.name in ("COMBINED", "SHADOW") else None
        kinds = [*self._passes, *(feature_passes(denoising).values() if denoising else ())]
        kinds += light_map_guides(of_light_map) if of_light_map else []
        is_light = self.output in (BakeOutput.LIGHT, BakeOutput.ENVIRONMENT, BakeOutput.EMISSION)
        return replace(
            film,
            width=shape[1],
            height=shape[0],
            border=None,
            exposure=film.exposure if is_light else 1.0,
            transparent=self.output is not BakeOutput.ENVIRONMENT,
            transparent_glass_roughness=None,
            adaptive=film.adaptive if is_image and self.output is not BakeOutput.NOTHING else None,
            denoising=denoising,
            follow_reflections=film.follow_reflections and not of_light_map,
            passes=tuple(Pass(kind, kind.name) for kind in kinds),
        )

    def image(self, picture: Picture, smoothed: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """RGBA, for which the picture's Combined is used up. `smoothed` gets the light before its colour."""
        image, parts = picture[COMBINED], [picture[kind.name] for kind in self._passes]
        if self._is_of_lobes:
            color, *lights = parts
            tint = color if BakeFilter.COLOR in self.switches else 1
            image[..., :3] = smoothed(reduce(np.add, lights)) * tint if lights else color
        elif parts:
            image[..., :3], image[..., 3] = smoothed(parts[0]), 1
        return image

    @property
    def _is_of_lobes(self) -> bool:
        return self.name in [each.name for each in _LOBES]

    @property
    def _passes(self) -> list[PassKind]:
        if self._is_of_lobes:
            return [PassKind[f"{self.name}_{part.name}"] for part in (BakeFilter.COLOR, *(self.switches & _WAYS))]
        return [_OF_PASSES[self.name]] if self.name in _OF_PASSES else []
