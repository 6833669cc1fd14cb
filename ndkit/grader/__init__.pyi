from .judge.criteria import Gradient, Properties, Values
from .judge.plain_data import Folder, Seed, Stream
from .judge.question import Mistake, Question, Written
from .selfcheck import check, hint

__all__ = [
    "Folder",
    "Gradient",
    "Mistake",
    "Properties",
    "Question",
    "Seed",
    "Stream",
    "Values",
    "Written",
    "check",
    "hint",
]
