"""Canvas's and Moodle's zips and gradebooks, and the teacher's marks file."""

import csv
import io
import zipfile

import pytest

from ndkit import MXNetError
from ndkit.grader.authoring import release
from ndkit.grader.classroom import reports, submissions
from ndkit.grader.notebook import Cell

RIGHT = release.notebook_text([Cell("code", "def mirror(image): return image[:, ::-1]")])
WRONG = RIGHT.replace("[:, ::-1]", "[::-1]")

CANVAS_FILES = {
    "astudent_11_901_flips.ipynb": RIGHT,
    "astudent_LATE_12_902_flips-1.ipynb": WRONG,
    "学生甲_13_903_my_work_2.ipynb": RIGHT[:40],
    "bstudent_14_text.html": "<p>",
    "cstudent_99_904_flips.ipynb": RIGHT,
    "dstudent_16_905_flips.ipynb": RIGHT,
}
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Flips (8),Flips Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5,3,(read only)
"A, Student",11,0011,a1,S1,4,,
"A, Student",12,0012,a2,S1,5,,
学生甲,13,0013,jia,S1,,1,
"E, Student",15,0015,e,S1,,,
"D, Student",16,0016,d,S1,,EX,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Feedback comments
Participant 21,Student A,a@example.org,Submitted,,,100.00,
Participant 22,学生甲,jia@example.org,Submitted,,,100.00,
Participant 23,Student C,c@example.org,Submitted,Team 1,,100.00,
Participant 24,Student D,d@example.org,Submitted,Team 1,,100.00,
"""
GERMAN = """\
ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)
Teilnehmer/in21;Student A;a@example.org;Abgegeben;;2,50;-
Teilnehmer/in22;学生甲;jia@example.org;Abgegeben;;2,50;-
"""
MOODLE_FILES = {
    "Student A_21_assignsubmission_file/flips.ipynb": RIGHT,
    "学生甲_22_assignsubmission_file_/flips.ipynb": WRONG,
    "Team 1_22_assignsubmission_file_flips.ipynb": RIGHT,
}


def make_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Shared between these tests, so that each notebook is run once."""
    return tmp_path_factory.mktemp("records")


@pytest.fixture
def grade(flips, ndkit, tmp_path, records, monkeypatch):
    """Grade a zip of `files` into tmp_path/out, and return what was printed."""
    monkeypatch.setattr("ndkit.grader.classroom.batch.SAVED", records)

    def run(files, *options, book=None, status=0):
        if book is not None:
            (tmp_path / "book.csv").write_bytes(book if isinstance(book, bytes) else book.encode())
            options += ("--gradebook", tmp_path / "book.csv")
        source = make_zip(tmp_path / "class.zip", files)
        return ndkit(
            "grade", flips.folder, source, "--out", tmp_path / "out", *options, status=status
        )

    return run


def rows(text, delimiter=","):
    return list(csv.reader(io.StringIO(text), delimiter=delimiter))


def filled(tmp_path, delimiter=","):
    return rows((tmp_path / "out" / "gradebook.csv").read_text(encoding="utf-8-sig"), delimiter)


def test_canvas(grade, tmp_path, read_grades):
    printed = grade(CANVAS_FILES, book=CANVAS)
    grades = read_grades(tmp_path / "out")
    assert {name: (row["id"], row["late"], row["score"]) for name, row in grades.items()} == {
        "astudent (11)": ("11", "", "2"),
        "astudent (12)": ("12", "late", "0"),
        "bstudent": ("14", "", ""),
        "cstudent": ("99", "", "2"),
        "dstudent": ("16", "", "2"),
        "学生甲": ("13", "", ""),
    }
    expected = rows(CANVAS)
    expected[3][6], expected[4][6] = "2", "0"
    assert filled(tmp_path) == expected
    assert "no single matching row: bstudent; cstudent" in printed
    assert "no matching submission: E, Student" in printed
    assert "Not graded, so left as they were: 学生甲" in printed


@pytest.mark.parametrize(
    "book",
    [
        "\ufeff" + CANVAS.replace("\n", "\r\n"),
        "Grades for the term\n\n" + CANVAS + ",,,,,,,\n",
        CANVAS.replace(",", ";").replace("A; ", "A, "),
        CANVAS.replace("Student,ID", "STUDENT, id"),
    ],
)
def test_a_gradebook_as_spreadsheets_save_it(grade, tmp_path, book):
    grade(CANVAS_FILES, book=book)
    table = filled(tmp_path, ";" if ";" in book else ",")
    assert [row[6] for row in table if row[4:5] == ["S1"]] == ["2", "0", "1", "", "EX"]


def test_plain_files_match_by_name_or_login_unless_ambiguous(grade, tmp_path):
    names = ["Student E", "jia", "student a"]
    printed = grade({f"class/{name}/flips.ipynb": RIGHT for name in names}, book=CANVAS)
    assert [row[6] for row in filled(tmp_path)[3:]] == ["", "", "2", "2", "EX"]
    assert "no single matching row: student a" in printed
    assert "An earlier grade was replaced: 学生甲" in printed


def test_moodle_with_teams_and_scaling(grade, tmp_path):
    assert "scaled" in grade(MOODLE_FILES, book=MOODLE)
    assert [row[5] for row in filled(tmp_path)] == ["Grade", "66.67", "0", "66.67", "66.67"]


def test_moodle_in_another_language(grade, tmp_path):
    grade(dict(list(MOODLE_FILES.items())[:2]), book=GERMAN)
    assert [row[4] for row in filled(tmp_path, ";")] == ["Bewertung", "1,67", "0"]


@pytest.mark.parametrize(
    ("book", "message"),
    [
        (CANVAS.replace("Flips", "Homework"), "--column"),
        ("name,mark\na,1\n", "is not a Canvas gradebook"),
        (CANVAS.encode("gbk"), "CSV UTF-8"),
        (MOODLE.replace(",,100", ",Good,100"), "numeric grade"),
        (MOODLE.replace("100.00", "", 1), "same number in every row"),
    ],
)
def test_a_doubtful_gradebook_is_refused_before_grading(grade, tmp_path, book, message):
    assert message in grade(CANVAS_FILES, book=book, status=1)
    assert not (tmp_path / "out").exists()


def test_the_column_can_be_named(grade, tmp_path):
    grade(CANVAS_FILES, "--column", "quiz", book=CANVAS)
    assert filled(tmp_path)[3][5:7] == ["3.33", ""]


def test_an_unmarked_answer_never_inflates_lowers_or_zeroes_a_grade(grade, tmp_path):
    def work(code):
        return release.notebook_text(
            [Cell("markdown", "Even ones.", "answer-7"), Cell("code", code)]
        )

    right, wrong = work("def mirror(image): return image[:, ::-1]"), work("def mirror(x): pass")
    files = {"a1.ipynb": right, "a2.ipynb": right, "e.ipynb": wrong}
    book = CANVAS.replace(",5,3,", ",5,30,").replace("a2,S1,5,", "a2,S1,5,25")
    printed = grade(files, book=book)
    assert [row[6] for row in filled(tmp_path)[3:]] == ["20", "25", "1", "", "EX"]
    assert "DO NOT IMPORT" in printed and "written answers: A, Student; E, Student" in printed
    (tmp_path / "out" / "marks.csv").write_text("student,unchanged_pictures\na1,1\na2,0\ne,1")
    assert "gradebook.csv is from an earlier run" in grade(files)
    assert "DO NOT IMPORT" not in grade(files, book=book)
    assert [row[6] for row in filled(tmp_path)[3:]] == ["30", "20", "1", "10", "EX"]


def test_names_that_excel_would_rewrite_keep_their_marks(grade, tmp_path, read_grades):
    files = dict.fromkeys(["203001234567.ipynb", "3-4.ipynb", "42.ipynb"], RIGHT)
    grade(files)
    path = tmp_path / "out" / "marks.csv"
    names = [row[0] for row in rows(path.read_text(encoding="utf-8-sig"))[1:]]
    assert names == ["'203001234567", "'3-4", "42"]
    path.write_text("student,unchanged_pictures\n" + "".join(f"{name},1\n" for name in names))
    grade(files)
    assert [row["score"] for row in read_grades(tmp_path / "out").values()] == ["3"] * 3


def test_a_regrade_keeps_and_uses_the_teachers_marks(grade, tmp_path, read_grades):
    files = {"007.ipynb": RIGHT, "-b.ipynb": WRONG, "c.ipynb": "{"}
    grade(files)
    path = tmp_path / "out" / "marks.csv"
    header = path.read_text(encoding="utf-8-sig").splitlines()[0]
    written = "unchanged_pictures,unchanged_pictures comment"
    assert header == f"student,id,{written},comment,mirror,score,ndkit marks 1"
    typed = ["7;;0,5;<i>Half;Well done", "-b;;1;;;1.5", "c;;;;;;3", "gone;;1"]
    path.write_text("\r\n".join([header.replace(",", ";"), *typed]), encoding="utf-8")
    assert "'gone', who has no submission" in grade(files | {"d.ipynb": RIGHT})
    grades = read_grades(tmp_path / "out")
    assert {name: (r["status"], r["score"], r["max_score"]) for name, r in grades.items()} == {
        "007": ("graded", "2.5", "3"),
        "'-b": ("overridden", "2.5", "3"),
        "c": ("overridden", "3", "3"),
        "d": ("graded", "2", "2"),
    }
    page = (tmp_path / "out" / grades["007"]["feedback"]).read_text(encoding="utf-8")
    assert "&lt;i&gt;Half" in page and "Well done" in page
    kept = [line.rstrip(";") for line in path.read_text(encoding="utf-8").splitlines()]
    assert kept[1:] == [*typed, "d"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,mirror\na,20", "row 2: mirror is '20'. Give a number from 0 to 2"),
        ("student,mirror\na,good", "row 2: mirror is 'good'"),
        ("student,mirror\na,1,5", "more cells than the header"),
        ("student,mirror\na,1\na,2", "second row for a"),
        ("student,brighten,score\na,,1", "another exercise's marks"),
        ("student,ndkit marks 2\n", "newer ndkit"),
    ],
)
def test_a_doubtful_mark_is_refused(grade, tmp_path, text, message):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "marks.csv").write_text(text)
    assert message in grade({"a.ipynb": RIGHT}, status=1)
    assert (tmp_path / "out" / "marks.csv").read_text() == text


def find(tmp_path, names):
    (tmp_path / "scratch").mkdir()
    source = make_zip(tmp_path / "class.zip", dict.fromkeys(names, "{}"))
    found = submissions.find(source, tmp_path / "scratch", tmp_path / "out")
    return {one.student: list(one.files) for one in found}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ["LATE_anon_x7Yz_5_a.ipynb", "anon_q2Rs_6_a.ipynb", "anon_q2Rs_7_help.py"],
            {"anon (q2Rs)": ["a.ipynb", "help.py"], "anon (x7Yz)": ["a.ipynb"]},
        ),
        (
            [f"hw_2030_1_{name}.ipynb" for name in "abc"],
            {f"hw_2030_1_{name}": [f"hw_2030_1_{name}.ipynb"] for name in "abc"},
        ),
        (
            ["a/x.ipynb", "a/.ipynb_checkpoints/x.ipynb", "__MACOSX/a/._x.ipynb", "list.csv"],
            {"a": ["x.ipynb"]},
        ),
        (
            ["../../a.ipynb", "/b/../../x.ipynb", "C:\\c\\x.ipynb"],
            {"a": ["a.ipynb"], "b": ["x.ipynb"], "c": ["x.ipynb"]},
        ),
    ],
)
def test_who_handed_in_what(tmp_path, names, expected):
    assert find(tmp_path, names) == expected
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".zip"]
    assert all(path.is_relative_to(tmp_path / "scratch") for path in written)
    assert len(written) >= len(expected)


@pytest.mark.parametrize("limits", [(2, 1000), (10, 5)])
def test_a_zip_over_a_limit_is_refused_unopened(tmp_path, monkeypatch, limits):
    monkeypatch.setattr(submissions, "CLASS_LIMITS", limits)
    with pytest.raises(MXNetError, match="over the limit"):
        find(tmp_path, ["a.ipynb", "b.ipynb", "c.ipynb"])
    assert not any(path.is_file() for path in (tmp_path / "scratch").rglob("*"))


def test_feedback_pages_have_names_of_their_own():
    names = reports.page_names(["a b", "A/B", "../x", "CON", "???", "学生甲"])
    assert len({name.casefold() for name in names}) == 6
    assert names[2] == "feedback/x.html" and names[5] == "feedback/学生甲.html"
    assert names[3].startswith("feedback/CON_")
