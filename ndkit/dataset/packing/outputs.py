"""The files that `pack` writes, and which earlier ones it may replace: only its own."""

import json
import os
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from ndkit.dataset.packing.writers import WRITERS
from ndkit.dataset.sources import loading
from ndkit.dataset.sources.notes import some
from ndkit.dataset.sources.records import CLASSES_SUFFIX
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import hdf5, lst, rec, version
from ndkit.formats.binary import checksum, open_unzipped

PARTS = ("_train", "_val", "_test")
_WITH_A_REC = (".idx", ".lst", CLASSES_SUFFIX)
_NAMES = {"images", "labels", "classes", version.KEY}
_PIECE = 2**20
_PICKLE_START = re.compile(rb"\x80\x04\x95.{8}}\x94\(\x8c\x06images", re.DOTALL)
_PICKLE_END = re.compile(version.KEY.encode() + rb"\x94(\x95.{8})?K.u\.\Z", re.DOTALL)


class Outputs:
    """The paths that go with the name `out`. `source` is the path that is being packed, if any."""

    def __init__(self, out: Path, source: Path | None) -> None:
        self.suffix, self._out, self._source = loading.suffix(out), out, source
        if self.suffix not in WRITERS or out.is_dir():
            raise MXNetError(
                f"The output must be a file that ends in {some(list(WRITERS))}: not {out}."
            )

    def plan(self, parts: Collection[str]) -> dict[str, dict[str, Path]]:
        """For each part, its files by suffix. This refuses what would lose or leak anything."""
        planned = {part: self._files(part) for part in parts}
        for files in planned.values():
            for suffix, path in list(files.items()):
                if self._source and path.exists() and path.samefile(self._source):
                    if suffix != ".lst":
                        raise MXNetError(
                            f"{path} is the source. Choose another name for the output."
                        )
                    del files[suffix]  # the user's own list stays as they wrote it
            self._refuse_foreign(files)
        self._refuse_old_parts(parts)
        return planned

    def _path(self, part: str, suffix: str) -> Path:
        stem, as_typed = self._out.name[: -len(self.suffix)], self._out.name[-len(self.suffix) :]
        return self._out.with_name(stem + part + (as_typed if suffix == self.suffix else suffix))

    def _files(self, part: str) -> dict[str, Path]:
        suffixes = [self.suffix, *(_WITH_A_REC if self.suffix == ".rec" else ())]
        return {suffix: self._path(part, suffix) for suffix in suffixes}

    def _refuse_foreign(self, files: dict[str, Path]) -> None:
        there = {suffix: path for suffix, path in files.items() if os.path.lexists(path)}
        ours: set[str] = set()
        if there and all(map(Path.is_file, there.values())):
            with suppress(Exception):  # whatever cannot be recognised is not ours
                ours = _own_records(files) if self.suffix == ".rec" else _own(files, self.suffix)
        if foreign := [str(path) for suffix, path in there.items() if suffix not in ours]:
            raise MXNetError(
                f"This would replace {some(foreign)}, which ndkit did not write, or which has "
                "changed since. Choose another name for the output, or move or delete that first."
            )

    def _refuse_old_parts(self, parts: Collection[str]) -> None:
        """An old test part beside a new training part would hold pictures that are trained on."""
        paths = {(part, s): self._path(part, s) for part in PARTS for s in WRITERS}
        old = {key: path for key, path in paths.items() if path.exists() and key[0] not in parts}
        if "" in parts and (self._out.exists() or ("_train", self.suffix) not in old):
            return  # not a set of parts that this file takes the place of
        if held_back := [str(path) for (part, _), path in old.items() if part != "_train"]:
            raise MXNetError(
                f"{some(held_back)} would be left from an earlier split, and may share pictures "
                "with this one. Choose another name for the output, or move or delete that first."
            )


def _own(files: dict[str, Path], suffix: str) -> set[str]:
    """Ours has ndkit's version in it, and nothing that a user has added."""
    path = files[suffix]
    if suffix == ".h5":
        names = hdf5.names(path)
    elif suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            names = {name.removesuffix(".npy") for name in archive.namelist()}
    else:
        return {suffix} if _is_own_pickle(path) else set()
    return {suffix} if _NAMES - {"classes"} <= names <= _NAMES else set()


def _is_own_pickle(path: Path) -> bool:
    """The first key is "images" and the last the version. What lies between is not kept."""
    with open_unzipped(path) as file:
        if not _PICKLE_START.match(end := file.read(64)):
            return False
        while piece := file.read(_PIECE):
            end = end[-64:] + piece[-64:]
    return bool(_PICKLE_END.search(end))


def _own_records(files: dict[str, Path]) -> set[str]:
    """Those of a .rec's files that are as ndkit wrote them, by suffix."""
    fields = json.loads(files[CLASSES_SUFFIX].read_bytes())
    if version.KEY not in fields:
        return set()
    there = {suffix: path for suffix, path in files.items() if path.exists()}
    if (written := fields.get("crc32")) is not None:
        same = {s for s, path in there.items() if s in written and written[s] == checksum(path)}
        return {CLASSES_SUFFIX, *same}

    # With no checksums, the .rec must have the right length and the others must agree with it.
    ours = {CLASSES_SUFFIX}
    with suppress(FormatError, KeyError):
        if (file := rec.RecFile(files[".rec"])).size == fields["rec_bytes"]:
            ours.add(".rec")
            records = [(at, header) for at, header, _ in file.headers()]
            index = "".join(f"{header.id}\t{at}\n" for at, header in records).encode()
            if ".idx" in there and there[".idx"].read_bytes() == index:
                ours.add(".idx")
            entries = lst.read(there[".lst"])
            as_written = "".join(map(lst.line, entries)).encode() == there[".lst"].read_bytes()
            headers = [header for _, header in records]
            if as_written and len(entries) == len(headers) and all(map(_agree, entries, headers)):
                ours.add(".lst")
    return ours


def _agree(entry: lst.Entry, header: rec.IRHeader) -> bool:
    return entry.id == header.id and np.allclose(entry.labels, header.label, 1e-7, 1e-6)
