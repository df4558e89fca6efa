# What drawing needs, and the pictures in docs/images.
PLOTLY_PACKAGES = python3-pip unzip
FIGURE_PACKAGES = gnuplot-nox fonts-dejavu-core fonts-nanum
IS_UBUNTU = $(shell grep -s '^ID=ubuntu' /etc/os-release)
# Ubuntu has Chromium only as a snap, which neither runs in a container nor reads the tests' files.
BROWSER_PACKAGES = $(if $(IS_UBUNTU),,chromium chromium-driver chromium-sandbox)
FIGURE_TEST_PACKAGES = $(BROWSER_PACKAGES) poppler-utils python3-pil python3-selenium

.PHONY: figures figure-tests pictures

figures: $(BUILD)/plotly.min.js
	@tools/install-packages $(FIGURE_PACKAGES)

$(BUILD)/plotly.min.js: tools/fetch-plotly
	@tools/install-packages $(PLOTLY_PACKAGES)
	@tools/fetch-plotly $@

# A build inside this one shares its download.
$(BUILD)/%/plotly.min.js: $(BUILD)/plotly.min.js
	@mkdir -p $(@D) && cp $< $<.LICENSE.txt $(@D)

figure-tests: figures
	@tools/install-packages $(FIGURE_TEST_PACKAGES)

pictures: all figures
	@tools/draw-pictures $(BUILD)/fitline docs/images
