"""Fixtures that drive real JupyterLab in Chromium. Jupyter and Playwright load on first use."""

import importlib.util
import runpy
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if HERE in item.path.parents:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def driver(missing):
    """The module that starts servers and opens pages. The benchmarks use it too."""
    if not all(importlib.util.find_spec(name) for name in ("playwright", "jupyterlab")):
        missing("needs Playwright and JupyterLab: pip install '.[test]'")
    return SimpleNamespace(**runpy.run_path(str(HERE / "driver.py")))


@pytest.fixture(scope="session")
def browser(driver, missing):
    with ExitStack() as stack:
        try:
            yield stack.enter_context(driver.chromium())
        except driver.NoBrowser as error:
            missing(str(error))


@pytest.fixture(scope="session")
def lab_server(driver, browser):
    with driver.Lab(browser) as server:
        yield server


@pytest.fixture
def lab(lab_server, driver):
    """`lab("cell", "cell", dark=False)` or `lab(Path("lesson.ipynb"))` runs it; gives the page."""
    yield lab_server.open
    lab_server.page.set_viewport_size(driver.PROJECTOR)


@pytest.fixture(scope="session")
def pixels(driver):
    """`pixels(locator)` is what a canvas shows once it is lossless, as uint8 (H, W, 3)."""
    return driver.pixels


@pytest.fixture(scope="session")
def layout_faults(driver):
    """`layout_faults(page)` lists whatever spills out of the page's explorer."""
    return driver.layout_faults
