"""What `inspect` finds, and how that is printed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ndkit.dataset.sources.labels import printable
from ndkit.dataset.sources.notes import some

_MOST_LISTED = 20  # for one reason; `left_out` has them all


class Place(NamedTuple):
    """Where a picture is: its part, its position there, and its name."""

    part: str
    position: int
    name: str


@dataclass
class Part:
    """What `inspect` found in one part of a dataset, such as "train"."""

    total: int
    counts: dict[int, int]  # how many pictures have each label; empty if labels are not classes
    classes: list[str]
    shapes: Counter[tuple[int, ...]] = field(default_factory=Counter)
    dtypes: set[str] = field(default_factory=set)
    unreadable: dict[int, str] = field(default_factory=dict)  # the reason, by position
    ignored: list[str] = field(default_factory=list)


@dataclass(repr=False)
class Report:
    """What `inspect` found. Each list in `duplicates` holds pictures with equal pixels."""

    parts: dict[str, Part]
    duplicates: list[list[Place]]
    warnings: list[str]
    left_out: dict[str, str]  # the reason for each file that is not a sample

    @property
    def leaks(self) -> list[list[Place]]:
        """The duplicates that are in more than one part."""
        return [group for group in self.duplicates if len({place.part for place in group}) > 1]

    @property
    def ok(self) -> bool:
        """Whether every picture can be read, and none is in two parts."""
        return not self.leaks and not any(part.unreadable for part in self.parts.values())

    def __repr__(self) -> str:
        lines = [line for name, part in self.parts.items() for line in _describe(name, part)]
        within = [group for group in self.duplicates if len({place.part for place in group}) == 1]
        if len(self.parts) > 1:
            lines += _listed("Duplicates across splits", [_equal(group) for group in self.leaks])
        lines += _listed("Duplicates within a split", [_equal(group) for group in within])
        lines += _left_out(self.left_out)
        return "\n".join(lines + [f"Note: {warning}" for warning in self.warnings])


def _describe(name: str, part: Part) -> list[str]:
    lines = [f"{name}: {part.total:,} pictures, {len(part.counts) or 'no'} classes"]
    if part.counts:
        lines.append("  label  pictures  class")
    for label, count in part.counts.items():
        title = part.classes[label] if label < len(part.classes) else ""
        lines.append(f"  {label:>5}  {count:>8,}  {title}".rstrip())
    if part.shapes:
        sizes = [f"{'x'.join(map(str, shape))} ({n:,})" for shape, n in part.shapes.most_common()]
        lines.append(f"  Sizes (height x width x channels): {some(sizes)}")
        lines.append(f"  Values: {', '.join(sorted(part.dtypes))}")
    if len(part.shapes) > 1:
        heights, widths = zip(*(shape[:2] for shape in part.shapes), strict=True)
        spans = f"{min(heights)} to {max(heights)}, widths {min(widths)} to {max(widths)}"
        lines.insert(-1, f"  Heights {spans}")
    lines += [f"  {line}" for line in _listed("Unreadable", list(part.unreadable.values()))]
    return [*lines, ""]


def _left_out(reasons: dict[str, str]) -> list[str]:
    paths = defaultdict(list)
    for path, reason in reasons.items():
        paths[reason].append(printable(path))
    lines = [f"Left out: {len(reasons):,}" if reasons else "Left out: none"]
    for reason, group in paths.items():
        lines += [f"  {path}: {reason.removeprefix(path).strip()}" for path in group[:_MOST_LISTED]]
        if len(group) > _MOST_LISTED:
            lines.append(f"  and {len(group) - _MOST_LISTED:,} more, for the same reason")
    return lines


def _equal(group: list[Place]) -> str:
    return " = ".join(place.name for place in group)


def _listed(title: str, items: list[str]) -> list[str]:
    return [f"{title}: {len(items) or 'none'}", *(f"  {item}" for item in items)]
