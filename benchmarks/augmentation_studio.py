"""The augmentation studio beside `interact` with matplotlib, in one JupyterLab page in Chromium.

When a Seed slider moves, both put the same 128x192 photo through level 3 sixteen times, with the
same pipeline, and show a labelled 4x4 grid; matplotlib uses an 8x8 inch figure with no axes. The
studio also redraws one sample's stages. latency.py says how a move is timed.
"""

from latency import latencies, notebook, slider
from timing import machine

STUDIO = """
from ndkit import explore
studio = explore.AugmentationStudio()
studio.preset("Level 3")
studio
"""
INTERACT = """
import matplotlib.pyplot as plt
from ipywidgets import IntSlider, interact
import ndkit.dataset as ds

@interact(Seed=IntSlider(0, max=99))
def redraw(Seed):
    data = ds.NumpySlicesDataset(studio.pictures * 16).map(studio.augment)
    figure, cells = plt.subplots(4, 4, figsize=(8, 8))
    for number, (picture,) in enumerate(data.create_tuple_iterator(seed=Seed, epoch=0)):
        cells.flat[number].imshow(picture)
        cells.flat[number].set_title(number)
        cells.flat[number].axis("off")
    plt.show()
"""


def main() -> None:
    print(machine())
    with notebook(STUDIO, INTERACT) as page:
        sliders = {"studio": slider(page, 0, "Seed"), "interact": slider(page, 1, "Seed")}
        studio, interact = latencies(sliders).values()
    figures = f"{studio:.0f} ms, interact {interact:.0f} ms, {interact / studio:.1f}x"
    print(f"Augmentation studio, slider to a grid of 16: {figures}")


if __name__ == "__main__":
    main()
