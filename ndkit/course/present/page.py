"""What each page's kernel runs."""

from ndkit import explore
from ndkit.errors import MXNetError
from ndkit.explore.parts import Explorer


def full_window(name: str, paths: dict[str, str]) -> Explorer:
    """The named explorer, on all that it takes of the paths from `server.own_data`.

    If it cannot use them, it opens on its built-in example and says why.
    """
    kind = getattr(explore, name)
    wanted = [*kind.takes, "first"] if "picture" in kind.takes else kind.takes
    own = [paths[key] for key in wanted if key in paths]
    try:
        has_both = {"picture", "folder"} <= paths.keys() & kind.takes
        explorer = kind.on(paths["picture"], paths["folder"]) if has_both else kind(*own[:1])
    except (MXNetError, OSError) as error:
        explorer = kind()
        with explorer.changing():
            raise MXNetError(f"This is the built-in example. {error}") from error
    return explorer.add_class("nd-presenting")
