"""The class report and a feedback page, on a phone."""

from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner

from ndkit.cli import main
from ndkit.grader.authoring.release import notebook_text
from ndkit.grader.exercise import Exercise

ANSWER = (
    f"$${'x + ' * 60}1$$\n\n{'|wide' * 30}|\n{'|-' * 30}|\n\n![](http://example.invalid/a.png)\n\n"
    '<script>document.title = "ran"</script></div></section>'
)
SCROLLING = """() => [document.documentElement, ...document.querySelectorAll(".wide")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1).length"""


def test_the_pages_fit_a_phone_and_fetch_nothing(browser, tmp_path):
    exercise = Exercise(Path(__file__).parents[2] / "exercises" / "convolution")
    cells = [
        replace(blank, source=master.source.replace("] * kernel)", "] * kernel[::-1, ::-1])"))
        for master, blank in zip(exercise.cells, exercise.blank.cells, strict=True)
    ]
    cells[-1] = replace(cells[-1], source=ANSWER)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / f"{'long' * 14}.ipynb").write_text(notebook_text(cells), encoding="utf-8")
    (tmp_path / "in" / f"{'other' * 12}.pdf").write_text("%PDF")
    command = ["grade", exercise.folder, tmp_path / "in", "--out", tmp_path / "out"]
    assert CliRunner().invoke(main, list(map(str, command))).exit_code == 0

    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        for name in ("report.html", f"feedback/{'long' * 14}.html"):
            page.goto((tmp_path / "out" / name).as_uri())
            assert page.evaluate(SCROLLING) == 0
            assert page.locator(".prose math").last.bounding_box()["height"] > 10
            assert "<script>" in page.locator(".prose").last.inner_text()
            assert page.title() != "ran"
        assert all(url.startswith(("file:", "data:")) for url in requests)
