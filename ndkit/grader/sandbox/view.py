"""Which of the machine's files a confined worker may read. Every confinement is built from this."""

import functools
import mimetypes
import os
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from pathlib import Path

import ndkit

PACKAGE = Path(ndkit.__file__).resolve().parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))

# Programs and libraries. Not all of /usr, as a container often keeps its own work in /usr/src.
_SYSTEM = """
/bin /lib /lib32 /lib64 /usr/bin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share
/usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/share/fonts /nix/store
/etc/alternatives /etc/fonts /etc/ld.so.cache /etc/localtime /etc/matplotlibrc /etc/os-release
/sys/devices/system/cpu
/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Fonts
/private/var/db/dyld /private/var/db/timezone /private/var/select /opt/local/lib
/opt/homebrew/Cellar /opt/homebrew/lib /usr/local/Cellar
""".split()
# Not all of Python's prefix, which may be the course's own folder or the teacher's home.
_OF_PYTHON = "bin lib lib64 pyvenv.cfg Python Python3 Resources".split()


def libraries() -> list[Path]:
    return [Path(path) for path in sys.path if path.endswith(("site-packages", "dist-packages"))]


@functools.cache
def needed() -> dict[Path, Path]:
    """What Python must be able to read: each path, and the one that it leads to."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    paths = [prefix / name for prefix in prefixes for name in _OF_PYTHON]
    paths += map(Path, [*_SYSTEM, *mimetypes.knownfiles])
    paths += [PACKAGE, STANDARD_LIBRARY, *libraries(), Path(sys.executable)]
    while paths[-1].is_symlink():
        paths.append(Path(os.path.normpath(paths[-1].parent / paths[-1].readlink())))
    return {path: path.resolve() for path in paths if os.access(path, os.F_OK)}


def of(hidden: Iterable[Path]) -> dict[Path, bool]:
    """Whether each of these real paths, with all that is inside it, may be read. They come
    outermost first, and an inner one overrules an outer. Everything else may not."""
    # A checkout holds the masters, the installed lessons hold expected values, and the temporary
    # folder holds other students' work.
    secret = [*hidden, PACKAGE.parent, PACKAGE / "notebooks", Path(tempfile.gettempdir())]
    secret += [path / "ndkit" / "notebooks" for path in libraries()]
    paths = {path.resolve(): False for path in secret if os.access(path, os.F_OK)}
    paths |= dict.fromkeys(needed().values(), True)
    view: dict[Path, bool] = {}
    for path in sorted(paths):
        if paths[path] != shows(view, path):
            view[path] = paths[path]
    return view


def shows(view: dict[Path, bool], path: Path) -> bool:
    name = f"{path}{os.sep}"  # as text, because Path.is_relative_to is slow
    outer = (shown for top, shown in reversed(view.items()) if name.startswith(f"{top}{os.sep}"))
    return next(outer, False)
