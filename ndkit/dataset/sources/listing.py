"""Finding the pictures in a folder, and judging whether it has a folder for each class."""

import os
from collections import defaultdict
from pathlib import Path, PurePosixPath

from ndkit.dataset.sources.labels import printable
from ndkit.errors import FormatError
from ndkit.formats.picture import SUFFIXES

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "icon\r"}
_SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing"}
_MAX_DEPTH = 32


class Listing:
    """Everything under `root` that is not hidden, as sorted relative paths with "/" in them."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).expanduser().absolute()
        if not self.root.is_dir():
            raise FormatError(f"There is no folder {self.root}. Check the path.")
        self.folders: list[str] = []  # only those directly in the root
        self.pictures: list[str] = []
        self.others: list[str] = []
        self._walk("", (self.root.resolve(),))

    def _walk(self, prefix: str, above: tuple[Path, ...]) -> None:
        if len(above) > _MAX_DEPTH:
            raise FormatError(f"{self.root} has folders nested over {_MAX_DEPTH} deep, the limit.")
        with os.scandir(self.root / prefix) as entries:
            found = sorted((entry.name, _is_folder(entry)) for entry in entries)
        for name, is_folder in found:
            if name.startswith(".") or name.lower() in _CLUTTER:
                continue
            if not is_folder:
                is_picture = "." + name.rpartition(".")[2].lower() in SUFFIXES
                (self.pictures if is_picture else self.others).append(prefix + name)
            elif (real := (self.root / prefix / name).resolve()) not in above:  # a link may loop
                if not prefix:
                    self.folders.append(name)
                self._walk(f"{prefix}{name}/", (*above, real))

    def deeper_roots(self) -> list[PurePosixPath]:
        """Where the class folders are, if the root is too high for them; otherwise nothing.

        A class folder may have subfolders, so the root is too high only if it holds splits, or if
        no picture is directly in a class folder and the subfolders look like the real classes.
        """
        holders = {PurePosixPath(f) for f in {p.rpartition("/")[0] for p in self.pictures} if f}
        shallow = {folder.name for folder in holders if len(folder.parts) == 1}
        deep: defaultdict[str, list[PurePosixPath]] = defaultdict(list)
        for folder in holders:
            if folder.parts[0] not in shallow:
                deep[folder.parts[0]].append(folder)
        has_splits = any(name.lower() in _SPLITS for name in deep)
        branches = len(deep) == 1 or any(len(folders) > 1 for folders in deep.values())
        if not (has_splits or (branches and not shallow)):
            return []
        roots = {folder.parent for folders in deep.values() for folder in folders}
        return sorted(root for root in roots if roots.isdisjoint(root.parents))

    def check_depth(self, classes_known: bool) -> None:
        """Refuse a root whose folders are not classes, and say which root to use instead."""
        if not self.pictures:
            found = some(self.folders + self.others) or "nothing"
            raise FormatError(
                f"{self.root} holds no pictures; it has {found}. It needs a folder for each class, "
                "such as cats/1.jpg and dogs/1.jpg."
            )
        if not any("/" in path for path in self.pictures):
            raise FormatError(
                f"{self.root} holds {len(self.pictures)} picture(s) but no class folders. If it is "
                f"one class, use {self.root.parent}. If not, make a folder for each class."
            )
        if classes_known:
            return
        if roots := self.deeper_roots():
            raise FormatError(
                f"{self.root} holds {some(self.folders)}, but the class folders seem to be deeper. "
                f"Use {some([str(self.root / root) for root in roots], ' or ')}. If these "
                "really are the classes, name them with class_indexing (--classes)."
            )
        if all(name.lower() in _SPLITS for name in self.folders):
            raise FormatError(
                f"{self.root} holds {some(self.folders)}, which sound like splits but have no "
                "class folders. Sort the pictures into folders such as train/cats and train/dogs. "
                "If these really are the classes, name them with class_indexing (--classes)."
            )


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """`is_dir` is the quicker, but fails on a link that points to itself."""
    return Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()


def some(names: list[str], joint: str = ", ") -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return printable(joint.join(names[:5])) + more
