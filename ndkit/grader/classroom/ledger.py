"""What markers enter on the marking page: a file for each entry, in the marks folder's marking/.

No file is ever changed or removed, so any number of markers can write to one folder, and copies
are merged by copying files. An entry names the earlier ones that it replaces: those that its marker
could see. If two are left for one thing, then neither marker saw the other's.
"""

import json
import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from ndkit.errors import FormatError
from ndkit.formats.atomic import replacing

FOLDER = "marking"
VERSION = 1
START = "start"  # the rubric's item for the points that a written answer starts from
MAX_TEXT, MAX_BYTES = 20_000, 2**20


@dataclass(frozen=True)
class Entry:
    id: str
    # "item" of the rubric; "mark"; "typed" into a copy's marks.csv; "choice" among disputed marks,
    # or to drop the typed ones that it replaces
    kind: str
    question: str
    marker: str = ""
    time: float = 0
    replaces: list[str] = field(default_factory=list)
    text: str = ""  # an item's words, or a comment
    # An item's worth; a mark's start, if not the usual one; what was typed or chosen.
    points: float | None = None
    item: str = ""  # which it is a version of
    items: list[str] = field(default_factory=list)  # that a mark has
    answer: str = ""  # a digest: a mark is for every answer that has it, unless it `is_apart`
    students: dict[str, str] = field(default_factory=dict)  # who had it then, and their work
    is_apart: bool = False
    is_removed: bool = False  # an item is deleted; an answer that was apart joins its equals
    is_confirmed: bool = False  # of the whole work: its flags are accepted
    # What a mark was given against: the most points and the automatic ones. For a choice, the
    # typed marks among which it was made, None, and the page's.
    context: list[float | None] = field(default_factory=list)

    @classmethod
    def checked(cls, stored: Any) -> Self:
        """Raises ValueError or TypeError for anything but an entry."""
        entry = cls(**stored)
        texts = [*entry.replaces, *entry.items, *entry.students, *entry.students.values()]
        texts += [getattr(entry, one.name) for one in fields(cls) if one.type is str]
        numbers = [one for one in (entry.points, *entry.context) if one is not None]
        is_right = (
            all(isinstance(one, list) for one in (entry.replaces, entry.items, entry.context))
            and all(isinstance(one, str) and len(one) <= MAX_TEXT for one in texts)
            and all(
                type(one) in (int, float) and math.isfinite(one) for one in [*numbers, entry.time]
            )
            and entry.kind in ("item", "mark", "typed", "choice")
            and (entry.kind != "item" or entry.points is not None)
            and re.fullmatch("[0-9a-f]{16,32}", entry.id)
        )
        if not is_right:
            raise ValueError("a field is not of its kind, or is too long")
        return entry


class Ledger:
    def __init__(self, marks: Path) -> None:
        self.folder = marks / FOLDER
        self.entries: dict[str, Entry] = {}
        self._read: set[str] = set()
        self._index = defaultdict[tuple[str, str, str], list[Entry]](list)
        self.refresh()

    def refresh(self) -> bool:
        """Take in what others have added. Returns whether there was any."""
        count = len(self.entries)
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208 - for speed
        for name in sorted(set(names) - self._read):
            if name.endswith(".json") and not name.startswith("."):
                self._take(_load(self.folder / name))
            self._read.add(name)
        return len(self.entries) > count

    def add(self, entry: Entry) -> bool:
        """Put it on disk, past a kill or a power cut. Returns False if it is there already."""
        if entry.id in self.entries:
            return False
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(entry.time))}-{entry.id}.json"
        usual = asdict(Entry("", "", "?"))
        stored = {key: value for key, value in asdict(entry).items() if value != usual[key]}
        with (
            replacing(self.folder / name) as temporary,
            temporary.open("w", encoding="ascii") as file,
        ):
            json.dump(stored | {"version": VERSION}, file)
            file.flush()
            os.fsync(file.fileno())
        self._read.add(name)
        self._take(entry)
        return True

    def about(self, question: str, kind: str, *keys: str) -> list[Entry]:
        """Those for any of these answers or students, or all the items, oldest first."""
        found = {
            one.id: one
            for key in keys or [""]
            for one in self._index.get((question, kind, key), ())
        }
        return sorted(found.values(), key=lambda one: (one.time, one.id))

    def _take(self, entry: Entry) -> None:
        if self.entries.setdefault(entry.id, entry) is entry:
            is_shared = entry.kind == "mark" and not entry.is_apart
            keys = [*entry.students, *[entry.answer] * is_shared]
            for key in [""] if entry.kind == "item" else keys:
                self._index[entry.question, entry.kind, key].append(entry)


def latest(entries: Iterable[Entry]) -> list[Entry]:
    """Those that no other among them replaces."""
    entries = list(entries)
    replaced = {id for entry in entries for id in entry.replaces}
    return [entry for entry in entries if entry.id not in replaced]


def _load(path: Path) -> Entry:
    try:
        with path.open("rb") as file:
            stored = dict(json.loads(file.read(MAX_BYTES)))
        if stored.pop("version") > VERSION:
            raise FormatError(f"{path} is from a newer ndkit. Upgrade ndkit to read it.")
        return Entry.checked(stored)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise FormatError(
            f"{path} is damaged, and may hold a mark. Copy it again from where it came, or else "
            "delete it and look for the answer that it marked."
        ) from None
