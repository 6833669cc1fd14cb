"""The .rec file that the explorer reads: the user's own, or one packed from their pictures."""

import math
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import ndkit.dataset as ds
from ndkit import samples
from ndkit.dataset.sources import notes
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import MXNetError

MOST_PICTURES = 240
SHORT_EDGE = 256
PACKED = "explorer.rec"


class Records:
    """A .rec file, the lines of code that lead to it, and `notes` on what was left out."""

    def __init__(self, data: object) -> None:
        with notes.collected() as self.notes:
            if isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".rec":
                self.shown_path = Path(data).expanduser()
                self.path = self.shown_path.absolute()
                self.code: list[str] = []
            else:
                self._pack(data)
            self.source = RecordDataset(self.path)
        self.has_index = self.path.with_suffix(".idx").exists()
        self.short_edge = min(self.source.pixels(0).shape[:2])
        self.label_width = self.source.label(0).size

    def arguments(self, indexed: bool, shown: bool = False) -> dict[str, Any]:
        """The arguments that fit ImageRecordIter to this file; if `shown`, for the copied code."""
        path = self.shown_path if shown else self.path
        side = max(1, min(self.short_edge, SHORT_EDGE) * 7 // 8)
        arguments: dict[str, Any] = {"path_imgrec": str(path), "data_shape": (3, side, side)}
        if indexed and self.has_index:
            arguments["path_imgidx"] = str(path.with_suffix(".idx"))
        if self.short_edge > SHORT_EDGE:
            arguments["resize"] = SHORT_EDGE
        if self.label_width > 1:
            arguments["label_width"] = self.label_width
        return arguments

    def _pack(self, data: object) -> None:
        if data is None:
            data, text = (
                ds.load(samples.folder() / "train"),
                'ds.load(mx.samples.folder() / "train")',
            )
        elif isinstance(data, str | os.PathLike):
            path = os.fspath(data)
            data, text = ds.load(path), f"ds.load({path!r})"
        else:
            text = "mx.explore.LoaderExplorer.latest().data"
        if not isinstance(data, ds.Source):
            raise MXNetError(
                "LoaderExplorer needs the path of a .rec, a folder or a packed file, or a dataset "
                f"with no stages added, not {type(data).__name__}."
            )
        step = max(1, math.ceil(len(data) / MOST_PICTURES))
        folder = tempfile.mkdtemp(prefix="ndkit-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path, self.shown_path = Path(folder) / PACKED, Path(PACKED)
        options: dict[str, Any] = {"short_edge": SHORT_EDGE, "skip_unreadable": True}
        ds.pack(data[::step], self.path, progress=False, **options)
        self.code = [
            f"to_pack = {text}" + (f"[::{step}]" if step > 1 else ""),
            f'ds.pack(to_pack, "{PACKED}", short_edge={SHORT_EDGE}, skip_unreadable=True,',
            "        progress=False)",
        ]
