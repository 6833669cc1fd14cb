"""The source that reads a .rec file."""

import json
import os
from array import array
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.sources import labels as labelling
from ndkit.dataset.sources.encoded import EncodedSource
from ndkit.dataset.sources.notes import note
from ndkit.errors import FormatError
from ndkit.formats import lst, rec, version

CLASSES_SUFFIX = ".classes.json"


class RecordDataset(EncodedSource):
    """The pictures in a .rec file, in the file's order, as columns `image` and `label`.

    Opening it reads every record's header; the pictures stay on disk until they are asked for. With
    `idx`, only the records in that .idx file are used. One whole number for each picture gives
    int32 labels; anything else gives float32. Records with no picture, such as the index of a face
    dataset, are `left_out`. The options are those of `ImageFolderDataset`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        idx: str | os.PathLike[str] | None = None,
        decode: bool = False,
        **options: Any,
    ) -> None:
        self.file = rec.RecFile(path)
        wanted = sorted({offset for _, offset in lst.read_index(idx, str)}) if idx else None
        self.offsets, self.ids, labels, self.pictureless = _read_headers(self.file, wanted)
        if not len(labels):
            raise FormatError(f"{idx or path} holds no records with a picture. Pack it again.")
        self.left_out = {
            f"the record at byte {offset} of {self.file.path}": "it holds no picture"
            for offset in self.pictureless.tolist()
        }
        if self.left_out:
            count = len(self.left_out)
            note(f"In {self.file.path.name}, {count:,} record(s) with no picture are left out.")
        described = _description(self.file) or {"classes": self._names_from_list(labels)}
        super().__init__(labels, decode, **(described | options))

    def name(self, index: int) -> str:
        return f"record {index} of {self.file.path} (byte {self.offsets.item(index)})"

    def data(self, index: int) -> bytes:
        record, _ = self.file.read(int(self.offsets[index]))
        return rec.unpack(record)[1]

    def _end(self, index: int, count: int) -> bytes:
        return self.file.picture_end(int(self.offsets[index]), count)

    def _names_from_list(self, labels: Array) -> list[str] | None:
        """im2rec stores no class names, but the paths in the .lst beside the .rec show them."""
        try:
            paths = {entry.id: entry.path for entry in lst.read(self.file.path.with_suffix(".lst"))}
            return labelling.names_from_paths([paths[id] for id in self.ids.tolist()], labels)
        except (FormatError, KeyError):
            return None


def _read_headers(file: rec.RecFile, wanted: list[int] | None) -> tuple[Array, ...]:
    """Offsets, ids, labels, and the offsets of records with no picture. There may be millions."""
    offsets, ids, labels, pictureless = array("q"), array("Q"), array("f"), array("q")
    width = 0
    for offset, header, has_picture in file.headers(wanted):
        if not has_picture:
            pictureless.append(offset)
            continue
        row = header.label.tolist() if header.flag else [header.label]
        width = width or len(row)
        if len(row) != width:
            problem = f"this picture has {len(row)} label(s), but the first has {width}."
            raise file.error(offset, f"{problem} Pack them again, all with equally many.")
        offsets.append(offset)
        ids.append(header.id)
        labels.extend(row)
    tidied = labelling.tidy(np.reshape(labels, (-1, width or 1)))
    return np.array(offsets), np.array(ids), tidied, np.array(pictureless)


def description(
    classes: list[str] | None, channels: int | None, rec_bytes: int, checksums: dict[str, int]
) -> str:
    """The text of the file that holds what a .rec has no place for.

    `checksums` has the CRC-32 of each file that was written, by suffix, to know it again by.
    """
    fields = {"classes": classes, "channels": channels, "rec_bytes": rec_bytes, "crc32": checksums}
    return json.dumps({version.KEY: version.CURRENT, **fields}, ensure_ascii=False) + "\n"


def _description(file: rec.RecFile) -> dict[str, Any]:
    path = file.path.with_suffix(CLASSES_SUFFIX)
    if not path.exists():
        return {}
    try:
        fields = dict(json.loads(path.read_bytes()))
        version.check(fields, path)
        if fields["rec_bytes"] != file.size:
            problem = f"{path.name} says that the file has {fields['rec_bytes']} bytes"
            raise file.error(file.size, f"it ends, but {problem}. Copy it again, or delete that.")
        classes = fields["classes"] and [str(name) for name in fields["classes"]]
        return {"classes": classes, "channels": fields["channels"] and int(fields["channels"])}
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise FormatError(f"{path} is damaged ({error!r}). Copy it again, or delete it.") from error
