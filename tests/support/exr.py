"""Read all of an EXR file."""

import pytest

from warpath.engine.blender.export.util.bundled import bundled_module


def read_channels(path):
    """Each channel by its full name as (height, width), and the header."""
    oiio = bundled_module("OpenImageIO") or pytest.skip("needs OpenImageIO")
    file, subimage, channels, header = oiio.ImageInput.open(str(path)), 0, {}, {}
    while file.seek_subimage(subimage, 0):
        spec = file.spec()
        header |= {each.name: each.value for each in spec.extra_attribs}
        pixels = file.read_image(subimage, 0, 0, spec.nchannels, "float")
        view = f"{spec.getattribute('view')}:" if spec.getattribute("view") else ""
        channels |= {view + name: pixels[..., index] for index, name in enumerate(spec.channelnames)}
        subimage += 1
    file.close()
    return channels, header
