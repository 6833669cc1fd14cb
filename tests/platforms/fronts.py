"""One notebook, open in JupyterLab or in the classic notebook, and driven by Selenium."""

import io
import os
import time
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image
from selenium.common.exceptions import StaleElementReferenceException

SECONDS = int(os.environ.get("NDKIT_WAIT", 90))


def write_empty(path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


def until(condition, what):
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        try:
            if found := condition():
                return found
        except StaleElementReferenceException:
            pass
        time.sleep(0.1)
    raise AssertionError(f"Waited in vain for {what}")


def screenshot(browser, name=""):
    """The page's pixels. One with a name is kept in the folder NDKIT_SHOTS, if that is set."""
    data = browser.get_screenshot_as_png()
    if name and (folder := os.environ.get("NDKIT_SHOTS")):
        Path(folder, f"{name}.png").write_bytes(data)
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


class Front:
    def __init__(self, browser, driver, path):
        self.browser, self.driver, self.path = browser, driver, path
        self.connect()

    def call(self, function, *arguments):
        """The result of a JavaScript function, which may be async."""
        script = f"""const done = arguments[arguments.length - 1];
          (async () => ({function})(...[...arguments].slice(0, -1)))()
            .then((value) => done([value ?? null]), (error) => done([null, `${{error}}`]));"""
        value, *error = self.browser.execute_async_script(script, *arguments)
        assert not error, error
        return value

    def all(self, selector):
        """Those that are on show."""
        shown = "(s) => [...document.querySelectorAll(s)].filter((el) => el.getClientRects()[0])"
        return self.call(shown, selector)

    def one(self, selector):
        return until(lambda: self.all(selector), selector)[0]

    def text(self):
        return self.call("() => document.body.innerText")


class Lab(Front):
    def connect(self):
        until(lambda: self.call("() => window.jupyterapp?.restored.then(() => true)"), "JupyterLab")
        self.call(self.driver.OPEN_NOTEBOOK, [self.path, "JupyterLab Light"])

    def open(self, *sources):
        self.call(self.driver.SET_CELLS, [{"cell_type": "code", "source": s} for s in sources])
        self.run_all()

    def run_all(self):
        self.call(f"async () => {{ await {self.driver.RUN_ALL}; }}")

    def run(self, code):
        return self.call(self.driver.RUN_ASIDE, code)

    def reopen(self):
        """Save the notebook, stop its kernel, close it, and open it again."""
        self.call(self.driver.CLOSE_NOTEBOOK)
        self.connect()


class Classic(Front):
    def connect(self):
        ready = "() => Boolean(window.Jupyter?.notebook?.kernel?.widget_manager?.comm_manager)"
        until(lambda: self.call(ready), "the classic notebook")
        until(lambda: self.call("() => Jupyter.notebook.kernel.is_connected()"), "its kernel")
        until(
            lambda: self.call("() => require.s.contexts._.config.map['*'].anywidget"), "anywidget"
        )
        # The page asks the kernel twice for its old widgets, and would make a new one over again.
        for _ in range(3):
            self.run("")

    def open(self, *sources):
        self.call(
            """(sources) => {
              const book = Jupyter.notebook;
              const old = [...Array(book.ncells()).keys()];
              for (const source of sources) book.insert_cell_at_bottom("code").set_text(source);
              book.delete_cells(old);
              book.execute_all_cells();
            }""",
            sources,
        )
        self.run("")

    def run(self, code):
        return self.call(
            """(code) => new Promise((resolve) => {
              let printed = "";
              const output = ({ content }) => (printed += content.text ?? content.traceback ?? "");
              const status = ({ content }) => {
                if (content.execution_state === "idle") resolve(printed.trim());
              };
              Jupyter.notebook.kernel.execute(code, { iopub: { output, status } });
            })""",
            code,
        )

    def reopen(self):
        self.call("""async () => {
          await Jupyter.notebook.save_notebook();
          await new Promise((resolve) => Jupyter.notebook.session.delete(resolve));
          window.onbeforeunload = null;
        }""")
        self.browser.refresh()
        self.connect()
