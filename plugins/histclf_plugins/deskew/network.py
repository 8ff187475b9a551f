"""Says which way up a patch of writing lies."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from torch import nn

from ocrd_histclf.training.layers import convolution


def build(config: Mapping[str, Any]) -> nn.Module:
    """Patches in; out, the logits of 0 to 3 counter-clockwise quarter turns. Each widening halves the map."""
    layers: list[nn.Module] = [nn.PixelUnshuffle(2)]
    for before, width in pairwise([4, *config["widths"]]):
        stride = 2 if 4 < before < width else 1
        layers += convolution(before, width, stride=stride)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Conv2d(config["widths"][-1], 4, 1), nn.Flatten())
