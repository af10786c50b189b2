"""Parts of a frame, rendered apart: a range of samples in a region of pixels. Their sums merge into the frame's.

A part travels in a multilayer EXR file, as further passes and a description in its header.
"""

import itertools
import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace

from ...scene.arrays import Floats
from ...scene.passes import Pass, PassKind
from ...scene.scene import Scene
from ...scene.settings import Denoising, Film, Region
from ..film.render_buffers import RenderBuffers
from ..monitor import RenderError
from ..options import Options
from .scene_id import scene_id, scenes_match

FORMAT_VERSION = 1
HEADER_PREFIX = "warpath/part/"
# Blender stores passes with these channel names as they are: in full floats, and with no colour conversion.
CHANNELS = {1: "X", 4: "rgba"}


@dataclass(frozen=True)
class PartHeader:
    """The description of the part of one view of one view layer. The names of its fields are those in the file."""

    layer: str
    view: str
    place: Sequence[int]  # of the two, in the scene's lists
    frame: int
    film: Film  # only as far as resolving and denoising need it
    samples: range
    samples_in_all: int
    scene: str  # its id, which all parts of a frame share
    checksum: int
    channels: Mapping[str, str]  # of each pass that Blender shows

    @property
    def key(self) -> str:
        return f"{HEADER_PREFIX}{zlib.crc32(json.dumps([self.layer, self.view]).encode()):08x}"

    def text(self) -> str:
        film = self.film
        stored = {
            name: getattr(film, name) for name in ("width", "height", "exposure", "transparent", "shadow_catcher")
        }
        stored["border"] = asdict(film.region)
        filtering = ("guides", "prefilter", "quality")  # a merge always denoises on the CPU
        stored["denoising"] = film.denoising and {name: getattr(film.denoising, name) for name in filtering}
        stored["passes"] = [(each.kind.name, each.name) for each in film.passes]
        samples = (self.samples.start, self.samples.stop)
        return json.dumps(vars(self) | {"film": stored, "samples": samples, "format_version": FORMAT_VERSION})

    @staticmethod
    def parse(text: str) -> "PartHeader":
        try:
            stored = json.loads(text)
        except json.JSONDecodeError as error:
            raise RenderError(f"its header is damaged ({error})") from error
        if not isinstance(stored, dict) or "format_version" not in stored:
            raise RenderError("its header is damaged (it has no format version)")
        if (version := stored.pop("format_version")) != FORMAT_VERSION:
            raise RenderError(f"it is a part of format version {version}, and not {FORMAT_VERSION}")
        if odd := sorted(stored.keys() ^ {field.name for field in fields(PartHeader)}):
            raise RenderError(f"its header is damaged (at {odd[0]!r})")
        film = stored["film"]
        if unknown := [kind for kind, _ in film["passes"] if kind not in PassKind.__members__]:
            raise RenderError(f"it has a pass that this release does not know: {unknown[0]}")
        film["border"] = Region(**film["border"])
        film["denoising"] = film["denoising"] and Denoising(**film["denoising"])
        film["passes"] = tuple(Pass(PassKind[kind], name) for kind, name in film["passes"])
        stored["film"], stored["samples"] = Film(**film), range(*stored["samples"])
        return PartHeader(**stored)


def sum_passes(sums: RenderBuffers) -> dict[str, Floats]:
    """Views, each (height, width, floats)."""
    arrays = sorted(sums.arrays().items())
    return {f"Sums {name} {number}": layer for name, array in arrays for number, layer in enumerate(array)}


def pack(sums: RenderBuffers) -> tuple[RenderBuffers, int]:
    """A copy with a count and a single Combined for every pixel, and its checksum."""
    packed = RenderBuffers.zeros(sums.film)
    packed.add(sums)
    return packed, _checksum(packed)


def shared_scene_id(scene: Scene, options: Options) -> str:
    film, sampling = replace(scene.film, border=None, adaptive=None), replace(scene.sampling, subset=None, time_limit=0)
    return scene_id(replace(scene, film=film, sampling=sampling), options)


def unpack(header: PartHeader, read_pass: Callable[[str, str], Floats]) -> RenderBuffers:
    """`read_pass` takes the names of a pass and of its channels."""
    sums = RenderBuffers.zeros(header.film)
    for name, layer in sum_passes(sums).items():
        layer[:] = read_pass(name, CHANNELS[layer.shape[-1]])
    if _checksum(sums) != header.checksum:
        raise RenderError("its sums have changed since they were rendered. Save parts with a lossless codec")
    return sums


def _checksum(sums: RenderBuffers) -> int:
    checksum = 0
    for layer in sum_passes(sums).values():
        checksum = zlib.crc32(layer.data, checksum)
    return checksum


def merged_film(parts: Sequence[tuple[str, PartHeader]], ignore_scene: bool) -> Film:
    """The film that these named parts fill. Each of its pixels must have each sample exactly once."""
    for part in parts[1:]:
        if difference := _difference(parts[0][1], part[1], ignore_scene):
            raise RenderError(f"{parts[0][0]} and {part[0]} differ in {difference}")
    first = parts[0][1]
    regions = {header.film.region for _, header in parts}
    film = first.film if len(regions) == 1 else replace(first.film, border=None)
    regions.add(film.region)
    xs = sorted({x for each in regions for x in (each.x, each.x + each.width)})
    ys = sorted({y for each in regions for y in (each.y, each.y + each.height)})
    for (bottom, top), (left, right) in itertools.product(itertools.pairwise(ys), itertools.pairwise(xs)):
        here = [(name, header.samples) for name, header in parts if _holds(header.film.region, left, bottom)]
        where = f" of the pixels {left},{bottom},{right - left}x{top - bottom}" if len(regions) > 1 else ""
        _check_samples(here, first.samples_in_all, where)
    return film


def _holds(region: Region, x: int, y: int) -> bool:
    return 0 <= x - region.x < region.width and 0 <= y - region.y < region.height


def _check_samples(ranges: list[tuple[str, range]], in_all: int, where: str) -> None:
    last, reached = "", 0
    for name, samples in sorted((each for each in ranges if each[1]), key=lambda each: each[1].start):
        if samples.start < reached:
            twice = f"{samples.start}-{min(reached, samples.stop) - 1}"
            raise RenderError(f"{last} and {name} both have the samples {twice}{where}")
        if samples.start > reached:
            raise RenderError(f"no part has the samples {reached}-{samples.start - 1}{where}")
        last, reached = name, samples.stop
    if reached < in_all:
        raise RenderError(f"no part has the samples {reached}-{in_all - 1}{where}")


def _difference(first: PartHeader, second: PartHeader, ignore_scene: bool) -> str | None:
    shown: dict[str, Callable[[PartHeader], object]] = {
        "the frame": lambda header: header.frame,
        "the size": lambda header: f"{header.film.width}x{header.film.height}",
        "the number of samples": lambda header: header.samples_in_all,
    }
    for what, of in shown.items():
        if of(first) != of(second):
            return f"{what}: {of(first)} and {of(second)}"
    if replace(first.film, border=None) != replace(second.film, border=None):
        return "their passes or film settings"
    if scenes_match(first.scene, second.scene) is False and not ignore_scene:
        return "the scene, its seed or its settings (--force merges them all the same)"
    return None
