"""Confinement by bubblewrap: a worker gets files, processes and a network of its own."""

import os
import shutil
import sys
from pathlib import Path

from ndkit.grader.sandbox import view

SCRATCH = Path("/tmp")  # where the worker's folder appears to be
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def absence() -> str:
    if sys.platform != "linux":
        return "it runs only on Linux"
    install = "it is not installed (on Debian or Ubuntu: sudo apt install bubblewrap)"
    return "" if shutil.which("bwrap") else install


def advice() -> str:
    """The way on, if AppArmor is set as Ubuntu 24.04 sets it."""
    if not APPARMOR.exists() or APPARMOR.read_bytes().strip() != b"1":
        return ""
    return (
        "AppArmor may be denying it. To allow it, run: sudo apt install apparmor-profiles && "
        "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
        "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
    )


def command(shown: dict[Path, bool], scratch: Path) -> list[str]:
    """What to put before a program."""
    mounts = {SCRATCH: ["--bind", str(scratch)]}
    for path, is_shown in shown.items():
        cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
        mounts[path] = ["--ro-bind", str(path)] if is_shown else cover
    # A link stays a link. Mounted a second time, its target would show what is covered there.
    links = {path: real for path, real in view.needed().items() if path != real}
    for path, real in links.items():
        if not view.shows(shown, path) and not any(map(links.get, path.parents)):
            mounts[path] = ["--symlink", str(real)]
    locked = ["/", "/proc", *(str(path) for path in mounts if mounts[path] == ["--tmpfs"])]
    return [
        *[shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"],
        *["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"],
        *(word for path in sorted(mounts) for word in [*mounts[path], str(path)]),
        *(word for path in locked for word in ["--remount-ro", path]),
        *["--chdir", str(SCRATCH / "notebook")],
    ]
