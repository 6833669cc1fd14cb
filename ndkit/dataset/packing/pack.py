"""`pack`: decoding and resizing a dataset once, and keeping the result in one file."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ndkit.arguments import Array, number, whole, worker_count
from ndkit.dataset.packing.preparing import Recipe
from ndkit.dataset.packing.progress_bar import ProgressBar
from ndkit.dataset.packing.writers import WRITERS, Item, Job
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.sources import labels, loading
from ndkit.dataset.sources.encoded import DECODING_THREADS, EncodedSource
from ndkit.dataset.sources.folder import ImageFolderDataset
from ndkit.dataset.sources.listing import some
from ndkit.dataset.sources.loading import AnyPath
from ndkit.dataset.sources.records import CLASSES_SUFFIX
from ndkit.errors import FormatError, MXNetError
from ndkit.formats.atomic import replacing
from ndkit.formats.picture import Pixels


@dataclass
class Packed:
    """What `pack` did: the files it wrote, how many pictures they hold, and what it left out."""

    classes: list[str] | None
    ignored: list[str]  # files in the folder that do not have a picture's suffix
    files: list[Path] = field(default_factory=list)
    count: int = 0
    skipped: list[str] = field(default_factory=list)  # unreadable pictures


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
    with them. If packing fails or is interrupted, earlier files stay as they were.

    `size` is (height, width), reached by the `mode` "stretch", "crop" (the middle) or "pad" (with
    black). `short_edge` keeps the proportions instead. Before either, `function` gets each uint8
    (H, W, C) picture and returns another. `train_ratio` and `test_ratio` split every class into
    NAME_train, NAME_test and, with the rest, NAME_val; `seed` fixes that and `shuffle`.

    A .rec holds files of the `encoding` "jpg", at `quality` 1-100, or "png"; with `pass_through`,
    the original files. An unreadable picture is an error unless `skip_unreadable` is set. The
    options, such as `channels`, `class_indexing`, `usage` and `root`, are those of `load`.
    """
    out = Path(out).expanduser()
    suffix = loading.suffix(out)
    if suffix not in WRITERS or out.is_dir():
        raise MXNetError(
            f"The output must be a file that ends in {some(list(WRITERS))}: not {out}."
        )
    seed = whole("seed", seed)
    workers = worker_count("num_parallel_workers", num_parallel_workers)
    encoded_as = encoding if suffix == ".rec" else None
    recipe = Recipe(size, mode, short_edge, function, encoded_as, quality, pass_through, seed)
    data = _open(source, options)
    _check_no_class_is_made(data, out)
    parts = _split(data, train_ratio, test_ratio, seed)
    channels = data.channels if isinstance(data, EncodedSource) and not function else None
    result = Packed(data.classes, getattr(data, "ignored", []))

    def file(part: str, ending: str) -> Path:
        """Where to write one of the files. All keep temporary names until all are complete."""
        stem, as_typed = out.name[: -len(suffix)], out.name[-len(suffix) :]
        target = out.with_name(stem + part + (as_typed if ending == suffix else ending))
        if not isinstance(source, Source) and target.exists() and target.samefile(source):
            if ending == ".lst":
                return Path(os.devnull)  # the user's own list stays as they wrote it
            raise MXNetError(f"{target} is the source. Choose another name for the output.")
        if ending == ".lst":
            _check_not_own_list(target)
        result.files.append(target)
        return renames.enter_context(replacing(target))

    bar = ProgressBar(desc="Packing", total=len(data), disable=not progress)
    with bar, ExitStack() as renames:
        for part, indices in parts.items():
            order = np.random.default_rng(seed).permutation(indices) if shuffle else indices
            with closing(recipe.prepare_all(data, order, workers)) as prepared:
                items = _readable(prepared, skip_unreadable, result, bar.update)
                WRITERS[suffix](Job(items, len(order), data.classes, channels, partial(file, part)))
    if result.skipped:
        listed = "\n".join(result.skipped)
        warnings.warn(f"{len(result.skipped)} picture(s) were skipped:\n{listed}", stacklevel=2)
    return result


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


def _check_no_class_is_made(data: Source, out: Path) -> None:
    """A new folder among the class folders would shift the labels the next time they are read."""
    if isinstance(data, ImageFolderDataset):
        root = data.root.resolve()
        for folder in out.resolve().parents:
            if folder.parent == root and not folder.exists():
                raise MXNetError(
                    f"The new folder {folder} would become a class. Put the output outside {root}."
                )


def _check_not_own_list(path: Path) -> None:
    """A .lst that was never packed may be hours of someone's labelling."""
    packed = any(path.with_suffix(ending).exists() for ending in (".rec", CLASSES_SUFFIX))
    if path.exists() and not packed:
        raise MXNetError(f"This would replace {path}. Pack that list, or choose another name.")


def _split(data: Source, train: float | None, test: float, seed: int) -> dict[str, Array]:
    """The stored indices for each output, by what is added to its name."""
    test = number("test_ratio", test, 0, 1)
    train = 1 - test if train is None else number("train_ratio", train, 0, 1)
    if train == 0 or train + test > 1 + 1e-9:
        raise MXNetError(f"train_ratio {train:g} and test_ratio {test:g} must be shares of 1.")
    shares = {"_train": train, "_val": round(1 - train - test, 9), "_test": test}
    shares = {name: share for name, share in shares.items() if share > 0}
    if len(shares) == 1:
        return {"": data.indices}
    stratify = data.labels is not None and labels.are_classes(data.labels)
    parts: Any = data.split(list(shares.values()), seed=seed, stratify=stratify)
    return {name: part.indices for name, part in zip(shares, parts, strict=True)}


def _readable(
    prepared: Iterable[Item | FormatError], skip: bool, result: Packed, tick: Callable[[], object]
) -> Generator[Item, None, None]:
    """Pass on the pictures that could be read, and keep count in `result`."""
    before = result.count
    for item in prepared:
        tick()
        if isinstance(item, Item):
            result.count += 1
            yield item
        elif skip:
            result.skipped.append(str(item))
        else:
            advice = "To pack the others, give skip_unreadable=True (--skip-unreadable)."
            raise FormatError(f"{item}\nNothing was written. {advice}") from item
    if result.count == before:
        raise FormatError(f"There are no readable pictures to pack. {some(result.skipped, ' ')}")
