"""The confusion matrix as a table whose cells and headings can be picked."""

from html import escape

import numpy as np

from ndkit.arguments import Array
from ndkit.notation.numerals import percent

ANY = -1
MAX_CLASSES = 10

CSS = """
.nd-confusion { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 0.9em; }
.nd-confusion caption { font-weight: 600; font-size: 1.1em; color: inherit; caption-side: top; }
.nd-confusion :is(td, th) { height: 1.85em; padding: 0; font-weight: normal; white-space: nowrap; }
.nd-confusion td { text-align: center; border: 1px solid var(--nd-line); }
.nd-confusion th { overflow: hidden; text-overflow: ellipsis; }
.nd-confusion th:first-child { width: 6.3em; padding-right: 0.4em; text-align: right; }
.nd-confusion thead th { vertical-align: bottom; }
.nd-confusion thead span { display: block; max-height: 5.8em; margin: 0 auto 0.3em; rotate: 180deg;
  overflow: hidden; text-overflow: ellipsis; writing-mode: vertical-rl; }
.nd-confusion .nd-chosen { outline: 3px solid var(--nd-mark); outline-offset: -2px; }
"""


def matrix_html(confusion: Array, classes: list[str], chosen: tuple[int, int]) -> str:
    """A pick is [true class, guess], where either may be ANY."""
    wrong = confusion - np.diag(confusion.diagonal())
    trouble = wrong.sum(axis=0) + wrong.sum(axis=1)
    shown = sorted(np.argsort(-trouble, kind="stable")[:MAX_CLASSES].tolist())
    most_right, most_wrong = max(confusion.diagonal().max(), 1), max(wrong.max(), 1)

    def cell(tag: str, truth: int, guess: int, text: str, style: str = "") -> str:
        marked = "nd-chosen" if (truth, guess) == chosen != (ANY, ANY) else ""
        names = ["anything" if label == ANY else escape(classes[label]) for label in (truth, guess)]
        return (
            f'<{tag} data-pick="[{truth},{guess}]" class="{marked}" style="{style}" '
            f'title="{names[0]} taken for {names[1]}">{text}</{tag}>'
        )

    def count(truth: int, guess: int) -> str:
        colour, most = ("good", most_right) if truth == guess else ("bad", most_wrong)
        number = confusion[truth, guess]
        tint = (
            f"color-mix(in srgb,var(--nd-{colour}) {0.6 * (number / most) ** 0.7:.0%},transparent)"
        )
        return cell("td", truth, guess, str(number or ""), f"background:{tint}")

    head = cell("th", ANY, ANY, '<div class="nd-soft">guess →<br>truth ↓</div>')
    head += "".join(cell("th", ANY, n, f"<span>{escape(classes[n])}</span>") for n in shown)
    rows = [
        cell("th", truth, ANY, escape(classes[truth])) + "".join(count(truth, n) for n in shown)
        for truth in shown
    ]
    total = confusion.sum()
    caption = f"{percent(confusion.trace() / total)} right, of {total:,} pictures"
    if len(shown) < len(classes):
        caption += f"<br>The {len(shown)} most confused of {len(classes):,} classes"
    return (
        f'<table class="nd-confusion"><caption>{caption}</caption><thead><tr>{head}</tr></thead>'
        f"<tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody></table>"
    )
