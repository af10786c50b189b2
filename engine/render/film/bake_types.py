"""What each of Blender's bake types asks of the kernels and the film, and how its image is made of their picture."""

from dataclasses import dataclass, replace

import numpy as np

from ...scene.arrays import Floats
from ...scene.bake import BakeFilter, BakeOutput
from ...scene.passes import Pass, PassKind
from ...scene.settings import Film, LightPaths
from .denoise import feature_passes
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

    def light_paths(self, paths: LightPaths) -> LightPaths:
        return paths if BakeFilter.INDIRECT in self.kept else replace(paths, max_bounces=0)

    def film(self, film: Film, shape: tuple[int, ...], is_image: bool) -> Film:
        """Only an image has neighbours to denoise with. As in Cycles, that is done to two of the types."""
        denoising = film.denoising if is_image and self.name in ("COMBINED", "SHADOW") else None
        kinds = [*self._passes, *(feature_passes(denoising).values() if denoising else ())]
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
            passes=tuple(Pass(kind, kind.name) for kind in kinds),
        )

    def image(self, picture: Picture) -> Floats:
        """RGBA."""
        image, parts = np.array(picture[COMBINED]), [picture[kind.name] for kind in self._passes]
        if self._is_of_lobes:
            color, *lights = parts
            image[..., :3] = sum(lights) * (color if BakeFilter.COLOR in self.switches else 1) if lights else color
        elif parts:
            image[..., :3], image[..., 3] = parts[0], 1
        return image

    @property
    def _is_of_lobes(self) -> bool:
        return self.name in [each.name for each in _LOBES]

    @property
    def _passes(self) -> list[PassKind]:
        if self._is_of_lobes:
            return [PassKind[f"{self.name}_{part.name}"] for part in (BakeFilter.COLOR, *(self.switches & _WAYS))]
        return [_OF_PASSES[self.name]] if self.name in _OF_PASSES else []
