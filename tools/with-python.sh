#!/bin/sh
# Runs its arguments with a Python for which Blender has a module: $PYTHON if set, else 3.13, else 3.11.
# PYTHON_VERSIONS narrows the search.
versions=${PYTHON_VERSIONS:-3.13 3.11}

has_version() {
  "$1" -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != sys.argv[1])' "$2" 2>/dev/null
}

if [ -n "$PYTHON" ]; then
  if has_version "$PYTHON" 3.13 || has_version "$PYTHON" 3.11; then exec "$PYTHON" "$@"; fi
  echo "PYTHON=$PYTHON is not Python 3.13 or 3.11. Blender has a module for no other version." >&2
  exit 1
fi

for version in $versions; do
  # A pyenv shim runs only the selected versions, so look in pyenv's folder too.
  for python in "python$version" python3 python "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
    if has_version "$python" "$version"; then exec "$python" "$@"; fi
  done
done
echo "Found none of these versions of Python: $versions. Install one, and put it on PATH." >&2
exit 1
