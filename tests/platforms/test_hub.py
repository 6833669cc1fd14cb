"""The teachers' page's JupyterHub, with two users. Only logins and accounts are stand-ins."""

import os
import re
import sys
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

PAGE = Path(__file__).parents[2] / "docs" / "teachers.md"
EXERCISE = "ndkit-course/exercises/convolution/convolution.ipynb"


@pytest.fixture
def hub(driver, lab_options, tmp_path, monkeypatch):
    (config,) = re.findall(r"(?s)```py\n(c\.JupyterHub.*?)```", PAGE.read_text("utf-8"))
    port, api, proxy = (driver.free_port() for _ in range(3))
    config = config.replace(":8000/", f":{port}/") + "\n".join(
        [
            "c.JupyterHub.authenticator_class = 'dummy'",
            "c.JupyterHub.spawner_class = 'simple'",
            f"c.SimpleLocalProcessSpawner.home_dir_template = '{tmp_path}/{{username}}'",
            f"c.JupyterHub.hub_port = {api}",
            f"c.ConfigurableHTTPProxy.api_url = 'http://127.0.0.1:{proxy}'",
            f"c.Spawner.args += {['--allow-root', *lab_options]}",
            "c.Spawner.http_timeout = 120",
        ]
    )
    (tmp_path / "jupyterhub_config.py").write_text(config)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    pattern = rf"(?<=is now running at )http://127\.0\.0\.1:{port}/vision/"
    with driver.server(["jupyterhub"], tmp_path, pattern) as address:
        yield address


def log_in(browser, fronts, hub, name):
    browser.get(f"{hub}hub/logout")
    fronts.until(lambda: browser.find_elements("name", "username"), "the form")[0].send_keys(name)
    browser.find_element("name", "password").send_keys("any", Keys.ENTER)
    welcome = f"{hub}user/{name}/lab/tree/ndkit-course/00-welcome.ipynb"
    fronts.until(lambda: browser.current_url.startswith(welcome), "the welcome lesson")


def test_two_students_each_take_their_own_course(hub, browser, driver, fronts, tmp_path):
    for name in ("student1", "student2"):
        log_in(browser, fronts, hub, name)
        lab = fronts.Lab(browser, driver, "ndkit-course/00-welcome.ipynb")
        lab.run_all()
        assert not lab.all(".jp-OutputArea .ansi-red-fg")
        lab.call("(el) => el.scrollIntoView({ block: 'center' })", lab.one(".nd-explorer"))
        lab.one(".nd-title").click()
        ActionChains(browser).send_keys("4").perform()
        fronts.until(lambda lab=lab: "Sum: 0" in lab.one(".nd-spread").text, "the preset")
        fronts.screenshot(browser, f"hub-{name}")
        assert lab.run("import os; print(os.getcwd())") == str(tmp_path / name / "ndkit-course")
        kernel = "import ipykernel; print('curve_secretkey' in ipykernel.get_connection_info())"
        assert lab.run(kernel) == "True"
        lab.reopen()
        lab.one(".nd-still img")
        assert "model not found" not in lab.text()

        lab = fronts.Lab(browser, driver, EXERCISE)
        lab.open(
            "import numpy as np\nfrom ndkit.grader import check",
            f"def brighten(image, amount):  # {name}\n"
            "    return np.minimum(image.astype(int) + amount, 255).astype(np.uint8)",
            "check(brighten)",
        )
        fronts.until(lambda lab=lab: "Passed" in lab.text(), "the check")
        lab.call(driver.CLOSE_NOTEBOOK)

    for name in ("student1", "student2"):
        assert re.findall(r"student\d", (tmp_path / name / EXERCISE).read_text()) == [name]
    browser.get(f"{hub}user/student1/files/{EXERCISE}")
    assert "brighten" not in browser.page_source and "403" in browser.page_source
