"""Building a Gradescope autograder, and being one: its run_autograder runs this module."""

import base64
import hashlib
import io
import json
import os
import sys
import time
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import ndkit
from ndkit.errors import MXNetError
from ndkit.formats.atomic import replacing
from ndkit.grader.authoring import release
from ndkit.grader.classroom import submissions
from ndkit.grader.classroom.automatic_marks import Record, grade_files
from ndkit.grader.exercise import Exercise
from ndkit.grader.judge.verdict_display import templates
from ndkit.grader.sandbox import isolation
from ndkit.grader.sandbox.process import Limits, Worker


def build(exercise: Exercise, out: Path, limits: Limits) -> Path:
    """Write `out`/autograder.zip, if the exercise is fit for release."""
    release.student_files(exercise, limits)
    wheel_name = f"ndkit-{ndkit.__version__}-py3-none-any.whl"
    values = {"wheel": wheel_name, "seed": exercise.seed, "limits": limits}
    target = out / "autograder.zip"
    with replacing(target) as new, zipfile.ZipFile(new, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # executable on Unix
            archive.writestr(script, templates.get_template(name).render(values) + "\n")
        archive.writestr(wheel_name, _wheel())
        for name, path in exercise.files.items():
            archive.writestr(f"exercise/{name}", path.read_bytes())
    return target


def _wheel() -> bytes:
    """The running ndkit, without its lessons, packed again. This needs no checkout or network."""
    files = {}
    for path in sorted(isolation.PACKAGE.rglob("*")):
        name = path.relative_to(isolation.PACKAGE.parent)
        if path.is_file() and name.parts[1] != "notebooks" and "__pycache__" not in name.parts:
            files[name.as_posix()] = path.read_bytes()
    info, installed = f"ndkit-{ndkit.__version__}.dist-info", metadata.distribution("ndkit")
    for part in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        files[f"{info}/{part}"] = (installed.read_text(part) or "").encode()
    lines = [f"{name},sha256={_hash(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*lines, f"{info}/RECORD,,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as wheel:
        for member, data in files.items():
            wheel.writestr(member, data)
    return buffer.getvalue()


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def results(exercise: Exercise, record: Record) -> dict[str, Any]:
    """The content of results.json. Gradescope has no blank score, so the output explains a 0."""
    tests = []
    for number, question in enumerate(exercise.questions, 1):
        answer = record.answers.get(question.name)
        points = (answer.points if answer else None) or 0
        tests.append(
            {"name": question.name, "number": str(number), "visibility": "visible"}
            | {"score": points, "max_score": question.points}
            | {"status": "passed" if points else "failed", "output_format": "text"}
            | {"output": answer.text if answer else "Not graded."}
        )
    lines = [*record.stops, *record.errors]
    if not record.is_final or record.status != "graded":
        why = record.reason or " ".join(record.flags)
        lines.insert(0, f"NOT FULLY GRADED. {why} Hand in again, or tell your teacher.")
    if exercise.written:
        lines.append("Your teacher marks the written answers.")
    return {
        "score": sum(test["score"] for test in tests),
        "output": "\n".join(lines),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"status": record.status, "flags": record.flags},
    }


def _strictest(limits: Limits) -> Limits:
    """Bubblewrap, or else a user who cannot read the master, or else a plain process."""
    if not isolation.bubblewrap_problem():
        return replace(limits, sandbox=True)
    if sys.platform == "linux" and os.geteuid() == 0:
        try:
            Worker(replace(limits, user="nobody"), {}).close()
            return replace(limits, user="nobody")
        except (MXNetError, OSError, LookupError):
            pass
    return limits


def main(root: Path, seed: int, timeout: float, memory: int) -> None:
    started = time.monotonic()
    exercise = Exercise(root / "source" / "exercise", seed)
    exercise.keys  # noqa: B018 - a fault in the master must not pass for the student's
    files = submissions.list_folder(root / "submission")
    files = {name: path for name, path in files.items() if path.is_file()}
    limits = _strictest(Limits(timeout, memory, hidden=[root / "source", root / "results"]))
    content = results(exercise, grade_files(exercise, files, limits, reveal=False))
    content["execution_time"] = round(time.monotonic() - started)
    with replacing(root / "results" / "results.json") as temporary:
        temporary.write_text(json.dumps(content, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
