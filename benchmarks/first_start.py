"""The first `python run.py`, beside venv and pip installing the same packages.

    python benchmarks/first_start.py [--rounds 3]

Each turn takes a new copy of the checkout and empty caches, and is timed until the course has been
copied out, just before JupyterLab would start. Both compile the packages to bytecode. The two take
turns, and use the package index that pip is set to, so a slow network brings the ratio nearer 1.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import machine

ROOT = Path(__file__).resolve().parents[1]
PYTHON = Path(".venv", "Scripts" if os.name == "nt" else "bin", "python")


def with_run(folder: Path) -> list[list[str | Path]]:
    return [[sys.executable, "run.py", "lab", "--copy-only"]]


def with_pip(folder: Path) -> list[list[str | Path]]:
    return [
        [sys.executable, "-m", "venv", ".venv"],
        [folder / PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[lab]"],
        [folder / PYTHON, "-m", "ndkit", "lab", "--copy-only"],
    ]


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print(machine())
    rivals = {"run.py": with_run, "venv and pip": with_pip}
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for name, commands in list(rivals.items()) * rounds:
        with TemporaryDirectory() as scratch:
            folder, cache = Path(scratch, "ndkit"), Path(scratch, "cache")
            shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "ndkit-course"))
            caches = {"PIP_CACHE_DIR": str(cache / "pip"), "UV_CACHE_DIR": str(cache / "uv")}
            start = time.perf_counter()
            for command in commands(folder):
                subprocess.run(
                    command, cwd=folder, env=os.environ | caches, capture_output=True, check=True
                )
            seconds[name].append(time.perf_counter() - start)
            sizes = f".venv {megabytes(folder / '.venv'):.0f} MB, cache {megabytes(cache):.0f} MB"
            print(f"{name:13} {seconds[name][-1]:6.1f} s   {sizes}", flush=True)
    ours, theirs = map(statistics.median, seconds.values())
    print(f"Medians: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}x as fast")


if __name__ == "__main__":
    main()
