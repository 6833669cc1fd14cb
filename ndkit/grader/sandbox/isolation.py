"""The command and the environment that a worker starts with, inside bubblewrap where that runs."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import ndkit

PACKAGE = Path(ndkit.__file__).resolve().parent
SYSTEM = ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"]
SYSTEM += ["/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime"]

LEVELS = {
    "bubblewrap": "Student code ran in a sandbox, with no network and no sight of the exercise, "
    "the marks or other submissions, under limits on time, memory and file size.",
    "process": "Student code ran in separate processes, under limits on time and memory. This "
    "guards against accidents only: it could read and write your files and use the network.",
}


def command(arguments: Sequence[str], scratch: Path, hidden: Sequence[Path] | None) -> list[str]:
    """Python with `arguments`, in `scratch`/notebook. It runs in bubblewrap unless `hidden`, the
    folders that must stay out of sight even if they lie inside Python's own, is None."""
    python = [sys.executable, "-P", *arguments]
    if hidden is None:
        return python
    mounts = {path: ["--ro-bind-try", str(path), str(path)] for path in _needed()}
    mounts[Path("/tmp")] = ["--bind", str(scratch), "/tmp"]
    # A checkout holds the masters, and the installed lessons hold expected values.
    secret = [*hidden, PACKAGE.parent, PACKAGE / "notebooks"]
    secret += [path / "ndkit" / "notebooks" for path in _libraries()]
    for path in {path.resolve() for path in secret if path.is_dir()} - set(mounts):
        if any(map(path.is_relative_to, _needed())):
            mounts[path] = ["--tmpfs", str(path)]
    in_order = [word for path in sorted(mounts) for word in mounts[path]]
    return [
        *[shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"],
        *["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", *in_order],
        *["--remount-ro", "/", "--chdir", "/tmp/notebook", *python],
    ]


def _libraries() -> list[Path]:
    return [Path(path) for path in sys.path if path.endswith(("site-packages", "dist-packages"))]


def _needed() -> set[Path]:
    python = [Path(sys.prefix), Path(sys.base_prefix), *_libraries()]
    paths = {*map(Path, SYSTEM), PACKAGE, *python, *(path.resolve() for path in python)}
    # The program itself may be a link to somewhere else.
    program = Path(sys.executable)
    while program.is_symlink():
        program = program.parent / program.readlink()
        if not any(map(program.is_relative_to, paths)):
            paths.add(Path(os.path.normpath(program)).parent)
    return paths - {Path("/")}


def environment(home: str) -> dict[str, str]:
    """None of the teacher's variables, which may hold secrets, but those that Python needs."""
    needed = ("PATH", "SYSTEMROOT", "SYSTEMDRIVE", "LD_LIBRARY_PATH")
    kept = {name: os.environ[name] for name in needed if name in os.environ}
    paths = _libraries()
    paths += [] if PACKAGE.parent in paths else [PACKAGE.parent]
    return {
        **kept,
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "MPLCONFIGDIR"], home),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MPLBACKEND": "Agg",
        "CUDA_VISIBLE_DEVICES": "",
    }


@functools.cache
def bubblewrap_problem() -> str:
    """Why bubblewrap cannot be used here, or "" if it can. It is tried, as a system may deny it."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (on Debian or Ubuntu: sudo apt install bubblewrap)"
    with TemporaryDirectory() as scratch:
        Path(scratch, "notebook").mkdir()
        trial = command(["-c", "import ndkit.errors"], Path(scratch), hidden=[])
        done = subprocess.run(trial, env=environment("/tmp"), capture_output=True, text=True)
    return f"bubblewrap does not run here ({done.stderr.strip()[-300:]})" if done.returncode else ""
