"""The options of the commands that write notebooks for Colab."""

import click

colab_option = click.option(
    "--colab", is_flag=True, help="Write notebooks that stand alone, for Colab. It needs --install."
)
install_option = click.option(
    "--install",
    "source",
    metavar="URL",
    help="Where Colab is to install ndkit from: a wheel, a zip, or git+https://...",
)


def check_colab(colab: bool, source: str | None) -> None:
    if colab and not source:
        raise click.UsageError(
            "--colab needs --install URL, which says where students' notebooks get ndkit: the "
            "address of its wheel or zip, or git+https://... of your copy of its repository."
        )
    if source and not colab:
        raise click.UsageError("--install goes with --colab.")
