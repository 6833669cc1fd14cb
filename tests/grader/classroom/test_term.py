"""A class over many runs: marking, late work, handing in again, renaming and a changed master."""

import shutil

import pytest

from ndkit.grader.classroom import automatic_marks, digests
from ndkit.grader.exercise import Exercise

WRITTEN = "unchanged_pictures"


@pytest.fixture
def files(course):
    """A class that is graded and marked, except for elm's writing."""
    files = {
        "ash.ipynb": course.work("right", "Even ones."),
        "elm.ipynb": course.work("right", "Round ones."),
        "fir.pdf": "%PDF",
        "oak.ipynb": course.work("wrong"),
    }
    course.grade(files)
    course.type({"ash": {WRITTEN: "1"}, "oak": {WRITTEN: "0"}})
    course.type({"fir": {"score": "0", "comment": "Send the notebook"}})
    return files


MARKED = {"ash": "3", "elm": "", "fir": "0", "oak": "0"}


def test_taking_in_marks_leaves_their_file_alone(course, files):
    typed = (course.out / "marks.csv").read_bytes()
    assert "(4 kept from an earlier run)" in course.grade(files)
    assert course.finals() == MARKED
    assert (course.out / "marks.csv").read_bytes() == typed


@pytest.mark.parametrize("is_taken_in_first", [False, True])
def test_a_mark_does_not_outlive_its_work(course, files, is_taken_in_first):
    if is_taken_in_first:
        course.grade(files)
    del files["fir.pdf"]
    files |= dict.fromkeys(["fir.ipynb", "oak.ipynb"], course.work("right", "Even ones."))
    for _ in range(2):
        assert "Students for you to decide: 2" in course.grade(files)
        assert course.finals() == {"ash": "3", "elm": "", "fir": "", "oak": ""}
        assert "handed in again since marking" in course.grades()["oak"]["reason"]
        assert (course.rows()["fir"]["score"], course.rows()["oak"][WRITTEN]) == ("0", "0")
        assert "Send the notebook" not in course.page("feedback/fir.html")
    course.type({"oak": {WRITTEN: "1"}, "fir": {"score": "3"}})
    course.grade(files)
    assert course.finals()["oak"] == "3"
    assert "(comment)" in course.grades()["fir"]["reason"]
    course.type({"fir": {"confirm?": "Yes"}})
    course.grade(files)
    assert course.finals()["fir"] == "3"

    files["fir.ipynb"] = course.work("wrong")
    for _ in range(2):
        course.grade(files)
        assert (course.finals()["fir"], course.rows()["fir"]["confirm?"]) == ("", "")


def test_only_marks_that_the_change_bears_on_wait(course, files):
    course.type({"elm": {WRITTEN: "1", "mirror": "1"}})
    files["ash.ipynb"] = course.work("wrong", "Even ones.")
    files["elm.ipynb"] = course.work("also right", "Round ones.")
    files["oak.ipynb"] = files["oak.ipynb"].replace("Python 3", "Saved again")
    course.grade(files)
    assert course.finals() == {"ash": "1", "elm": "", "fir": "0", "oak": "0"}
    assert "(mirror 1)" in course.grades()["elm"]["reason"]


def test_marks_typed_into_an_old_copy_are_for_the_old_work(course, files):
    copy = (course.out / "marks.csv").read_bytes()
    files["elm.ipynb"] = course.work("right", "Square ones.")
    course.grade(files)
    (course.out / "marks.csv").write_bytes(copy)
    course.type({"elm": {WRITTEN: "1", "confirm?": "yes"}})
    course.grade(files)
    assert course.finals() == MARKED


def test_a_zero_for_no_work_waits_when_work_comes(course, files):
    course.type({"yew": {"score": "0"}})
    assert "'yew', who has no submission" in course.grade(files)
    course.grade({"yew.ipynb": course.work()}, to="late")
    assert course.grades()["yew"]["status"] == "to confirm"


def test_a_failed_run_is_tried_again_and_unsettles_nothing(course, files, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(automatic_marks, "mark_cells", lambda *_: 1 / 0)
        course.grade(files, "--fresh")
    assert (course.grades()["ash"]["status"], course.finals()["ash"]) == ("error", "")
    course.grade(files)
    assert course.finals() == MARKED


@pytest.mark.parametrize("to", ["late", "class.zip"])
def test_late_work_joins_the_class(course, files, to):
    printed = course.grade({"yew.ipynb": files["ash.ipynb"]}, "--timeout", 20, to=to)
    assert "kept from earlier runs: ash; elm; fir; oak" in printed
    assert course.finals() == MARKED | {"yew": ""}
    assert "Round ones." in course.page("report.html")
    assert "yew was taken out" in course.grade(files, "--forget", "yew")
    assert course.finals() == MARKED
    assert not (course.out / "feedback" / "yew.html").exists()


def test_the_old_download_does_not_undo_a_later_hand_in(course, files):
    course.grade({"ash.ipynb": course.work("wrong", "Even ones.")}, to="late")
    assert "later work counts" in course.grade(files)
    assert course.finals()["ash"] == "1"
    course.grade(files, "--forget", "ash")
    course.type({"ash": {"confirm?": "yes"}})
    course.grade(files)
    assert course.finals()["ash"] == "3"


def test_a_renamed_file_takes_its_marks_and_leaves_no_page(course, files):
    files["Ash Tree.ipynb"] = files.pop("ash.ipynb")
    for _ in range(2):
        course.grade(files)
        assert course.finals() == {"Ash Tree": "3", "elm": "", "fir": "0", "oak": "0"}
        pages = {path.stem for path in (course.out / "feedback").iterdir()}
        assert pages == {"Ash_Tree", "elm", "fir", "oak"}


def test_a_changed_master_unsettles_what_it_bears_on(course, files):
    course.edit("questions.py", "points=2", "points=4")
    course.grade({"yew.ipynb": course.work()}, to="late")
    assert course.grades()["ash"]["status"] == "outdated"
    assert set(course.finals().values()) == {""}
    course.grade(files)
    assert course.finals() == {"ash": "5", "elm": "", "fir": "", "oak": "0", "yew": ""}
    assert "points have changed" in course.grades()["fir"]["reason"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("integers(0, 10,", "integers(0, int(open('../limit.txt').read()),"),
        ("points=2", "points=LIMIT"),
        ("image[::-1]", "image[::-LIMIT]"),
    ],
)
def test_a_file_that_the_questions_read_is_part_of_the_master(course, old, new):
    course.edit("questions.py", old, new)
    course.edit("questions.py", "\n\ndef ", "\nLIMIT = int(open('../limit.txt').read())\ndef ")
    files = {"ash.ipynb": course.work()}
    for limit, is_kept in [("7", False), ("7", True), ("8", False)]:
        (course.root / "limit.txt").write_text(limit)
        assert ("kept from an earlier run" in course.grade(files)) == is_kept


def test_a_masters_digest_is_the_same_each_time(convolution):
    assert digests.of_master(Exercise(convolution.folder)) == digests.of_master(convolution)


def test_marks_survive_the_loss_of_ndkits_own_notes(course, files):
    shutil.rmtree(course.out / ".graded")
    files["oak.ipynb"] = course.work("right", "Even ones.")
    course.grade(files)
    assert course.finals() == MARKED | {"oak": ""}


def test_the_reports_figures_compare_like_with_like(course, files):
    files["yew.ipynb"] = course.work("needs a package")
    course.grade(files)
    report = course.page("report.html")
    assert "<b>2 / 2</b>median for the code" in report
    assert "Median 0 / 3, mean 1, over 3 of 5" in report
    counts = report.split("<tr><td>mirror")[1].split("\n")[0].split('<td class="number">')
    assert counts == ["", "2", "1", "0", "2"]
