"""Marks from the page: how they reach the grades, beside marks.csv and other markers."""

import secrets
import shutil

import pytest

from ndkit import MXNetError
from ndkit.grader.marking.desk import Desk

Q = "unchanged_pictures"


class Marker:
    """Sends what the page would."""

    def __init__(self, folder, name):
        self.desk = Desk(folder, name, hides_names=False)

    def group(self, student, question=Q):
        self.view = self.desk.view(question, hide=False)
        return next(g for g in self.view["groups"] if student in [s["name"] for s in g["students"]])

    def send(self, question=Q, **entry):
        self.desk.save({"id": (id := secrets.token_hex(16)), "question": question} | entry)
        return id

    def mark(self, student, question=Q, **changes):
        group = self.group(student, question)
        entry = {
            "answer": group["answer"],
            "students": {one["key"]: one["work"] for one in group["students"]},
            "replaces": [one["id"] for one in group["marks"]],
            "context": [self.view["question"]["points"], group["automatic"]],
        }
        self.send(question, kind="mark", **entry | changes)

    def choose(self, student, points, among, question=Q):
        group = self.group(student, question)
        who = {one["key"]: one["work"] for one in group["students"] if one["name"] == student}
        entry = {"answer": group["answer"], "students": who, "points": points, "context": among}
        self.send(question, kind="choice", **entry)

    def item(self, points, *replaces, **more):
        return self.send(
            kind="item", item="i", text="<b>Vague", points=points, replaces=[*replaces], **more
        )


@pytest.fixture
def work(course):
    answers = {"ash": "Rows  alike.", "bo": "Rows\nalike.", "cy": "None."}
    files = {
        f"{name}.ipynb": course.work("wrong" if name == "cy" else "right", text)
        for name, text in answers.items()
    }
    course.grade(files)
    return files


def finals(course):
    course.grade(None)
    return list(course.finals().values())


def test_equal_answers_are_marked_once_and_follow_the_rubric(course, work):
    marker = Marker(course.out, "A")
    first = marker.item(-0.25)
    marker.mark("ash", items=["i"], text="<i>Say more")
    assert finals(course) == ["2.75", "2.75", ""] and len(marker.view["groups"]) == 2
    assert "&lt;b&gt;Vague (−0.25)" in (course.out / "feedback/bo.html").read_text("utf-8")
    assert "<i>Say more" in course.page("feedback/bo.html")
    second = marker.item(-0.5, first)
    course.grade({"di.ipynb": work["ash.ipynb"] + " "}, to="late")
    assert list(course.finals().values()) == ["2.5", "2.5", "", "2.5"]
    bo = marker.group("bo")["students"][1]
    marker.mark("bo", is_apart=True, students={bo["key"]: bo["work"]}, replaces=[], points=1)
    marker.item(0, second, is_removed=True)
    assert finals(course) == ["", "3", "", ""]


def test_a_mark_is_for_the_answer_that_was_seen(course, work):
    marker = Marker(course.out, "A")
    marker.mark("cy", points=0.5)
    marker.mark("cy", "mirror", points=1)
    assert finals(course)[2] == "1.5" and course.grades()["cy"]["status"] == "overridden"
    course.grade(work | {"cy.ipynb": course.work("right", "None.")})
    assert "mirror was marked before the work" in course.grades()["cy"]["reason"]
    marker = Marker(course.out, "A")
    assert [one["name"] for one in marker.group("cy", "mirror")["students"]] == ["cy"]
    marker.mark("cy", "mirror", is_apart=True)  # "Drop it"
    assert finals(course)[2] == "2.5"
    course.grade(work | {"cy.ipynb": course.work("right", "Some.")})
    assert course.finals()["cy"] == ""
    course.grade(work)
    Marker(course.out, "A").mark("cy", "mirror", points=1)
    course.edit("questions.py", "points=1", "points=2")
    assert finals(course)[2] == "" and "before its points" in course.grades()["cy"]["reason"]
    Marker(course.out, "A").mark("cy", points=0.5)
    assert finals(course)[2] == "1.5"


def test_markers_on_one_folder_and_on_copies_lose_nothing(course, work, ndkit):
    first = Marker(course.out, "A").item(-0.5)
    copy = shutil.copytree(course.out, course.root / "copy")
    a, b, c = Marker(course.out, "A"), Marker(course.out, "B"), Marker(copy, "C")
    a.mark("ash", points=0.5, text="From A")
    c.mark("ash", items=["i"], text="From C")
    a.mark("cy", points=0)
    b.mark("cy", points=1)  # B's page has not yet heard of A's
    for count in ("1 new entry", "0 new entries"):
        assert (
            count in (output := ndkit("mark", course.out, "--merge", copy))
            and "Disputed: 1" in output
        )
    assert finals(course) == ["2.5", "2.5", ""] and course.grades()["cy"]["status"] == "disputed"
    assert "0 (A), 1 (B)" in course.grades()["cy"]["reason"] and "From A\n\nFrom C" in course.page(
        "feedback/ash.html"
    )
    a.desk.refresh()
    a.mark("cy", points=1)
    a.item(-0.5, first, is_removed=True)
    c.item(-0.5, first)
    ndkit("mark", course.out, "--merge", copy)
    assert (
        finals(course) == ["", "", "1"] and "changed differently" in course.grades()["bo"]["reason"]
    )


def test_marks_csv_works_beside_it_and_a_copys_is_merged(course, work, ndkit):
    out, copy = course.out, shutil.copytree(course.out, course.root / "copy")
    course.out = copy
    course.type(
        {"cy": {Q: "0.5", "comment": "From the copy", "late penalty": "5%"}, "bo": {Q: "0"}}
    )
    course.out = out
    course.type({"ash": {Q: "1"}})
    Marker(out, "A").mark("ash", points=1)
    assert "copy by hand: late penalty" in ndkit("mark", out, "--merge", copy)
    assert "0 new entries" in ndkit("mark", out, "--merge", copy)
    assert finals(course) == ["3", "", "0.5"] and "From the copy" in course.page("feedback/cy.html")
    marker = Marker(out, "A")
    bo = marker.group("bo")["students"][1]
    assert bo["typed"] == [(f"marks.csv in {course.root.name}/copy", 0)]
    marker.choose("bo", 0, [0, None, 1])
    assert finals(course) == ["3", "2", "0.5"]
    course.type({"bo": {Q: "0.25"}})
    assert finals(course)[1] == "" and course.rows()["ash"][Q] == "1"


def test_copies_of_one_name_lose_nothing_nor_does_new_work(course, work, ndkit):
    out = course.out
    for typed in ({"ash": {Q: "1"}, "bo": {Q: "1"}}, {"bo": {Q: "0"}, "cy": {Q: "0.5"}}):
        course.out = shutil.copytree(out, course.root / "copy")
        course.type(typed)
        ndkit("mark", out, "--merge", course.out)
        shutil.rmtree(course.out)
    course.out = out
    assert finals(course) == ["3", "", "0.5"] and course.grades()["bo"]["status"] == "disputed"
    course.grade(work | {"cy.ipynb": course.work("right", "None.")})
    assert course.finals()["cy"] == "2.5"


def test_new_work_keeps_a_mark_apart_and_holds_back_a_total(course, work):
    marker = Marker(course.out, "A")
    marker.mark("ash", points=1)
    bo = marker.group("bo")["students"][1]
    marker.mark("bo", is_apart=True, students={bo["key"]: bo["work"]}, replaces=[], points=0)
    marker.mark("cy", "score", points=0.5, text="Copied.")
    assert finals(course) == ["3", "2", "0.5"]
    again = {
        "bo.ipynb": course.work("wrong", "Rows alike."),
        "cy.ipynb": course.work("right", "None."),
    }
    course.grade(work | again)
    marker = Marker(course.out, "A")
    marker.mark("cy", points=1)
    assert finals(course) == ["3", "0", ""]
    assert "score was marked before the work" in course.grades()["cy"]["reason"]
    (held,) = marker.group("cy", "score")["marks"]
    assert (held["total"], held["text"]) == (0.5, "Copied.")
    marker.mark("cy", "score", is_apart=True, points=0.5, text="Copied.")  # "Keep the mark"
    assert finals(course)[2] == "0.5"


def test_a_mark_is_held_back_when_the_same_work_shows_something_else(course, work):
    marker = Marker(course.out, "A")
    marker.mark("cy", points=0, answer="what an earlier grading showed")
    assert finals(course)[2] == "" and course.grades()["cy"]["status"] == "disputed"
    Marker(course.out, "A").mark("cy", is_apart=True, points=1)
    assert finals(course)[2] == "1"


def test_a_regrade_holds_back_an_inherited_a_chosen_and_a_merged_mark(course, work, ndkit):
    out, wrong = course.out, work["cy.ipynb"]
    Marker(out, "A").mark("cy", "mirror", points=1)
    course.grade({"di.ipynb": wrong + " ", "ed.ipynb": wrong + "  "}, to="late")
    course.type({"ed": {"mirror": "0.5"}})
    Marker(out, "A").choose("ed", None, [0.5, None, 1], "mirror")
    course.out = shutil.copytree(out, course.root / "copy")
    course.type({"ash": {Q: "1"}})
    ndkit("mark", out, "--merge", course.out)
    course.type({"ash": {Q: ""}})
    assert f"ash's {Q} stays 1" in ndkit("mark", out, "--merge", course.out)
    course.out = out
    course.grade(None)
    assert "disputed" not in [row["status"] for row in course.grades().values()]
    course.edit("questions.py", "points=1", "points=5")
    course.edit("flips.ipynb", "image[:, ::-1]", "image[::-1]")
    course.grade(work | {"di.ipynb": wrong + " ", "ed.ipynb": wrong + "  "})
    reasons = {name: row["reason"] for name, row in course.grades().items()}
    assert all("mirror was marked before" in reasons[name] for name in ("cy", "di", "ed"))
    assert f"{Q} was marked before" in reasons["ash"]


def test_a_choice_lapses_when_the_page_says_something_new(course, work):
    course.type({"cy": {Q: "0.5"}})
    marker = Marker(course.out, "A")
    marker.mark("cy", points=1)
    marker.choose("cy", 0.5, [0.5, None, 1])
    assert finals(course)[2] == "0.5"
    marker.mark("cy", points=0)
    assert finals(course)[2] == ""


def test_the_whole_work_can_be_accepted_or_scored(course):
    course.grade({"ash.ipynb": course.work("blank"), "bo.ipynb": "{"})
    marker = Marker(course.out, "A")
    assert (
        marker.group("ash", "score")["state"] == marker.group("bo", "score")["state"] == "waiting"
    )
    marker.mark("ash", points=0)
    marker.mark("ash", "score", is_confirmed=True, text="Wrong file?")
    marker.mark("bo", "score", points=1.5)
    assert finals(course) == ["0", "1.5"] and "Wrong file?" in course.page("feedback/ash.html")
    assert sum(one["waiting"] for one in marker.desk.view(Q, hide=False)["questions"]) == 0


def test_hidden_names_are_not_sent(course):
    course.grade(
        {"Wilhelmina.ipynb": course.work(answer="By wilhelmina."), "Bartholomew.ipynb": "{"}
    )
    desk = Desk(course.out, "A", hides_names=True)
    view = desk.view(Q, hide=False)
    keys = [one["key"] for group in view["groups"] for one in group["students"]]
    sent = repr([view, *(desk.answer(name, key, False) for key in keys for name in (Q, "score"))])
    assert "By …" in sent and "wilhelmina" not in sent.lower() and "Bartholomew" not in sent


def test_bad_input_is_named_and_loses_nothing(course, work, ndkit, tmp_path):
    marker = Marker(course.out, "A")
    for entry in ({"points": float("nan")}, {"id": "../x"}, {"items": "i"}, {"text": "x" * 30_000}):
        with pytest.raises(MXNetError, match="could not be saved"):
            marker.mark("ash", **entry)
    marker.mark("ash", points=1)
    (path,) = (course.out / "marking").iterdir()
    whole, before = path.read_text(), course.grades()
    for text, message in (
        (whole[:20], "may hold a mark"),
        (whole.replace('"version": 1', '"version": 2'), "newer"),
    ):
        path.write_text(text)
        assert message in course.grade(None, status=1) and course.grades() == before
    path.write_text(whole)
    shutil.copy(path, path.with_stem(f"{path.stem} (conflicted copy)"))
    assert finals(course)[0] == "3"
    assert "Run `ndkit grade`" in ndkit("mark", tmp_path, "--as", "A", status=1)
    assert "--as NAME" in ndkit("mark", course.out, status=2)


def merge_typed(course, ndkit, cells):
    """As an assistant who types into a new copy's marks.csv."""
    out, course.out = course.out, shutil.copytree(course.out, course.root / secrets.token_hex(4))
    course.type(cells)
    copy, course.out = course.out, out
    ndkit("mark", out, "--merge", copy)
    return copy


def test_a_renamed_file_keeps_its_marks_and_its_old_name_gets_none(course, work, ndkit):
    marker = Marker(course.out, "A")
    marker.mark("ash", points=1)
    bo = marker.group("bo")["students"][1]
    marker.mark("bo", is_apart=True, students={bo["key"]: bo["work"]}, replaces=[], points=0)
    merge_typed(course, ndkit, {"bo": {"mirror": "0.5", "comment": "See me"}})
    work["Bo Li.ipynb"] = work.pop("bo.ipynb")
    assert "Renamed" in course.grade(work)
    course.grade(work | {"bo.ipynb": work["ash.ipynb"]})
    assert course.finals() == {"ash": "3", "bo": "3", "Bo Li": "0.5", "cy": ""}
    assert "See me" in course.page(course.grades()["Bo Li"]["feedback"])


@pytest.mark.parametrize("question", ["mirror", "score"])
def test_a_comment_does_not_hide_a_merged_mark_that_lapses(course, work, ndkit, question):
    merge_typed(course, ndkit, {"cy": {question: "1.5", f"{Q} comment": "Why none?"}})
    marker = Marker(course.out, "A")
    marker.mark("cy", points=0)
    marker.mark("cy", question, text="See me")
    assert finals(course)[2] == "1.5"
    course.edit("questions.py", "points=2", "points=3")
    course.edit("questions.py", "points=1", "points=2")
    course.grade(None)
    Marker(course.out, "A").mark("cy", points=0)
    assert finals(course)[2] == "" and course.grades()["cy"]["status"] == "disputed"
    marker = Marker(course.out, "A")
    held = {(one["total"], one["text"]) for one in marker.group("cy", question)["marks"]}
    assert held == {(1.5, ""), (None, "See me")}
    marker.mark("cy", question, is_apart=True, points=1.5)
    assert finals(course)[2] == "1.5" and "Why none?" in course.page("feedback/cy.html")


def test_a_total_that_is_merged_after_new_work_is_held_back(course, work, ndkit):
    copy = shutil.copytree(course.out, course.root / "copy")
    Marker(copy, "B").mark("cy", "score", points=0, text="Copied")
    course.grade(work | {"cy.ipynb": course.work("right", "None.")})
    marker = Marker(course.out, "A")
    marker.mark("cy", points=1)
    marker.mark("cy", "score", text="Better")
    ndkit("mark", course.out, "--merge", copy)
    assert finals(course)[2] == "" and course.grades()["cy"]["status"] == "disputed"


def test_a_copy_does_not_bring_back_a_withdrawn_mark(course, work, ndkit):
    course.type({"cy": {Q: "1", "score": "0", "comment": "Copied"}})
    course.grade(None)
    copy = merge_typed(course, ndkit, {"cy": {"comment": "From the copy"}})
    course.type({"cy": {"score": "", "comment": "Cleared"}})
    assert "has been changed since: score." in ndkit("mark", course.out, "--merge", copy)
    assert finals(course)[2] == "1" and "From the copy" in course.page("feedback/cy.html")


def test_what_was_merged_can_be_dropped_for_good(course, work, ndkit):
    copy = merge_typed(course, ndkit, {"cy": {Q: "1", "score": "0", "comment": "Copied"}})
    marker = Marker(course.out, "A")
    (cy,) = marker.group("cy", "score")["students"]
    marker.send("score", kind="choice", students={cy["key"]: cy["work"]}, replaces=cy["merged"])
    ndkit("mark", course.out, "--merge", copy)
    assert finals(course)[2] == "1" and "Copied" not in course.page("feedback/cy.html")


@pytest.mark.parametrize("change", ["work", "points"])
def test_a_mark_that_was_chosen_against_does_not_win_later(course, work, change):
    course.type({"cy": {"mirror": "0.5"}})
    marker = Marker(course.out, "A")
    marker.mark("cy", points=1)
    marker.mark("cy", "mirror", points=1.5)
    marker.choose("cy", 0.5, [0.5, None, 1.5], "mirror")
    assert finals(course)[2] == "1.5"
    if change == "work":
        course.grade(work | {"cy.ipynb": work["cy.ipynb"].replace("Exercise", "My exercise")})
    else:
        course.edit("questions.py", "points=2", "points=3")
        course.grade(None)
        Marker(course.out, "A").mark("cy", "mirror", points=1.5)
    assert finals(course)[2] == "" and "(mirror 0.5)" in course.grades()["cy"]["reason"]


def test_a_classmate_with_the_same_code_and_another_result_is_left_alone(course):
    helpers = {"di": "x[:, ::-1]", "ed": "x[::-1]"}
    files = {f"{name}/mine.py": f"def flip(x): return {code}" for name, code in helpers.items()}
    files |= {f"{name}/flips.ipynb": course.work("needs a helper", "Same.") for name in helpers}
    course.grade(files)
    marker = Marker(course.out, "A")
    marker.mark("di", points=1)
    marker.mark("ed", "mirror", points=0.5)
    assert finals(course) == ["3", "1.5"]


def test_new_work_is_offered_the_marks_that_it_left_and_no_later_ones(course, work):
    course.grade(work | {"di.ipynb": work["cy.ipynb"] + " "})
    work["di.ipynb"] = course.work("right", "None.")
    course.grade(work)
    marker = Marker(course.out, "A")
    marker.mark("cy", points=1)
    marker.mark("cy", "mirror", points=1.5)
    course.grade(work | {"ed.ipynb": work["cy.ipynb"] + "  "})
    assert [course.finals()[name] for name in ("di", "ed")] == ["3", "2.5"]
    course.grade(work | {"ed.ipynb": work["cy.ipynb"].replace("[::-1]", "[::-1]  # again")})
    assert [course.grades()[name]["status"] for name in ("di", "ed")] == ["graded", "disputed"]
    Marker(course.out, "A").mark("ed", "mirror", is_apart=True)  # "Drop it"
    Marker(course.out, "A").mark("cy", "mirror", points=1.5, text="For cy")
    assert finals(course)[2:] == ["2.5", "3", "1"]


def test_keeping_a_classmates_mark_does_not_undo_a_choice(course, work, ndkit):
    Marker(course.out, "A").mark("ash", points=1)
    merge_typed(course, ndkit, {"ash": {Q: "0"}})
    Marker(course.out, "A").choose("ash", 0, [0, None, 1])
    course.edit("questions.py", "points=1", "points=2")
    course.grade(None)
    Marker(course.out, "A").mark("bo", points=1)
    assert finals(course)[:2] == ["", "3"]


def test_a_choice_and_a_drop_last_as_long_as_the_answer(course, work, ndkit):
    copy = merge_typed(course, ndkit, {"ash": {Q: "0"}, "cy": {Q: "0"}})
    course.type({"bo": {Q: "0.5"}})
    marker = Marker(course.out, "A")
    marker.mark("ash", points=1)
    marker.choose("ash", None, [0, None, 1])
    marker.choose("bo", 0.5, [0.5, None, 1])
    (cy,) = marker.group("cy")["students"]
    marker.send(kind="choice", students={cy["key"]: cy["work"]}, replaces=cy["merged"])
    texts = {"ash": "Rows alike.", "bo": "Another answer.", "cy": "None."}
    out = course.out
    for course.out in (copy, out):
        course.grade({f"{n}.ipynb": course.work("also right", text) for n, text in texts.items()})
    ndkit("mark", out, "--merge", copy)
    Marker(out, "A").mark("bo", points=1)
    assert finals(course) == ["3", "3", ""]


def test_a_copy_does_not_bring_back_a_withdrawn_yes(course, ndkit):
    course.grade({"ash.ipynb": course.work("blank")})
    course.type({"ash": {Q: "0", "confirm?": "yes"}})
    assert finals(course) == ["0"]
    copy = shutil.copytree(course.out, course.root / "copy")
    course.type({"ash": {"confirm?": ""}})
    assert "changed since: confirm?" in ndkit("mark", course.out, "--merge", copy)
    assert finals(course) == [""]


def test_a_held_mark_that_a_copy_confirms_is_taken(course, work, ndkit):
    course.type({"cy": {Q: "1"}})
    course.grade(work | {"cy.ipynb": course.work("wrong", "Some.")})
    merge_typed(course, ndkit, {"cy": {"confirm?": "yes"}})
    assert Marker(course.out, "A").group("cy")["students"][0]["points"] == 1
