"""Commands for the lessons. Each imports Jupyter only when it runs, which keeps the rest quick."""

from pathlib import Path

import click

from ndkit.cli.colab import check_colab, colab_option, install_option
from ndkit.cli.signals import stopping_with
from ndkit.course import lessons
from ndkit.course.doctor import examine

DEFAULT_FOLDER = "ndkit-course"


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--copy-only", is_flag=True, help="Copy the lessons, and do not start JupyterLab.")
@click.option(
    "--fresh",
    metavar="NAME",
    help="Add an untouched copy of a lesson (by number) or an exercise (by name) beside yours.",
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[DIR] [JUPYTER OPTIONS]")
def lab(copy_only: bool, fresh: str | None, arguments: tuple[str, ...]) -> None:
    """Copy the lessons into DIR and open them in JupyterLab.

    DIR is ndkit-course unless given. A file that is already there is never replaced. Other
    options, such as --port 8899 or --no-browser, go to JupyterLab.
    """
    from ndkit.course.lab import split_arguments, start

    given, options = split_arguments(arguments)
    folder = Path(given or DEFAULT_FOLDER).expanduser()
    if folder.is_file():
        raise click.UsageError(f"{folder} is a file. Give the folder that holds your lessons.")
    added = lessons.copy_course(folder)
    click.echo(f"Your lessons are in {folder.resolve()} ({added} files added, none replaced).")
    notebook = folder / lessons.lessons(lessons.bundled())[0].name
    if fresh:
        notebook = lessons.copy_fresh(fresh, folder)
        click.echo(f"The fresh copy is {notebook}.")
    if not copy_only:
        start(folder, notebook, options)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--lesson",
    multiple=True,
    metavar="NUMBER",
    help="Only this lesson; the rest of the site stays. Repeat for more.",
)
@click.option(
    "--course",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your own edited copy of the lessons, as made by `ndkit lab`.",
)
@colab_option
@install_option
def export(
    folder: Path, lesson: tuple[str, ...], course: Path | None, colab: bool, source: str | None
) -> None:
    """Run the lessons and write them into DIR as a site that reads offline.

    With --colab, write the lessons and their exercises as notebooks instead.
    """
    from ndkit.course import colab as notebooks
    from ndkit.course.export import site

    check_colab(colab, source)
    if source:
        count = notebooks.export(course or lessons.bundled(), folder, lesson, source, click.echo)
        click.echo(f"Wrote {count} notebooks in {folder}. Each opens in Colab by itself.")
        return
    with stopping_with("The export was stopped. It left no unfinished page."):
        site.export(course or lessons.bundled(), folder, lesson, click.echo)
    click.echo(f"Open {folder / 'index.html'} in a browser.")


@click.command()
def doctor() -> None:
    """Check this machine, and give the fix for each problem. Exits 0 if the lessons can run."""
    ready = True
    for finding in examine():
        mark = "ok" if finding.ok else "optional" if finding.optional else "PROBLEM"
        colour = {"ok": "green", "optional": "yellow", "PROBLEM": "red"}[mark]
        click.echo(f"{click.style(mark.ljust(8), colour)}  {finding.name}: {finding.text}")
        ready &= finding.ok or finding.optional
    if not ready:
        raise click.ClickException("The lessons cannot run yet. Fix each PROBLEM above.")
    click.echo("The lessons can run. Start them with: ndkit lab")


COMMANDS: list[click.Command] = [lab, export, doctor]
