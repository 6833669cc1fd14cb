"""An exported site, on a phone."""

import shutil

import pytest
from click.testing import CliRunner

from ndkit import samples
from ndkit.cli import main

pytestmark = pytest.mark.slow

PROSE = (
    f"# The slope of $x^2$\n\n$${'x + ' * 60}1$$\n\nInline ${'x + ' * 60}1$\n\n"
    f"{'|wide' * 30}|\n{'|-' * 30}|\n\n![](cat.png)\n\n`{'long' * 40}`\n\n    {'code ' * 40}"
)


def test_its_pages_fit_and_show_their_pictures(browser, tmp_path):
    import nbformat
    from nbformat import v4

    shutil.copy(samples.photo("chelsea"), tmp_path / "cat.png")
    cells = [v4.new_markdown_cell(PROSE), v4.new_code_cell(f"print({'9' * 300})")]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "00-a.ipynb")
    site = tmp_path / "site"
    assert CliRunner().invoke(main, ["export", str(site), "--course", str(tmp_path)]).exit_code == 0

    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        for path in sorted(site.rglob("*.html"), reverse=True):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") == 390, path.name
        assert page.locator("main img").evaluate("picture => picture.naturalWidth") == 451
