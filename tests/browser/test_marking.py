"""The marking page, in Chromium."""

import csv
import re
import shutil
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from ndkit.cli import main
from ndkit.grader.authoring.handout import notebook_text
from ndkit.grader.blanking import PLACEHOLDER
from ndkit.grader.exercise import Exercise

TRAPS = (
    '<img src=x onerror="window.ran=1"><script>window.ran=1</script>[go](javascript:window.ran=1)'
)
ANSWERS = {
    "ash": "If $x_i = x_{n-i}$.",
    "bo": "If  $x_i = x_{n-i}$.",
    "cy": TRAPS,
    "di": "Blank ones.",
}


def ndkit(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def finals(root):
    ndkit(
        "grade", root / "flips", root / "class", "--out", root / "marks", "--isolation", "process"
    )
    with (root / "marks" / "grades.csv").open(encoding="utf-8-sig") as file:
        return [row["final mark"] for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("marking")
    ndkit("new-exercise", root / "flips")
    (root / "class").mkdir()
    cells = Exercise(root / "flips").blank.cells
    for name, text in ANSWERS.items():
        cells[3] = replace(
            cells[3], source=f"def mirror(image):\n    return image[{':, ' * (name != 'di')}::-1]"
        )
        own = [replace(cell, source=cell.source.replace(PLACEHOLDER, text)) for cell in cells]
        (root / "class" / f"{name}.ipynb").write_text(notebook_text(own))
    finals(root)
    return root


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "root")


@pytest.fixture
def marking(driver, browser, root, tmp_path):
    """The server is killed when the block ends."""

    @contextmanager
    def start(name):
        (tmp_path / name).mkdir(exist_ok=True)
        command = ["ndkit", "mark", root / "marks", "--as", name, "--no-browser"]
        with driver.server(command, tmp_path / name, r"http://\S+token=\w+(?=\s)") as address:
            page, faults = driver.new_page(browser), []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(address)
            driver.expect(page.locator("#answer > *").first).to_be_visible()
            yield page
            driver.expect(page.locator("#saved")).to_have_text("All saved")
        assert faults == []
        page.close()

    return start


def keys(page, *steps):
    for step in steps:
        page.keyboard.press(step) if step.isalpha() and step[0].isupper() else page.keyboard.type(
            step
        )


def test_a_class_is_marked_by_keys_and_survives_a_kill(marking, driver, root):
    expect = driver.expect
    with marking("Mo") as page:
        expect(page.locator("#position")).to_have_text("Answer 1 of 3, the same from 2 students")
        expect(page.locator("#answer math")).to_be_visible()
        with page.expect_response(re.compile(r"/view.*known=(&|$)")):
            page.locator("#questions [aria-current=true]").click()
        page.wait_for_function("sessionStorage.student")
        keys(page, "p1")
        expect(page.locator("#state")).to_have_text("Marked")
        keys(page, "5", "Escape")
        expect(page.locator("#state")).to_have_text("Waiting")
        keys(page, "iNo example", "Tab", "0,25", "Enter", "cSee 1 and f.", "Escape", "n")
        expect(page.locator("#answer")).to_contain_text("<script>")
        page.locator("#answer").get_by_text("go").click()
        keys(page, "z", "Enter", "1", "1", "1", "e", "Tab", "-0.5", "Escape")
        expect(page.locator("#points")).to_have_value("0.5")
        expect(page.locator("#questions [aria-current=true]")).to_contain_text("4 of 4 marked")
        keys(page, "[")
        expect(page.locator("#answer")).to_contain_text("Passed")
        keys(page, "ArrowRight")
        expect(page.locator("#answer")).to_contain_text("Upside down")
        expect(page.locator("#answer")).to_contain_text("image[::-1]")
        keys(page, "p9", "Escape", "p1", "Enter", "h")
        expect(page.locator("#students")).to_contain_text("Student ")
        assert page.evaluate("window.ran") is None
        place = urlsplit(page.url)
        for path in ("/", "/page.js", "/view", "/answer?token=0"):
            connection = HTTPConnection(place.netloc)
            connection.request("GET", path)
            assert connection.getresponse().status == 403
            connection.close()
    assert finals(root) == ["2.5", "2.5", "2", "1.5"]
    assert "See 1 and f." in (root / "marks/feedback/bo.html").read_text("utf-8")


@pytest.mark.slow
def test_two_markers_disagree_settle_it_and_mark_one_apart(marking, driver, root):
    expect = driver.expect
    with marking("Mo") as one, marking("Al") as other:
        other.route("**/view?*", lambda route: route.abort())
        keys(one, "f")
        keys(other, "z", "cHm", "Escape")
        expect(other.get_by_role("alert")).to_contain_text("NOT saved")
        other.unroute("**/view?*")
        expect(one.locator("#state")).to_have_text("Disputed")
        expect(one.locator("#comment")).to_have_value("Hm")
        assert finals(root)[0] == ""
        one.get_by_role("button", name="Mo: 1").click()
        expect(other.locator("#points")).to_have_value("1")
        keys(other, "j", "a")
        expect(other.locator("#position")).to_have_text("Answer 2 of 4")
        keys(other, "z", "w")
        expect(other.locator("#answer")).to_contain_text("Exercise: flips")
        expect(other.locator("#saved")).to_have_text("All saved")
        assert finals(root)[:2] == ["3", "2"]
        keys(other, "u")
        expect(other.locator("#points")).to_have_value("1")
        keys(other, "a")
        expect(other.locator("#position")).to_contain_text("the same from 2")
        with (root / "marks" / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        rows[0]["unchanged_pictures"] = "0.25"
        with (root / "marks" / "marks.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        other.get_by_role("button", name="0.25, from marks.csv").click()
        expect(other.locator("#state")).to_have_text("Marked")
        assert finals(root)[:2] == ["2.25", "3"]


@pytest.mark.slow
def test_a_mark_for_earlier_work_is_kept_or_dropped_but_not_by_a_comment(marking, driver, root):
    expect = driver.expect
    with marking("Mo") as page:
        keys(page, "f", "[")
        expect(page.locator("#answer")).to_contain_text("Passed")
        keys(page, "ArrowRight")
        expect(page.locator("#answer")).to_contain_text("Upside down")
        keys(page, "p1", "Enter")
        expect(page.locator("#saved")).to_have_text("All saved")
        path = root / "class" / "di.ipynb"
        path.write_text(path.read_text().replace("image[::-1]", "image[:, ::-1]"))
        finals(root)
        expect(page.locator("#state")).to_have_text("Disputed")
        keys(page, "cHm", "Escape")
        expect(page.locator("#saved")).to_have_text("All saved")
        expect(page.locator("#problems")).to_contain_text("di: it was marked before the work")
        page.get_by_role("button", name="Keep the mark").click()
        expect(page.locator("#state")).to_have_text("Marked")
    assert finals(root) == ["3", "3", "", ""]
    assert "Hm" in (root / "marks/feedback/di.html").read_text("utf-8")


@pytest.mark.slow
def test_a_merged_mark_is_dropped_with_a_button(marking, driver, root):
    copy = shutil.copytree(root / "marks", root / "copy")
    text = (copy / "marks.csv").read_text("utf-8").replace("\nash,,,", "\nash,,0.5,Vague")
    (copy / "marks.csv").write_text(text, "utf-8")
    ndkit("mark", root / "marks", "--merge", copy)
    assert finals(root)[0] == "2.5"
    with marking("Mo") as page:
        driver.expect(page.locator("#earlier")).to_contain_text("ash also gets: Vague")
        page.get_by_role("button", name="Drop what was merged for ash").click()
        driver.expect(page.locator("#earlier")).to_be_empty()
    assert finals(root)[0] == ""
