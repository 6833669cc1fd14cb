"""Markdown and TeX come out as JupyterLab shows them, and a student's can do no harm."""

import html
import re
from xml.etree import ElementTree

import pytest

from ndkit.prose import untrusted
from ndkit.prose.markdown import Markdown
from ndkit.prose.untrusted import Untrusted

either = pytest.mark.parametrize("kind", [Markdown, Untrusted])


def text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def rows(page):
    math = ElementTree.fromstring(re.search("<math.*</math>", page)[0].replace("&nbsp;", " "))
    table = math.find(".//{*}mtable")
    return [["".join(cell.itertext()).strip() for cell in row] for row in table]


@either
@pytest.mark.parametrize(
    "source",
    [
        r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$",
        "\\begin{align}\na &= b \\label{x} \\\\[2pt]\nc &= d \\nonumber\n\\end{align}",
        "> $$\\begin{split} a &= b \\\\\n> c &= d \\end{split}$$",
        r"\begin{alignat*}{1} a &= b \\ c &= d \end{alignat*}",
    ],
)
def test_aligned_equations_are_rows_with_no_numbers(kind, source):
    assert rows(kind().as_html(source)) == [["a", "=b"], ["c", "=d"]]


@either
def test_a_tag_ends_its_own_equation(kind):
    page = kind().as_html(r"\begin{align} a \tag{1} &= b \\ c &= d \tag*{B} \end{align}")
    assert rows(page) == [["a", "=b", "(1)"], ["c", "=d", "B"]]
    page = kind().as_html(r"$$\tag{2} a = \begin{matrix} 3 \\ 4 \end{matrix}$$")
    assert rows(page) == [["3"], ["4"]] and text(page) == "a=34(2)"


@either
@pytest.mark.parametrize(
    ("source", "shown", "formulas"),
    [
        (r"$\text{a<b}$ and c", "a<b and c", 1),
        (r"$\text{if $x>0$, 5\%}$", "if x>0, 5%", 1),
        (r"$\text{<img src=x>}$", "<img src=x>", 1),
        ("$x^$ and $y$", "$x^$ and y", 1),
        (r"$\frac{a}$ $x^{2$", r"$\frac{a}$ $x^{2$", 0),
        ("$a*b$ and $c*d$", "a*b and c*d", 2),
        (r"\$5 or \$6, `$a` or `b$`", "$5 or $6, $a or b$", 0),
        ("$5\n\n$6", "$5 $6", 0),
        ("```\n$a$\n```\n\n    $b$", "$a$ $b$", 0),
        (r"\\(\alpha\\) <center>$b$</center>", "α b", 2),
        (r"\begin{equation}a\end{equation}", "a", 1),
    ],
)
def test_what_is_a_formula(kind, source, shown, formulas):
    page = kind().as_html(source)
    assert (text(page), page.count("<math")) == (shown, formulas)


@either
def test_formulas_in_headings_and_tables(kind):
    page = kind().as_html("## The $x^2$ rule\n\n| a | b |\n|---|---|\n| $|x|$ | 2 |")
    heading, table = page.split("</h2>")
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in heading and "ns0" not in heading
    assert [text(cell) for cell in re.findall("<td.*?</td>", table)] == ["|x|", "2"]


def test_a_heading_can_be_linked_to():
    assert 'id="The-$x$-rule"' in Markdown().as_html("## The $x$ rule")


def test_only_trusted_text_defines_macros():
    page, define = Markdown(), r"$\newcommand{\R}{\mathbb{R}}$"
    page.as_html(define)
    assert text(page.as_html(r"$\R$")) == "ℝ"
    assert text(Untrusted().as_html(define)) == define


@either
@pytest.mark.parametrize("source", ["![](attachment:a%20b.png)", '<img src="attachment:a b.png">'])
def test_a_pasted_picture(kind, source):
    page = kind().as_html(source, {"a b.png": {"image/png": ["AAAA\n", "BBBB"]}})
    assert 'src="data:image/png;base64,AAAABBBB"' in page
    for odd in (None, [], {"a b.png": 3}, {"a b.png": {"image/png": '"><b>'}}):
        assert text(kind().as_html(source, odd)) == "[A picture is not shown: a b.png]"


def test_pictures_from_files_and_the_limit(tmp_path, monkeypatch):
    (tmp_path / "1").write_bytes(b"abc")
    monkeypatch.setattr(untrusted, "PICTURE_BYTES", 30)
    page = Untrusted({"a.png": tmp_path / "1"}).as_html("![](./a.png) ![](a.png) ![](../b.png)")
    assert page.count('src="data:image/png;base64,YWJj"') == 1
    assert page.count("A picture is not shown") == 2


@pytest.mark.parametrize(
    "source",
    [
        "<script>alert(1)</script>",
        '<img src="http://example.invalid/a.png" onerror="alert(1)">',
        "![](//example.invalid/a.png)",
        "[a](javascript:alert(1)) [b](data:text/html,x) [c](../marks.csv)",
        '<p style="position:fixed;background:url(//example.invalid)" onclick="a()" id="how">',
        '<style>*{display:none}</style><meta http-equiv="refresh" content="0"><iframe src="x">',
        r"$\href{javascript:alert(1)}{x} \style{position:fixed}{x} \class{box}{x}$",
        "</div></div><table><tr><td><div>",
    ],
)
def test_a_students_text_runs_nothing_and_fetches_nothing(source):
    page = Untrusted().as_html(source)
    tags = " ".join(re.findall("<[^>]*>", page))
    assert not re.search(r"script|<style|meta|iframe|src=|href=|\bon\w+=|fixed|url|id=|box", tags)
    assert page.count("<div") == page.count("</div")


@pytest.mark.parametrize("source", ["List<int>", "if a<b and c>d", "<!-- mine -->", "<script>x"])
def test_nothing_that_a_student_typed_vanishes(source):
    assert text(Untrusted().as_html(source)) == source
