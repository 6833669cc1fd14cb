"""The small, working exercise that `ndkit new-exercise` writes for a teacher to change."""

from pathlib import Path

from ndkit.errors import MXNetError
from ndkit.grader.authoring.handout import notebook_text, write_together
from ndkit.grader.notebook import Cell

INTRODUCTION = """# Exercise: {title}

Replace each `raise NotImplementedError()` with your code, run the cell, and then run the `check` \
cell under it. If you are stuck, run `hint(name_of_the_function)` in a new cell.

To hand in, save this notebook and upload it. Keep the names of the functions."""

CELLS = [
    ("code", "import numpy as np\n\nfrom ndkit.grader import check, hint"),
    (
        "markdown",
        "## 1. Mirror (2 points)\n\n`image` is a (height, width) array. Return it as a mirror "
        "would show it, with left and right exchanged. Use indexing, not `np.flip` or `np.fliplr`.",
    ),
    (
        "code",
        "def mirror(image):\n    ### BEGIN SOLUTION\n    return np.array(image[:, ::-1])\n"
        "    ### END SOLUTION",
    ),
    ("code", "check(mirror)"),
    ("markdown", "## 2. In your own words (1 point)\n\nWhich pictures does mirroring not change?"),
    (
        "markdown",
        "**Your answer:**\n\n=== BEGIN SOLUTION ===\n"
        "Those in which every row reads the same from either end.\n=== END SOLUTION ===",
    ),
]

QUESTIONS = '''"""How the functions in the master notebook are checked. See docs/exercises.md."""

from ndkit.grader import Mistake, Question, Written


def small_image(rng, size):
    """The arguments of one case. `size` runs from 1 to 5."""
    return (rng.integers(0, 10, (size + 1, size + 2)),)


QUESTIONS = [
    Question(
        "mirror",
        points=2,
        cases=small_image,
        forbid=["numpy.flip", "numpy.fliplr"],
        hints=["Which axis runs from left to right?", "A slice with a step of -1 runs backwards."],
        mistakes=[
            Mistake(
                "Upside down",
                "Axis 0 counts rows, from top to bottom. Reverse the other axis.",
                lambda solution, image: image[::-1],
            ),
        ],
    ),
    Written("unchanged_pictures", points=1),
]
'''


def create(folder: Path) -> Path:
    """Write the exercise into a new folder, and return its master notebook."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise MXNetError(f"{folder} already exists. Choose another name.")
    name = folder.resolve().name
    sources = [("markdown", INTRODUCTION.format(title=name.replace("_", " "))), *CELLS]
    cells = [Cell(kind, source, f"cell-{n}") for n, (kind, source) in enumerate(sources, 1)]
    write_together(folder, {f"{name}.ipynb": notebook_text(cells), "questions.py": QUESTIONS})
    return folder / f"{name}.ipynb"
