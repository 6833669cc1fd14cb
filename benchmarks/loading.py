"""A folder of JPEGs into training batches, beside torchvision's v2 transforms and DataLoader.

It needs `pip install torch torchvision`. There are 1,024 JPEGs of 500x375, at quality 90, cut from
scikit-image's photos. Each side shuffles them and applies RandomResizedCrop(112), a flip, ToTensor
and Normalize, in batches of 32 with two workers. PyTorch's worker processes are kept between
epochs. A timing is one epoch; the figure is the median of 15, taken in turns. The crops are
random, so the answers are compared on the whole picture, with no flip: the two libraries shrink
with different filters, and must agree to a hundredth of the range on average.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from timing import in_turns, machine
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from ndkit import dataset, samples, transforms
from ndkit.formats import picture

COUNT, MEAN, STD = 1024, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def write_folder(root: Path) -> None:
    cut = transforms.RandomResizedCrop(height=375, width=500, scale=(0.7, 1))
    for name in ("chelsea", "coffee", "astronaut", "rocket"):
        photo = picture.read(samples.photo(name))
        (root / name).mkdir()
        for number in range(COUNT // 4):
            (root / name / f"{number:03}.jpg").write_bytes(picture.encode(cut(photo), "jpg", 90))


def ours(root: Path, is_random: bool, scale: tuple[float, float], p: float) -> Any:
    recipe = [
        transforms.RandomResizedCrop(112, scale, (3 / 4 if is_random else 4 / 3, 4 / 3)),
        transforms.RandomHorizontalFlip(p),
        transforms.ToTensor(),
        transforms.Normalize(MEAN, STD),
    ]
    files = dataset.ImageFolderDataset(root, shuffle=is_random)
    return files.map([transforms.Decode(), *recipe], num_parallel_workers=2).batch(32)


def theirs(root: Path, is_random: bool, scale: tuple[float, float], p: float) -> Any:
    recipe = [
        v2.ToImage(),
        v2.RandomResizedCrop(112, scale, (3 / 4 if is_random else 4 / 3, 4 / 3)),
        v2.RandomHorizontalFlip(p),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(MEAN, STD),
    ]
    files = ImageFolder(root, v2.Compose(recipe))
    return torch.utils.data.DataLoader(files, 32, is_random, num_workers=2, persistent_workers=True)


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        write_folder(root := Path(folder))
        makers = {"ndkit": ours, "torchvision": theirs}
        (a, labels), (b, same) = (next(iter(f(root, False, (1, 1), 0))) for f in makers.values())
        assert np.array_equal(labels, same)
        assert np.abs(np.asarray(a) - np.asarray(b)).mean() * max(STD) < 0.01
        loaders = {name: make(root, True, (0.08, 1), 0.5) for name, make in makers.items()}
        epochs = {name: lambda one=one: sum(1 for _ in one) for name, one in loaders.items()}
        seconds = in_turns(epochs, rounds=15)
    rates = ", ".join(f"{name} {COUNT / value:,.0f} /s" for name, value in seconds.items())
    print(f"{rates}: {seconds['ndkit'] / seconds['torchvision']:.2f}x the time")


if __name__ == "__main__":
    main()
