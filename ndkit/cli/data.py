"""Commands for datasets."""

import re
import sys
from pathlib import Path
from typing import Any

import click

import ndkit
from ndkit.arguments import known_as
from ndkit.cli.signals import stopping_with

_PATH = click.Path(path_type=Path)


def _size(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×,]\s*(\d{1,9})\s*", text)):
        raise click.BadParameter(f"give height x width, such as 64x48, not {text!r}.")
    return int(match[1]), int(match[2])


def _names(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what the user did not give, so that the defaults are those of the library."""
    return {name: value for name, value in options.items() if value is not None}


_root = click.option("--root", type=_PATH, help="The folder that a .lst file's paths start from.")
_labels = click.option("--labels", type=_PATH, help="The labels for a file of images only.")
_usage = click.option("--usage", metavar="PART", help="The one part to use, such as train.")
_value_range = click.option(
    "--value-range", type=(float, float), help="Black and white in 16-bit pictures."
)
_classes = click.option(
    "--classes",
    "class_indexing",
    callback=_names,
    metavar="A,B,...",
    help="The class folders in label order.  [default: sorted by name]",
)


@click.command()
@click.argument("folder", type=_PATH)
@click.argument("out", type=_PATH)
@click.option("--size", callback=_size, metavar="HxW", help="Resize to height x width.")
@click.option(
    "--mode",
    type=click.Choice(["stretch", "crop", "pad"]),
    default="stretch",
    show_default=True,
    help="How to reach --size: change the proportions, keep the middle, or add black bars.",
)
@click.option("--short-edge", "--resize", type=int, help="Resize the shorter side to this.")
@click.option("--channels", type=int, help="1 for grey, 3 for RGB, 4 for RGBA.  [default: 3]")
@_value_range
@_classes
@click.option("--train-ratio", type=float, help="The share for OUT_train; the rest is OUT_val.")
@click.option("--test-ratio", type=float, help="The share for OUT_test.")
@click.option("--shuffle", is_flag=True, help="Store the pictures in a random order.")
@click.option("--seed", default=0, show_default=True, help="For the split and --shuffle.")
@click.option("--encoding", type=click.Choice(["jpg", "png"]), help="In a .rec.  [default: jpg]")
@click.option("--quality", default=95, show_default=True, help="Of the JPEGs in a .rec, 1-100.")
@click.option("--pass-through", is_flag=True, help="Copy the files into a .rec unchanged.")
@click.option("--skip-unreadable", is_flag=True, help="List bad pictures and pack the others.")
@_usage
@_root
@_labels
@click.option("--workers", "num_parallel_workers", type=int, help="How many threads to use.")
@click.option("--quiet", is_flag=True, help="Show no progress bar.")
def pack(folder: Path, out: Path, quiet: bool, **options: Any) -> None:
    """Pack a folder of class folders into one file.

    OUT's suffix picks the format: .pkl, .pkl.gz, .npz, .h5, or .rec (with .idx and .lst). FOLDER
    may also be a .lst file, with any number of labels for each picture, or another packed file.
    """
    flags = {
        option.name or "": option.opts[0] for option in click.get_current_context().command.params
    }
    with stopping_with("Packing was stopped. It left no unfinished file."), known_as(flags):
        packed = ndkit.dataset.pack(folder, out, progress=not quiet, **_given(options))
    for label, name in enumerate(packed.classes or []):
        click.echo(f"{label:>5}  {name}")
    if size := options["size"]:
        click.echo(f"Resized to {size[0]} high and {size[1]} wide with --mode {options['mode']}.")
    if ignored := packed.ignored:
        click.echo(f"Left out {len(ignored):,} other file(s), such as {ignored[0]!r}.")
        click.echo("ndkit inspect gives the reason for each.")
    click.echo(f"Packed {packed.count:,} picture{'s' * (packed.count != 1)} into:")
    for file in packed.files:
        click.echo(f"  {file} ({file.stat().st_size:,} bytes)")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH)
@_classes
@_usage
@_value_range
@_root
@_labels
@click.option("--strict", is_flag=True, help="Exit with 1 for a bad file or a leak between splits.")
def inspect(paths: tuple[Path, ...], strict: bool, **options: Any) -> None:
    """Report a dataset's classes, sizes, bad files and duplicates.

    PATH is a folder or a packed file. Folders such as train and test inside it, and any further
    PATHs, are checked for pictures that they share.
    """
    report = ndkit.dataset.inspect(*paths, progress=sys.stderr.isatty(), **_given(options))
    click.echo(report)
    if strict and not report.ok:
        raise SystemExit(1)


COMMANDS: list[click.Command] = [pack, inspect]
