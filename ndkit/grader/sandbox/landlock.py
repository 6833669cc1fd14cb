"""Confinement by Landlock, which Linux has had since 5.13: the rules for a worker's files.

They are made here, and the worker takes them on in restrict.py. What Landlock leaves open, in this
version of it or an older one, is closed in seccomp.py. The numbers are those of linux/landlock.h.
"""

import ctypes
import functools
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ndkit.grader.sandbox import seccomp, view

CREATE_RULESET, ADD_RULE = 444, 445  # system calls
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
SCOPED_SINCE = 6  # the version from which signals and abstract sockets stay inside

_OTHERS = {
    **dict.fromkeys(["/dev/null", "/dev/zero"], READ_FILE | WRITE_FILE),
    **dict.fromkeys(["/dev/random", "/dev/urandom"], READ_FILE),
    **dict.fromkeys(["/proc/cpuinfo", "/proc/meminfo", "/proc/stat"], READ_FILE),
}


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in arguments]
    result = _libc().syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def version() -> int:
    return _call(CREATE_RULESET, None, 0, 1)


def absence() -> str:
    if problem := seccomp.absence():
        return problem
    try:
        version()
    except OSError as error:
        return f"this system does not offer it ({error.strerror}): it needs Linux 5.13 or newer"
    return ""


@contextmanager
def ruleset(shown: dict[Path, bool], scratch: Path) -> Iterator[int]:
    """A file descriptor for rules under which only `scratch` can be changed."""
    abi = version()
    everything = 2 ** {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16) - 1
    attributes = struct.pack("QQQ", everything, 0, 0b11 * (abi >= SCOPED_SINCE))
    rules = _call(CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path, rights in [*_grants(*shown.items()), (str(scratch.resolve()), everything)]:
            _allow(rules, path, rights)
        yield rules
    finally:
        os.close(rules)


@functools.lru_cache(maxsize=1)
def _grants(*shown: tuple[Path, bool]) -> list[tuple[str, int]]:
    hidden = [path for path, is_shown in shown if not is_shown]
    parts = (one for path, is_shown in shown if is_shown for one in _readable(path, hidden))
    return [*((str(path), rights) for path, rights in parts), *_OTHERS.items()]


def _readable(path: Path, hidden: list[Path]) -> Iterator[tuple[Path, int]]:
    """A rule can have no exception, so a folder with something hidden inside is given in parts."""
    inside = [one for one in hidden if f"{one}/".startswith(f"{path}/")]
    if not inside:
        yield path, EXECUTE | READ_FILE | READ_DIR * (path.is_dir() and not path.is_symlink())
    elif path not in inside:
        imported = [view.PACKAGE, view.STANDARD_LIBRARY, *view.libraries()]
        if any(path.is_relative_to(one.resolve()) for one in imported):
            yield path, READ_DIR  # Python lists a folder to import from it
        for part in path.iterdir():
            yield from _readable(part, inside)


def _allow(rules: int, path: str, rights: int) -> None:
    try:  # a link is not followed, as it may lead to something hidden
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except (FileNotFoundError, PermissionError):
        return
    try:
        _call(ADD_RULE, rules, 1, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
