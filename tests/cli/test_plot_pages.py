"""The pages, driven in headless Chromium."""

import math
import os
import platform
import time
from statistics import NormalDist

import pytest
from browser import Browser
from pictures import COLUMN, LEVELS, LINE, as_shown, odd_table
from pytest import approx
from selenium.webdriver import ActionChains, Keys

pytestmark = [
    pytest.mark.skipif(bool(os.environ.get("FITLINE_SANITIZE")), reason="the browser runs none of our C"),
    pytest.mark.skipif(platform.freedesktop_os_release()["ID"] == "ubuntu", reason="its Chromium is a snap"),
]

PANELS = "document.querySelectorAll('.panel')"
CAPTION = "document.querySelector('.caption').textContent"


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(fitline, chromium):
    """Opens the page that a command writes. Afterwards, it must have logged no error and fetched nothing."""
    # Not in the scratch folder: Ubuntu's Chromium is confined, and cannot see /tmp.
    path = fitline.program.parent / f"page-{os.getpid()}.html"

    def open_page(*arguments, **options):
        fitline.run(*arguments, path, **options)
        chromium.open(path)
        return chromium

    yield open_page
    path.unlink(missing_ok=True)
    assert chromium.errors() == []
    assert chromium.requests() == [path.as_uri()]


def test_the_player_plays_pauses_and_slides(page):
    browser = page("minimize", "(x-2)^2/4", "--rate", 1, "--start", 6, "--steps", 30, "--plot")
    trajectory = f"{PANELS}[0].data.find(trace => trace.name == 'gd, rate 1').x"
    slider = browser.find(".player input")
    slider.send_keys(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
    assert browser.evaluate(CAPTION) == "step 2: x = 3, value = 0.25"
    assert browser.evaluate(trajectory) == [6, 4, 3]
    assert sorted(browser.texts(".textpoint")) == ["shift -0.5", "slope 0.5"]

    browser.find(".play").click()
    browser.wait_until(f"{trajectory}.length > 3")
    browser.find(".pause").click()
    paused_at = browser.evaluate(CAPTION)
    time.sleep(0.7)  # two frames' worth, in which nothing must move
    assert browser.evaluate(CAPTION) == paused_at

    slider.send_keys(Keys.END, Keys.LEFT)
    browser.find(".play").click()
    browser.wait_until("!document.querySelector('.play').disabled")
    assert len(browser.evaluate(trajectory)) == 31


def test_the_surface_rotates_and_stays_turned_as_the_steps_go_on(page, fitline):
    browser = page("descend", "y ~ x", fitline.write("d.csv", LINE), "--rate", 0.02, "--steps", 9, "--plot")
    eye = f"{PANELS}[1].layout.scene.camera.eye.x"
    before = browser.evaluate(eye)
    drag = ActionChains(browser.driver, duration=50).click_and_hold(
        browser.find(".gl-container #scene canvas")
    )
    drag.move_by_offset(40, 0).move_by_offset(60, 0).release().perform()
    browser.wait_until(f"Math.abs({eye} - {before}) > 0.1")
    turned = browser.evaluate(eye)
    browser.find(".player input").send_keys(Keys.HOME)
    assert browser.evaluate(f"{PANELS}[1].data.filter(t => t.name == 'gd, rate 0.02').map(t => t.z)") == [
        [11],
        [11],
    ]
    assert browser.evaluate(f"{PANELS}[1]._fullLayout.scene._scene.getCamera().eye.x") == approx(
        turned, abs=0.05
    )


def test_a_path_that_explodes_leaves_the_panels_in_its_own_direction(page):
    browser = page("minimize", "x^2 + y^2", "--start", "2,1", "--rate", 1e100, "--plot", status=3)
    path = browser.evaluate(f"{PANELS}[1].data.find(trace => trace.name == 'gd, rate 1e+100')")
    assert -1e4 < path["x"][1] < -100
    assert (path["y"][1] - 1) / (path["x"][1] - 2) == approx(0.5, rel=0.01)


def test_names_appear_as_typed_in_axes_legends_and_hover_values(page, fitline):
    browser = page("fit", f"y ~ `{COLUMN}` + g", fitline.write("d.csv", odd_table()), "--plot")
    assert browser.driver.title == f"y ~ {COLUMN} + g"
    assert browser.texts(".xtitle") == [COLUMN]
    assert {f"g = {as_shown(level)}" for level in LEVELS} <= set(browser.texts(".legendtext"))
    trace = browser.evaluate(f"{PANELS}[0].data.findIndex(trace => trace.hovertext?.[0] == 'row 4')")
    browser.evaluate(f"Plotly.Fx.hover({PANELS}[0], [{{curveNumber: {trace}, pointNumber: 0}}])")
    assert browser.texts(".hovertext .line") == [
        f"g = {LEVELS[3]}",
        "row 4",
        f"{COLUMN}: 3",
        f"y: {12 + math.cos(3):.7g}",
    ]


def test_the_mouse_gives_the_value_anywhere_on_a_map(page):
    browser = page("minimize", "x^2 + y^2", "--at", "1,2", "--plot")
    area = browser.find(".panel:nth-child(2) .nsewdrag")
    ActionChains(browser.driver, duration=50).move_to_element_with_offset(area, 110, 95).perform()
    browser.wait_until("document.querySelector('.hovertext')")
    x, y, value = (float(line.split(": ")[1].replace("−", "-")) for line in browser.texts(".hovertext .line"))
    assert value == approx(x * x + y * y, rel=1e-5)


def test_a_report_has_the_equation_the_tables_the_warnings_and_the_residuals(page, fitline):
    rows = "x,twice,y\n1,2,1\n2,4,3\n3,6,2\n4,8,5\n5,10,4\n"
    browser = page("fit", "y ~ x + I(2*x)", fitline.write("d.csv", rows), "--report")
    assert browser.texts(".equation") == ["y = 0.6 + 0.8 x"]
    assert browser.texts(".coefficients tbody tr:nth-child(2) *")[:3] == ["x", "0.8000", "0.3464"]
    assert "0.6400" in browser.texts(".summary td")
    assert any("I(2 * x)" in warning for warning in browser.texts(".warnings li"))
    residuals = [-0.4, 0.8, -1, 1.2, -0.6]
    spread, quantiles = (browser.evaluate(f"{PANELS}[{i}].data[0]") for i in (1, 2))
    assert spread["x"] == approx([1.4, 2.2, 3, 3.8, 4.6]) and spread["y"] == approx(residuals)
    assert quantiles["x"] == approx([NormalDist().inv_cdf((rank - 0.375) / 5.25) for rank in range(1, 6)])
    assert quantiles["y"] == approx([residual / math.sqrt(1.2) for residual in sorted(residuals)])


def test_names_in_a_report_stay_text(page, fitline):
    browser = page("fit", fitline.write("d.csv", odd_table()), "--report")
    assert browser.driver.title != "ran"
    assert f"g[{LEVELS[2]}]" in browser.texts(".coefficients th")
    assert browser.texts("main b, main i") == []
