"""Film, sampling, light-path and branching settings."""

from typing import Any

import bpy
import numpy as np

from ....render.monitor import RenderError
from ....scene.branching import Branching
from ....scene.settings import Adaptive, Denoising, Film, LightPaths, Mist, Occlusion, Region, Sampling
from ..util.cycles_settings import SCENE_DEFAULTS, VIEW_LAYER_DEFAULTS, cycles_settings, denoises_on_gpu
from ..util.hashing import hash_pair
from .passes import film_passes

_MIST_EXPONENTS = {"QUADRATIC": 2.0, "LINEAR": 1.0, "INVERSE_QUADRATIC": 0.5}
_GUIDING_DEFAULTS = {"use_guiding": False, "use_surface_guiding": True, "guiding_training_samples": 128}
_DENOISING_PASS_DEFAULTS = {
    "denoising_pass_follow_reflections": True,
    "denoising_pass_use_albedo_roughness_weighting": True,
}


def export_film(scene: Any, view_layer: Any) -> Film:
    render, cycles = scene.render, cycles_settings(scene, SCENE_DEFAULTS)
    width = render.resolution_x * render.resolution_percentage // 100
    height = render.resolution_y * render.resolution_percentage // 100
    if width < 1 or height < 1:
        raise RenderError(f"The picture would be {width} x {height} pixels. Raise the resolution or its percentage.")
    see_through_glass = render.film_transparent and cycles["film_transparent_glass"]
    adaptive = Adaptive(cycles["adaptive_threshold"], cycles["adaptive_min_samples"])
    denoising = export_denoising(scene, view_layer)
    follow_reflections, albedo_by_roughness = cycles_settings(view_layer, _DENOISING_PASS_DEFAULTS).values()
    return Film(
        width=width,
        height=height,
        border=_border(render, width, height) if render.use_border else None,
        filter=cycles["pixel_filter_type"],
        filter_width=cycles["filter_width"],
        exposure=cycles["film_exposure"],
        transparent=render.film_transparent,
        transparent_glass_roughness=cycles["film_transparent_roughness"] if see_through_glass else None,
        adaptive=adaptive if cycles["use_adaptive_sampling"] else None,
        denoising=denoising,
        passes=film_passes(scene, view_layer, denoising),
        occlusion=_occlusion(scene.world.light_settings, cycles) if scene.world else Occlusion(),
        pass_alpha_threshold=view_layer.pass_alpha_threshold,
        mist=_mist(scene.world.mist_settings) if scene.world else Mist(0, 100, 1),
        follow_reflections=follow_reflections,
        albedo_by_roughness=albedo_by_roughness,
    )


def export_denoising(scene: Any, view_layer: Any) -> Denoising | None:
    cycles = cycles_settings(scene, SCENE_DEFAULTS)
    if not (cycles["use_denoising"] and cycles_settings(view_layer, VIEW_LAYER_DEFAULTS)["use_denoising"]):
        return None
    guides, prefilter, quality = (cycles[f"denoising_{name}"] for name in ("input_passes", "prefilter", "quality"))
    return Denoising(guides, prefilter, quality, denoises_on_gpu(scene))


def _occlusion(settings: Any, cycles: dict[str, Any]) -> Occlusion:
    if not (cycles["use_fast_gi"] and settings.ao_factor):
        return Occlusion(settings.distance)
    if cycles["fast_gi_method"] == "ADD":
        return Occlusion(settings.distance, added=settings.ao_factor)
    return Occlusion(settings.distance, bounces=cycles["ao_bounces_render"], factor=settings.ao_factor)


def _mist(settings: Any) -> Mist:
    return Mist(settings.start, settings.depth, _MIST_EXPONENTS[settings.falloff])


def _border(render: Any, width: int, height: int) -> Region:
    # Blender multiplies in single precision and truncates; double precision can be a pixel off.
    fractions = np.array([render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y], "f4")
    left, bottom, right, top = (int(edge) for edge in fractions * np.array([width, height] * 2, "f4"))
    if right <= left or top <= bottom:
        raise RenderError("The render region holds no pixels. Enlarge it or turn it off.")
    return Region(left, bottom, right - left, top - bottom)


def export_sampling(scene: Any, view_layer: Any) -> Sampling:
    cycles = cycles_settings(scene, SCENE_DEFAULTS)
    samples = cycles["samples"]
    if view_layer.samples and cycles["use_layer_samples"] == "USE":
        samples = view_layer.samples
    elif view_layer.samples and cycles["use_layer_samples"] == "BOUNDED":
        samples = min(samples, view_layer.samples)

    seed = cycles["seed"]
    if cycles["use_animated_seed"]:
        seed = hash_pair(scene.frame_current, cycles["seed"])
        if scene.frame_subframe:
            seed = (seed + hash_pair(int(scene.frame_subframe * 2**31), cycles["seed"])) % 2**32
    guided, on_surfaces, training = cycles_settings(scene, _GUIDING_DEFAULTS).values()
    guiding_samples = (training or samples) if guided and on_surfaces else 0
    holds_noise = not cycles["use_animated_seed"] and _is_locked_off_shot(scene)
    return Sampling(
        samples=samples,
        seed=seed,
        time_limit=cycles["time_limit"],
        guiding_samples=guiding_samples,
        holds_noise=holds_noise,
    )


def _is_locked_off_shot(scene: Any) -> bool:
    """Whether things may move before a camera that cannot."""
    camera = scene.camera
    if not camera or scene.frame_end == scene.frame_start:
        return False
    moves = scene.rigidbody_world or bpy.data.cache_files or any(each.users for each in bpy.data.actions)
    return bool(moves and not (camera.animation_data or camera.parent or camera.constraints))


def export_light_paths(scene: Any) -> LightPaths:
    cycles = cycles_settings(scene, SCENE_DEFAULTS)
    return LightPaths(
        max_bounces=cycles["max_bounces"],
        diffuse_bounces=cycles["diffuse_bounces"],
        glossy_bounces=cycles["glossy_bounces"],
        transmission_bounces=cycles["transmission_bounces"],
        volume_bounces=cycles["volume_bounces"],
        transparent_bounces=cycles["transparent_max_bounces"],
        min_light_bounces=cycles["min_light_bounces"],
        min_transparent_bounces=cycles["min_transparent_bounces"],
        clamp_direct=cycles["sample_clamp_direct"],
        clamp_indirect=cycles["sample_clamp_indirect"],
        filter_glossy=cycles["blur_glossy"],
        reflective_caustics=cycles["caustics_reflective"],
        refractive_caustics=cycles["caustics_refractive"],
        light_tree=cycles_settings(scene, {"use_light_tree": True})["use_light_tree"],
    )


def export_branching(scene: Any) -> Branching:
    settings = getattr(scene, "warpath", None)
    if settings is None:  # a script may export without enabling the add-on
        return Branching()
    return Branching(
        integrator=settings.integrator,
        diffuse=settings.diffuse_samples,
        glossy=settings.glossy_samples,
        transmission=settings.transmission_samples,
        subsurface=settings.subsurface_samples,
        volume=settings.volume_samples,
        mesh_light=settings.mesh_light_samples,
        all_direct_lights=settings.sample_all_lights_direct,
        all_indirect_lights=settings.sample_all_lights_indirect,
    )


def light_samples(light_or_world: Any) -> int:
    settings = getattr(light_or_world, "warpath", None)
    return int(settings.samples) if settings else 1
