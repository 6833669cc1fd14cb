"""Commands for exercises and grading. The grader is slow to import, so each does that itself."""

import os
import signal
from collections import Counter
from pathlib import Path

import click

from ndkit.errors import MXNetError

FOLDER = click.Path(file_okay=False, path_type=Path)
exercise_argument = click.argument(
    "exercise", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
out_option = click.option("--out", type=FOLDER, required=True, help="The folder to write to.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="Chooses the hidden cases."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0.1, 86_400),
    default=10,
    show_default=True,
    help="Seconds for each statement of a cell, and each call of an answer.",
)
memory_option = click.option(
    "--memory",
    type=click.IntRange(200, 2**24),
    default=2048,
    show_default=True,
    help="Megabytes for each student's code.",
)


def _encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        b"name".decode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise click.BadParameter(
            f"{name!r} is not an encoding of names. Try gbk or cp850."
        ) from None
    return name


@click.command("new-exercise")
@click.argument("name", type=FOLDER)
def new_exercise(name: Path) -> None:
    """Start an exercise in a new folder, NAME."""
    from ndkit.grader.authoring import starter

    master = starter.create(name)
    click.echo(f"Edit {master} and {name / 'questions.py'}, then run:")
    click.echo(f"  ndkit release {name} --out handout")


@click.command()
@exercise_argument
@out_option
@click.option("--gradescope", is_flag=True, help="Write a Gradescope autograder instead.")
@seed_option
@timeout_option
@memory_option
def release(
    exercise: Path, out: Path, gradescope: bool, seed: int, timeout: float, memory: int
) -> None:
    """Test the master in the folder EXERCISE, and write its student version."""
    from ndkit.grader.authoring.release import release
    from ndkit.grader.classroom.gradescope import build
    from ndkit.grader.exercise import Exercise
    from ndkit.grader.sandbox.process import Limits

    master, limits = Exercise(exercise, seed), Limits(timeout, memory)
    if gradescope:
        click.echo(f"Wrote {build(master, out, limits)}. It holds the solutions: keep it private.")
    else:
        click.echo(f"Wrote {release(master, out, limits)} and its checks. Hand out both.")


@click.command()
@exercise_argument
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@out_option
@click.option(
    "--gradebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your CSV export from Canvas or Moodle, from which to make a file to import.",
)
@click.option("--column", help="The gradebook's column to fill, if not named after the exercise.")
@seed_option
@timeout_option
@memory_option
@click.option(
    "--isolation",
    "level",
    type=click.Choice(["auto", "bubblewrap", "process"]),
    default="auto",
    help="auto uses bubblewrap where it runs; bubblewrap refuses to grade without it.",
)
@click.option("--jobs", type=click.IntRange(1, 256), help="Students at a time. [default: cores]")
@click.option("--fresh", is_flag=True, help="Run again even what an earlier run has graded.")
@click.option("--forget", multiple=True, metavar="NAME", help="Take a student out of the class.")
@click.option(
    "--name-encoding",
    callback=_encoding,
    metavar="NAME",
    help="The encoding of file names that are not UTF-8, such as gbk.",
)
def grade(
    exercise: Path,
    submissions: Path,
    out: Path,
    gradebook: Path | None,
    column: str | None,
    seed: int,
    timeout: float,
    memory: int,
    level: str,
    jobs: int | None,
    fresh: bool,
    forget: tuple[str, ...],
    name_encoding: str | None,
) -> None:
    """Grade a class against the master in the folder EXERCISE.

    SUBMISSIONS is a folder of notebooks or of students' folders, or a zip from Canvas or Moodle.
    Run it again to resume after an interruption, to add late work, or to take in what you typed
    into marks.csv.
    """
    from ndkit.grader.classroom import batch
    from ndkit.grader.classroom.gradebook import Gradebook
    from ndkit.grader.exercise import Exercise
    from ndkit.grader.sandbox import isolation
    from ndkit.grader.sandbox.process import Limits

    if column and not gradebook:
        raise click.UsageError("--column names a column of the file given with --gradebook.")
    master = Exercise(exercise, seed)
    book = Gradebook(gradebook, master.name, column) if gradebook else None
    problem = "you chose it" if level == "process" else isolation.bubblewrap_problem()
    if problem and level == "bubblewrap":
        raise MXNetError(f"Nothing was graded, because {problem}.")
    accidents = f"process, which guards against accidents only: {problem}"
    click.echo(f"Isolation: {accidents if problem else 'bubblewrap'}.")
    limits = Limits(timeout, memory, not problem, hidden=[exercise, submissions, out])
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        jobs = jobs or min(os.cpu_count() or 1, 8)
        options = batch.Options(jobs, book, fresh, forget, name_encoding)
        summary = batch.grade(master, submissions, out, limits, options)
    except KeyboardInterrupt:
        raise MXNetError("Interrupted. Run the same command again to resume.") from None
    finally:
        signal.signal(signal.SIGTERM, before)
    statuses = Counter(result.status for result in summary.results)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    reused = f" ({summary.reused} kept from an earlier run)" if summary.reused else ""
    final = sum(result.final_mark is not None for result in summary.results)
    waiting = {
        "Written answers to mark": sum(len(result.unmarked) for result in summary.results),
        "Students for you to decide": sum(bool(result.decisions) for result in summary.results),
    }
    progress = [f"Final marks: {final} of {len(summary.results)}."]
    progress += [f"{what}: {count}." for what, count in waiting.items() if count]
    click.echo("\n".join([f"Submissions: {counts}{reused}.", " ".join(progress), *summary.notes]))
    click.echo(f"Wrote grades.csv and feedback/ in {out}. Start with {out / 'report.html'}.")


COMMANDS: list[click.Command] = [new_exercise, release, grade]
