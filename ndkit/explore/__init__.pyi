from .array_inspector.explorer import ArrayInspector
from .augmentation_studio.explorer import AugmentationStudio
from .backprop_stepper.explorer import BackpropStepper
from .conv_stepper.explorer import ConvStepper
from .dataset_browser.explorer import DatasetBrowser
from .device_explorer.explorer import DeviceExplorer
from .feature_maps.explorer import FeatureMapExplorer
from .kernel_lab.explorer import KernelLab
from .kernel_learner.explorer import KernelLearner
from .loader_explorer import LoaderExplorer
from .mistake_browser.explorer import MistakeBrowser
from .pipeline_stepper.explorer import PipelineStepper

__all__ = [
    "ArrayInspector",
    "AugmentationStudio",
    "BackpropStepper",
    "ConvStepper",
    "DatasetBrowser",
    "DeviceExplorer",
    "FeatureMapExplorer",
    "KernelLab",
    "KernelLearner",
    "LoaderExplorer",
    "MistakeBrowser",
    "PipelineStepper",
]
