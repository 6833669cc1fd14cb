"""Packing a folder, and streaming the result.

Usage: python benchmarks/packing.py [speed | scale]

speed: a folder of JPEGs becomes a pickle of 64x64 pictures, on 310 pictures of 300x300 (the size of
Office-31's amazon pictures) and on 2 phone-sized ones of 3000x4000. The peer is scikit-image: for
each class an ImageCollection that reads and resizes, the classes stacked, and the arrays pickled.
It uses one thread, so ndkit is timed both with its default threads and with one. The figures are
medians of rounds taken in turns, with the files in the system's cache.

scale: 5,000 and then 50,000 JPEGs of 64x64 are packed to .h5 and to .rec, and each file is opened
and streamed once in batches of 64. Every run is a fresh process. Time leaves out the imports.
Memory is the peak resident size, sampled every 5 ms. Holding the extra 45,000 pictures would take
553 MB; memory counts as flat if it grows by under a twentieth of that, which leaves room for a file
name, an offset and a label for each picture. Time counts as linear if a picture takes at most 1.3
times as long.
"""

import multiprocessing
import pickle
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from timing import in_turns, machine

import ndkit.dataset as ds
from ndkit import samples, transforms
from ndkit.formats import picture

SIDE = 64
COUNTS = (5_000, 50_000)


def make_folder(folder: Path, count: int, size: tuple[int, int], classes: int) -> Path:
    """Up to 100 different crops of a photo, each written as often as needed."""
    photo, crop = picture.read(samples.photo("astronaut")), transforms.RandomResizedCrop(size)
    files = [picture.encode(crop(photo), "jpg", quality=90) for _ in range(min(count, 100))]
    for number in range(count):
        path = folder / f"class {number % classes}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[number % len(files)])
    return folder


def pack_with_scikit_image(folder: Path, out: Path) -> None:
    from skimage import io, transform  # here, to keep it out of the processes that `scale` measures

    def read(path: str) -> np.ndarray:
        return transform.resize(io.imread(path), (SIDE, SIDE), mode="reflect")

    patterns = [str(path / "*.jpg") for path in sorted(folder.iterdir())]
    images = [io.concatenate_images(io.ImageCollection(p, load_func=read)) for p in patterns]
    labels = np.repeat(np.arange(len(images)), [len(part) for part in images])
    with out.open("wb") as file:
        pickle.dump((np.vstack(images), labels), file, pickle.HIGHEST_PROTOCOL)


def speed(scratch: Path) -> None:
    for count, size, classes, rounds in ((310, (300, 300), 31, 3), (2, (3000, 4000), 2, 1)):
        folder, out = make_folder(scratch / str(count), count, size, classes), scratch / "out.pkl"
        pack = partial(ds.pack, folder, out, (SIDE, SIDE), progress=False)
        rivals = {
            "scikit-image": partial(pack_with_scikit_image, folder, scratch / "peer.pkl"),
            "ndkit": pack,
            "ndkit on one thread": partial(pack, num_parallel_workers=0),
        }
        seconds = in_turns(rivals, rounds)
        rates = ", ".join(f"{name} {count / taken:,.1f}/s" for name, taken in seconds.items())
        ratio = seconds["scikit-image"] / seconds["ndkit"]
        print(f"Packing {size[0]}x{size[1]} JPEGs: {rates}; {ratio:.1f}x")


def measure(task: str, folder: Path, packed: Path) -> tuple[float, int]:
    """Seconds and peak bytes. This runs in a process of its own."""
    pack, load, process = ds.pack, ds.load, psutil.Process()
    done, peak = threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    if task == "Packing":
        pack(folder, packed, (SIDE, SIDE), progress=False)
    else:
        for _ in load(packed).batch(64):
            pass
    done.set()
    return time.perf_counter() - start, peak


def scale(scratch: Path) -> None:
    folders = [make_folder(scratch / str(count), count, (SIDE, SIDE), 10) for count in COUNTS]
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for suffix in (".h5", ".rec"):
            for task in ("Packing", "Streaming"):
                runs = [pool.submit(measure, task, f, f.with_suffix(suffix)) for f in folders]
                (short, small), (long, large) = (run.result() for run in runs)
                slowdown = (long / COUNTS[1]) / (short / COUNTS[0])
                print(
                    f"{task} {suffix}, {COUNTS[0]:,} then {COUNTS[1]:,} pictures:",
                    f"{short:.2f} s then {long:.2f} s ({slowdown:.2f}x for each picture), "
                    f"{small / 1e6:.0f} MB then {large / 1e6:.0f} MB",
                )


if __name__ == "__main__":
    parts = {"speed": speed, "scale": scale}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    print(machine())
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as directory:
            parts[name](Path(directory))
