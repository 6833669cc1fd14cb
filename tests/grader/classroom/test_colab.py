"""An exercise that stands alone: its release, its first cell, and the grading of its download."""

import base64
import importlib.metadata
import json
import random
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest

from ndkit.formats import picture
from ndkit.grader import check, notebook, standalone
from ndkit.grader.blanking import PLACEHOLDER

SOURCE = "git+https://example.org/our/ndkit@v1"
RIGHT = "return image[:, ::-1]"


def png(value):
    return picture.encode(np.full((2, 2), value, np.uint8))


@pytest.fixture
def master(course):
    """With a data file too large to count as code, and pictures in the written question."""
    (course.master / "data" / "猫").mkdir(parents=True)
    (course.master / "data" / "猫" / "noise.bin").write_bytes(random.Random(0).randbytes(2**20))
    (course.master / "data" / "shown.png").write_bytes(png(1))
    (course.master / "private.png").write_bytes(png(2))
    book = nbformat.read(course.master / "flips.ipynb", 4)
    book.cells[5].source += "\n\n![a](attachment:a.png)\n\n![b](data/shown.png) ![c](private.png)"
    book.cells[5].attachments = {"a.png": {"image/png": base64.b64encode(png(3)).decode()}}
    nbformat.write(book, course.master / "flips.ipynb")
    return course.master


def released(ndkit, master, out, source=SOURCE):
    ndkit("release", master, "--out", out, *(["--colab", "--install", source] if source else []))
    return nbformat.read(out / "flips.ipynb", 4)


def answered(book, code, answer):
    for cell in book.cells:
        cell.source = cell.source.replace("raise NotImplementedError()", code)
        cell.source = cell.source.replace(PLACEHOLDER, answer)
    return book


def downloaded(book):
    """As Colab saves one: in format 4.0, with its own ids in the metadata, and no attachments."""
    cells = [
        {"cell_type": cell.cell_type, "source": cell.source.splitlines(keepends=True)}
        | {"metadata": {"id": f"Xy{number}", "cellView": "form"}}
        | ({"execution_count": 1, "outputs": []} if cell.cell_type == "code" else {})
        for number, cell in enumerate(book.cells)
    ]
    metadata = {"colab": {"provenance": []}, "kernelspec": book.metadata.kernelspec}
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": metadata, "cells": cells})


def test_it_is_one_file_that_checks_answers_in_an_empty_folder(
    master, ndkit, tmp_path, monkeypatch
):
    book = released(ndkit, master, tmp_path / "handout")
    nbformat.validate(book)
    assert [path.name for path in (tmp_path / "handout").iterdir()] == ["flips.ipynb"]
    shown = [base64.b64encode(png(n)).decode() in book.cells[6].source for n in (1, 2, 3)]
    assert shown == [True, False, True]

    (tmp_path / "content").mkdir()
    monkeypatch.chdir(tmp_path / "content")
    names = {}
    for _ in range(2):
        exec(book.cells[0].source, names)
    assert list(names) == ["__builtins__"]
    assert Path("data/猫/noise.bin").read_bytes() == (master / "data/猫/noise.bin").read_bytes()
    exec(f"def mirror(image): {RIGHT}", names)
    assert check(names["mirror"])

    Path("data/shown.png").write_text("mine")
    with pytest.raises(FileExistsError, match=r"shown\.png is not this notebook's"):
        exec(book.cells[0].source, {})
    assert Path("data/shown.png").read_text() == "mine"


def test_the_source_reaches_pip_as_one_word(course, ndkit, tmp_path, monkeypatch):
    source, calls = 'https://example.org/{a} $HOME\'; "b"/ndkit.zip', []
    book = released(ndkit, course.master, tmp_path / "handout", source)

    def run(command, **_):
        calls.append(command)
        return subprocess.CompletedProcess(command, 1, "", "404 Not Found")

    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: [])
    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(RuntimeError, match="could not be installed:\n404 Not Found"):
        exec(book.cells[0].source, {})
    assert calls == [[sys.executable, "-m", "pip", "install", "--quiet", source]]


def test_a_download_grades_as_the_usual_notebook_does(master, course, ndkit, tmp_path):
    work = {"right": (RIGHT, "It mirrors."), "wrong": ("return image", PLACEHOLDER)}
    work["blank"] = ("raise NotImplementedError()", PLACEHOLDER)
    usual, alone = (released(ndkit, master, tmp_path / n, s) for n, s in (("a", ""), ("b", SOURCE)))
    files = {}
    for name, typed in work.items():
        files[f"usual {name}.ipynb"] = nbformat.writes(answered(nbformat.from_dict(usual), *typed))
        files[f"colab {name}.ipynb"] = downloaded(answered(nbformat.from_dict(alone), *typed))
    alone.cells[0].source += "\nSTEP = -1"  # what a student adds to the first cell still runs
    files["added.ipynb"] = downloaded(answered(alone, "return image[:, ::STEP]", ""))
    course.grade(files)

    rows = course.grades()
    assert [rows[name]["score"] for name in ("colab right", "colab wrong", "added")] == [*"202"]
    for name in work:
        one, other = rows[f"usual {name}"], rows[f"colab {name}"]
        assert [key for key in one if one[key] != other[key].replace("colab", "usual")] == []
    report = course.page("report.html")
    assert report.count("It mirrors.") == 2 and "data:image" not in report  # the teacher's own


def test_it_is_released_again_unless_it_was_edited(course, ndkit, tmp_path):
    out = tmp_path / "handout"
    released(ndkit, course.master, out)
    book = released(ndkit, course.master, out, SOURCE + "2")
    assert SOURCE + "2" in book.cells[0].source
    nbformat.write(answered(book, RIGHT, ""), out / "flips.ipynb")
    said = ndkit("release", course.master, "--out", out, "--colab", "--install", SOURCE, status=1)
    assert "may hold someone's work" in said and RIGHT in (out / "flips.ipynb").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--colab"], "--colab needs --install URL"),
        (["--install", SOURCE], "--install goes with --colab"),
        (["--colab", "--gradescope", "--install", SOURCE], "--colab or --gradescope"),
        (["--colab", "--install", "ndkit"], "A bare name"),
        (["--colab", "--install", "dist/ndkit.whl"], "Give the URL"),
        (
            ["--colab", "--install", SOURCE],
            r"With data/猫/noise.bin, the notebook's files are over",
        ),
    ],
)
def test_refusals_write_nothing(options, message, master, ndkit, tmp_path, monkeypatch):
    monkeypatch.setattr(standalone, "MAX_BYTES", 10**6)
    status = 2 if message.startswith("--") else 1
    assert message in ndkit("release", master, "--out", tmp_path / "h", *options, status=status)
    assert not (tmp_path / "h").exists()


def test_colabs_own_ipython_is_not_trusted_to_grade(course, monkeypatch):
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "7.34.0")
    assert '"ipython>=8.20"' in course.grade({"ash.ipynb": course.work()}, status=1)
    assert not course.out.exists()


def test_either_kind_of_release_replaces_the_other(master, ndkit, tmp_path):
    out = tmp_path / "handout"
    for source in ("", SOURCE, SOURCE, ""):
        released(ndkit, master, out, source)
        files = [path.name for path in out.rglob("*") if path.is_file()]
        assert files == ["flips.ipynb"] if source else "noise.bin" in files
        (master / "data/猫/noise.bin").write_bytes(source.encode() + b"changed")


def test_a_cell_is_known_by_the_id_in_its_metadata():
    stored = [{"id": "a"}, {"metadata": {"id": "b"}}, {"metadata": None}]
    cells = [one | {"cell_type": "markdown", "source": ""} for one in stored]
    read = notebook.parse(json.dumps({"cells": cells}).encode(), "it")
    assert [cell.id for cell in read] == ["a", "b", ""]
