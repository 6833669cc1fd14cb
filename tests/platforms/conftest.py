"""Other browsers and hosts, through Selenium. `.ci/platforms` installs them and runs these."""

import json
import os
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import ipywidgets
import pytest
from selenium import webdriver

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def driver():
    return SimpleNamespace(**runpy.run_path(str(HERE.parent / "browser" / "driver.py")))


@pytest.fixture(scope="session")
def fronts():
    return SimpleNamespace(**runpy.run_path(str(HERE / "fronts.py")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    """It has no headless mode, so it needs a display, such as xvfb-run's."""
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


@pytest.fixture(scope="session")
def browser():
    """The one that NDKIT_BROWSER names."""
    with {"firefox": firefox, "webkit": webkit}[os.environ.get("NDKIT_BROWSER", "firefox")]() as it:
        it.set_window_size(1400, 1100)
        it.set_script_timeout(120)
        yield it


@pytest.fixture(autouse=True)
def last_screen(browser, fronts, request):
    yield
    fronts.screenshot(browser, f"after-{request.node.name}")


@pytest.fixture(scope="session")
def lab_options(driver, tmp_path_factory):
    """What lets a test drive JupyterLab, and keeps it from the network."""
    settings = tmp_path_factory.mktemp("settings")
    for plugin, values in driver.SETTINGS.items():
        path = settings / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    return [
        f"--LabApp.user_settings_dir={settings}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LanguageServerManager.autodetect=False",
    ]


@pytest.fixture(scope="module")
def front(browser, driver, fronts, lab_options, tmp_path_factory):
    """An open notebook: in the classic notebook with ipywidgets 7, and else in JupyterLab."""
    home = tmp_path_factory.mktemp("jupyter")
    (home / "work").mkdir()
    fronts.write_empty(home / "work" / "scratch.ipynb")
    port = driver.free_port()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    options += [f"--ServerApp.root_dir={home / 'work'}", "--IdentityProvider.token=test"]
    is_classic = ipywidgets.__version__.startswith("7.")
    command = ["nbclassic", *options] if is_classic else ["jupyterlab", *options, *lab_options]
    with driver.server(command, home, rf"http://127\.0\.0\.1:{port}") as address:
        page = "notebooks/scratch.ipynb" if is_classic else "lab"
        browser.get(f"{address}/{page}?token=test")
        yield (fronts.Classic if is_classic else fronts.Lab)(browser, driver, "scratch.ipynb")
        browser.execute_script("window.onbeforeunload = null")
        browser.get("about:blank")
