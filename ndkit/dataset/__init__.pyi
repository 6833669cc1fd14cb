from . import config, fitting
from .packing.inspection import inspect
from .packing.normalise import mean_and_std, to_signed_unit
from .packing.pack import pack
from .pipeline.dataset import Dataset
from .pipeline.source import Source
from .pipeline.watching import watch
from .pipeline.zipping import zip
from .sources.classic import Cifar10Dataset, MnistDataset
from .sources.downloads import download
from .sources.folder import ImageFolderDataset, ImageFolderDatasetV2
from .sources.loading import load
from .sources.memory import GeneratorDataset, NumpySlicesDataset

__all__ = [
    "Cifar10Dataset",
    "Dataset",
    "GeneratorDataset",
    "ImageFolderDataset",
    "ImageFolderDatasetV2",
    "MnistDataset",
    "NumpySlicesDataset",
    "Source",
    "config",
    "download",
    "fitting",
    "inspect",
    "load",
    "mean_and_std",
    "pack",
    "to_signed_unit",
    "watch",
    "zip",
]
