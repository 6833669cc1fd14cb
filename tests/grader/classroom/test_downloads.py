"""Canvas's and Moodle's zips and gradebooks."""

import csv
import io

import pytest

from ndkit.grader.authoring import release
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


def rows(text, delimiter=","):
    return list(csv.reader(io.StringIO(text), delimiter=delimiter))


def filled(course, delimiter=","):
    return rows((course.out / "gradebook.csv").read_text(encoding="utf-8-sig"), delimiter)


def mark_all(course, mark="1"):
    course.type({name: {"unchanged_pictures": mark} for name in course.rows()})


def imported(course, files, book, *options):
    """Grade, mark every written answer, and grade again. Returns what was printed."""
    course.grade(files)
    mark_all(course)
    return course.grade(files, *options, book=book)


def test_canvas_gets_the_final_marks_and_nothing_else(course):
    printed = imported(course, CANVAS_FILES, CANVAS)
    grades = course.grades()
    assert {name: (row["id"], row["late"], row["score"]) for name, row in grades.items()} == {
        "astudent (11)": ("11", "", "3"),
        "astudent (12)": ("12", "late", "1"),
        "bstudent": ("14", "", ""),
        "cstudent": ("99", "", "3"),
        "dstudent": ("16", "", "3"),
        "学生甲": ("13", "", ""),
    }
    assert filled(course) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Flips (8)"],
        ["A, Student", "11", "0011", "a1", "S1", "3"],
        ["A, Student", "12", "0012", "a2", "S1", "1"],
    ]
    assert "in marks.csv: bstudent; cstudent" in printed
    assert "no single submission: E, Student" in printed
    assert "not final: 学生甲" in printed and "excused: D, Student" in printed


@pytest.mark.parametrize(
    "book",
    [
        "\ufeff" + CANVAS.replace("\n", "\r\n"),
        "Grades for the term\n\n" + CANVAS + ",,,,,,,\n",
        CANVAS.replace(",", ";").replace("A; ", "A, "),
        CANVAS.replace("Student,ID", "STUDENT, id"),
        CANVAS.replace("Flips (8)", "Exercise 4: flips (8)"),
    ],
)
def test_a_gradebook_as_spreadsheets_save_it(course, book):
    imported(course, CANVAS_FILES, book)
    table = filled(course, ";" if ";" in book else ",")
    assert [(row[1], row[-1]) for row in table[1:]] == [("11", "3"), ("12", "1")]


def test_a_mark_reaches_the_gradebook_only_when_nothing_waits(course):
    files = {
        "a1.ipynb": course.work("right", "Even ones."),
        "a2.ipynb": course.work("blank"),
        "e.ipynb": course.work("needs a package", "Even ones."),
        "jia.ipynb": course.work("right"),
    }
    book = CANVAS.replace(",5,3,", ',5,"1,000.00",').replace("Points Possible", "Punkte")
    assert "final marks for 0 of 5" in course.grade(files, book=book)
    mark_all(course)
    course.type({"jia": {"unchanged_pictures": ""}})
    course.grade(files, book=book)
    assert [(row[3], row[-1]) for row in filled(course)[1:]] == [("a1", "1000")]
    course.type({"a2": {"confirm?": "yes"}, "e": {"mirror": "1"}, "jia": {"score": "0"}})
    printed = course.grade(files, book=book)
    assert [row[-1] for row in filled(course)[1:]] == ["1000", "333.33", "0", "666.67"]
    assert "replaces an earlier grade: 学生甲 (1 to 0)" in printed
    assert "gradebook.csv was removed" in course.grade(files)
    assert not (course.out / "gradebook.csv").exists()


def test_plain_files_match_by_name_or_login_unless_ambiguous(course):
    files = {f"class/{name}/flips.ipynb": RIGHT for name in ["Student E", "jia", "student a"]}
    assert "in marks.csv: student a" in imported(course, files, CANVAS)
    assert [row[1] for row in filled(course)[1:]] == ["13", "15"]
    course.type({"student a": {"gradebook row": "11; a2"}})
    course.grade(files, book=CANVAS)
    assert [row[1] for row in filled(course)[1:]] == ["11", "12", "13", "15"]


def test_an_id_counts_only_if_the_name_agrees(course):
    names = ["oak_11_4_work", "studente_15_5_work", "_13_6_work", "astudent_77_7_work"]
    imported(course, {f"{name}.ipynb": RIGHT for name in names}, CANVAS)
    assert [row[1] for row in filled(course)[1:]] == ["13", "15"]


def test_a_number_that_two_names_share_is_no_id(course):
    files = {"jia_11_4_work.ipynb": RIGHT, "e_11_4_work.ipynb": RIGHT}
    course.grade(files)
    course.type({"jia": {"score": "2"}})
    course.grade(files, book=CANVAS)
    assert course.finals() == {"e": "", "jia": "2"}
    assert [(row[1], row[-1]) for row in filled(course)[1:]] == [("13", "2")]


def test_moodle_with_teams_and_scaling(course):
    course.grade(MOODLE_FILES)
    mark_all(course, "0")
    course.type({"Student A": {"comment": "a<b"}})
    printed = course.grade(MOODLE_FILES, book=MOODLE)
    assert [row[5] for row in filled(course)] == ["Grade", "66.67", "0", "66.67", "66.67"]
    assert filled(course)[1][-1] == "a&lt;b"
    for text in (printed, course.page("report.html")):
        assert "scaled" in text and "Allow updating records" in text


def test_moodle_is_sent_no_row_or_comment_that_is_not_new(course):
    imported(course, dict(list(MOODLE_FILES.items())[:1]), MOODLE)
    assert filled(course) == [
        rows(MOODLE)[0][:-1],
        ["Participant 21", "Student A", "a@example.org", "Submitted", "", "100", "100.00"],
    ]


def test_moodle_in_another_language(course):
    imported(course, dict(list(MOODLE_FILES.items())[:2]), GERMAN)
    assert [row[4] for row in filled(course, ";")] == ["Bewertung", "2,5", "0,83"]


def worksheet(people, header="ID;Name;Status;Gruppe;Bewertung;Bestwertung"):
    return "\n".join([header, *(f"Teilnehmer/in{person};;3,00" for person in people)])


@pytest.mark.parametrize(
    ("folders", "book", "expected"),
    [
        (["Team A_12"], worksheet(["11;Ash;Ja;Team A", "12;Oak;Ja;Team B"]), {"11": "3"}),
        (["Team C_12"], worksheet(["11;Ash;Ja;Team A", "12;Oak;Ja;Team B"]), {}),
        (["Ash_12"], worksheet(["11;Ash;Ja;", "12;Oak;Ja;"]), {}),
        (
            ["Teilnehmerin_12"],
            worksheet(["11;Ja", "12;Ja"], "ID;Status;Bewertung;Bestwertung"),
            {"12": "3"},
        ),
        (
            ["Group 1.11_1", "Group 11.1_2"],
            worksheet(["1;Ash;Ja;Group 11.1", "2;Oak;Ja;Group 1.11", "3;Elm;Ja;Group 111"]),
            {"1": "1", "2": "3"},
        ),
        (["C++_1"], worksheet(["1;Ash;Ja;C#", "2;Oak;Ja;C++"]), {"2": "3"}),
    ],
)
def test_whose_a_moodle_folder_is(course, folders, book, expected):
    names = (f"{name}_assignsubmission_file/flips.ipynb" for name in folders)
    imported(course, dict(zip(names, [RIGHT, WRONG], strict=False)), book)
    found = {row[0].removeprefix("Teilnehmer/in"): row[-2] for row in filled(course, ";")[1:]}
    assert found == expected


ONE_COLUMN = 'Student,ID,Section,{} (7)\nPoints Possible,,,100\n"A, Student",11,S1,91\n'


@pytest.mark.parametrize(
    ("book", "options", "message"),
    [
        (ONE_COLUMN.format("Midterm exam"), [], "--column"),
        (ONE_COLUMN.format("Flips quiz"), [], "--column"),
        (ONE_COLUMN.format("Backflips"), [], "--column"),
        (ONE_COLUMN.format("Flips 2"), [], "--column"),
        (CANVAS, ["--column", "ID"], "--column"),
        (CANVAS, ["--column", "Flips Current Score"], "--column"),
        (MOODLE, ["--column", "Maximum Grade"], "numeric grade"),
        ("name,mark\na,1\n", [], "is not a Canvas gradebook"),
        (CANVAS.encode("gbk"), [], "CSV UTF-8"),
        (MOODLE.replace(",,100", ",Good,100"), [], "numeric grade"),
        (MOODLE.replace("100.00", "", 1), [], "same number in every row"),
    ],
)
def test_a_doubtful_gradebook_is_refused_before_grading(course, book, options, message):
    assert message in course.grade(CANVAS_FILES, *options, book=book, status=1)
    assert not course.out.exists()


def test_the_column_can_be_named(course):
    imported(course, CANVAS_FILES, CANVAS, "--column", "quiz")
    assert [row[-1] for row in filled(course)] == ["Quiz (7)", "5", "1.67", "5"]
