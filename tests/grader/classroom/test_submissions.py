"""Who handed in what, and which of their files are used."""

import os
import sys
import zipfile

import pytest

from ndkit import MXNetError
from ndkit.grader.classroom import submissions


def find(tmp_path, names, known=()):
    (tmp_path / "scratch").mkdir()
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    found = submissions.find(tmp_path / "class.zip", tmp_path / "scratch", known=known)
    return {f"{one.name} {one.id}".strip(): list(one.files) for one in found}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ["LATE_anon_x7Yz_5_a.ipynb", "anon_q2Rs_6_a.ipynb", "anon_q2Rs_7_help.py"],
            {"anon q2Rs": ["a.ipynb", "help.py"], "anon x7Yz": ["a.ipynb"]},
        ),
        (
            [f"hw_2030_1_{name}.ipynb" for name in "ab"],
            {f"hw_2030_1_{name}": [f"hw_2030_1_{name}.ipynb"] for name in "ab"},
        ),
        (
            ["a/x.ipynb", "a/.ipynb_checkpoints/x.ipynb", "__MACOSX/a/._x.ipynb", "list.csv"],
            {"a": ["x.ipynb"]},
        ),
        (
            ["../../a.ipynb", "/b/../../x.ipynb", "C:\\c\\x.ipynb"],
            {"a": ["a.ipynb"], "b": ["x.ipynb"], "c": ["x.ipynb"]},
        ),
        (["late/ash_LATE_11_5_x.ipynb"], {"ash 11": ["x.ipynb"]}),
    ],
)
def test_who_handed_in_what(tmp_path, names, expected):
    assert find(tmp_path, names) == expected
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".zip"]
    assert all(path.is_relative_to(tmp_path / "scratch") for path in written)
    assert len(written) >= len(expected)


def test_a_late_files_name_is_read_as_the_classs_were(tmp_path):
    assert list(find(tmp_path, ["hw_2030_1_c.ipynb"], [("hw_2030_1_a", "")])) == ["hw_2030_1_c"]


@pytest.mark.parametrize("limits", [(2, 1000), (10, 5)])
def test_a_zip_over_a_limit_is_refused_unopened(tmp_path, monkeypatch, limits):
    monkeypatch.setattr(submissions, "CLASS_LIMITS", limits)
    with pytest.raises(MXNetError, match="over the limit"):
        find(tmp_path, ["a.ipynb", "b.ipynb", "c.ipynb"])
    assert not any(path.is_file() for path in (tmp_path / "scratch").rglob("*"))


def write_gbk_zip(path, text):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("XXXXXX.ipynb", text)
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", "学生甲".encode("gbk")))


def test_names_in_another_encoding_are_not_guessed(course):
    write_gbk_zip(course.root / "class.zip", course.work())
    assert "--name-encoding" in course.grade(None, status=1)
    assert "not an encoding" in course.grade(None, "--name-encoding", "gkb", status=2)
    assert not course.out.exists()
    course.grade(None, "--name-encoding", "gbk")
    assert list(course.grades()) == ["学生甲"]


def test_a_students_own_zip_is_graded_whatever_its_names(course):
    (course.root / "in").mkdir()
    write_gbk_zip(course.root / "in" / "ash.zip", course.work())
    course.grade(None, to="in")
    assert course.grades()["ash"]["score"] == "2"
    assert "--name-encoding" in course.grades()["ash"]["reason"]
    course.grade(None, "--name-encoding", "gbk", to="in")
    assert "ash.zip/学生甲.ipynb" in course.page("feedback/ash.html")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a name be any bytes")
def test_such_names_in_a_folder(course):
    files = {os.fsdecode(f"{name}.ipynb".encode("gbk")): course.work() for name in ("甲", "乙")}
    assert "--name-encoding" in course.grade(files, to="in", status=1)
    course.grade(None, "--name-encoding", "gbk", to="in")
    assert set(course.grades()) == {"甲", "乙"}


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_links_out_of_a_students_folder_are_not_followed(course):
    course.grade({"ash/a.ipynb": course.work(), "elm/a.txt": ""}, to="in")
    links = {
        "master.ipynb": course.master / "flips.ipynb",
        "masters": course.master,
        "copier": course.root / "in" / "ash",
        "elm/a.ipynb": course.root / "in" / "ash" / "a.ipynb",
        "loop.ipynb": course.root / "in" / "nowhere",
    }
    for name, target in links.items():
        (course.root / "in" / name).symlink_to(target)
    course.grade(None, to="in")
    grades = course.grades()
    assert grades.pop("ash")["score"] == "2" and len(grades) == len(links)
    assert all(row["score"] == "" and "is a link" in row["reason"] for row in grades.values())


def test_the_likeliest_notebooks_are_run_and_the_rest_named(course):
    files = {f"ash/flips_old{n}.ipynb": course.work("wrong", f"Try {n}.") for n in range(1, 6)}
    course.grade(files | {"ash/flips.ipynb": course.work("right", "Mine.")})
    row = course.grades()["ash"]
    assert (row["score"], row["status"]) == ("2", "flagged")
    assert (
        "the best, flips.ipynb, counts. Not run: flips_old4.ipynb, flips_old5.ipynb"
        in row["reason"]
    )
    report = course.page("report.html")
    assert report.index("Mine.") < report.index("In flips_old1.ipynb") < report.index("Try 1.")


def test_an_unfinished_helper_in_a_file_is_not_taken_for_a_blank_answer(course):
    helper = "def flip(x): raise NotImplementedError"
    course.grade({"ash/a.ipynb": course.work("needs a helper"), "ash/mine.py": helper})
    assert "It needs flip (in mine.py), which is not finished" in course.page("feedback/ash.html")


def test_the_limit_on_files_is_named_where_it_may_be_the_cause(course, monkeypatch):
    monkeypatch.setattr(submissions, "STUDENT_LIMITS", (2, 2**20))
    files = {f"{name}/{n}.txt": "" for name in ("ash", "elm", "oak") for n in range(3)}
    files["ash/a.ipynb"] = course.work()
    files["elm/a.ipynb"] = files["oak/a.ipynb"] = course.work("needs a helper")
    files["elm/mine.py"] = "def flip(x): return x[:, ::-1]"
    course.grade(files)
    grades = course.grades()
    assert [row["score"] for row in grades.values()] == ["2", "2", ""]
    for text in (grades["oak"]["reason"], course.page("feedback/oak.html")):
        assert "over the limit of 2 files" in text and "missing here" not in text
