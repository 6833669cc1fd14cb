"""A marks folder of version 1 opens whole.

version_1.zip was written by ndkit 0.1.0: it graded the class, took in marks, and graded again after
elm, who had been given 0 for an empty answer, handed in a good one. fir and oak handed in PDFs.
"""

import re
import shutil
import zipfile
from pathlib import Path

import pytest

from ndkit.grader.classroom import first_release
from ndkit.grader.classroom.first_release import Look

FINAL = {"ash": "3", "birch": "2", "cedar": "2", "elm": "", "fir": "0", "oak": "2", "学生甲": ""}


@pytest.fixture
def old(course):
    shutil.rmtree(course.master)
    with zipfile.ZipFile(Path(__file__).with_name("version_1.zip")) as archive:
        archive.extractall(course.root)
    (course.root / "marks").rename(course.out)
    return course


def regrade(old):
    return old.grade(None, "--gradebook", old.root / "export.csv", to="class")


def test_everything_is_kept(old):
    typed, grades, before = old.rows(), old.grades(), old.snapshot()
    for _ in range(2):
        regrade(old)
        assert old.finals() == FINAL
        for name, row in typed.items():
            row.pop("ndkit marks 1", None)
            assert row.items() <= old.rows()[name].items()
            assert old.grades()[name]["score"] == grades[name]["score"]
        assert "Well put" in old.page("feedback/ash.html")
        assert "elm" not in old.page("gradebook.csv")
    assert (old.out / ".graded/before/marks.csv").read_bytes() == before[old.out / "marks.csv"]
    old.type({"elm": {"unchanged_pictures": "1"}, "学生甲": {"unchanged_pictures": "1"}})
    regrade(old)
    assert old.finals() == FINAL | {"elm": "3", "学生甲": "3"}


def test_a_mark_typed_since_the_last_run_is_for_what_that_showed(old):
    old.type({"elm": {"unchanged_pictures": "1"}})
    regrade(old)
    assert old.finals()["elm"] == "3"


@pytest.mark.parametrize("is_opened_first", [False, True])
def test_work_that_has_changed_since_waits(old, is_opened_first):
    if is_opened_first:
        regrade(old)
    folder = old.root / "class"
    (folder / "fir.pdf").unlink()
    for name in ("fir", "cedar"):
        (folder / f"{name}.ipynb").write_text(old.work("right", "Even ones."), encoding="utf-8")
    (folder / "birch.ipynb").write_text(old.work("wrong", "Plain ones."), encoding="utf-8")
    for _ in range(2):
        regrade(old)
        assert old.finals() == FINAL | {"birch": "", "cedar": "", "fir": ""}
        reasons = {name: row["reason"] for name, row in old.grades().items()}
        assert "handed in again" in reasons["fir"] and "handed in again" in reasons["cedar"]
        assert re.findall(r"typed \((.*?)\)", reasons["birch"]) == ["mirror 1.5"]


def test_late_work_first(old):
    old.grade({"yew.ipynb": old.work()}, to="late")
    row = old.grades()["ash"]
    assert (row["status"], row["score"], row["final mark"]) == ("outdated", "3", "")
    assert "Symmetric ones" in old.page("report.html")
    regrade(old)
    assert old.finals() == FINAL | {"yew": ""}


def test_with_a_changed_master_only_the_same_writing_is_known_to_be_the_same(old):
    old.edit("questions.py", "Which axis", "What axis")
    old.type({"ash": {"comment": ""}})
    regrade(old)
    assert old.finals() == dict.fromkeys(FINAL, "") | {"ash": "3"}
    old.type({name: {"confirm?": "yes"} for name in FINAL})
    regrade(old)
    assert old.finals() == FINAL | {"elm": "2"}


def test_whose_earlier_work_a_leftover_record_may_be():
    def look(state, text):
        return Look("flips.ipynb", "", (state,), (text,))

    looks = {"ash": look("passed", "A"), "oak": look("passed", "B")}
    once = dict.fromkeys(looks.values(), 1)
    assert first_release._unsure(looks, dict.fromkeys(once, 2)) == set()
    assert first_release._unsure(looks, once | {look("wrong", "A"): 1}) == {"ash"}
    assert first_release._unsure(looks, once | {look("passed", ""): 1}) == {"ash", "oak"}
