"""Where OptiX's library is sought on Windows, with a made-up registry."""

import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

from warpath.engine.device.optix import library

SZ, MULTI_SZ = 1, 7
ADAPTERS = {
    "0000": (["ig9icd64.dll"], MULTI_SZ),  # with no folder, which must not lead to the working one
    "0001": None,
    "0002": ([r"C:\Store\nv_new\nvoglv64.dll"], MULTI_SZ),
    "0003": (r"C:\Store\nv_old\nvoglv64.dll", SZ),
}


def test_windows_is_searched_beside_each_opengl_driver(monkeypatch):
    def value(adapter, name):
        assert name == "OpenGLDriverName"
        if not ADAPTERS[adapter]:
            raise FileNotFoundError
        return ADAPTERS[adapter]

    registry = SimpleNamespace(
        HKEY_LOCAL_MACHINE=None,
        REG_MULTI_SZ=MULTI_SZ,
        OpenKey=lambda _parent, name: nullcontext(name),
        QueryInfoKey=lambda _key: (len(ADAPTERS), 0, 0),
        EnumKey=lambda _key, index: list(ADAPTERS)[index],
        QueryValueEx=value,
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(library, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("SYSTEMROOT", "Windows")
    system = str(Path("Windows", "System32", "nvoptix.dll"))
    assert list(library.library_paths()) == [system, r"C:\Store\nv_new\nvoptix.dll", r"C:\Store\nv_old\nvoptix.dll"]
