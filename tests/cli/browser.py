"""Headless Chromium, which opens pages from files and can reach no host."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

FLAGS = [
    "--headless=new",
    "--window-size=1400,1100",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--use-angle=swiftshader",  # WebGL with no graphics card
    "--enable-unsafe-swiftshader",
]


def installed(name):
    found = shutil.which(name)
    assert found, f"{name} is missing; 'make test' installs it"
    return found


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = installed("chromium")
        # Chromium's sandbox does not start for root, nor in most containers.
        in_container = os.geteuid() == 0 or os.path.exists("/.dockerenv")
        for flag in FLAGS + ["--no-sandbox"] * in_container:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(installed("chromedriver")), options=options)

    def open(self, path):
        self.driver.get("about:blank")
        self.errors()
        self.requests()
        self.driver.get(path.as_uri())
        self.wait_until("document.body.dataset.drawn")

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait_until(self, expression):
        WebDriverWait(self.driver, 120, poll_frequency=0.05).until(lambda _: self.evaluate(expression))

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def errors(self):
        """What the console has shown as errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        """The addresses asked for since the last call, but for those that hold their own content."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        asked = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return [url for url in asked if not url.startswith(("data:", "blob:"))]
