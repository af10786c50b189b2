"""Scenes whose noise has one cause."""

from dataclasses import replace

from support.pilot import BALLAST
from support.plain import (
    SQUARE,
    Thing,
    bsdf,
    camera_at,
    emission,
    environment,
    fog,
    lamp,
    material,
    placed,
    scene_of,
    subsurface,
)
from support.scenes import gallery
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.image import Image
from warpath.engine.scene.material import EmissionSampling


def noisy_by(component):
    """A flat picture, whose noise comes from one component. All share their kernels, through a store out of sight."""
    surfaces = {
        "glossy": bsdf("Glossy", Roughness=0.6),
        "transmission": bsdf("Refraction", Roughness=0.6, IOR=1.5),
        "subsurface": subsurface(gallery.ORANGE, scale=0.05),
    }
    looks = {name: material(surface) for name, surface in surfaces.items()}
    looks |= {"volume": material(None, fog(density=3)), "mesh_light": material(emission(strength=10))}
    store = [Thing(SQUARE, look, placed((1e3, 1e3, 0), 1e-3)) for look in (*looks.values(), gallery.FLOOR.material)]
    subject = Thing(gallery.BALL, looks.get(component, gallery.FLOOR.material), placed(scale=2))
    shade = Thing(SQUARE, transform=placed((1, 0, 3), 1), visibility=Visibility.ALL & ~Visibility.CAMERA)
    panel = Thing(SQUARE, looks["mesh_light"], placed((0, 0, 5), 1))
    things = (
        [Thing(gallery.BALL, transform=subject.transform), panel, shade]
        if component == "mesh_light"
        else [subject, shade]
    )
    lamps = [lamp("AREA", (0, 0, 5), 100 * (component == "lamp"), size=(2, 2))]
    sky = Image("sky", gallery.noise_image(size=(16, 32)).pixels ** 40 * 30)
    scene = scene_of(
        [*things, *store], lamps, material(emission(environment(sky))), camera_at((0, 0, 4), half_width=0.02), (24, 24)
    )
    visible = Visibility(0) if component in ("lamp", "mesh_light") else Visibility.ALL
    if component != "world":
        scene = replace(scene, world=replace(scene.world, max_bounces=0, visibility=visible))
    return replace(scene, light_paths=replace(scene.light_paths, volume_bounces=8))


def noisy_in_one_corner():
    """For AUTO: a rough tile on a mirror, under an emitter that only bounces find."""
    glow = material(emission(strength=30), emission_sampling=EmissionSampling.NONE)
    things = [
        Thing(SQUARE, replace(material(bsdf("Diffuse")), name="rough"), placed((1, 1, 0.1), 1.2)),
        Thing(SQUARE, material(bsdf("Glossy", Roughness=0)), placed(scale=3)),
        Thing(SQUARE, glow, placed((4, 1, 3), 0.5, (-1, 0, -1))),
        BALLAST,
    ]
    scene = scene_of(things, world=material(emission(strength=0.3)), size=(24, 24), samples=256)
    return replace(scene, branching=Branching("AUTO"))
