"""What a folder's name says: that it is a split, such as seg_train, or that it only holds files."""

import re
from collections.abc import Collection
from pathlib import Path

from ndkit.dataset.sources.notes import some
from ndkit.errors import MXNetError

_ROLES = {
    "train": "train|training|训练|訓練",
    "val": "val|valid|validation|validate|eval|验证|驗證",
    "test": "test|testing|holdout|测试|測試",
}
_ROLE_WORDS = {
    role: re.compile(f"({words})(sets?|data|images|imgs|集)?") for role, words in _ROLES.items()
}
_HOLDERS = set(
    "image images img imgs pic pics picture pictures photo photos data dataset datasets set file "
    "files jpg jpeg png jpegimages unknown unlabeled unlabelled pred predict prediction".split()
)


def _words(name: str) -> list[str]:
    """The words in lower case: seg and train in segTrain_2017."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _role_of(word: str) -> str | None:
    return next((role for role, words in _ROLE_WORDS.items() if words.fullmatch(word)), None)


def role(name: str) -> str | None:
    """The kind of split that a name stands for: "train", "val", "test" or None.

    >>> [role(name) for name in ("Training", "seg_test", "train_val", "train_test_split", "cat")]
    ['train', 'test', 'train', None, None]
    """
    roles = set(map(_role_of, _words(name)))
    if roles >= {"train", "test"}:
        return None
    return next((role for role in _ROLES if role in roles), None)


def stem(name: str) -> str:
    """What else a name says. Splits agree in it, as seg_train and seg_test do.

    >>> [stem(name) for name in ("test_images", "seg_train", "train_station")]
    ['', 'seg', 'station']
    """
    return " ".join(word for word in _words(name) if not _role_of(word) and word not in _HOLDERS)


def is_split(name: str) -> bool:
    """Whether the name is that of a split, and says nothing else."""
    return bool(role(name)) and not stem(name)


def is_holder(name: str) -> bool:
    """Whether the name says that files are kept there, as "images" and "PetImages" do."""
    return not _HOLDERS.isdisjoint(_words(name))


def says_nothing(name: str) -> bool:
    """Whether the name has words, and none of them could say what the pictures show."""
    return bool(_words(name)) and not stem(name)


def match(wanted: str, names: Collection[str]) -> str | None:
    """The one part that `wanted` means: "test" finds Test, or else testing or seg_test.

    >>> match("test", ["seg_train", "seg_test"]), match("train", ["train_extra", "Training"])
    ('seg_test', 'Training')
    """
    playing = [name for name in names if is_split(wanted) and role(name) == role(wanted)]
    choices = (
        [name for name in names if name == wanted],
        [name for name in names if name.casefold() == wanted.casefold()],
        [name for name in names if name and wanted.startswith(f"{name}/")],  # its inner folder
        [name for name in playing if is_split(name)],
        playing,
    )
    return next((found[0] for found in choices if len(found) == 1), None)


def choose(names: Collection[str], usage: str | None, origin: object) -> str:
    """The part that `usage` means. None means the training part, and "" the only one."""
    if (found := match("train" if usage is None else str(usage), names)) is not None:
        return found
    if not usage and len(names) == 1:
        return next(iter(names))
    if list(names) == [""]:
        raise MXNetError(f"{origin} is not divided into parts. Leave usage out.")
    advice = "Choose one as usage (--usage)"
    if (inner := Path(str(origin), next(iter(names)))).is_dir():
        advice += f", or open its folder, such as {inner}"
    raise MXNetError(f"{origin} has the parts {some(list(names))}. {advice}.")
