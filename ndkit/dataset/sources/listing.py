"""What is in a folder: its folders, its pictures, and why each other file is not a picture."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from ndkit.dataset.sources.labels import class_name
from ndkit.errors import FormatError
from ndkit.formats import kinds

MAX_DEPTH = 32
HIDDEN = "it is hidden, or belongs to the system"
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "icon\r"}
_CLUTTER |= {"$recycle.bin", "system volume information", "lost+found"}


class Listing:
    """A folder, which is read once, when it is first asked about. `only` picks names in it."""

    def __init__(
        self,
        root: str | os.PathLike[str],
        only: Callable[[str], object] | None = None,
        above: tuple[Path, ...] = (),
    ) -> None:
        self.root = Path(root)
        self.name = class_name(self.root.name)
        self._only, self._above = only, above

    @cached_property
    def folders(self) -> list["Listing"]:
        """The folders that are directly in this one."""
        return [entry for entry in self._contents[0] if isinstance(entry, Listing)]

    @cached_property
    def filled(self) -> list["Listing"]:
        """Those of `folders` that hold a picture, at any depth."""
        return [folder for folder in self.folders if folder.loose or folder.filled]

    @cached_property
    def loose(self) -> list[str]:
        """The names of the pictures that are directly in this folder."""
        return [entry for entry in self._contents[0] if isinstance(entry, str)]

    @property
    def others(self) -> dict[str, str]:
        """Everything else that is directly in this folder, with the reason."""
        return self._contents[1]

    @cached_property
    def count(self) -> int:
        """How many pictures it holds, at any depth."""
        return len(self.loose) + sum(folder.count for folder in self.filled)

    @property
    def pictures(self) -> list[str]:
        """Every picture at any depth, as sorted relative paths with "/" in them."""
        paths = []
        for entry in self._contents[0]:
            if isinstance(entry, str):
                paths.append(entry)
            else:
                prefix = f"{entry.root.name}/"
                paths += [prefix + path for path in entry.pictures]
        return paths

    def walk(self) -> Iterator["Listing"]:
        """This folder and every folder below it."""
        yield self
        for folder in self.folders:
            yield from folder.walk()

    @cached_property
    def _contents(self) -> tuple[list["Listing | str"], dict[str, str]]:
        if len(self._above) > MAX_DEPTH:
            raise FormatError(f"{self._above[0]} has folders nested over {MAX_DEPTH} deep.")
        try:
            with os.scandir(self.root) as scan:
                found = {entry.name: entry for entry in scan}
        except OSError as error:
            raise FormatError(f"{self.root} cannot be read: {error.strerror}.") from error
        above = (*self._above, self.root.resolve())
        entries: list[Listing | str] = []
        others = {}
        for name in sorted(filter(self._only, found)):
            # A DirEntry is the quicker, but fails on a link that points to itself.
            entry = Path(found[name]) if found[name].is_symlink() else found[name]
            if name.startswith(".") or name.lower() in _CLUTTER:
                others[name] = HIDDEN
            elif entry.is_file():
                if reason := kinds.why_no_picture(entry):
                    others[name] = reason
                else:
                    entries.append(name)
            elif not entry.is_dir():
                others[name] = "it is a link that leads nowhere, or not an ordinary file"
            elif Path(entry).resolve() in above:
                others[name] = "it is a link to a folder above it"
            else:
                entries.append(Listing(self.root / name, above=above))
        return entries, others
