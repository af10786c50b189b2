"""Parts of a frame, and `warpath merge`."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from support import blender, build
from support.exr import read_channels
from support.passes import set_with_every_pass
from support.scenes.poster import build_poster
from warpath.cli.main import main
from warpath.cli.output import set_multilayer_format
from warpath.engine.render.film.render_buffers import RenderBuffers
from warpath.engine.render.final import partial_frames
from warpath.engine.scene.settings import Region


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save():
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("scene.blend").resolve()))


def render(output, *flags):
    assert main(["render", "scene.blend", "-o", output, *flags]) == 0
    return output


def build_soft_poster(scene):
    """Every sample matters at its edges."""
    red, green = build_poster()
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.1, 0.2, 0.3, 1)
    scene.cycles.samples, scene.cycles.pixel_filter_type, scene.cycles.filter_width = 12, "GAUSSIAN", 6
    return red, green


def assert_same_channels(path, expected_path):
    (found, header), (expected, expected_header) = read_channels(path), read_channels(expected_path)
    assert found.keys() == expected.keys()
    for name, pixels in expected.items():
        close = np.isclose(found[name], pixels, rtol=1e-3, atol=1e-4)
        if "Crypto" in name and name[-1] in "rb":  # ids of equal coverage come in any order
            pairs = sorted(key for key in expected if key.startswith(name[:-4]) and key[-1] in "ga")
            coverage = expected[name[:-1] + {"r": "g", "b": "a"}[name[-1]]]
            close = (found[name] == pixels) | (sum(np.isclose(expected[key], coverage) for key in pairs) > 1)
        assert close.all(), name
    mattes = [{key: text for key, text in each.items() if "cryptomatte" in key} for each in (header, expected_header)]
    assert mattes[0] == mattes[1]
    return expected


def test_every_pass_merges_from_subsets_and_borders_and_is_denoised_afterwards():
    scene = set_with_every_pass()
    scene.cycles.samples, scene.cycles.use_denoising = 16, True
    scene.view_layers[0].cycles.pass_debug_sample_count = True
    set_multilayer_format(scene)
    save()
    render("whole.exr")
    parts = [
        render("a.exr", "--subset=5-15"),
        render("b.exr", "--subset=0-4", "--border=0,0,64x13"),
        render("c.exr", "--subset=0-4", "--border=0,13,64x35"),
    ]
    assert main(["merge", *parts, "-o", "merged.exr"]) == 0
    whole = assert_same_channels("merged.exr", "whole.exr")
    assert len(whole) > 100 and np.abs(whole["ViewLayer.Combined.R"] - whole["ViewLayer.Noisy Image.R"]).max() > 0.05


def test_view_layers_and_eyes_merge_from_files_that_blender_saved(scene):
    """In half floats, and with a border that is cropped. One layer has no samples left for the last part."""
    red, _ = build_soft_poster(scene)
    red.is_shadow_catcher = scene.render.film_transparent = True
    build.set_properties(scene.view_layers.new("A.few"), {"samples": 3})
    scene.render.use_multiview = scene.render.use_crop_to_border = True
    set_multilayer_format(scene)

    def blender_renders(name, first=0, length=0, left=0, right=1):
        build.set_properties(scene.cycles, {"sample_offset": first, "sample_subset_length": length})
        build.set_properties(scene.render, {"border_min_x": left, "border_max_x": right, "use_border": True})
        scene.cycles.use_sample_subset, scene.render.filepath = length > 0, str(Path(name).resolve())
        scene.render.image_settings.color_depth = "16" if length else "32"
        bpy.ops.render.render(write_still=True)
        return name

    blender_renders("whole.exr")
    parts = [
        blender_renders("a.exr", 0, 5, 0, 0.3),
        blender_renders("b.exr", 0, 5, 0.3),
        blender_renders("c.exr", 5, 99),
    ]
    assert main(["merge", *parts, "-o", "merged.exr"]) == 0
    whole = assert_same_channels("merged.exr", "whole.exr")
    assert len({pixels.tobytes() for name, pixels in whole.items() if name.endswith(".G")}) == 4


def test_the_blend_file_brings_its_format_and_colours(scene):
    build_soft_poster(scene)
    scene.view_settings.exposure, scene.render.dither_intensity = -1, 0
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "PNG", "16"
    save()
    parts = [
        render("a.exr", "--border=0,0,15x20", "--size=20x20"),
        render("b.exr", "--border=15,0,5x20", "--size=20x20"),
    ]
    assert main(["merge", *parts, "-o", "merged.png", "--blend=scene.blend"]) == 0
    expected = blender.read_picture(Path(render("whole.png", "--size=20x20")).resolve())
    np.testing.assert_allclose(blender.read_picture(Path("merged.png").resolve()), expected, atol=1e-4)


def test_a_subset_says_what_it_ignores_and_must_hold_samples(scene, capfd):
    build_soft_poster(scene)
    scene.cycles.use_adaptive_sampling, scene.cycles.time_limit = True, 1e-6
    save()
    parts = [render("a.exr", "--subset=0-1"), render("b.exr", "--subset=2-11")]
    assert main(["merge", *parts, "-o", "merged.exr"]) == 0
    assert main(["render", "scene.blend", "-o", "c.exr", "--subset=12-20"]) == 1
    assert main(["render", "scene.blend", "-o", "c.exr", "--border=30,0,3x3"]) == 1
    printed = "".join(capfd.readouterr())
    for words in (
        "whatever the noise threshold",
        "whatever the time limit",
        "from 0 to 11",
        "beyond the frame's 32x32",
    ):
        assert words in printed


def test_parts_that_do_not_make_up_one_frame_are_refused_by_name(scene, capsys):
    build_soft_poster(scene)
    save()
    first, last = render("first.exr", "--subset=0-3"), render("last.exr", "--subset=4-11")
    Path("cut.exr").write_bytes(Path(last).read_bytes()[:-200])
    Path("text.exr").write_text("no picture")
    cases = {
        "no part has the samples 4-11": [first],
        "no part has the samples 0-3": [last],
        "first.exr and first.exr both have the samples 0-3": [first, last, first],
        "first.exr and a.exr both have the samples 2-3": [first, render("a.exr", "--subset=2-11")],
        "samples 4-11 of the pixels 20,0,12x32": [first, render("b.exr", "--subset=4-11", "--border=0,0,20x32")],
        "first.exr and c.exr differ in the frame: 1 and 2": [first, render("c.exr", "--subset=4-11", "--frames=2")],
        "differ in the size: 32x32 and 8x8": [first, render("d.exr", "--subset=4-11", "--size=8x8")],
        "number of samples: 12 and 13": [first, render("e.exr", "--subset=4-11", "--samples=13")],
        "cannot read f.exr: it is not a part": [first, render("f.exr")],
        "cannot read cut.exr: it is damaged": [first, "cut.exr"],
        "cannot read text.exr: it is damaged": [first, "text.exr"],
        "cannot read none.exr: no such file": [first, "none.exr"],
    }
    bpy.ops.wm.open_mainfile(filepath=str(Path("scene.blend").resolve()))
    scene = bpy.context.scene
    set_multilayer_format(scene)
    build.set_properties(scene.cycles, {"use_sample_subset": True, "sample_offset": 4})
    scene.render.image_settings.exr_codec, scene.render.filepath = "PXR24", str(Path("lossy.exr").resolve())
    bpy.ops.render.render(write_still=True)
    cases["Save parts with a lossless codec"] = [first, "lossy.exr"]
    scene.objects["Red"].location.x += 0.01
    save()
    cases["first.exr and moved.exr differ in the scene"] = [first, render("moved.exr")]

    for message, parts in cases.items():
        capsys.readouterr()
        assert main(["merge", *parts, "-o", "merged.exr"]) == 1, message
        assert message in capsys.readouterr().err
    assert main(["merge", first, last, "-o", "merged.png"]) == 1
    assert not list(Path().glob("merged*"))
    assert main(["merge", first, "moved.exr", "-o", "merged.exr", "--force"]) == 0


def test_a_part_from_the_middle_of_an_animation_merges_with_one_from_a_fresh_start(scene):
    """With Persistent Data, a frame's export builds on the last one's."""
    red, _ = build_soft_poster(scene)
    scene.render.use_persistent_data = True
    red.hide_render = True
    red.keyframe_insert("hide_render", frame=1)
    red.hide_render = False
    red.keyframe_insert("hide_render", frame=2)
    save()
    render("a#.exr", "--subset=0-3", "--frames=1-2")
    assert main(["merge", "a2.exr", render("b2.exr", "--subset=4-11", "--frames=2"), "-o", "merged#.exr"]) == 0
    assert Path("merged2.exr").exists()


def test_parts_of_two_releases_merge_with_a_warning(scene, capsys, monkeypatch):
    """Releases may export one scene differently, so their fingerprints say nothing. Those of 0.1.0 name no release."""
    build_soft_poster(scene)
    set_multilayer_format(scene)
    save()
    whole, first, same = render("whole.exr"), render("a.exr", "--subset=0-3"), render("b.exr", "--subset=4-11")
    assert main(["merge", first, same, "-o", "merged.exr"]) == 0
    assert "releases" not in capsys.readouterr().err
    for old_id in ("0123abcd", "0.1.9/0123abcd"):
        monkeypatch.setattr(partial_frames, "scene_id", lambda *_, old_id=old_id: old_id)
        assert main(["merge", first, render("old.exr", "--subset=4-11"), "-o", "merged.exr"]) == 0
        assert "warning: a.exr and old.exr are from different releases" in capsys.readouterr().err
        assert_same_channels("merged.exr", whole)


def test_parts_of_one_release_are_compared_even_behind_a_part_of_another(scene, capsys, monkeypatch):
    build_soft_poster(scene)
    save()
    with monkeypatch.context() as patch:
        patch.setattr(partial_frames, "scene_id", lambda *_: "0123abcd")
        parts = [render("old.exr", "--subset=0-3")]
    parts.append(render("a.exr", "--subset=4-7"))
    bpy.data.objects["Red"].location.x += 0.01
    save()
    assert main(["merge", *parts, render("moved.exr", "--subset=8-11"), "-o", "merged.exr"]) == 1
    assert "a.exr and moved.exr differ in the scene" in capsys.readouterr().err


def test_a_header_of_version_1_is_read_and_written_as_release_0_1_0_wrote_it():
    text = (
        '{"layer": "ViewLayer", "view": "", "place": [0, 0], "frame": 1, "film": {"width": 8, "height": 6, '
        '"exposure": 1.0, "transparent": false, "shadow_catcher": false, '
        '"border": {"x": 2, "y": 1, "width": 4, "height": 3}, '
        '"denoising": {"guides": "RGB_ALBEDO_NORMAL", "prefilter": "ACCURATE", "quality": "HIGH"}, '
        '"passes": [["DEPTH", "Depth"], ["DENOISING_ALBEDO", "Denoising Albedo"], '
        '["DENOISING_NORMAL", "Denoising Normal"]]}, "samples": [0, 2], "samples_in_all": 4, '
        '"scene": "5ec96ffaf66e80e9c8a375fdc9b3d158426d022aec03cb541d896585b5dc3f03", "checksum": 2112184603, '
        '"channels": {"Combined": "RGBA", "Depth": "Z", "Noisy Image": "RGBA"}, "format_version": 1}'
    )
    header = partial_frames.PartHeader.parse(text)
    assert (header.key, header.samples, header.film.region) == ("warpath/part/5146c87b", range(2), Region(2, 1, 4, 3))
    assert json.loads(header.text()) == json.loads(text)
    sums = partial_frames.sum_passes(RenderBuffers.zeros(header.film))
    assert [(name, pixels.shape[-1]) for name, pixels in sums.items()] == [
        ("Sums COMBINED 0", 4),
        ("Sums COUNTS 0", 1),
        ("Sums DENOISING_ALBEDO 0", 4),
        ("Sums DENOISING_NORMAL 0", 4),
        ("Sums DEPTH 0", 1),
    ]
