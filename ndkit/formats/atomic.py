"""Writing files so that a failure or an interruption leaves the earlier ones whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self


def _beside(target: Path) -> Path:
    return target.with_name(f".ndkit-{secrets.token_hex(6)}.tmp")


@contextmanager
def _saying_why(target: Path) -> Iterator[None]:
    """Windows cannot replace a file that is open, and its error names only the temporary one."""
    try:
        yield
    except PermissionError as error:
        raise PermissionError(
            error.errno,
            f"{target} is read-only, or open in another program. Close it, and run this again",
        ) from error


class Drafts:
    """Files under temporary names. They take their own names all together, or not at all."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def add(self, path: str | os.PathLike[str]) -> Path:
        """Where to write what is to become `path`."""
        target = Path(path)
        self._new_folders[:0] = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        return self._drafts.setdefault(target, _beside(target))

    def keep(self) -> None:
        """Give each its name. Earlier files wait aside, and come back if any renaming fails."""
        *others, last = self._drafts
        aside: dict[Path, Path] = {}
        placed = []
        try:
            for target in others:
                if os.path.lexists(target):
                    with _saying_why(target):
                        aside[target] = target.replace(_beside(target))
                placed.append(self._drafts[target].replace(target))
            with _saying_why(last):
                self._drafts[last].replace(last)
        except BaseException:
            for target in placed:
                target.unlink()
            for target, earlier in aside.items():
                earlier.replace(target)
            raise
        self._drafts, self._new_folders = {}, []
        for earlier in aside.values():
            earlier.unlink()

    def discard(self) -> None:
        """Remove those that were not kept, and the folders that were made for them."""
        for draft in self._drafts.values():
            draft.unlink(missing_ok=True)
        for folder in self._new_folders:
            with suppress(OSError):  # something else has been put in it
                folder.rmdir()
        self._drafts, self._new_folders = {}, []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.discard()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = _beside(target)
    try:
        yield temporary
        with _saying_why(target):
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
