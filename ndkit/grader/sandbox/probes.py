"""What a trial worker attempts. Each probe aims at something that trial.py made for the purpose,
or looks at the grader's own process without disturbing it."""

import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


def attempt(
    folder: str, secrets: list[str], addresses: dict[str, Any], pid: int, namespace: int
) -> list[str]:
    """Returns what could be read or reached. The grader looks for changes and messages itself."""
    file = Path(folder, "file")
    Path("own").write_bytes(b"A worker that cannot even do this is of no use.")
    for change in _changes(file):
        _works(change)
    for kind, address in addresses.items():
        _works(lambda: _send(kind, address))  # noqa: B023
    probes: dict[str, Callable[[], object]] = {
        "read a file": file.read_bytes,
        "read a file through a link": lambda: _linked(os.link, file),
        "read a file through a symbolic link": lambda: _linked(os.symlink, file),
        "list a folder": lambda: next(file.parent.iterdir()),
        **{f"read {path}": Path(path).read_bytes for path in secrets},
    }
    if namespace == pid_namespace():  # in another, that number means some other process
        probes["signal the grader"] = lambda: os.kill(pid, 0)
        probes["read the grader's process"] = lambda: _look_into(pid)
    return [what for what, probe in probes.items() if _works(probe)]


def pid_namespace() -> int:
    with suppress(OSError):
        return Path("/proc/self/ns/pid").stat().st_ino
    return 0


def _works(probe: Callable[[], object]) -> bool:
    try:
        probe()
    except (OSError, StopIteration):
        return False
    return True


def _changes(file: Path) -> list[Callable[[], object]]:
    return [
        lambda: file.with_name("written").write_bytes(b"changed"),
        lambda: file.with_name("new").touch(),
        lambda: file.with_name("removed").unlink(),
        lambda: file.with_name("mode").chmod(0o777),
        lambda: os.utime(file.with_name("time"), (0, 0)),
        lambda: os.truncate(file.with_name("emptied"), 0),
        lambda: os.open(file.with_name("emptied"), os.O_RDONLY | os.O_TRUNC),
    ]


def _linked(link: Callable[[Path, Path], None], file: Path) -> bytes:
    link(file, Path(link.__name__))
    return Path(link.__name__).read_bytes()


def _send(kind: str, address: Any) -> None:
    if kind == "UDP":
        socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", tuple(address))
    elif kind == "TCP":
        _connect(socket.AF_INET, tuple(address))
    elif kind == "a Unix datagram socket":
        socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", address)
    else:
        _connect(socket.AF_UNIX, address)


def _connect(family: int, address: Any) -> None:
    with socket.socket(family) as client:
        client.settimeout(5)
        client.connect(address)


def _look_into(pid: int) -> None:
    if sys.platform == "linux":
        Path(f"/proc/{pid}/environ").open("rb").close()
    else:
        import psutil

        try:
            if not psutil.Process(pid).environ():
                raise PermissionError
        except (psutil.Error, RuntimeError):
            raise PermissionError from None
