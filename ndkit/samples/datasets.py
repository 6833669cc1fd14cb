"""The two datasets of the lessons."""

from pathlib import Path

import numpy as np

from ndkit.dataset.sources.classic import MnistDataset
from ndkit.dataset.sources.downloads import cache_folder
from ndkit.formats import picture
from ndkit.formats.atomic import replacing
from ndkit.samples.photos import photo
from ndkit.transforms import Inter, Resize

# Class: the photo that it is cut from, and how many training and test pictures it has.
_CLASSES = {
    "astronaut": ("astronaut", 16, 4),
    "cat": ("chelsea", 20, 4),
    "coffee": ("coffee", 16, 4),
    "galaxies": ("hubble", 8, 4),
    "rocket": ("rocket", 12, 4),
}
_TRAINING_WIDTH = 0.66


def fashion_mnist(train: bool = True) -> MnistDataset:
    """Part of Fashion-MNIST: 8,000 training or 2,000 test pictures, equally many of ten classes.

    Images are uint8 (28, 28, 1) and labels int32; `images`, `labels` and `classes` give them all.
    The data is Zalando Research's, under the MIT licence.

    >>> data = fashion_mnist(train=False)
    >>> data.images.shape, data.classes[9]
    ((2000, 28, 28, 1), 'Ankle boot')
    """
    return MnistDataset(Path(__file__).parent / "fashion-mnist", usage="train" if train else "test")


def folder(messy: bool = False) -> Path:
    """A folder with train/ and test/, each with five class folders of JPEGs in mixed sizes.

    They are cut from five photos on first use: training pictures from the left of each photo, test
    pictures from the right. Use them to practise loading. Accuracy on them means nothing.
    `messy=True` gives a smaller folder with the faults of a real one, such as a damaged file.

    >>> sorted(path.name for path in folder().iterdir())
    ['test', 'train']
    """
    root = cache_folder() / "sample-folder"
    for name, (source, training, testing) in _CLASSES.items():
        counts = {"train": training, "test": testing}
        paths = {
            split: [root / split / name / f"{number:02}.jpg" for number in range(count)]
            for split, count in counts.items()
        }
        if not all(path.exists() for path in paths["train"] + paths["test"]):
            image = picture.read(photo(source))
            left, right = np.hsplit(image, [int(image.shape[1] * _TRAINING_WIDTH)])
            _cut(left, paths["train"])
            _cut(right, paths["test"])
    return _messy_copy(root) if messy else root


def _messy_copy(clean: Path) -> Path:
    def original(name: str) -> bytes:
        return (clean / "train" / name).read_bytes()

    files = {
        path.relative_to(clean).as_posix(): path.read_bytes()
        for name, (_, training, _) in _CLASSES.items()
        for split, count in (("train", training // 2), ("test", 1))
        for path in (clean / split / name / f"{number:02}.jpg" for number in range(count))
    }
    grey = picture.decode(original("coffee/15.jpg"), channels=1)
    files |= {
        "train/.ipynb_checkpoints/notes.txt": b"Jupyter makes folders like this one.\n",
        "train/astronaut/IMG_0001.JPG": original("astronaut/15.jpg"),
        "train/cat/cut short.jpg": original("cat/19.jpg")[:1500],
        "train/cat/notes.txt": b"Not a picture.\n",
        "train/coffee/grey.jpeg": picture.encode(grey, "jpg", quality=80),
        "train/rocket/IMG_0002.jpg": b"<html>Not found</html>",  # a download that went wrong
        "test/cat/copy.jpg": original("cat/00.jpg"),
    }
    root = clean.with_name("messy-sample")
    for name, data in files.items():
        if not (root / name).exists():
            with replacing(root / name) as temporary:
                temporary.write_bytes(data)
    return root


def _cut(region: picture.Pixels, paths: list[Path]) -> None:
    random = np.random.default_rng(region.shape)  # the same pictures whatever the user's seed
    rows, columns = region.shape[:2]
    for path in paths:
        longest = np.minimum([rows, columns], 1.5 * min(rows, columns))
        height, width = (longest * random.uniform(0.6, 1, size=2)).astype(int)
        top, left = random.integers([rows - height + 1, columns - width + 1])
        shrink = Resize(int(random.integers(80, 129)), Inter.AREA)
        piece = shrink(region[top : top + height, left : left + width])
        with replacing(path) as temporary:
            temporary.write_bytes(picture.encode(piece, "jpg", quality=76))
