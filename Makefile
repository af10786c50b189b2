# Each target makes its own environment in $(VENV). PYTHON=/path/to/python3.13 chooses the interpreter.
VENV ?= .venv
BIN := $(VENV)/bin
KERNEL_SOURCES = $(shell find kernels tests -name '*.cu' -o -name '*.cuh')
ENVIRONMENT = PYTHON="$(PYTHON)" sh tools/with-python.sh tools/environment.py "$(VENV)"
# pip is told not to byte-compile, and the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

# The zips that `make extension` builds, and where it keeps the wheels that go into them.
PLATFORM = linux windows
PY = 3.11 3.13
CUDA = 13
# Of the general kernels: Turing to Blackwell. Those for 80 also serve 86 and 89.
ARCHITECTURES = 75 80 90 100 120
WHEELS = build/wheels
BUILD_ZIPS = $(BIN)/python -m tools.build_extension dist --cuda $(CUDA) --wheels $(WHEELS)
# The zips of the tests have general kernels only for this one, which serves the RTX 30 and 40 series.
TESTED_ARCHITECTURES = 80
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' blender_manifest.toml)
zip_for = dist/warpath-$(VERSION)-linux-py$(1)-cuda$(CUDA).zip

# What `make test-install` tries: versions of bpy, `debian` for Debian's executable, or `venv` for the bpy in $(VENV).
BLENDERS = 4.5 5.2 5.3 debian
python_for = $(if $(filter 4.% 5.0,$(1)),3.11,3.13)
DEBIAN = build/blenders/debian
VENV_PY = $(shell $(BIN)/python -c 'import sys; print("3.%d" % sys.version_info.minor)')

# The scenes of benchmarks/production.py that `make stopwatch` times.
PRODUCTION = forest kitbash gallery terrain shot crowd turntable

.PHONY: help demo test lint format extension benchmark stopwatch clean environment dev-environment
.PHONY: test-install test-window test-windows test-slurm
.PRECIOUS: build/blenders/bpy-%/ready

help:
	@echo "make demo          render a scene to demo.png"
	@echo "make test          run the linters and the tests"
	@echo "make lint          run only the linters"
	@echo "make format        format the sources in place"
	@echo "make extension     build the Blender extension, dist/*.zip; PLATFORM=linux PY=3.13 builds one"
	@echo "make test-install  install the zips into clean profiles and render; BLENDERS='$(BLENDERS)'"
	@echo "make test-window   test rendered shading and the panels in a window of Debian's Blender"
	@echo "make test-windows  install the Windows zip under Wine, compile and render; needs wine, wine64 and micromamba"
	@echo "make test-slurm    render through a one-node Slurm; needs its daemons, and root"
	@echo "make stopwatch     time the whole wait beside Cycles on an NVIDIA GPU; SCENES='a.blend ...' adds files"
	@echo "make benchmark     race Cycles to equal noise, in the same way"
	@echo "make clean         remove what the other targets made, except $(VENV)"

demo:
	@$(ENVIRONMENT) --device
	$(BIN)/python -m tools.demo demo.png

test: lint
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: dev-environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy takes a package's name from its folder, and a checkout can have any name.
	@mkdir -p $(VENV)/mypy && ln -sfn "$$PWD" $(VENV)/mypy/warpath
	$(if $(filter 3.13,$(VENV_PY)),MYPYPATH=$(VENV)/mypy $(BIN)/mypy,@echo "mypy: skipped, as it needs NumPy 2's types")
	@echo "clang-format --dry-run" && $(BIN)/clang-format --dry-run -Werror $(KERNEL_SOURCES)

format: dev-environment
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(KERNEL_SOURCES)

extension: environment
	$(BUILD_ZIPS) --platform $(PLATFORM) --python $(PY) --architectures $(ARCHITECTURES)

test-install: $(BLENDERS:%=test-install-%)

test-install-debian: linux-zip-3.13 $(DEBIAN)/bin/blender
	$(BIN)/python tools/try_extension.py $(call zip_for,3.13) --blender $(DEBIAN)/bin/blender

test-install-venv: environment
	@$(MAKE) --no-print-directory linux-zip-$(VENV_PY)
	$(BIN)/python tools/try_extension.py $(call zip_for,$(VENV_PY))

test-install-%: build/blenders/bpy-%/ready
	@$(MAKE) --no-print-directory linux-zip-$(call python_for,$*)
	$(BIN)/python tools/try_extension.py $(call zip_for,$(call python_for,$*)) --python $(<D)/bin/python

linux-zip-%: environment
	$(BUILD_ZIPS) --platform linux --python $* --architectures $(TESTED_ARCHITECTURES)

windows-zip-%: environment
	$(BUILD_ZIPS) --platform windows --python $* --architectures $(TESTED_ARCHITECTURES)

build/blenders/bpy-%/ready:
	PYTHON= PYTHON_VERSIONS=$(call python_for,$*) sh tools/with-python.sh -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile 'bpy==$*.*'
	@touch $@

$(DEBIAN)/bin/blender:
	sh tools/debian-blender.sh $(DEBIAN)

test-window: dev-environment $(DEBIAN)/bin/blender
	@command -v xvfb-run >/dev/null || { echo "xvfb-run is missing: apt-get install xvfb xauth" >&2; exit 1; }
	WARPATH_TEST_BLENDER=$(DEBIAN)/bin/blender $(BIN)/python -m pytest tests/addon/test_*_window.py

test-windows: windows-zip-3.13
	sh tools/test-windows.sh $(BIN)/python

test-slurm: dev-environment
	$(BIN)/python -m pytest -m slurm tests/cli/test_slurm.py

stopwatch:
	@$(ENVIRONMENT) --device
	$(BIN)/python -m benchmarks.production build/production $(PRODUCTION)
	$(BIN)/python -m benchmarks.stopwatch $(PRODUCTION:%=build/production/%.blend) $(SCENES) --out build/stopwatch

benchmark:
	@$(ENVIRONMENT) --device
	$(BIN)/python benchmarks/scenes.py build/scenes
	$(BIN)/python benchmarks/yardstick.py race build/scenes/*.blend $(SCENES) --out build/benchmark

clean:
	rm -rf build dist demo.png .hypothesis .mypy_cache .pytest_cache .ruff_cache

environment:
	@$(ENVIRONMENT)

dev-environment:
	@$(ENVIRONMENT) --device --dev
