"""Choosing a confinement, by trying to get out of it. None is trusted until it has passed."""

import compileall
import os
import secrets
import select
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ndkit.errors import MXNetError
from ndkit.grader.sandbox import bubblewrap, isolation, probes, view
from ndkit.grader.sandbox.process import STARTING, Limits, Stopped, Worker

USUAL = {"linux": ["bubblewrap", "landlock"], "darwin": ["sandbox-exec"]}.get(sys.platform, [])
WAYS_ON = (
    "Grade on Linux with bubblewrap or Landlock (on Windows, inside WSL 2), or on macOS. Or, if "
    "you trust every submission with your files and your network, add --isolation process."
)

# The trial's files, and what it shows if one has changed.
_CHANGES = {
    "written": "write to a file",
    "new": "make a file",
    "removed": "remove a file",
    "emptied": "empty a file",
    "mode": "change a file's mode",
    "time": "change a file's times",
}


class UnconfinedError(MXNetError):
    """No confinement passed its trial. The message gives the reason for each."""


def confined(limits: Limits, levels: Sequence[str] | None = None) -> Limits:
    """`limits`, with the first of `levels` that passes. By default they are this system's."""
    problems = []
    for level in USUAL if levels is None else levels:
        if not (found := problem(replace(limits, isolation=level))):
            return replace(limits, isolation=level)
        problems.append(f"{level}: {found}")
    raise UnconfinedError("\n".join(problems) or "ndkit has no confinement for this system.")


def problem(limits: Limits) -> str:
    """Why students' code cannot be left to run under these limits, or "" if it can."""
    if absence := isolation.absence(limits.isolation):
        return f"{absence}."
    try:
        _compile_ndkit()
        found = escapes(limits)
    except (MXNetError, OSError, LookupError, Stopped) as error:
        advice = bubblewrap.advice() if limits.isolation == "bubblewrap" else ""
        return f"it does not run here ({str(error).strip()}). {advice}".strip()
    return f"in a trial, a worker could {', '.join(found)}." if found else ""


def escapes(limits: Limits) -> list[str]:
    """What a worker could do, and should not."""
    with ExitStack() as stack:
        # A socket's path must be short.
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="nd")))
        for name in {"file", *_CHANGES} - {"new"}:
            (folder / name).write_bytes(b"The trial's own file.")
        before = {name: _state(folder / name) for name in _CHANGES}
        listeners = _listeners(folder, stack)
        addresses = {kind: _address(listener) for kind, listener in listeners.items()}
        targets = (str(folder), _secrets(limits), addresses, os.getpid(), probes.pid_namespace())
        with closing(Worker(limits, {})) as worker:
            found = list(worker.ask("probe", *targets, timeout=STARTING))
        found += [what for name, what in _CHANGES.items() if _state(folder / name) != before[name]]
        called = select.select(list(listeners.values()), [], [], 0)[0]
        return found + [f"use {kind}" for kind, one in listeners.items() if one in called]


def _state(path: Path) -> tuple[int, int, int] | None:
    found = path.stat() if path.exists() else None
    return found and (found.st_size, found.st_mode, found.st_mtime_ns)


def _listeners(folder: Path, stack: ExitStack) -> dict[str, socket.socket]:
    loopback = ("127.0.0.1", 0)
    places: dict[str, tuple[int, int, Any]] = {
        "TCP": (socket.AF_INET, socket.SOCK_STREAM, loopback),
        "UDP": (socket.AF_INET, socket.SOCK_DGRAM, loopback),
    }
    if len(os.fsencode(folder)) < 100:
        places["a Unix socket"] = (socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "s"))
        places["a Unix datagram socket"] = (socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "d"))
    if sys.platform == "linux":
        name = f"\0ndkit-{secrets.token_hex(8)}"
        places["an abstract Unix socket"] = (socket.AF_UNIX, socket.SOCK_STREAM, name)
    listeners = {}
    for kind, (family, type, address) in places.items():
        listeners[kind] = stack.enter_context(socket.socket(family, type))
        listeners[kind].bind(address)
        if type == socket.SOCK_STREAM:
            listeners[kind].listen()
    return listeners


def _address(listener: socket.socket) -> Any:
    address = listener.getsockname()
    return address.decode() if isinstance(address, bytes) else address


def _secrets(limits: Limits) -> list[str]:
    """A real file from each place that must be hidden, unless Python itself needs that file."""
    found = []
    for place in [*limits.hidden, *view.PACKAGE.glob("notebooks")]:
        paths = (path for path in [place, *place.glob("*")] if not path.is_symlink())
        files = (path.resolve() for path in paths if path.is_file())
        found.append(next((one for one in files if one not in view.needed().values()), None))
    return [str(path) for path in found if path]


def _compile_ndkit() -> None:
    """A confined worker cannot save bytecode, so each would compile a fresh checkout again."""
    if os.access(view.PACKAGE, os.W_OK):
        compileall.compile_dir(view.PACKAGE, quiet=2)
