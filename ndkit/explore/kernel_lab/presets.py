"""The kernel lab's teaching points."""

from ndkit.explore.parts import Preset

PRESETS = {
    "No flip": Preset(
        "The only weight is right of centre, so each pixel copies its right-hand neighbour and the "
        "picture moves left. The kernel is used as written, not flipped.",
        kind="Shift",
        size=7,
        border="zeros",
    ),
    "Blur": Preset(
        "Positive weights that add up to 1 make an average: detail goes and brightness stays. "
        "Drag Sigma to widen the bell.",
        kind="Gaussian",
        size=7,
        sigma=2.0,
    ),
    "Too bright": Preset(
        "These weights add up to 2, so every flat area doubles. Press “Sum to 1” to fix it.",
        kind="Custom",
        weights=[[0, 0.25, 0], [0.25, 1, 0.25], [0, 0.25, 0]],
    ),
    "Edges": Preset(
        "Right minus left: flat areas give 0 (white), a step up to the right is red and a step "
        "down is blue. Drag Angle to 90 for horizontal edges.",
        kind="Sobel",
        channel="grey",
    ),
    "Lost half": Preset(
        "The same edges as an ordinary picture. Every negative result turns black, so half of the "
        "edges vanish. Set Show to “absolute” to get them back.",
        kind="Sobel",
        channel="grey",
        view="clipped",
    ),
    "Laplacian": Preset(
        "The centre against all eight neighbours. It has no direction, and it responds to spots, "
        "thin lines and noise, with opposite signs on the two sides of an edge.",
        kind="Laplacian (8)",
        channel="grey",
    ),
    "Sharpen": Preset(
        "Sharpening is the picture plus its Laplacian. Too much gives halos and grain: drag "
        "Strength down to 0 and back.",
        kind="Sharpen",
        strength=3.0,
    ),
    "Border": Preset(
        "At the corner most of the window is outside the picture (the uncoloured cells). Zeros "
        "there darken the edge: see the results below. Try the other borders.",
        kind="Box blur",
        size=5,
        border="zeros",
        channel="grey",
        pin=(0, 0),
    ),
}
