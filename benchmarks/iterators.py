"""ImageRecordIter beside real MXNet's. Run it where MXNet is installed.

    python benchmarks/iterators.py [speed|memory|decoder]

Method: both read one .rec of 1,024 JPEGs (341x256, quality 95, cut from scikit-image's photos) into
shuffled float32 batches of 32x3x224x224 with the mean subtracted, and are asked for two threads.
A timing is one whole epoch, from reset() to the last batch; the figure is the median of five, taken
in turns. Each turn has a new iterator, since one that exists reads ahead while its rival is timed.

"Threads" are those that really worked: the ones that used at least a tenth of the process's CPU
time in one epoch. MXNet caps its threads at half the processors, so on two cores it uses one. ndkit
is therefore also timed with one thread. "Cores busy" is CPU time over elapsed time, and includes
any threads that OpenCV starts within a call. Other programs take more from two threads than from
one, so run this on an idle machine.

Memory: the process's resident size after each of 20 epochs at level 3.

Decoder: level 1 with and without formats/jpeg.py, which hands plain JPEGs to OpenCV, not Pillow.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil
from timing import in_turns, machine

import ndkit
from ndkit import recordio, samples, transforms
from ndkit.compat import real_mxnet
from ndkit.formats import jpeg, picture
from ndkit.io.script import level_arguments

RECORDS = 1024
ROUNDS = 5


def write_records(path):
    photos = [picture.read(samples.photo(name)) for name in ("chelsea", "coffee", "astronaut")]
    cut = transforms.RandomResizedCrop(height=256, width=341, scale=(0.4, 1))
    file = recordio.MXRecordIO(path, "w")
    for i in range(RECORDS):
        jpeg = picture.encode(cut(photos[i % 3]), "jpg", quality=95)
        file.write(recordio.pack(recordio.IRHeader(0, i % 3, i, 0), jpeg))
    file.close()


def iterator(library, path, level, threads=2):
    return library.io.ImageRecordIter(
        path_imgrec=path,
        data_shape=(3, 224, 224),
        batch_size=32,
        shuffle=True,
        preprocess_threads=threads,
        mean_r=123.68,
        mean_g=116.779,
        mean_b=103.939,
        fill_value=127,
        verbose=False,
        **level_arguments(level),
    )


def cpu_by_thread():
    return {t.id: t.user_time + t.system_time for t in psutil.Process().threads()}


def epoch(batches):
    """Run one epoch. Return images a second, the threads that worked, and the cores kept busy."""
    before, cpu, start = cpu_by_thread(), time.process_time(), time.perf_counter()
    batches.reset()
    for _ in range(RECORDS // 32):
        batches.next().data[0].wait_to_read()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    used = [total - before.get(thread, 0) for thread, total in cpu_by_thread().items()]
    return RECORDS / seconds, sum(share > cpu / 10 for share in used), cpu / seconds


def speed(path):
    rivals = {"MXNet": (real_mxnet(), 2), "ndkit": (ndkit, 2), "ndkit, one thread": (ndkit, 1)}
    for level in (1, 3):
        results = {name: [] for name in rivals}
        for _ in range(ROUNDS):
            for name, (library, threads) in rivals.items():
                batches = iterator(library, path, level, threads)
                for _ in range(4):  # to warm up
                    batches.next()
                results[name].append(epoch(batches))
                del batches
        rates = {}
        for name, rows in results.items():
            rates[name], threads, cores = map(statistics.median, zip(*rows, strict=True))
            print(
                f"  {name}: {rates[name]:,.0f} images/s, threads {threads}, cores busy {cores:.1f}"
            )
        ratio = rates["ndkit"] / rates["MXNet"]
        print(f"Level {level}: {ratio:.2f}x MXNet")


def memory(path):
    batches, megabytes = iterator(ndkit, path, level=3), []
    for _ in range(20):
        epoch(batches)
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    early, late = max(megabytes[:10]), max(megabytes[10:])
    figures = f"at most {early:.0f} MB in epochs 1-10 and {late:.0f} MB in epochs 11-20"
    print(f"Memory: {figures}")


def decoder(path):
    def with_opencv():
        epoch(iterator(ndkit, path, level=1))

    def with_pillow():
        with mock.patch.object(jpeg, "decode_plain", lambda *_: None):
            with_opencv()

    seconds = in_turns({"OpenCV": with_opencv, "Pillow alone": with_pillow}, ROUNDS)
    rates = ", ".join(f"{name} {RECORDS / taken:,.0f} images/s" for name, taken in seconds.items())
    print(f"Decoder: {rates}: {seconds['Pillow alone'] / seconds['OpenCV']:.2f}x")


if __name__ == "__main__":
    print(machine())
    ndkit.random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        records = str(Path(folder) / "pictures.rec")
        write_records(records)
        for part in sys.argv[1:] or ["memory", "speed", "decoder"]:
            {"speed": speed, "memory": memory, "decoder": decoder}[part](records)
