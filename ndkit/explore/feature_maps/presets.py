"""Teaching points, found afresh for each network."""

from typing import Any

from ndkit.explore.feature_maps.tracing import Trace
from ndkit.explore.parts import Preset
from ndkit.explore.parts.classifier import as_picture


def presets_for(trace: Trace, can_prune: bool) -> dict[str, Preset]:
    layers = trace.layers
    spatial = [number for number, layer in enumerate(layers) if layer.is_spatial]
    convolutions = [number for number in spatial if layers[number].node.name == "Convolution"]
    relus = [number for number in spatial if layers[number].node.name == "relu"]

    def at(number: int) -> dict[str, int]:
        """That layer, on the channel whose map varies most."""
        return {"layer": number, "channel": int(layers[number].maps().std(axis=(1, 2)).argmax())}

    def has_grown(explorer: Any) -> bool:
        first = layers[(convolutions or spatial)[0]]
        height, width = first.values.shape[1:]
        reach = trace.reach(first, height // 2 * width + width // 2)
        return explorer.field[2] * explorer.field[3] > as_picture(reach).any(axis=2).sum()

    presets = {}
    if convolutions:
        presets["First layer"] = Preset(
            "Each map is one filter's response to the picture, from a window of a few pixels.",
            **at(convolutions[0]),
        )
    if relus:
        presets["After ReLU"] = Preset(
            "ReLU turns every negative value into 0, so the blue has gone. What is left marks "
            "where the filter's pattern was found.",
            **at(relus[0]),
        )
    if len(spatial) > 1:
        presets["Deep layer"] = Preset(
            "Deeper in, each value depends on more of the picture: its receptive field has grown.",
            has_grown,
            **at(spatial[-1]),
        )
    presets["Output"] = Preset(
        "The strongest value in the last layer's map. Its gradient shows which pixels would raise "
        "it (red) or lower it (blue) if they were brighter.",
        layer=len(layers) - 1,
    )
    if can_prune:
        # Single weights, since a first layer has too few kernels for their size to tell.
        half = {"prune": 50, "unit": "weights"} | (at(spatial[-1]) if spatial else {})
        presets["Prune small"] = Preset(
            "The smallest half of each layer's weights is set to zero. Compare this with the next "
            "preset.",
            **half,
        )
        presets["Prune large"] = Preset(
            "Just as many weights are gone, but now the largest. Does size tell you which matter?",
            first="largest",
            **half,
        )
    return presets
