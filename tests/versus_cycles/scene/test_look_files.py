"""Files as people have them, and settings that replace or reduce what is in them, against Cycles."""

import struct
import zlib

import bpy
import addon_utils
import numpy as np
import pytest

from support import build
from support.blender import empty_scene, render, render_pair
from support.cases import Chart
from support.compare import Grid, assert_same, differing_cells
from support.exporting import geometry_nodes, hidden_collection, instance_of, write_image
from support.nodes import emission, material, node
from support.variations import check_steps
from warpath.engine.blender.export.images.colorspace import Encoding
from warpath.engine.blender.export.images.texels import Conversion

PICTURES = np.random.default_rng(4).uniform(0.1, 0.9, (4, 4, 4, 3))


def show(image, **playing):
    texture = node("TexImage", image=image, configure=lambda made: build.set_properties(made.image_user, playing))
    return build.plane(emission(texture))


def write_paletted(path, indices):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    rows = np.pad(indices, ((0, 0), (1, 0))).astype(np.uint8)  # each begins with its filter
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *indices.shape[::-1], 8, 3, 0, 0, 0),
        b"PLTE": (PICTURES[0] * 255).astype(np.uint8).tobytes(),
        b"IDAT": zlib.compress(rows.tobytes()),
        b"IEND": b"",
    }
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks.items()))
    return str(path)


class Reopened(Chart):
    """Saved and opened again at frame 3, so that paths are resolved as those of someone else's file are."""

    def __init__(self, path):
        super().__init__(cell_pixels=8, samples=16)
        self.path = path

    def build(self, on):
        grid = super().build(on)
        bpy.context.scene.frame_set(3)
        bpy.ops.wm.save_as_mainfile(filepath=str(self.path), relative_remap=False)
        bpy.ops.wm.open_mainfile(filepath=str(self.path))
        return grid


def write_library(folder):
    """Its texture's path is relative to the library, not to the file that links it."""
    folder.mkdir()
    empty_scene()
    for number in range(2):
        image = bpy.data.images.load(write_image(folder / f"{number}.png", PICTURES[number]))
        image.filepath = f"//{number}.png"
        show(image).name = f"Tile {number}"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "tiles.blend"), relative_remap=False)
    return str(folder / "tiles.blend")


def write_movie(path, frames):
    scene = empty_scene(16, 16)
    editor, settings = scene.sequence_editor_create(), scene.render.image_settings
    for frame, file in enumerate(frames, 1):
        (editor.strips if bpy.app.version >= (4, 4) else editor.sequences).new_image(
            "", file, 1, frame, fit_method="FILL"
        )
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO"
    settings.file_format, scene.render.ffmpeg.format, scene.render.ffmpeg.codec = "FFMPEG", "MKV", "FFV1"
    scene.frame_end, scene.render.use_sequencer, scene.render.filepath = len(frames), True, str(path)
    bpy.ops.render.render(animation=True)
    return str(path)


def test_files_look_as_in_cycles(tmp_path):
    chart, maps = Reopened(tmp_path / "scène.blend"), tmp_path / "текстуры"
    maps.mkdir()
    frames = [write_image(maps / f"木{number + 1}.png", each) for number, each in enumerate(PICTURES)]
    library = write_library(tmp_path / "library")

    @chart.case
    def windows_path_and_foreign_names(on):
        image = bpy.data.images.load(frames[3])
        image.name, image.filepath = 'Bois "é" */', f"//текстуры\\木{1 + on}.png"
        show(image).active_material.name = '"); } // Matériau'

    @chart.case
    def linked_object(on):
        with bpy.data.libraries.load(library, link=True) as (_, wanted):
            wanted.objects = [f"Tile {on:d}"]
        build.add_object(wanted.objects[0].data)

    @chart.case
    def paletted(on):
        show(bpy.data.images.load(write_paletted(tmp_path / "palette.png", np.arange(16).reshape(4, 4) * on)))

    @chart.case
    def sequence(on):
        image = build.set_properties(bpy.data.images.load(frames[0]), {"source": "SEQUENCE"})
        show(image, frame_duration=4, frame_offset=int(on))

    if bpy.app.ffmpeg.supported:
        for name, playing in {"movie": {}, "cyclic movie": {"frame_duration": 2, "use_cyclic": True}}.items():
            chart.cases[name] = lambda on, playing=playing: show(
                bpy.data.images.load(movie), **{"frame_duration": 4, "frame_offset": int(on), **playing}
            )
        movie = write_movie(tmp_path / "film.mkv", frames)
    chart.check()


def test_an_imported_gltf_model_looks_as_in_cycles(scene, tmp_path):
    image = bpy.data.images.load(write_image(tmp_path / "paint.png", PICTURES[0]))
    surface = node("BsdfPrincipled", node("TexImage", image=image), Metallic=0.4, Roughness=0.3)
    build.sphere(material(surface), size=2, segments=16)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "ball.glb"))
    empty_scene(16, 16, 32)
    build.camera()
    build.light("SUN", rotation=(0.5, 0.3, 0), energy=3)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "ball.glb"))
    reference = render_pair("CYCLES")
    assert differing_cells(reference[:, ::-1], reference)
    assert_same(render_pair(), reference)


def poster(tmp_path):
    scene = empty_scene(16, 16, 16)
    build.camera(type="ORTHO", ortho_scale=1)
    show(bpy.data.images.load(write_image(tmp_path / "poster.png", PICTURES[0])))
    return scene


def test_a_file_for_eevee_renders_without_the_cycles_addon(tmp_path):
    scene = poster(tmp_path)
    scene.cycles.film_exposure = 2
    reference = render_pair("CYCLES")
    scene.render.engine = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "eevee.blend"))
    addon_utils.disable("cycles")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "eevee.blend"))
        ours = render()
    finally:
        addon_utils.enable("cycles")
    assert differing_cells(ours * (0.5, 0.5, 0.5, 1), reference)
    assert_same(ours, reference)


def test_a_view_layer_overrides_materials_and_samples_as_in_cycles(tmp_path):
    layer = poster(tmp_path).view_layers[0]
    without = render_pair("CYCLES")
    image = bpy.data.images.load(write_image(tmp_path / "clay.png", PICTURES[1]))
    layer.material_override = emission(node("TexImage", image=image))
    reference = render_pair("CYCLES")
    assert differing_cells(without, reference)
    assert_same(render_pair(), reference)
    # One sample leaves no pixel half covered.
    bpy.context.scene.render.film_transparent, bpy.context.scene.camera.data.ortho_scale = True, 1.3
    for layer.samples in (0, 1):
        levels = [len(np.unique(render(engine)[..., 3])) for engine in ("CYCLES", "WARPATH")]
        assert (max(levels) == 2) if layer.samples else (min(levels) > 2)


def test_textures_are_simplified_as_in_cycles(scene, tmp_path):
    cells = Grid(["file", "strip", "painted"], columns=3)
    build.chart_camera(cells, 12)
    pixels = np.random.default_rng(5).random((21, 300, 4))
    images = [
        bpy.data.images.load(write_image(tmp_path / "file.png", pixels[..., :3])),
        bpy.data.images.load(write_image(tmp_path / "strip.png", pixels[:3, :, :3], "uint8")),
        bpy.data.images.new("Painted", 100, 21),
    ]
    pixels[..., 3] = 1
    images[2].pixels[:] = pixels[:, :100].ravel()
    for name, image in zip(cells.names, images, strict=True):
        uvs = show(image).data.uv_layers[0].data
        uvs.foreach_set("uv", np.multiply([each.uv for each in uvs], (0.04, 0.3)).ravel())
        bpy.context.scene.objects[-1].location = cells.centre(name)
    scene.cycles.texture_limit_render = "128"
    steps = [{"render.use_simplify": (True, "file")}]
    if hasattr(scene.cycles, "texture_resolution_render"):
        steps.append({"cycles.texture_resolution_render": (0.2, "painted")})
    check_steps(cells, steps)


def test_objects_are_culled_as_in_cycles(scene):
    """The camera sees them only in a mirror."""
    build.camera((0, 0, 1), lens=50)
    build.plane(material(node("BsdfAnisotropic", Roughness=0)), size=2)
    glow, mirror = (
        emission(1.0),
        Grid(["near", "both", "far", "instanced", "from nodes", "in view", "kept", "margin"], 4),
    )
    scene.render.resolution_y = 16

    def place(name, height=1.5):
        x, y, _ = mirror.centre(name)
        return (*(np.subtract((x, y), (2, 1)) * 0.18 * (1 + height)), height)

    def tile(name, height=1.5, camera=True, distance=False):
        made = build.plane(glow, place(name, height), 0.12 * (1 + height))
        made.cycles.use_camera_cull, made.cycles.use_distance_cull = camera, distance
        return made

    tile("near")
    tile("both", 1.6, distance=True)
    tile("far", 5, camera=False, distance=True)
    instance_of(hidden_collection(tile("instanced")))
    cube = node("GeometryNodeSetMaterial", node("GeometryNodeMeshCube", (0.3, 0.3, 0.1)), Material=glow)
    geometry_nodes(tile("from nodes"), lambda _: node("GeometryNodeGeometryToInstance", cube))
    tile("in view", 0.05)
    tile("kept", camera=False)
    tile("margin", 0.7)
    scene.render.use_simplify, scene.cycles.distance_cull_margin = True, 3
    steps = [
        {"cycles.use_distance_cull": (True, "far")},
        {"cycles.use_camera_cull": (True, "near")},
        {"cycles.distance_cull_margin": (0.3, "both")},
        {"cycles.camera_cull_margin": (3.0, "margin")},
    ]
    check_steps(mirror, steps)


def test_float_texels_are_averaged_without_rounding():
    pixels = np.float32(PICTURES[0, :, :, :1])
    conversion = Conversion(Encoding(), False, False, False, divisor=4)
    texels = conversion.allocate("", pixels.shape, pixels.dtype).pixels
    conversion.apply(pixels, texels)
    assert texels.item() == pytest.approx(pixels.mean())
