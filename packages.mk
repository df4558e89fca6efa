# Installing, and the files to hand to others. Those are left in $(BUILD)/dist.
PREFIX ?= /usr/local
DIST = $(BUILD)/dist
DEB_PACKAGES = dpkg-dev file
INSTALL_TEST_PACKAGES = fish git groff-base zsh
# With the compiler's name, the options and the layout of the main build, pip's builds find its objects in ccache.
PIP_BUILD = CC="$${CC:-cc}" CXX="$${CXX:-c++}" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) CMAKE_ARGS="$(CMAKE_OPTIONS)" \
    SKBUILD_BUILD_DIR=build

.PHONY: install uninstall deb sdist wheel test-packages

install uninstall: all $(BUILD)/plotly.min.js
	@tools/install $@ $(BUILD) "$(PREFIX)"

deb: all $(BUILD)/plotly.min.js
	@tools/install-packages $(DEB_PACKAGES)
	@rm -rf $(BUILD)/deb $(DIST)/*.deb
	cpack --config $(BUILD)/CPackConfig.cmake \
	    $(if $(DEBEMAIL),-D "CPACK_DEBIAN_PACKAGE_MAINTAINER=$(DEBFULLNAME) <$(DEBEMAIL)>")
	@mkdir -p $(DIST) && mv $(BUILD)/deb/*.deb $(DIST)

sdist:
	@tools/install-packages $(PYTHON_PACKAGES)
	@tools/make-environment $(BUILD)/wheel-tools tools/wheel-requirements.txt
	@rm -f $(DIST)/*.tar.gz
	$(BUILD)/wheel-tools/bin/python -m build --quiet --sdist --outdir $(DIST)

# From the sdist, which shows that it is whole.
wheel: sdist
	@tools/install-packages $(BUILD_PACKAGES)
	@PATH="$(abspath $(BUILD))/wheel-tools/bin:$$PATH" $(PIP_BUILD) tools/make-wheel $(DIST)

test-packages: deb wheel
	@tools/install-packages $(TEST_PACKAGES) $(INSTALL_TEST_PACKAGES)
	FITLINE_BUILD=$(abspath $(BUILD)) $(PIP_BUILD) PYTHONDONTWRITEBYTECODE=1 \
	    pytest-3 -q -p no:cacheprovider tests/packages
