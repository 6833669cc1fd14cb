"""`Layout`: the one reading of a folder, which decides its splits, classes and files."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ndkit.dataset.sources import class_folders, labels, part_names
from ndkit.dataset.sources.class_folders import Unclear, Unlabelled, how_to_name, names
from ndkit.dataset.sources.listing import HIDDEN, Listing
from ndkit.dataset.sources.notes import note, some
from ndkit.dataset.sources.part_names import role
from ndkit.errors import FormatError
from ndkit.formats import kinds

OUTSIDE = "it is outside the class folders"
UNSORTED = "its part has no class folders"
_UNNAMED = re.compile(r"(new|untitled) folder|新建文件夹|未命名文件夹", re.IGNORECASE)


class Part(NamedTuple):
    """One split: the folder that holds its class folders, and the paths from there, by class."""

    root: Path
    files: dict[str, list[str]]


class Layout:
    """A folder's `parts`, by name, and the `class_indexing` that they share. A lone part is "".

    `left_out` has the path of every other file, and the reason. A split that is opened by itself is
    numbered together with the splits beside it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        classes: labels.ClassIndexing | None = None,
        usage: str | None = None,
    ) -> None:
        self.root = _folder(path)
        self._top, self._usage = Listing(self.root), usage or ""
        try:
            self._read(None if classes is None else labels.indexing(classes), "class_indexing")
        except Unclear as error:
            places = [self.root, *([error.folder.root] if error.folder else [])]
            files = [place / class_folders.CLASS_LIST for place in places]
            if classes is not None or not (file := next(filter(Path.is_file, files), None)):
                raise
            self._read(_listed(file, error), str(file))
        self._account_for_the_rest()

    def left_out_of(self, root: Path) -> dict[str, str]:
        """What is `left_out`, apart from that in the parts whose folder is not `root`."""
        others = tuple(f"{p.root}{os.sep}" for p in self.parts.values() if p.root != root)
        return {path: why for path, why in self.left_out.items() if not path.startswith(others)}

    def _read(self, given: dict[str, int] | None, giver: str) -> None:
        found = {} if given else _with_its_siblings(self.root, self._top)
        family = _labelled(found)
        own = [folder for folder in family.values() if folder.root.is_relative_to(self.root)]
        known = set(given or ()).union(*map(names, own))
        found = class_folders.find(self._top, known, self._usage)
        self._roots = _labelled(found)
        self._unlabelled = {k: v for k, v in found.items() if isinstance(v, Unlabelled)}
        wanted = part_names.match(self._usage or "train", found) or next(iter(found))
        if wanted in self._unlabelled and (
            role(wanted) == "train" or self._usage or not self._roots
        ):
            raise self._unlabelled[wanted]

        self.class_indexing = given or _numbered(family if own else self._roots)
        for folder in self._roots.values():
            if unknown := sorted(names(folder) - set(self.class_indexing)):
                raise FormatError(
                    f"{folder.root} has the folder(s) {some(unknown)}, but {giver} has only "
                    f"{some(list(self.class_indexing))}. Rename them, or add them to it."
                )
        if list(self._roots) == [""] and class_folders.holds_splits_in_classes(self._roots[""]):
            self.parts = _gathered_by_split(self._roots[""])
        else:
            self.parts = {
                name: Part(folder.root, {sub.root.name: sub.pictures for sub in folder.filled})
                for name, folder in self._roots.items()
            }

    def _account_for_the_rest(self) -> None:
        """List every file that is not a sample, and make a note of what may be a surprise."""
        roots = self._roots.values()
        unsorted = [error.folder for error in self._unlabelled.values() if error.folder]
        why = {inner: UNSORTED for folder in unsorted for inner in folder.walk()}
        why |= {inner: "" for root in roots for sub in root.filled for inner in sub.walk()}
        self.left_out: dict[str, str] = {}
        for folder in self._top.walk():
            reason = why.get(folder, OUTSIDE)
            rest = folder.others | dict.fromkeys(folder.loose if reason else (), reason)
            prefix = os.path.join(folder.root, "")  # noqa: PTH118
            self.left_out |= {prefix + name: rest[name] for name in sorted(rest)}

        def because(reason: str) -> list[str]:
            return [path for path, its in self.left_out.items() if its == reason]

        unfilled = [sub for root in roots for sub in root.folders if not sub.count]
        kept = [folder for folder in unfilled if folder.name in self.class_indexing]
        surprises = {
            "parts that have no class folders are left out": [str(f.root) for f in unsorted],
            "pictures outside the class folders are left out": because(OUTSIDE),
            "pictures of a kind that ndkit cannot read are left out": because(kinds.OTHER_PICTURE),
            "some classes have no pictures": [str(folder.root) for folder in kept],
            "folders with no pictures are not taken for classes": [
                str(folder.root) for folder in unfilled if folder not in kept
            ],
        }
        inside = os.path.join(self.root, "")  # noqa: PTH118
        for what, paths in surprises.items():
            if shown := [path.removeprefix(inside).replace(os.sep, "/") for path in paths]:
                note(f"In {self._top.name}, {what}: {some(shown)}.")


def _folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser().absolute()
    if folder.is_file():
        advice = "Unzip it first." if kinds.is_archive(folder.name) else "ds.load opens datasets."
        raise FormatError(f"{folder} is a file, not a folder. {advice}")
    if not folder.is_dir():
        raise FormatError(f"There is no folder {folder}. Check the path.")
    return folder.resolve() if ".." in folder.parts else folder


def _listed(file: Path, problem: Unclear) -> dict[str, int]:
    """The classes that a file names, one on each line."""
    try:
        lines = [line.strip() for line in file.read_text("utf-8-sig").splitlines()]
    except UnicodeDecodeError as error:
        raise FormatError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from error
    listed = list(dict.fromkeys(labels.class_name(line) for line in lines if line))
    beside = Listing(file.parent.parent if role(file.parent.name) else file.parent, role)
    folders = {f.name for top in (Listing(file.parent), beside) for f in top.walk()}
    if strangers := [name for name in listed or [""] if name not in folders]:
        raise FormatError(
            f"{problem}\n{file} must hold the name of a class folder on each line and nothing "
            f"else, but there is no folder {strangers[0]!r}."
        )
    return labels.indexing(listed)


def _labelled(parts: class_folders.Parts) -> dict[str, Listing]:
    return {name: part for name, part in parts.items() if isinstance(part, Listing)}


def _with_its_siblings(root: Path, top: Listing) -> class_folders.Parts:
    """If `root` is a split or lies just inside one, the splits of its dataset; else nothing."""
    for split in (root, *root.parents[:2]):
        if role(split.name) and (parent := _shared_parent(split, top)):
            own = {} if split == root else _labelled(class_folders.find(top, set()))
            return class_folders.find(parent, set().union(*map(names, own.values())))
    return {}


def _shared_parent(split: Path, top: Listing) -> Listing | None:
    """A split's parent, with only the splits in it, if another has a class that `top` has.

    Two downloads called train and test may have nothing to do with each other.
    """
    stem = part_names.stem(split.name)
    parent = Listing(split.parent, lambda name: role(name) and part_names.stem(name) == stem)
    try:
        beside = [folder for folder in parent.folders if role(folder.name) != role(split.name)]
        theirs = set().union(*map(_spellings_in, beside))
    except FormatError:  # such as a folder of someone else's, which may not be read
        return None
    return parent if theirs and theirs & _spellings_in(top) else None


def _spellings_in(folder: Listing) -> set[str]:
    below = (inner.name for outer in folder.walk() for inner in outer.filled)
    return {_singular(name) for name in below if name.lower() != "images"}


def _plain(name: str) -> str:
    """What is left of a name without its letter case and its spaces."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "", name).casefold()


def _singular(name: str) -> str:
    """The same for tomato and Tomatoes."""
    return _plain(name).removesuffix("s").removesuffix("e")


def _numbered(roots: Mapping[str, Listing]) -> dict[str, int]:
    """One numbering for all the parts, so that a class which one of them lacks shifts no label."""
    main = roots.get(part_names.match("train", roots) or "")
    first = main or next(iter(roots.values()))
    places = {sub.name: sub for sub in first.folders if _is_empty_class(sub)}
    places |= {sub.name: sub for root in reversed(list(roots.values())) for sub in root.filled}
    classes = labels.in_order(places)

    def refuse(ours: list[str], theirs: list[str]) -> Unclear:
        one, other = (some([str(places[name].root) for name in side]) for side in (ours, theirs))
        return Unclear(
            f"{one} and {other} may be one class under two names.\n"
            "- If so, give each class one name, by renaming or merging its folders.\n"
            f"- If the classes really are {some(classes)}, {how_to_name(classes, first)}.",
            first,
        )

    spelt: dict[str, str] = {}
    for name in classes:
        if (earlier := spelt.setdefault(_plain(name), name)) != name:
            raise refuse([earlier], [name])
    trained = {sub.name for sub in first.folders} & set(places)
    for root in roots.values():
        if extra := sorted(names(root) - trained):
            singulars = set(map(_singular, extra))
            alike = [name for name in trained if _singular(name) in singulars]
            if missing := sorted(alike or (trained - names(root) if main else ())):
                raise refuse(missing, extra)
            note(f"{root.root.name} has classes that {first.root.name} lacks: {some(extra)}.")
    return labels.indexing(classes)


def _is_empty_class(folder: Listing) -> bool:
    """An empty folder keeps a class's place, unless nobody has given it a class's name."""
    hidden_only = set(folder.others.values()) <= {HIDDEN}
    named = not _UNNAMED.match(folder.name) and not part_names.says_nothing(folder.name)
    return named and hidden_only and not folder.folders and not folder.loose


def _gathered_by_split(folder: Listing) -> dict[str, Part]:
    """The parts of cat/train, cat/test and so on. A picture in neither is for training."""
    parts: defaultdict[str, Part] = defaultdict(lambda: Part(folder.root, {}))
    for sub in folder.filled:
        splits = {s.root.name: role(s.name) for s in sub.filled if part_names.is_split(s.name)}
        for path in sub.pictures:
            name = splits.get(path.partition("/")[0]) or "train"
            parts[name].files.setdefault(sub.root.name, []).append(path)
    return dict(sorted(parts.items()))
