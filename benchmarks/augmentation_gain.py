"""Which of five recipes does best in lesson 11's experiment, and how much accuracy does it gain?

    python benchmarks/augmentation_gain.py [FOLDER] [--seeds 0 1 2]

Method: the lesson's own cells are run, with MY_FOLDER set to FOLDER, as far as the one that defines
`run`. Each recipe and "none" are trained once with each seed. The recipe with the best mean on the
validation pictures wins, and only it and "none" are scored on the test pictures. A gain is the mean
of the differences between runs that share a seed. Without a folder it uses Fashion-MNIST.
"""

import argparse
import contextlib
import io
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from timing import machine

from ndkit import training
from ndkit import transforms as T

LESSON = Path(__file__).parents[1] / "notebooks" / "11-does-augmentation-help.ipynb"


def lesson_names(folder: str | None) -> dict[str, Any]:
    """What the lesson has defined by the time that it has `run`."""
    cells = nbformat.read(LESSON, as_version=4).cells
    setting, *rest = (cell.source for cell in cells if cell.cell_type == "code")
    assert setting.startswith("MY_FOLDER = None")
    names: dict[str, Any] = {"MY_FOLDER": folder}
    with contextlib.redirect_stdout(io.StringIO()):  # its pictures would be printed as text
        while "run" not in names:
            exec(rest.pop(0), names)
    return names


def recipes(lesson: dict[str, Any]) -> dict[str, list[Any]]:
    side, flip = lesson["side"], T.RandomHorizontalFlip()
    crop = [T.Pad(side // 8, mode="reflect"), T.RandomCrop((side, side))]
    return {
        "none": [],
        "the lesson's": [lesson["good"]],
        "crop and mirror": [*crop, flip],
        "zoom and mirror": [T.RandomResizedCrop((side, side), scale=(0.6, 1)), flip],
        "tilt and brightness": [T.RandomRotation(10), T.RandomBrightness(0.3)],
        "erasing": [T.RandomErasing()],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="class folders, or train/ and test/ of them")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    print(machine())
    lesson = lesson_names(args.folder)
    print({part: len(lesson[part]) for part in ("pool", "valid", "test")})

    nets, valid = {}, {}
    for name, recipe in recipes(lesson).items():
        lesson["SETUPS"][name] = (recipe, [])
        nets[name], scores = zip(*(lesson["run"](name, seed) for seed in args.seeds), strict=True)
        valid[name] = np.mean([each["valid"][-1] for each in scores])
        print(f"{name}: {valid[name]:.1f}% right on the validation pictures", flush=True)

    winner, batches = max(valid, key=valid.get), lesson["in_batches"](lesson["test"])
    plain, best = (
        np.array([100 * training.evaluate(net, batches).accuracy for net in nets[name]])
        for name in ("none", winner)
    )
    print(f"On the test pictures: none {plain.mean():.1f}%, {winner} {best.mean():.1f}%")
    print(f"Gain: {(best - plain).mean():+.1f} points, by seed {(best - plain).round(1)}")


if __name__ == "__main__":
    main()
