"""How much accuracy does lesson 11's good recipe gain?

    python benchmarks/augmentation_gain.py [FOLDER] [--setups good harmful edges] [--seeds 0 1 2]

Method: the lesson's own cells are run, with MY_FOLDER set to FOLDER, as far as the one that defines
`run`. Each set-up and "none" are then trained once with each seed, and scored on the held-back
pictures after the last step. A gain is the mean of the differences between runs that share a seed.
Without a folder it uses the bundled Fashion-MNIST.
"""

import argparse
import contextlib
import io
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from timing import machine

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="class folders, or train/ and test/ of them")
    parser.add_argument(
        "--setups", nargs="+", default=["good"], choices=["good", "harmful", "edges"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    print(machine())
    run = lesson_names(args.folder)["run"]

    def accuracies(name: str) -> np.ndarray:
        found = np.array([run(name, seed)[1]["test"][-1] for seed in args.seeds])
        print(f"{name}: {found.mean():.1f}% right, by seed {found.round(1)}", flush=True)
        return found

    plain = accuracies("none")
    for name in args.setups:
        gains = accuracies(name) - plain
        print(f"Gain of {name}: {gains.mean():+.1f} points, by seed {gains.round(1)}")


if __name__ == "__main__":
    main()
