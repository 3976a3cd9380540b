# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BUILD_INPUTS := pyproject.toml setup.py $(wildcard csrc/*.* csrc/*/*.* edgedrowsy/sdk/include/*)

.PHONY: demo test test-gpu lint bench clean

demo: .venv/installed
	$(BIN)/edgedrowsy demo

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-gpu: .venv/installed-dev
	$(BIN)/python -c 'from edgedrowsy.runtime.backends.tensorrt.system import find_gpu; find_gpu(0)'
	$(BIN)/python -m pytest -m gpu
	compute-sanitizer --error-exitcode 1 $(BIN)/python -m pytest -m gpu -k 'kernel or frozen'
	compute-sanitizer --error-exitcode 1 --tool racecheck $(BIN)/python -m pytest -m gpu -k kernel
	$(BIN)/python -m pytest benchmarks/test_gpu.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-dev .venv-mediapipe/installed
	$(BIN)/python -m pytest benchmarks $(BENCH_OPTIONS)

clean:
	rm -rf .venv .venv-mediapipe build dist *.egg-info edgedrowsy/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILD_INPUTS) | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/installed-dev: $(BUILD_INPUTS) | $(BIN)/python
	$(PIP) torch==2.13.0
	$(PIP) --editable '.[dev]'
	touch $@ .venv/installed

# MediaPipe 0.10.21 needs numpy 1 and its own OpenCV, so it lives apart.
.venv-mediapipe/installed:
	$(PYTHON) -m venv .venv-mediapipe
	.venv-mediapipe/bin/python -m pip install --quiet --disable-pip-version-check mediapipe==0.10.21
	touch $@
