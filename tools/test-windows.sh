#!/bin/sh
# Tries the Windows zip in dist/ under Wine, as a user whose name has an accent: see tests/scripts/windows.py.
# Needs Wine and micromamba, which fetches a Python for Windows. The downloads stay in build/windows.
set -eu

python=${1:?usage: test-windows.sh PYTHON}
work=$PWD/build/windows
version=$(sed -n 's/^version = "\(.*\)"/\1/p' blender_manifest.toml)
archive=$PWD/dist/warpath-$version-windows-py3.13-cuda${CUDA:-13}.zip
fail() {
  echo "$1" >&2
  exit 1
}
[ -f "$archive" ] || fail "$archive is missing: make test-windows builds it"
command -v wine >/dev/null || fail "wine is missing: apt-get install wine wine64"

# Blender, and the compiler of the cpu extra.
wanted="bpy==5.3.* $(sed -n 's/^cpu = \["\([^"]*\)".*/\1/p' pyproject.toml)"
if [ "$(cat "$work/ready" 2>/dev/null)" != "$wanted" ]; then
  command -v micromamba >/dev/null || fail "micromamba is missing: it fetches conda-forge's Python for Windows"
  echo "Downloading Python and Blender for Windows into $work (about 1 GB)"
  rm -rf "$work"
  micromamba create --quiet --yes --root-prefix "$work/mamba" --prefix "$work/python" --platform win-64 \
    --channel conda-forge python=3.13
  install="$python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps --only-binary=:all:"
  $install --target "$work/python/Lib/site-packages" --platform win_amd64 --python-version 3.13 numpy "${wanted% *}"
  $install --target "$work/host" "${wanted#* }"
  echo "$wanted" >"$work/ready"
fi
# zig for Windows does not run under Wine 8, so a stand-in hands Warpath's command to the host's.
mkdir -p "$work/python/Lib/site-packages/ziglang"
cp tests/scripts/wine_zig.py "$work/python/Lib/site-packages/ziglang/__main__.py"

WINEPREFIX=$(mktemp -d)
trap 'wineserver -k 2>/dev/null || true; wineserver -w; rm -rf "$WINEPREFIX"' EXIT
trap 'exit 1' INT TERM
# NumPy needs Microsoft's C library, which comes with that Python, and Python's use of WMI aborts in Wine 8.
export WINEDLLOVERRIDES='mscoree,mshtml,wbemprox,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b'
export WINEPREFIX WINEDEBUG=-all WINEPATH="Z:$work/python;Z:$work/python/Library/bin" USER=José LC_ALL=C.UTF-8
export HOST_ZIG="$work/host/ziglang/zig" HOST_PREFIX="$WINEPREFIX" ZIG_GLOBAL_CACHE_DIR="$WINEPREFIX/zig"
unset CXX DISPLAY WAYLAND_DISPLAY PYTHONPATH BLENDER_USER_RESOURCES WARPATH_CACHE_DIR WARPATH_DEVICE XDG_CACHE_HOME

log=$WINEPREFIX/log
wine winecfg -v win10 >"$log" 2>&1 || fail "Wine does not start: $(cat "$log")"
# Python for Windows needs a pipe for its output, and a pipeline has the status of its last command.
{
  timeout 900 wine "$work/python/python.exe" -u tests/scripts/windows.py "Z:$archive" 2>&1 </dev/null &&
    touch "$WINEPREFIX/passed"
} | LC_ALL=C sed -u -e '/Read access denied for device/d' -e 's/[\x80-\xff]/?/g' # the output mixes two encodings
[ -f "$WINEPREFIX/passed" ] || fail "Failed: $archive"
echo "Passed: $archive"
