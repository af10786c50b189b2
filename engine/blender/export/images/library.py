"""Images, each exported once.

Files, on disk or packed, are decoded in threads that run beside the rest of the export. Blender
supplies generated and painted images, and any file that OpenImageIO cannot.
"""

from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import bpy
import numpy as np
from numpy.typing import NDArray

from ....device.cores import core_count
from ....render.monitor import Monitor, RenderError
from ....scene.image import AnyImage, Image, TiledImage
from ..util.main_thread import on_main_thread
from .colorspace import Encoding, find_encoding, linear_to_srgb
from .files import ImageFile, inspect_file, inspect_pass
from .identity import ImageKeys, path_on_disk
from .sequences import shown_frame
from .texels import Conversion, TextureLimit, own_size_limit, white_of, without_grey_channels
from .texture_cache import CacheSettings, TxMipmap
from .tiles import generated_tile, save_tiles, tile_path

LONGEST_SIDE = 1 << 16  # the most that the texture units of any GPU take
_MAGENTA = np.array([[(1, 0, 1, 1)]], np.uint8)
_POLL_SECONDS = 0.05
_MAX_THREADS = 16  # each holds a decoded copy of its image


class ImageLibrary:
    """The images of one export. The pixels of the images that `add` returns are complete only after `wait`."""

    def __init__(self, monitor: Monitor, depsgraph: Any) -> None:
        self._monitor, self._limit = monitor, TextureLimit.of(depsgraph)
        self._frame, self._keys = depsgraph.scene_eval.frame_current, ImageKeys()
        self._images: dict[Hashable, AnyImage] = {}
        self._pool = ThreadPoolExecutor(min(core_count(), _MAX_THREADS), "warpath-image")
        self._decoding: list[tuple[AnyImage, Future[None]]] = []
        self._cache_settings, self._on_exit = CacheSettings.of(depsgraph.scene_eval), ExitStack()

    @cached_property
    def _unpacked(self) -> str:
        return self._on_exit.enter_context(TemporaryDirectory(prefix="warpath-", ignore_cleanup_errors=True))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)  # a cancelled export does not wait for a large image
        self._on_exit.close()

    def add(self, image: Any, user: Any) -> AnyImage:
        """`user` may be None for a still image, and then stands for its first layer and pass."""
        movie, layer_pass = image.source == "MOVIE", chosen_pass(user)
        frame = shown_frame(user, self._frame) if movie or image.source == "SEQUENCE" else 0
        path = path_on_disk(image, user, frame)
        key = self._keys.of(image, path, frame, layer_pass)
        if key not in self._images:
            self._monitor.raise_if_cancelled()
            self._images[key] = self._export_frame(image, frame) if movie else self._export(image, path, layer_pass)
        return self._images[key]

    def add_tiles(self, image: Any) -> dict[int, AnyImage]:
        """A UDIM image, by the numbers of its tiles."""
        tiles = {}
        for tile in image.tiles:
            on_disk = not (image.packed_files or image.is_dirty or tile.is_generated_tile)
            key = self._keys.of(image, tile_path(image, tile.number) * on_disk, tile.number)
            if key not in self._images:
                self._monitor.raise_if_cancelled()
                self._images[key] = self._export_tile(image, tile)
            tiles[tile.number] = self._images[key]
        return tiles

    def are_slow(self) -> bool:
        """Waits a moment to tell."""
        return bool(wait([decoded for _, decoded in self._decoding], _POLL_SECONDS).not_done)

    def wait(self) -> None:
        for image, decoded in self._decoding:
            while wait([decoded], _POLL_SECONDS).not_done:
                self._monitor.raise_if_cancelled()
            try:
                decoded.result()
            except OSError as error:
                self._monitor.missing(f'Image "{image.name}" is damaged and is rendered as magenta: {error}.')
                if isinstance(image, Image):
                    image.pixels[...] = _MAGENTA[..., : image.shape[2]].astype(int) * white_of(image.pixels)
                elif isinstance(image.mipmap, TxMipmap):
                    image.mipmap.hold(_MAGENTA * np.uint8(255))

    def _export(self, image: Any, path: str, layer_pass: tuple[int, int]) -> AnyImage:
        if image.source == "TILED":  # as an environment
            if image.packed_files or image.is_dirty or any(tile.is_generated_tile for tile in image.tiles):
                return self._export_tile(image, image.tiles[0])
            return self._missing(image, "", "as in Cycles, an environment reads no UDIM tiles from disk")
        try:
            file = inspect_file(Path(path)) if path else self._unpack(image, layer_pass)
            reason = "Blender has no pixels for it"
        except OSError as error:
            file, reason = None, str(error)
        if file is not None:
            return self._from_file(image, file, is_packed=not path)
        if (image.source != "SEQUENCE" or Path(path).is_file()) and all(image.size):
            return self._from_blender(image, on_disk=bool(path))
        return self._missing(image, path, reason)

    def _export_tile(self, image: Any, tile: Any) -> AnyImage:
        if (image.is_dirty or tile.is_generated_tile) and tile == image.tiles[0]:
            return self._from_blender(image, on_disk=False)
        if image.is_dirty and (painted := self._painted_tile(image, tile)):
            return painted
        if tile.is_generated_tile:
            with generated_tile(image, tile) as copy:
                return self._from_blender(copy, on_disk=False)
        path = tile_path(image, tile.number)
        packed = next((each.packed_file for each in image.packed_files if each.tile_number == tile.number), None)
        source = self._written(image, packed) if packed else Path(path)
        try:
            return self._from_file(image, inspect_file(source), is_packed=bool(packed))
        except OSError as error:
            reason = str(error)
        with _copy_of(image, "FILE", str(source)) as copy:  # for a Blender without OpenImageIO's module
            return self._from_blender(copy, on_disk=True) if all(copy.size) else self._missing(image, path, reason)

    def _painted_tile(self, image: Any, tile: Any) -> AnyImage | None:
        folder = Path(self._unpacked, f"tiles {image.session_uid}")
        if not folder.exists():
            folder.mkdir()
            on_main_thread(partial(save_tiles, image, folder), self._monitor)
        try:
            pixels = inspect_file(folder / f"{tile.number}.exr").decode()
        except OSError as error:
            self._monitor.warn(f'Image "{image.name}": unsaved changes to tile {tile.number} are left out: {error}.')
            return None
        if image.is_float:
            return self._from_values(image, pixels, is_linear=True)
        np.divide(pixels[..., :3], pixels[..., 3:], out=pixels[..., :3], where=pixels[..., 3:] > 0)
        encoding = self._encoding(image)
        if encoding.srgb:
            pixels[..., :3] = linear_to_srgb(pixels[..., :3])
        return self._from_values(image, pixels, is_linear=encoding.to_linear is not None)

    def _export_frame(self, movie: Any, frame: int) -> AnyImage:
        """Only scaling makes Blender go to a frame, so that is done to a copy, and to the size that it has."""
        path = str(bpy.path.abspath(movie.filepath, library=movie.library))
        with _copy_of(movie, "MOVIE", path) as copy:
            if not all(copy.size):
                return self._missing(movie, path, "Blender cannot play it")
            copy.scale(*copy.size, frame=frame)
            return self._from_blender(copy, on_disk=False)

    def _missing(self, image: Any, path: str, reason: str) -> AnyImage:
        where = f" ({path})" if path else ""
        self._monitor.missing(
            f'Image "{image.name}"{where} is missing or unreadable and is rendered as magenta: {reason}.'
        )
        return Image(image.name, _MAGENTA * np.uint8(255))

    def _written(self, image: Any, packed: Any) -> Path:
        path = Path(self._unpacked, f"{len(self._images)}{Path(image.filepath).suffix}")
        path.write_bytes(packed.data)
        return path

    def _unpack(self, image: Any, layer_pass: tuple[int, int]) -> ImageFile | None:
        if image.source != "FILE" or image.is_dirty:
            return None
        file = inspect_file(self._written(image, image.packed_file))
        if of_pass := inspect_pass(file.path, *layer_pass):  # Blender gives out no pixels of these
            return of_pass
        # Cycles takes packed images from Blender, so the file serves only if Blender leaves its values alone.
        opaque = file.shape[2] in (1, 3)
        if file.dtype == np.uint8:
            return file if opaque or image.alpha_mode != "PREMUL" else None
        return file if opaque and find_encoding(image.colorspace_settings) == Encoding() else None

    def _from_file(self, image: Any, file: ImageFile, is_packed: bool) -> AnyImage:
        _check_size(image, file.shape[1], file.shape[0])
        encoding = Encoding() if file.layer_pass and not file.layer_pass.is_color else self._encoding(image)
        conversion, limit = _conversion(image, encoding), self._limit.for_image(image)
        if not is_packed and (tiled := self._tiled(image, file, conversion, limit)):
            return tiled
        conversion = replace(conversion, divisor=limit.divisor(*file.shape[:2]))
        exported = conversion.allocate(image.name, file.shape, file.dtype)
        self._decoding.append((exported, self._pool.submit(lambda: conversion.apply(file.decode(), exported.pixels))))
        return exported

    def _tiled(self, image: Any, file: ImageFile, conversion: Conversion, limit: TextureLimit) -> TiledImage | None:
        """As in Cycles, Simplify's scale then shifts the levels that rays take."""
        mipmap = TxMipmap.of(image, file, conversion, replace(limit, scale=1.0), self._cache_settings)
        if not mipmap:
            return None
        premultiplied = conversion.is_premultiplied(file.shape[2])
        tiled = TiledImage(image.name, mipmap, conversion.encoding.srgb, premultiplied, 1 / limit.scale)
        if not mipmap.is_ready:
            self._decoding.append((tiled, self._pool.submit(mipmap.generate)))
        return tiled

    def _from_blender(self, image: Any, on_disk: bool) -> AnyImage:
        width, height = image.size
        _check_size(image, width, height)
        values = np.empty(width * height * image.channels, np.float32)
        image.pixels.foreach_get(values)
        return self._from_values(image, values.reshape(height, width, -1), image.is_float, on_disk)

    def _from_values(self, image: Any, pixels: NDArray[Any], is_linear: bool, on_disk: bool = False) -> AnyImage:
        """`pixels` are those of one of Blender's buffers: floats, or else bytes as shares of 255."""
        if is_linear:
            # Blender has made these linear and premultiplied. Cycles multiplies them once more, unless
            # it reads them from disk itself.
            conversion = _conversion(image, Encoding())
            conversion = replace(conversion, multiply_alpha=conversion.multiply_alpha and not on_disk)
        else:
            conversion = _conversion(image, self._encoding(image))
            pixels *= 255
            pixels = np.rint(pixels, out=pixels).astype(np.uint8)
        if not conversion.encoding.to_linear:
            pixels = without_grey_channels(pixels)
        conversion = replace(conversion, divisor=self._limit.for_image(image).divisor(*pixels.shape[:2]))
        exported = conversion.allocate(image.name, pixels.shape, pixels.dtype)
        conversion.apply(pixels, exported.pixels)
        return exported

    def _encoding(self, image: Any) -> Encoding:
        encoding = find_encoding(image.colorspace_settings)
        if encoding is None:
            name = image.colorspace_settings.name
            self._monitor.warn(f'Image "{image.name}": colour space "{name}" cannot be converted and is read as sRGB.')
        return encoding or Encoding(srgb=True)


def chosen_pass(user: Any) -> tuple[int, int]:
    """The numbers of the layer and the pass. As in Cycles, they count only for a packed image."""
    return (user.multilayer_layer, user.multilayer_pass) if user else (0, 0)


@contextmanager
def _copy_of(image: Any, source: str, path: str) -> Iterator[Any]:
    """An image with the same settings that reads `path`, outside the user's file."""
    with bpy.data.temp_data() as temporary:
        copy = temporary.images.new(image.name, 1, 1)
        copy.source, copy.filepath = source, path
        if space := image.colorspace_settings.name:  # older Blenders choose a movie's when they first read it
            copy.colorspace_settings.name = space
        copy.alpha_mode, copy.use_deinterlace = image.alpha_mode, image.use_deinterlace
        if limit := own_size_limit(image):
            copy.warpath.size_limit = limit
        yield copy


def _check_size(image: Any, width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise RenderError(f'Image "{image.name}" is {width:,} x {height:,}: the most is {LONGEST_SIDE:,} pixels a side')


def _conversion(image: Any, encoding: Encoding) -> Conversion:
    mode = image.alpha_mode
    premultiplied = mode in ("STRAIGHT", "PREMUL") and not image.colorspace_settings.is_data
    return Conversion(encoding, premultiplied and mode == "STRAIGHT", premultiplied, ignore_alpha=mode == "NONE")
