"""`pack`: decoding and resizing a dataset once, and keeping the result in one file."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ndkit.arguments import Array, number, whole, worker_count
from ndkit.dataset.packing.outputs import PARTS, Outputs
from ndkit.dataset.packing.preparing import Recipe
from ndkit.dataset.packing.progress_bar import ProgressBar
from ndkit.dataset.packing.writers import WRITERS, Item, Job, check_memory
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.sources import labels, loading
from ndkit.dataset.sources.encoded import DECODING_THREADS, EncodedSource, note_skipped
from ndkit.dataset.sources.loading import AnyPath
from ndkit.dataset.sources.notes import note, some
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import rec
from ndkit.formats.atomic import Drafts
from ndkit.formats.picture import Pixels
from ndkit.formats.stopping import Stopping


@dataclass
class Packed:
    """What `pack` did: the files it wrote, how many pictures they hold, and what it left out."""

    classes: list[str] | None
    ignored: list[str]  # files in the folder that are not samples, apart from hidden ones
    left_out: dict[str, str]  # everything that was not packed, with the reason
    files: list[Path] = field(default_factory=list)
    count: int = 0
    skipped: list[str] = field(default_factory=list)  # why each unreadable picture is so


def pack(
    source: AnyPath | Source,
    out: AnyPath,
    size: tuple[int, int] | None = None,
    *,
    mode: str = "stretch",
    short_edge: int | None = None,
    function: Callable[[Pixels], Any] | None = None,
    train_ratio: float | None = None,
    test_ratio: float = 0,
    shuffle: bool = False,
    seed: int = 0,
    encoding: str = "jpg",
    quality: int = 95,
    pass_through: bool = False,
    skip_unreadable: bool = False,
    num_parallel_workers: int = DECODING_THREADS,
    progress: bool = True,
    **options: Any,
) -> Packed:
    """Pack a folder of class folders into a .pkl, .pkl.gz, .npz, .h5 or .rec file for `load`.

    `source` may also be a .lst, a packed file or a `Source`. Pixels stay uint8 and class names go
    with them. Only files that `pack` wrote are ever replaced, and if it fails or is interrupted
    they stay as they were.

    `size` is (height, width), reached by the `mode` "stretch", "crop" (the middle) or "pad" (with
    black). `short_edge` keeps the proportions instead. Before either, `function` gets each uint8
    (H, W, C) picture and returns another. `train_ratio` and `test_ratio` split every class into
    NAME_train, NAME_test and, with the rest, NAME_val; `seed` fixes that and `shuffle`. No picture
    gets into two of them, even if the folder has copies of it.

    A .rec holds files of the `encoding` "jpg", at `quality` 1-100, or "png"; with `pass_through`,
    the original files. An unreadable picture is an error unless `skip_unreadable` is set. The
    options, such as `channels`, `class_indexing`, `usage` and `root`, are those of `load`.
    """
    origin = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    outputs = Outputs(Path(out).expanduser(), origin if origin and origin.exists() else None)
    seed = whole("seed", seed)
    workers = worker_count("num_parallel_workers", num_parallel_workers)
    encoded_as = encoding if outputs.suffix == ".rec" else None
    shares = _shares(train_ratio, test_ratio)
    recipe = Recipe(
        size, mode, short_edge, function, encoded_as, quality, pass_through, seed, len(shares) > 1
    )
    planned = outputs.plan(shares)
    data = _open(source, options)
    parts = _split(data, shares, seed)
    channels = data.channels if isinstance(data, EncodedSource) and not function else None
    if outputs.suffix == ".rec" and data.labels is not None and len(data):
        rec.stored_labels(labels.tidy(data.labels))
    elif outputs.suffix not in (".rec", ".h5") and recipe.size:
        check_memory(max(map(len, parts.values())), (*recipe.size, channels or 1))

    tally = _Tally(data, skip_unreadable)
    bar = ProgressBar(desc="Packing", total=len(data), disable=not progress)
    try:
        with Stopping() as stopping, bar, Drafts() as drafts:
            for part, indices in parts.items():
                order = np.random.default_rng(seed).permutation(indices) if shuffle else indices
                files = {suffix: drafts.add(path) for suffix, path in planned[part].items()}
                with closing(recipe.prepare_all(data, order, workers)) as prepared:
                    items = tally.wanted(
                        zip(order, prepared, strict=True), bar.update, stopping.check
                    )
                    job = Job(items, len(order), data.classes, channels, files, stopping.check)
                    WRITERS[outputs.suffix](job)
            stopping.check()
            drafts.keep()
    except OSError as error:
        raise MXNetError(
            f"{out} could not be written: {error.strerror or error}. No file was changed. Make "
            "room, or choose another place."
        ) from error
    tally.result.files = [path for files in planned.values() for path in files.values()]
    tally.tell()
    return tally.result


def _open(source: AnyPath | Source, options: dict[str, Any]) -> Source:
    if isinstance(source, str | os.PathLike):
        # No default of "train": packing one part without being asked to would pass unnoticed.
        return loading.load(source, **{"usage": ""} | options)
    if not isinstance(source, Source) or not {"image", "label"} <= set(source.column_names):
        raise MXNetError(
            "pack takes a path, or a source with the columns image and label. Pack before map and "
            "batch; function= changes each picture."
        )
    if options:
        raise MXNetError(f"pack cannot use {some(list(options))} with a dataset that is open.")
    return source


def _shares(train: float | None, test: float) -> dict[str, float]:
    """The share of the pictures for each output, by what is added to its name."""
    test = number("test_ratio", test, 0, 1)
    train = 1 - test if train is None else number("train_ratio", train, 0, 1)
    if train == 0 or train + test > 1 + 1e-9:
        raise MXNetError(f"train_ratio {train:g} and test_ratio {test:g} must be shares of 1.")
    wanted = zip(PARTS, (train, round(1 - train - test, 9), test), strict=True)
    shares = {name: share for name, share in wanted if share > 0}
    return shares if len(shares) > 1 else {"": 1}


def _split(data: Source, shares: dict[str, float], seed: int) -> dict[str, Array]:
    """The stored indices for each output."""
    if len(shares) == 1:
        return {"": data.indices}
    stratify = data.labels is not None and labels.are_classes(data.labels)
    parts: Any = data.split(list(shares.values()), seed=seed, stratify=stratify)
    return {name: part.indices for name, part in zip(shares, parts, strict=True)}


class _Tally:
    """Decides which prepared pictures are written, and keeps count in `result`."""

    def __init__(self, data: Source, skip_unreadable: bool) -> None:
        left_out = dict(getattr(data, "left_out", {}))
        self.result = Packed(data.classes, getattr(data, "ignored", []), left_out)
        self._data, self._skip = data, skip_unreadable
        self._in_earlier_parts: set[bytes] = set()
        self._leaks: list[str] = []

    def wanted(
        self, prepared: Iterable[tuple[int, Item | FormatError]], *ticks: Callable[[], object]
    ) -> Generator[Item, None, None]:
        """One part's pictures. `split` keeps copied files together, but not resaved ones."""
        result, digests = self.result, set()
        before = result.count
        for index, item in prepared:
            for tick in ticks:
                tick()
            if isinstance(item, FormatError):
                if not self._skip:
                    advice = "To pack the others, give skip_unreadable=True (--skip-unreadable)."
                    raise FormatError(f"{item}\nNothing was written. {advice}") from item
                result.skipped.append(str(item))
                result.left_out[self._data.name(index)] = str(item)
            elif item.digest and item.digest in self._in_earlier_parts:
                self._leaks.append(item.path)
                result.left_out[self._data.name(index)] = "another part has the same pixels"
            else:
                result.count += 1
                digests.add(item.digest)
                yield item
        self._in_earlier_parts |= digests
        if result.count == before:
            reasons = some(result.skipped, " ") or "Each part needs pictures of its own."
            raise FormatError(f"There are no readable pictures to pack. {reasons}")

    def tell(self) -> None:
        if self.result.skipped:
            note_skipped(self.result.skipped, len(self._data))
        if self._leaks:
            note(f"Left out {some(self._leaks)}, since another part has the same pixels.")
