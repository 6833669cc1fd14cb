"""The folder given as --out. Grading replaces or removes only files that it wrote there itself and
that no one has changed since, and only once all the new ones are complete."""

import json
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ndkit.errors import FormatError, MXNetError
from ndkit.formats.atomic import replacing
from ndkit.grader.classroom import digests, first_release

SAVED = ".graded"  # the folder of ndkit's own notes, and of a record for each submission
MARKS = "marks.csv"
CLASS = f"{SAVED}/class.json"
WRITTEN = f"{SAVED}/written.json"
KEPT = f"{SAVED}/before"  # copies of files that were known for ndkit's only by their look


class MarksFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._adopted = [] if (path / WRITTEN).exists() else first_release.own_files(path)
        # The digests that each file may have. There are two while it is being replaced.
        self._written = {name: [digests.of_file(path / name)] for name in self._adopted}
        if (path / WRITTEN).exists():
            try:
                self._written = dict(json.loads((path / WRITTEN).read_bytes()))
            except (ValueError, TypeError):
                raise FormatError(f"{path / WRITTEN} is damaged. Delete it.") from None
        self._digests = {name.casefold(): known for name, known in self._written.items()}
        self._read = {CLASS: digests.of_file(path / CLASS)}

    @property
    def is_in_use(self) -> bool:
        """Whether an earlier run has written here, so that marks.csv is the teacher's to edit."""
        return bool(self._written)

    def owns(self, name: str) -> bool:
        """On Windows and macOS, Ash.html is also ash.html."""
        return digests.of_file(self.path / name) in self._digests.get(name.casefold(), ())

    def watch(self, name: str) -> None:
        """Note a file that is about to be read, and must not be replaced if it then changes."""
        self._read[name] = digests.of_file(self.path / name)

    def check(self, names: Collection[str]) -> None:
        """Refuse unless each of these can be written, with no loss."""
        folders = {parent for name in [*names, CLASS] for parent in (self.path / name).parents}
        if files := [path for path in folders if path.is_file()]:
            raise MXNetError(f"{files[0]} is a file, not a folder. Choose another --out.")
        there = [name for name in names if (self.path / name).exists()]
        if others := [name for name in there if not self.owns(name)]:
            which = ", ".join(others[:5]) + f" and {len(others) - 5} more" * (len(others) > 5)
            if others[0] in self._written:
                raise MXNetError(
                    f"{self.path} has changes that grading would overwrite, in {which}. Marks and "
                    f"comments belong in {MARKS}. Move or delete what was changed."
                )
            raise MXNetError(
                f"{self.path} holds {which}, which ndkit did not write. Move what is yours, or "
                "choose another --out."
            )
        for name in there:
            self._check_closed(name)

    def _check_closed(self, name: str) -> None:
        try:
            (self.path / name).open("r+b").close()
        except PermissionError:
            raise MXNetError(
                f"{self.path / name} is read-only, or open in a program such as Excel. Close it, "
                "and run this again."
            ) from None

    @contextmanager
    def renewing(self) -> Iterator[Path]:
        """Yield an empty folder to write the new files in. They then take the place of the old.
        Old files with no successor are removed, except marks.csv."""
        stage = self.path / SAVED / f"new-{secrets.token_hex(6)}"
        stage.mkdir(parents=True)  # not by tempfile, whose files are private on Windows
        try:
            yield stage
            paths = sorted(path for path in stage.rglob("*") if path.is_file())
            self._replace(stage, [path.relative_to(stage).as_posix() for path in paths])
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def _replace(self, stage: Path, names: list[str]) -> None:
        new = {name: [digests.of_file(stage / name)] for name in names if name not in self._read}
        self.check(new)
        old = [name for name in self._written if name not in new and self.owns(name)]
        old = [name for name in old if name != MARKS]
        for name in [*old, *(name for name in self._read if name in names)]:
            if (self.path / name).exists():
                self._check_closed(name)
        for name, digest in self._read.items():
            if digests.of_file(self.path / name) != digest:
                raise MXNetError(f"{self.path / name} changed just now. Run this again.")
        for name in self._adopted:
            with replacing(self.path / KEPT / name) as copy:
                shutil.copyfile(self.path / name, copy)
        both = {name: self._written.get(name, []) + digest for name, digest in new.items()}
        self._save(self._written | both)
        for name in old:
            (self.path / name).unlink()
        for name in sorted(names, key=lambda name: (name != MARKS, name != CLASS)):
            target = (self.path / name).resolve()  # it may be a link to a shared drive
            with replacing(target) as temporary:
                shutil.move(stage / name, temporary)
        self._save(new)

    def _save(self, written: dict[str, list[str]]) -> None:
        with replacing(self.path / WRITTEN) as temporary:
            temporary.write_text(json.dumps(written), encoding="utf-8")
