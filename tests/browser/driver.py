"""Drive JupyterLab in Chromium, for the tests, the benchmarks and screenshots.

    python tests/browser/driver.py shot.png "from ndkit import explore; explore.KernelLab()"

saves pictures of the explorer that the cells show, or of a whole notebook given by its path.
NDKIT_CHROMIUM names the browser; otherwise it is the one on PATH, or else Playwright's own.
"""

import argparse
import base64
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 90_000
PROJECTOR = {"width": 1280, "height": 720}
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}

NOTEBOOK = "notebook.ipynb"
OPEN_NOTEBOOK = """async ([path, theme]) => {
  const app = window.jupyterapp;
  const pause = () => new Promise((resolve) => setTimeout(resolve, 30));
  if (document.body.dataset.jpThemeName !== theme) {
    await app.commands.execute("apputils:change-theme", { theme });
  }
  const panel = (window.notebook = await app.commands.execute("docmanager:open", { path }));
  await panel.context.ready;
  await panel.sessionContext.ready;
  await panel.sessionContext.session.kernel.info;
  while (document.body.dataset.jpThemeName !== theme) await pause();
  while (document.querySelector("#jupyterlab-splash")) await pause();
  app.shell.activateById(panel.id);
  while (app.shell.currentWidget !== panel) await pause();
}"""
CLOSE_NOTEBOOK = """async () => {
  await notebook.context.save();
  await notebook.sessionContext.shutdown();
  notebook.dispose();
}"""
SET_CELLS = """(cells) => {
  const shared = notebook.model.sharedModel;
  const count = shared.cells.length;
  shared.insertCells(0, cells);
  shared.deleteCellRange(cells.length, cells.length + count);
}"""
RUN_ALL = 'jupyterapp.commands.execute("notebook:run-all-cells")'
RUN_ASIDE = """async (code) => {
  const request = notebook.sessionContext.session.kernel.requestExecute({ code });
  let printed = "";
  request.onIOPub = ({ content }) => (printed += content.text ?? content.traceback ?? "");
  await request.done;
  return printed.trim();
}"""
START_AFRESH = """import ipywidgets, ndkit
ipywidgets.Widget.close_all(); ndkit.simulate_gpus(0); ndkit.random.seed(0)
%reset -f"""
# While `window.held` is a list, what a kernel sends waits there, as if Python were slow.
HOLD_REPLIES = """{
  const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
  Object.defineProperty(WebSocket.prototype, "onmessage", {
    set(receive) {
      const hold = (event) => (window.held ? held.push(() => receive(event)) : receive(event));
      set.call(this, receive && hold);
    },
  });
}"""
# What a slow computer does to anywidget: its two seconds for a script to load run out.
LOAD_SLOWLY = """{
  const timeout = (window.realTimeout ??= AbortSignal.timeout);
  AbortSignal.timeout = (ms) => {
    if (ms !== 2000) return timeout.call(AbortSignal, ms);
    const limit = new AbortController();
    queueMicrotask(() => limit.abort());
    window.tooSlow = true;
    return limit.signal;
  };
}"""
LAYOUT_FAULTS = """(stage) => {
  const edge = stage.getBoundingClientRect();
  const name = (el) => `${el.className} "${el.textContent.trim().slice(0, 40)}"`;
  const faults = [];
  for (const el of stage.querySelectorAll(".jupyter-widgets, .nd-panel, .nd-button, .nd-note")) {
    const box = el.getBoundingClientRect();
    if (!box.width) continue;
    if (box.right > edge.right + 1 || box.bottom > edge.bottom + 1) {
      faults.push(`outside the explorer: ${name(el)}`);
    } else if (el.matches(".nd-row, .nd-column, .nd-panel, .nd-note")) {
      const spill = Math.max(el.scrollHeight - el.clientHeight, el.scrollWidth - el.clientWidth);
      if (spill > 4) faults.push(`overflows by ${spill}px: ${name(el)}`);
    }
  }
  return faults;
}"""


class NoBrowser(Exception):
    pass


@contextmanager
def chromium():
    on_path = shutil.which("chromium") or shutil.which("chromium-browser")
    expect.set_options(timeout=TIMEOUT_MS / 3)
    with sync_playwright() as playwright:
        path = os.environ.get("NDKIT_CHROMIUM") or on_path or playwright.chromium.executable_path
        if not Path(path).exists():
            raise NoBrowser("needs Chromium: run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


def new_page(browser, viewport=PROJECTOR):
    page = browser.new_page(viewport=viewport, permissions=["clipboard-read", "clipboard-write"])
    page.set_default_timeout(TIMEOUT_MS)
    return page


@contextmanager
def server(arguments, home, pattern):
    """Run a Python module with Jupyter's settings in `home`; yield the address that it prints."""
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(home / name.lower()) for name in names}
    environment["TMPDIR"] = str(home)
    log = home / "server.log"
    with log.open("wb") as output:
        command = [sys.executable, "-m", *map(str, arguments)]
        process = psutil.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield address_in(log, pattern, process)
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=10)


def address_in(log, pattern, process):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not (found := re.search(pattern, log.read_text(errors="replace"))) or refuses(found[0]):
        if time.monotonic() > deadline or process.poll() is not None:
            raise TimeoutError(f"The server did not start:\n{log.read_text(errors='replace')}")
        time.sleep(0.1)
    return found.group()


def refuses(address):
    """Jupyter prints its address a moment before it listens there."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(address).port)) != 0


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Lab:
    """One JupyterLab server, page and kernel. Its one notebook is given new cells for each use."""

    def __init__(self, browser, viewport=PROJECTOR):
        self.page = new_page(browser, viewport)
        self._stack = ExitStack()
        self.page.add_init_script(HOLD_REPLIES)

    def __enter__(self):
        home = Path(
            self._stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        self.folder = home / "notebooks"
        self.folder.mkdir()
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / NOTEBOOK)
        for plugin, values in SETTINGS.items():
            path = home / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        arguments = [
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={free_port()}",
            f"--ServerApp.root_dir={self.folder}",
            f"--LabApp.user_settings_dir={home / 'settings'}",
            f"--LabApp.workspaces_dir={home / 'workspaces'}",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--LanguageServerManager.autodetect=False",
        ]
        with self._stack:
            pattern = r"http://127\.0\.0\.1:\d+/lab\?token=\w+"
            self.page.goto(self._stack.enter_context(server(arguments, home, pattern)))
            self.page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *error):
        with self._stack:
            self.page.close()

    def open(self, *cells, dark=False):
        """Run code cells, or the notebook at a Path, and return the page once its widgets show."""
        self.write(*cells, dark=dark)
        self.page.evaluate(RUN_ALL)
        errors = self.page.locator(".jp-OutputArea-output:has(.ansi-red-fg)").all_inner_texts()
        assert not errors, "\n".join(errors)
        expect(self.page.get_by_text("Loading widget...")).to_have_count(0)
        expect(self.page.locator(".nd-explorer:not(:has(.nd-title))")).to_have_count(0)
        return self.page

    def write(self, *cells, dark=False):
        """Put these cells in the notebook, and empty the kernel."""
        self.page.evaluate(OPEN_NOTEBOOK, [NOTEBOOK, f"JupyterLab {'Dark' if dark else 'Light'}"])
        assert self.run(START_AFRESH) == ""
        is_path = isinstance(cells[0], Path)
        cells = (
            nbformat.read(cells[0], 4).cells if is_path else map(nbformat.v4.new_code_cell, cells)
        )
        self.page.evaluate(
            SET_CELLS, [{"cell_type": cell.cell_type, "source": cell.source} for cell in cells]
        )

    def run(self, code):
        """What some code prints, run in the notebook's kernel but in none of its cells."""
        return self.page.evaluate(RUN_ASIDE, code)

    def reopen(self):
        """Save the notebook, stop its kernel, close it, and open it again."""
        self.page.evaluate(CLOSE_NOTEBOOK)
        self.page.evaluate(OPEN_NOTEBOOK, [NOTEBOOK, "JupyterLab Light"])


@contextmanager
def lagging(page):
    """Hold back Python's replies. It gives a function that lets some of the oldest through."""

    def let_through(count):
        page.evaluate("(count) => held.splice(0, count).forEach((receive) => receive())", count)

    page.evaluate("window.held = []")
    try:
        yield let_through
    finally:
        page.evaluate("() => { held.forEach((receive) => receive()); window.held = null; }")


def drag(handle, share):
    """Drag a slider's handle with the pointer to a share of the way along its track."""
    handle.hover()
    track = handle.locator("xpath=ancestor::*[contains(@class, 'noUi-base')]").bounding_box()
    mouse = handle.page.mouse
    mouse.down()
    mouse.move(track["x"] + share * track["width"], track["y"], steps=4)
    mouse.up()


@contextmanager
def presenting(*arguments):
    """Run `ndkit present` with these arguments, and yield the address that it prints."""
    command = ["ndkit", "present", *arguments, "--no-browser", f"--port={free_port()}"]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        server(command, Path(home), r"http://127\.0\.0\.1:\d+/\w*\?token=\w+(?=\s)") as address,
    ):
        yield address


def pixels(canvas):
    expect(canvas).to_have_attribute("data-format", "png")
    encoded = canvas.evaluate("(canvas) => canvas.toDataURL()").partition(",")[2]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB"))


def layout_faults(page):
    return page.locator(".nd-stage").first.evaluate(LAYOUT_FAULTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("cells", nargs="+", help="code cells, or the path of one notebook")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--keys", default="", help="keys to type, with a picture after each: 1,2,c")
    args = parser.parse_args()
    is_notebook = args.cells[0].endswith(".ipynb")
    size = {"width": 1280, "height": 2000 if is_notebook else 900}
    with chromium() as browser, Lab(browser, size) as lab:
        page = lab.open(*([Path(args.cells[0])] if is_notebook else args.cells), dark=args.dark)
        explorer, notebook = (
            page.locator(".nd-explorer").first,
            page.locator(".jp-WindowedPanel-outer"),
        )
        if is_notebook or not explorer.count():
            for index, top in enumerate(range(0, notebook.evaluate("n => n.scrollHeight"), 1850)):
                notebook.evaluate("(n, top) => n.scrollTo(0, top)", top)
                save(notebook, args.out, index)
            return
        explorer.locator(".nd-title").first.click()
        for index, key in enumerate(["Shift", *filter(None, args.keys.split(","))]):
            page.keyboard.press(key)
            save(explorer, args.out, index)
            print(*layout_faults(page), sep="\n")


def save(locator, out, index):
    locator.page.wait_for_timeout(1500)
    path = out.with_stem(f"{out.stem}-{index}")
    locator.screenshot(path=path)
    print(path)


if __name__ == "__main__":
    main()
