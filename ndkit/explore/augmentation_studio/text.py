"""What the studio writes: names, drawn parameters, and the code for its grid."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndkit import transforms as T
from ndkit.dataset.pipeline.columns import name_of
from ndkit.explore.augmentation_studio.pictures import COUNT, STUDIO, Pictures
from ndkit.tape import to_numpy
from ndkit.transforms.combine import Stage

_LINE_LENGTH = 15  # what fits under a picture in the grid


def name(step: T.Transform) -> str:
    """The transform's class, or the name of the user's function."""
    return name_of(step.function if isinstance(step, T.Lambda) else step)


def stage_caption(title: str, stage: Stage) -> str:
    """A stage's name, the shape and dtype after it, and what it drew."""
    picture = to_numpy(stage.image)
    drawn = [f"{key}\N{NO-BREAK SPACE}{value}" for key, value in _readable(stage.params).items()]
    return f"{title}\n{'×'.join(map(str, picture.shape))} {picture.dtype}\n{', '.join(drawn)}"


def grid_captions(stages: Sequence[Stage]) -> tuple[str, list[str]]:
    """For one transform on every sample: a title that names what varies, and each one's values."""
    drawn = [_readable(stage.params) for stage in stages]
    varied = [key for key in drawn[0] if any(one.get(key) != drawn[0][key] for one in drawn)]
    title = ", ".join(varied) or "the same for every sample"
    values = [[one.get(key, "") for key in varied] for one in drawn]
    fits = all(len(", ".join(row)) <= _LINE_LENGTH for row in values)
    per_line = 3 if fits and len(varied) <= 3 else 2
    starts = range(0, len(varied), per_line)
    captions = ["\n".join(", ".join(row[n : n + per_line]) for n in starts) for row in values]
    return f"{name(stages[0].transform).removeprefix('Random')}: {title}", captions


def _readable(params: dict[str, Any]) -> dict[str, str]:
    """Drawn values as short text. Seeds and nested steps would say nothing to a reader."""
    found = {}
    for key, value in params.items():
        if isinstance(value, bool | np.bool_):
            found[key] = "yes" if value else "no"
        elif isinstance(value, int | float | np.number) and key != "seed":
            digits = 2 if abs(float(value)) < 2 else 1
            found[key] = f"{round(float(value), digits) + 0:g}"  # adding 0 turns -0 into 0
    return found


def script(pictures: Pictures, steps: Sequence[T.Transform], seed: int, epoch: int) -> str:
    """Python that ends with the studio's 16 results in `grid`."""
    lines = [pictures.code, "", "augment = Compose(["]
    for index, step in enumerate(steps):
        if _can_be_rebuilt(step):
            lines.append(f"    {step!r},")
        else:
            lines.append(f"    studio.augment.transforms[{index}],  # {name(step)}, {STUDIO}")
    count = len(pictures.arrays)
    copies = {1: f"pictures * {COUNT}", COUNT: "pictures"}.get(count)
    lines += [
        "])",
        f"data = ds.NumpySlicesDataset({copies or f'(pictures * {COUNT})[:{COUNT}]'})",
        f"rows = data.map(augment).create_tuple_iterator(seed={seed}, epoch={epoch})",
        "grid = [picture for (picture,) in rows]",
        "viz.grid(grid, columns=4)",
    ]
    body = "\n".join(lines)
    modules = ", ".join(module for module in ("image", "samples", "viz") if f"{module}." in body)
    names = ", ".join(sorted(_capitalised(body) & set(T.__all__)))
    if len(names) > 45:
        names = f"(\n{textwrap.fill(names, 76, initial_indent='    ', subsequent_indent='    ')}\n)"
    imports = f"import ndkit.dataset as ds\nfrom ndkit import {modules}\n"
    return f"{imports}from ndkit.transforms import {names}\n\n{body}"


def _capitalised(code: str) -> set[str]:
    return set(re.findall(r"\b[A-Z]\w*(?=[(.])", code))


def _can_be_rebuilt(step: T.Transform) -> bool:
    """Whether its repr is enough, as it is for ndkit's transforms but not the user's own."""
    is_ours = getattr(T, type(step).__name__, None) is type(step) and not isinstance(step, T.Lambda)
    return is_ours and all(map(_can_be_rebuilt, getattr(step, "transforms", ())))
