"""The extension's wheels outlast what Blender's wheel manager does when other wheels go."""

import zipfile

import pytest

from warpath.engine.device.bundle import restore_shared_folders
from warpath.engine.device.errors import DeviceError

OURS = {"nvidia_cuda_nvrtc-13.0": "nvidia/cu13/lib/libnvrtc.so.13", "cuda_pathfinder-1.1": "cuda/pathfinder/a.py"}
OTHERS = {"nvidia_cuda_runtime-13.0": "nvidia/cu13/include/cuda.h", "cuda_bindings-13.0": "cuda/bindings/a.py"}


def write_wheels(folder, files):
    folder.mkdir()
    for project, name in files.items():
        with zipfile.ZipFile(folder / f"{project}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(name, project)
            wheel.writestr(f"{project}.dist-info/RECORD", f"{name},,\n")
    return folder


def have_blender_keep(packages, *folders):
    pytest.importorskip("bpy")
    manager = pytest.importorskip("_bpy_internal.extensions.wheel_manager")
    manager.apply_action(
        local_dir=str(packages.parent),
        local_dir_site_packages=str(packages),
        wheel_list=[(folder.name, list(map(str, folder.iterdir()))) for folder in folders],
        error_fn=pytest.fail,
        remove_error_fn=pytest.fail,
        debug=False,
    )


@pytest.fixture
def robbed(tmp_path):
    """Our wheels and Blender's packages, after another add-on or an older release took its wheels away."""
    ours, packages = write_wheels(tmp_path / "ours", OURS), tmp_path / "local" / "site-packages"
    have_blender_keep(packages, ours, write_wheels(tmp_path / "others", OTHERS))
    have_blender_keep(packages, ours)
    assert not any((packages / name).exists() for name in OURS.values())
    return ours, packages


def test_what_blender_deleted_is_unpacked_again(robbed):
    restore_shared_folders(*robbed)
    assert {project: (robbed[1] / name).read_text() for project, name in OURS.items()} == {each: each for each in OURS}
    assert not list(robbed[1].rglob("*.draft"))


def test_another_addons_newer_version_is_left_alone(tmp_path):
    ours, packages = write_wheels(tmp_path / "ours", OURS), tmp_path / "local" / "site-packages"
    have_blender_keep(packages, ours, write_wheels(tmp_path / "newer", {"cuda_pathfinder-1.2": "cuda/pathfinder/b.py"}))
    restore_shared_folders(ours, packages)
    assert [path.name for path in (packages / "cuda/pathfinder").iterdir()] == ["b.py"]


def test_a_folder_that_cannot_be_written_is_an_error_that_says_what_to_do(robbed):
    (robbed[1] / "nvidia").touch()
    with pytest.raises(DeviceError, match=r"nvidia_cuda_nvrtc.*reinstall Warpath"):
        restore_shared_folders(*robbed)
