"""`inspect`: reading every picture of a dataset once, to find what is wrong with it."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

from ndkit.arguments import Array
from ndkit.dataset.packing.progress_bar import ProgressBar
from ndkit.dataset.packing.report import Part, Place, Report
from ndkit.dataset.pipeline import copies
from ndkit.dataset.pipeline.sample import as_array
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.sources import labels, loading, notes, part_names
from ndkit.dataset.sources.encoded import DECODING_THREADS, EncodedSource
from ndkit.errors import FormatError, MXNetError


def inspect(*data: loading.AnyPath | Source, progress: bool = False, **options: Any) -> Report:
    """Report a dataset's classes, counts, sizes, unreadable files and duplicates.

    Give anything that `load` opens, with its options, or an open source. Every part is read, such
    as the folders train and test. Several datasets count as parts of one. Print the report, or read
    its `ok`, `parts`, `duplicates`, `leaks` and `left_out`.

    >>> from ndkit import samples
    >>> report = inspect(samples.folder())
    >>> report.ok, report.parts["train"].total
    (True, 72)
    """
    with notes.collected() as noted:
        report = examine(open_parts(*data, **options), progress)
    report.warnings += noted
    return report


def examine(sources: Mapping[str, Source], progress: bool = False) -> Report:
    """The report on parts that are already open."""
    places: defaultdict[bytes, list[Place]] = defaultdict(list)
    parts = {name: _count(source) for name, source in sources.items()}
    for name, source in sources.items():
        looks = ordered_map(partial(_look, source), source.indices, DECODING_THREADS)
        bar = ProgressBar(looks, name, len(source), leave=False, disable=not progress)
        for position, look in enumerate(bar):
            if isinstance(look, str):
                parts[name].unreadable[position] = look
                continue
            shape, dtype, digest = look
            parts[name].shapes[shape] += 1
            parts[name].dtypes.add(dtype)
            places[digest].append(Place(name, position, source.name(source.indices[position])))
    duplicates = [group for group in places.values() if len(group) > 1]
    left_out = {k: v for s in sources.values() for k, v in getattr(s, "left_out", {}).items()}
    return Report(parts, duplicates, _disagreements(parts), left_out)


def open_parts(*data: loading.AnyPath | Source, **options: Any) -> dict[str, Source]:
    """Every part of every dataset, by a name that tells it from the others."""
    if not data:
        raise MXNetError("Give inspect a folder, a packed file or a source.")
    files = {key: options.pop(key, None) for key in ("labels", "root")}
    classes, usage = options.pop("class_indexing", None), options.pop("usage", None)
    opened: dict[str, Source] = {}
    for number, item in enumerate(data, start=1):
        if isinstance(item, Source):
            opened[f"dataset {number}"] = item
            continue
        found = loading.parts(item, **files, classes=classes, usage=usage)
        for name in [part_names.choose(found, usage, item)] if usage else found:
            title = name if name and len(data) == 1 else f"{os.fspath(item)} {name}".strip()
            opened[title] = found[name](**options)
    return opened


def _count(source: Source) -> Part:
    if "image" not in source.column_names:
        raise MXNetError(f"There is no column 'image'. The columns are {source.column_names}.")
    part = Part(len(source), {}, source.classes or [], ignored=getattr(source, "ignored", []))
    if source.labels is not None and labels.are_classes(source.labels):
        counted = Counter(source.labels.tolist())
        part.counts = {k: counted[k] for k in sorted({*counted, *labels.named(part.classes)})}
    return part


def stored_image(source: Source, index: int, at_least: int | None = None) -> Array:
    """A stored picture's pixels, whether or not its source was asked to decode."""
    if isinstance(source, EncodedSource):
        return source.pixels(index, at_least)
    return as_array(source.read(index)[source.column_names.index("image")])


def _look(source: Source, index: int) -> tuple[tuple[int, ...], str, bytes] | str:
    """A picture's shape, dtype and a hash of its pixels; or why it cannot be read."""
    try:
        image = stored_image(source, index)
    except FormatError as error:
        return str(error)
    return image.shape, image.dtype.name, copies.digest(image)


def _disagreements(parts: dict[str, Part]) -> list[str]:
    named = [(name, part.classes) for name, part in parts.items() if part.classes]
    return [
        f"{name} and {named[0][0]} have different classes, so one label may mean two things."
        for name, classes in named[1:]
        if classes != named[0][1]
    ]
