import shutil
import sys

import pytest

from tests.browser.lab import Lab
from tests.jupyter import serving
from tests.support import require, require_module


@pytest.fixture(scope="session")
def _lab(tmp_path_factory):
    """One server and one page for each pytest worker, since both are slow to start."""
    require_module("playwright")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "privnb", "lab"]
    with serving(command, tmp_path_factory.mktemp("lab")) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium,
            args=["--disable-background-networking", "--disable-component-update"],
        )
        yield Lab(browser.new_page(), server)
        browser.close()


@pytest.fixture
def lab(_lab):
    yield _lab
    _lab.close_everything()
