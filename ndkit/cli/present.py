"""The command for live demos."""

from pathlib import Path

import click

from ndkit.course.present.topics import TOPICS, find_topic


@click.command(epilog=f"Topics: {', '.join(topic.name for topic in TOPICS)}.")
@click.argument("topic", required=False)
@click.option(
    "--picture",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own picture.",
)
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your own pictures, in a folder for each class.",
)
@click.option("--dark", is_flag=True, help="Use the dark theme.")
@click.option("--port", type=click.IntRange(1, 65535), default=8866, help="The first port to try.")
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open it.")
def present(
    topic: str | None,
    picture: Path | None,
    folder: Path | None,
    dark: bool,
    port: int,
    no_browser: bool,
) -> None:
    """Show the explorers as full-window pages, for a projector.

    It opens the gallery, or TOPIC: one of those below, an explorer's name or a lesson's number.
    Only a browser that has opened the printed address, with its token, can see the pages.
    """
    first = find_topic(topic) if topic else None
    from ndkit.course.present import server  # Voila takes a second to import

    paths = server.own_data(picture, folder)
    server.present(first, paths, dark=dark, port=port, open_browser=not no_browser)


COMMANDS: list[click.Command] = [present]
