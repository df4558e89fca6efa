# A thin front for CMake. Each target first installs the packages that it lacks.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_OPTIONS ?=
FUZZ_SECONDS ?= 600
ENVIRONMENT ?= $(abspath $(BUILD))/environment

BUILD_PACKAGES = $(file < cmake/debian-packages.txt)
PYTHON_PACKAGES = python3-dev python3-venv
TEST_PACKAGES = $(PYTHON_PACKAGES) libcmocka-dev locales python3-pytest zstd
LINT_PACKAGES = clang-tidy
ARM_PACKAGES = g++-aarch64-linux-gnu qemu-user

CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS)

MAKEFLAGS += --no-print-directory
.PHONY: all python demo test lint format sanitize sanitize-address sanitize-thread arm ci-setup
.PHONY: fuzz bench reference clean

all:
	@tools/install-packages $(BUILD_PACKAGES)
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_OPTIONS)
	@cmake --build $(BUILD) --parallel $(JOBS)

python: $(BUILD)/plotly.min.js
	@tools/install-packages $(PYTHON_PACKAGES)
	@$(MAKE) all CMAKE_OPTIONS="-DFITLINE_PYTHON=ON $(CMAKE_OPTIONS)"

demo: all figures
	$(BUILD)/fitline fit 'price ~ area + age + town' examples/homes.csv --save $(BUILD)/homes.json \
	    --report $(BUILD)/report.html
	$(BUILD)/fitline predict $(BUILD)/homes.json area=85 age=10 town=Busan --interval prediction
	@echo "The report is in $(BUILD)/report.html"

test: figure-tests
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@tools/make-environment $(ENVIRONMENT) tests/python/requirements.txt --no-compile
	@$(MAKE) python \
	    CMAKE_OPTIONS="-DFITLINE_TESTS=ON -DPython_EXECUTABLE=$(ENVIRONMENT)/bin/python $(CMAKE_OPTIONS)"
	cd $(BUILD) && $(CTEST)

lint format:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)
	@tools/lint $@

sanitize: sanitize-address sanitize-thread

sanitize-address: $(BUILD)/address/plotly.min.js
	@$(MAKE) test BUILD=$(BUILD)/address ENVIRONMENT=$(ENVIRONMENT) \
	    CMAKE_OPTIONS="-DFITLINE_SANITIZE=address,undefined"

sanitize-thread: $(BUILD)/thread/plotly.min.js figure-tests
	@tools/install-packages $(TEST_PACKAGES)
	@$(MAKE) all BUILD=$(BUILD)/thread CMAKE_OPTIONS="-DFITLINE_TESTS=ON -DFITLINE_SANITIZE=thread"
	cd $(BUILD)/thread && $(CTEST)

arm:
	@tools/install-packages $(BUILD_PACKAGES) $(ARM_PACKAGES)
	@$(MAKE) --silent --jobs $(JOBS) --file tools/test-arm.mk OUT=$(BUILD)/arm

# All that .ci/run needs, in one call of apt-get.
ci-setup:
	@tools/install-packages ccache ninja-build $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES) $(ARM_PACKAGES) \
	    $(PLOTLY_PACKAGES) $(FIGURE_PACKAGES) $(FIGURE_TEST_PACKAGES) $(DEB_PACKAGES) $(INSTALL_TEST_PACKAGES)
	@$(MAKE) figures

fuzz:
	@tools/install-packages $(BUILD_PACKAGES) clang libclang-rt-dev
	@tools/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS)

bench: python
	@tools/install-packages python3-venv time
	@bench/run $(ONLY)

reference: all
	cp $(BUILD)/manual/markdown docs/command.md

clean:
	rm -rf $(BUILD)

include figures.mk
include packages.mk
