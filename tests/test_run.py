"""run.py, with no network. `.ci/platforms start wine` makes whole installs."""

import importlib.util
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tmp_path):
    """run.py as a module, in a folder with an awkward name."""
    folder = tmp_path / "张三丰 José"
    folder.mkdir()
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    spec = importlib.util.spec_from_file_location("run", folder / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_uv_is_given_the_settings_that_pip_would_use(run):
    listed = (
        ":env:.default-timeout='90.5'\r\n"
        "download.index-url='https://c.example/simple'\r\n"
        "install.index-url='https://me:secret@b.example/simple'\r\n"
        "global.index-url='https://a.example/simple'\r\n"
        "global.extra-index-url='\\nhttps://d.example\\nhttps://e.example'\r\n"
        "global.cert='C:\\\\My  files\\\\张.pem'\r\n"
        "global.find-links='/a /b'\r\n"
        "global.no-index='false'\r\n"
    )
    assert run.as_uv(run.pip_settings(listed)) == (
        [],
        {
            "UV_DEFAULT_INDEX": "https://me:secret@b.example/simple",
            "UV_INDEX": "https://d.example https://e.example",
            "SSL_CERT_FILE": "C:\\My  files\\张.pem",
            "UV_FIND_LINKS": "/a,/b",
            "UV_HTTP_TIMEOUT": "90",
        },
    )
    assert run.as_uv({"no-index": "True"}) == (["--no-index"], {})


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("Because all versions of h5py have no usable\n  wheels and you require", "not built for"),
        (
            "Failed to download `scipy`\n cause: No space left on device (os error 28)",
            "disk is full",
        ),
        ("was not created successfully because ensurepip is not\navailable.", "python3-venv"),
        ("Failed to fetch: ...\n cause: invalid peer certificate: UnknownIssuer", "certificate"),
        ("Because pi-heif was not found in the package registry", "index lacks a package"),
        ("failed to remove file: Access is denied. (os error 5)", "could not be written"),
        ("Something new", "The reason is above"),
    ],
)
def test_a_failure_is_shown_with_its_cause(said, cause, run):
    with pytest.raises(SystemExit) as stop:
        run.fail(said)
    assert said in stop.value.code and cause in stop.value.code.removeprefix(said)


def test_a_mirror_that_is_down_is_named_and_a_second_python_starts_afresh(run):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        clean = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        clean |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": mirror, "no_proxy": "*"}
        done = subprocess.run([sys.executable, run.__file__], env=clean, capture_output=True)
    assert done.returncode == 1 and b"[1/4] Preparing" in done.stdout
    assert b"index did not answer" in done.stderr and b"Traceback" not in done.stderr
    assert run.UNFINISHED.exists() and not list(run.VENV.glob("installed*"))

    asked, run.ask = [], lambda command, _: asked.append(command)
    run.prepare({})
    assert "--clear" in asked.pop()
    run.UNFINISHED.unlink()  # as if the user had made it
    run.prepare({})
    assert asked == []


@pytest.mark.parametrize("packages", ["Lib/site-packages", "lib/python3.11/site-packages"])
def test_the_link_to_the_source_reads_the_same_in_any_encoding(packages, run):
    link = run.VENV / packages / "_editable_impl_ndkit.pth"
    link.parent.mkdir(parents=True)
    link.write_text(str(run.ROOT), encoding="utf-8")
    run.link_by_relative_path()
    assert (link.parent / link.read_text("ascii")).resolve() == run.ROOT


@pytest.mark.parametrize(
    ("length", "allowed", "fits"), [(95, 0, True), (96, 0, False), (96, 1, True)]
)
def test_a_path_that_is_too_long_for_windows_is_refused(length, allowed, fits, run, monkeypatch):
    monkeypatch.setattr(run, "ROOT", "a" * length)
    monkeypatch.setattr(run, "allows_long_paths", lambda: allowed)
    if fits:
        assert run.check_path_length() is None
    else:
        with pytest.raises(SystemExit, match="Move the folder"):
            run.check_path_length()
