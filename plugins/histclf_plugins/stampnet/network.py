"""The first two stages of a ResNet-18, two narrow stages for context, and a head at an eighth of the page's size."""

from collections.abc import Mapping
from typing import Any

import torch
from timm.models.resnet import BasicBlock
from torch import nn
from torch.nn import functional

from histclf_plugins.stampnet.maps import OUTLINE_SHAPES, RAYS
from ocrd_histclf.training.layers import convolution


class StampNet(nn.Module):
    """Takes RGB from 0 to 255, with sides that are multiples of 32. Gives the maps that `maps` describes."""

    def __init__(self) -> None:
        super().__init__()
        # Named as in timm and torchvision, so that their ImageNet weights load.
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(BasicBlock(64, 64), BasicBlock(64, 64))
        shortcut = convolution(64, 128, 1, 2, relu=False)
        self.layer2 = nn.Sequential(BasicBlock(64, 128, 2, shortcut))
        self.middle = nn.Sequential(convolution(128, 128, stride=2), BasicBlock(128, 128))
        self.wide = nn.Sequential(
            convolution(128, 96, stride=2), BasicBlock(96, 96, dilation=2), convolution(96, 128, 1)
        )
        self.merge = convolution(128, 96)
        self.fine = convolution(128, 96, 1)
        self.head = convolution(96, 64)
        self.centres = nn.Conv2d(64, 1, 1)
        self.outlines = nn.Conv2d(64, 2 + RAYS, 1)
        self.shapes = nn.Conv2d(64, len(OUTLINE_SHAPES), 1)
        nn.init.constant_(self.centres.bias, -4.0)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        stem = functional.relu(self.bn1(self.conv1((pixels.float() - 116) / 58)))
        fine = self.layer2(self.layer1(functional.max_pool2d(stem, 3, 2, 1)))
        middle = self.middle(fine)
        middle = self.merge(middle + functional.interpolate(self.wide(middle), scale_factor=2.0))
        features = self.head(self.fine(fine) + functional.interpolate(middle, scale_factor=2.0))
        return self.centres(features), self.outlines(features), self.shapes(features)


def build(config: Mapping[str, Any]) -> StampNet:
    return StampNet()
