# Each target does its own set-up, inside the checkout. CONTRIBUTING.md describes them.

PYTHON ?= python3
JOBS ?= $(shell nproc)
CCACHE ?= $(shell command -v ccache)
NVCC ?= $(shell command -v nvcc)
export JOBS

BIN := $(CURDIR)/.venv/bin
CONFIGURE := cmake --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=$(CCACHE) \
  -DWIMBLE_UNITY=$(if $(CCACHE),OFF,ON)
BUILD := ninja -j$(JOBS) -C
CLANG_FORMAT := sh cmake/with-tool.sh clang-format-22 clang-format-22 clang-format-22
WITH_CLANG_TIDY := sh cmake/with-tool.sh clang-tidy-22 clang-tidy-22
WITH_CLANG := sh cmake/with-tool.sh clang++-22 "clang-22 libclang-rt-22-dev"
WITH_CROSS_COMPILER := sh cmake/with-tool.sh aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
CXX_FILES = $(shell find src include examples tests python benchmarks -name '*.c' -o -name '*.cc' \
  -o -name '*.cu' -o -name '*.h' -o -name '*.hpp')

.PHONY: module configure cuda demo s3-server strace test wheel lint format sanitize fuzz tsan soak aarch64 bench clean
.NOTPARALLEL:

module: configure
	@$(BUILD) build/release _native

configure: .venv/.demo
	@$(CONFIGURE) --preset release -DWIMBLE_PYTHON=ON -DWIMBLE_BENCHMARKS=ON \
	  -DWIMBLE_CUDA=$(if $(NVCC),ON -DWIMBLE_NVCC="$(NVCC)",OFF) -DPython_EXECUTABLE="$(BIN)/python"

cuda: module
	@$(if $(NVCC),,$(error nvcc is not on PATH; give it as NVCC=))
	@$(BUILD) build/release wimble_cuda_plugin cuda_benchmark

# The package is installed without compiling it: it finds the module that `module` builds.
.venv/.demo .venv/.dev: .venv/.%: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check \
	  --config-settings wheel.cmake=false --editable '.[$*]'
	@touch .venv/.demo $@

demo: module
	@.venv/bin/python benchmarks/demo.py $(if $(FILE),"$(FILE)")

# Without it, the tests that need a real S3 server are skipped.
s3-server:
	@test -x build/tools/seaweedfs/bin/weed || micromamba create --yes --quiet \
	  --prefix $(CURDIR)/build/tools/seaweedfs --override-channels --channel conda-forge seaweedfs=4.18 \
	  || echo "SeaweedFS cannot be installed: it needs micromamba."

# Without it, the test of the order of syncs is skipped.
strace:
	@sh cmake/with-tool.sh strace strace true || true

test: .venv/.dev configure s3-server strace
	$(BUILD) build/release
	ctest --preset release --parallel $(JOBS)
	.venv/bin/python -m pytest -q --numprocesses $(JOBS) --dist loadfile

# Packs the module that is already built, with the libraries that it needs and their licence notices,
# and tries the result.
wheel: .venv/.dev module
	rm -rf build/wheel dist
	WIMBLE_NEED_NOTICES=1 cmake --install build/release --component wheel --prefix "$(CURDIR)/build/wheel" >/dev/null
	.venv/bin/python -m pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
	  -C wheel.cmake=false -C wheel.platlib=true -C 'sdist.include=python/wimble/*.so' \
	  -C wheel.force-include.build/wheel/notices=wimble/notices -w build/wheel .
	PATH="$(BIN):$$PATH" auditwheel repair --strip --wheel-dir dist build/wheel/*.whl
	.venv/bin/python tests/check_wheel.py dist/*.whl

lint: .venv/.dev configure
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy
	@$(CLANG_FORMAT) --dry-run --Werror $(CXX_FILES)
	@$(BUILD) build/release src/generated/vortex/format_generated.h \
	  src/generated/expr/arrow/ipc_generated.h
	$(WITH_CLANG_TIDY) .venv/bin/python cmake/tidy.py build/release $(PATHS)

format: .venv/.dev
	.venv/bin/ruff check --select I --fix --quiet
	.venv/bin/ruff format
	@$(CLANG_FORMAT) -i $(CXX_FILES)

# The fuzzers' seeds come from the Python module.
FUZZ := $(WITH_CLANG) .venv/bin/python tests/fuzz/run.py build/sanitize/tests/fuzzer build/fuzz

sanitize: .venv/.dev module
	@$(WITH_CLANG) $(CONFIGURE) --preset sanitize
	$(WITH_CLANG) $(BUILD) build/sanitize
	$(WITH_CLANG) ctest --preset sanitize --parallel $(JOBS)
	SEED=1 $(FUZZ) 5

fuzz: .venv/.dev module
	@$(WITH_CLANG) $(CONFIGURE) --preset sanitize
	$(WITH_CLANG) $(BUILD) build/sanitize fuzzer vortex_test
	$(FUZZ) $(or $(SECONDS_EACH),600) $(TARGETS)

tsan:
	@$(WITH_CLANG) $(CONFIGURE) --preset tsan
	$(WITH_CLANG) $(BUILD) build/tsan base_test scan_test table_test
	$(WITH_CLANG) ctest --preset tsan --parallel $(JOBS)

soak: .venv/.dev module
	$(BUILD) build/release table_test
	WIMBLE_SOAK=1 build/release/tests/table_test --gtest_filter='FaultSweep.*'
	.venv/bin/python -m pytest -q -m soak --capture=tee-sys

aarch64:
	@$(WITH_CROSS_COMPILER) $(CONFIGURE) --preset aarch64
	$(WITH_CROSS_COMPILER) $(BUILD) build/aarch64

bench: .venv/.dev module
	@$(BUILD) build/release kernel_benchmarks
	$(if $(ARGS),,build/release/benchmarks/kernel_benchmarks)
	.venv/bin/python benchmarks/run.py $(ARGS)

clean:
	rm -rf build .venv python/wimble/*.so
