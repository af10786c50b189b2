"""The options of a 3D view's rendered shading."""

from dataclasses import dataclass
from typing import Any

from ....scene.passes import PassKind

# Cycles' other names for passes are those of `PassKind`.
_RENAMED = {"BACKGROUND": "ENVIRONMENT", "AO": "OCCLUSION", "MOTION": "VECTOR"}


@dataclass(frozen=True)
class StudioLight:
    """The image that lights a view in place of the scene's world."""

    path: str
    rotation: float = 0.0  # radians about Z
    intensity: float = 1.0
    opacity: float = 0.0  # to the camera, over the world's viewport colour


@dataclass(frozen=True)
class ViewShading:
    """What a view shows. The defaults are those of a final render."""

    render_pass: str = "COMBINED"  # by Cycles' name
    scene_lights: bool = True
    studio_light: StudioLight | None = None

    @property
    def pass_kind(self) -> PassKind | None:
        return PassKind.__members__.get(_RENAMED.get(self.render_pass, self.render_pass))


def export_shading(shading: Any) -> ViewShading:
    studio = None
    # Reading the name makes Blender choose its default image, in a view that has none yet.
    if not shading.use_scene_world_render and shading.studio_light and (chosen := shading.selected_studio_light):
        rotation, intensity = shading.studiolight_rotate_z, shading.studiolight_intensity
        studio = StudioLight(chosen.path, rotation, intensity, shading.studiolight_background_alpha)
    render_pass = shading.cycles.render_pass if hasattr(shading, "cycles") else ""
    return ViewShading(render_pass or "COMBINED", shading.use_scene_lights_render, studio)
