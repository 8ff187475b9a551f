"""A residual U-Net that does its work at a quarter of the input's size and below."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from histclf_plugins.parsenet.maps import STRIDE, Map
from ocrd_histclf.training.layers import Residual, convolution

DILATIONS = ((1,), (1,), (1, 1), (1, 2))
"""The residual blocks on the way down, at strides 4, 8, 16 and 32."""


def block(width: int, dilation: int = 1) -> Residual:
    first, second = (convolution(width, width, dilation=dilation, relu=relu) for relu in (True, False))
    return Residual(0.3, relu=True, first=first, second=second)


class ParseNet(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.stem = convolution(1, widths[0], kernel=4, stride=2)
        self.down = nn.ModuleList(
            nn.Sequential(convolution(inputs, outputs, stride=2), *(block(outputs, d) for d in dilations))
            for (inputs, outputs), dilations in zip(pairwise(widths), DILATIONS, strict=True)
        )
        self.narrow = nn.ModuleList(convolution(deep, shallow, kernel=1) for deep, shallow in pairwise(widths[:0:-1]))
        self.up = nn.ModuleList(
            [
                convolution(widths[3], widths[3]),
                block(widths[2]),
                nn.Sequential(block(widths[1]), convolution(widths[1], widths[1])),
            ]
        )
        self.head = nn.Conv2d(widths[1], len(Map) * (4 // STRIDE) ** 2, 1)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias.zero_().view(len(Map), -1)[: Map.ABOVE] = -3.0

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features, skips = self.stem(image - 0.75), []
        for stage in self.down:
            skips.append(features)
            features = stage(features)
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            narrowed = narrow(features)
            with torch.autocast(image.device.type, enabled=False):  # autocast would enlarge in float32
                enlarged = functional.interpolate(narrowed, scale_factor=2.0)
            features = stage(skips.pop() + enlarged)
        return functional.pixel_shuffle(self.head(features), 4 // STRIDE)


def build(config: Mapping[str, Any]) -> ParseNet:
    return ParseNet(config["widths"])
