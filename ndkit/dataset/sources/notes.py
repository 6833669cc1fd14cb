"""Notes on what was left out of a dataset, and why. They are plain output, not warnings."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from ndkit.dataset.sources.labels import printable

_collected: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def note(text: str) -> None:
    """Print a note, or hand it to the enclosing `collected` block."""
    if (notes := _collected.get()) is None:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # a pipe may have no 猫
        print("Note:", text.encode(encoding, "backslashreplace").decode(encoding))
    elif text not in notes:
        notes.append(text)


@contextmanager
def collected() -> Iterator[list[str]]:
    """List the block's notes, for a report or an explorer that shows them in its own way."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def some(names: Sequence[str], joint: str = ", ") -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return printable(joint.join(names[:5])) + more
