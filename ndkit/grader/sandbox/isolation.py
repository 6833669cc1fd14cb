"""The levels of isolation, and how a worker is started at each."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from ndkit.grader.sandbox import bubblewrap, landlock, seatbelt, seccomp, view

MARK = "NDKIT_WORKER"  # a variable that all of a worker's descendants inherit
ACCOUNT = "nobody"
PYTHON = [sys.executable, "-P"]

_CONFINED = (
    "Student code was confined: it could not read the exercise, the marks or other submissions, "
    "change your files, or use the network. A trial showed this before the run."
)
LEVELS = {
    "bubblewrap": _CONFINED,
    "landlock": _CONFINED,
    "sandbox-exec": _CONFINED,
    # It hides only what other accounts may not read, so it suits only Gradescope's container.
    "account": _CONFINED,
    "process": "Student code ran in separate processes, under limits on time and memory. This "
    "guards against accidents only: it could read and write your files and use the network.",
}
WITHOUT_TMP = ("landlock", "sandbox-exec")  # these cannot give a worker a /tmp of its own


def absence(level: str) -> str:
    """Why this system lacks a confinement, or "" if it is worth a trial."""
    if level == "account":
        return seccomp.absence() or "it needs root" * (os.geteuid() != 0)
    return {"bubblewrap": bubblewrap, "landlock": landlock, "sandbox-exec": seatbelt}[
        level
    ].absence()


def start(
    level: str, code: list[str], scratch: Path, hidden: Sequence[Path], errors: IO[bytes]
) -> "subprocess.Popen[bytes]":
    """Start Python in `scratch`/notebook, with `code` and its arguments."""
    command, home, options = [*PYTHON, "-c", *code], scratch, dict[str, Any]()
    with ExitStack() as stack:
        if level == "bubblewrap":
            if os.geteuid() == 0 and not seccomp.absence():  # root could chmod the real /dev/null
                command = _restricted(code)
            command = bubblewrap.command(view.of(hidden), scratch) + command
            home = bubblewrap.SCRATCH
        elif level == "sandbox-exec":
            command = seatbelt.command(view.of(hidden), scratch) + command
        elif level == "landlock":
            rules = stack.enter_context(landlock.ruleset(view.of(hidden), scratch))
            command = _restricted(code, rules, landlock.version() >= landlock.SCOPED_SINCE)
            options = {"pass_fds": [rules]}
        elif level == "account":
            command, options = _restricted(code), _as_account(scratch)
        if sys.platform == "win32":  # or the console's Ctrl+C would reach it
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        paths = _search_path(level, scratch, home)
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=scratch / "notebook",
            env=_environment(home, paths) | {MARK: str(scratch)},
            start_new_session=True,
            **options,
        )


def _restricted(code: list[str], rules: int = -1, are_signals_confined: bool = True) -> list[str]:
    calls = seccomp.program(platform.machine(), are_signals_confined)
    script = view.PACKAGE / "grader" / "sandbox" / "restrict.py"
    return [*PYTHON, str(script), str(rules), calls.hex(), *code]


def _search_path(level: str, scratch: Path, home: Path) -> list[Path]:
    """The places that a worker would not find by itself, such as the teacher's own packages."""
    own = sysconfig.get_path("purelib")
    paths = [path for path in view.libraries() if str(path) != own]
    if view.PACKAGE.parent in map(Path.resolve, view.libraries()):
        return paths
    if level == "process":
        return [view.PACKAGE.parent, *paths]
    (scratch / "packages").mkdir()  # a checkout may not even be listed
    (scratch / "packages" / "ndkit").symlink_to(view.PACKAGE)
    return [home / "packages", *paths]


def _as_account(scratch: Path) -> dict[str, Any]:
    for path in [scratch, *scratch.rglob("*")]:
        shutil.chown(path, ACCOUNT)
    return {"user": ACCOUNT, "group": 65534, "extra_groups": []}


def _environment(home: Path, paths: list[Path]) -> dict[str, str]:
    """None of the teacher's variables, which may hold secrets, but those that Python needs."""
    needed = ("SYSTEMROOT", "SYSTEMDRIVE", "LD_LIBRARY_PATH")
    homes = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "MPLCONFIGDIR")
    threads = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(homes, str(home)),
        **{f"{name}_THREADS": "1" for name in threads},
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MPLBACKEND": "Agg",
        "CUDA_VISIBLE_DEVICES": "",
        "PIP_NO_INDEX": "1",
    }
