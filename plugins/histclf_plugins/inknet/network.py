"""A U-Net over cells of 4 x 4 pixels, which sees each pixel as its contrast with the paper around it."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from histclf_plugins.inknet.inference import CELL
from ocrd_histclf.training.layers import convolution

PIXELS = CELL * CELL
DARKEST_PAPER = 24.0


def surroundings(cells: Tensor) -> Tensor:
    """The brightest tones near each cell, smoothed: the paper."""
    brightest = functional.max_pool2d(functional.max_pool2d(cells, 4), 3, 1, 1)
    smooth = functional.avg_pool2d(brightest, 3, 1, 1, count_include_pad=False)
    return functional.interpolate(smooth, scale_factor=4.0, mode="bilinear").clamp(min=DARKEST_PAPER)


def features(grey: Tensor, colour: Tensor, depth: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's contrast as a share of the page's ink depth, and four planes of context for each cell.

    This stays in floating point on export only because it has no additions, which are quantised.
    """
    pixels = functional.pixel_unshuffle(grey, CELL).float()
    red, green, blue = colour.float().split(1, dim=1)
    tone = pixels.mean(dim=1, keepdim=True)
    paper = surroundings(tone)
    detail = ((paper - pixels) / (paper * depth)).clamp(-0.25, 1.75)
    hues = [((channel - green) / paper).clamp(-0.25, 0.75) for channel in (red, 2 * green - blue)]
    return detail, torch.cat([paper / 255, tone / paper * depth, *hues], dim=1).clamp(-0.25, 1.75)


class Level(nn.Module):
    """Halves the map, refines it with the levels below, and gives it back at the size it came in."""

    def __init__(self, width: int, below: int) -> None:
        super().__init__()
        self.down = convolution(width, width, stride=2)
        self.before = convolution(width, width) if below > 1 else nn.Identity()
        self.below = Level(width, below - 1) if below else None
        self.after = convolution(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.before(self.down(maps))
        if self.below:
            maps = maps + self.below(maps)
        return functional.interpolate(self.after(maps), scale_factor=2.0)


class InkUNet(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(PIXELS + 4, width), convolution(width, width))
        self.context = Level(width, below=3)
        self.head = nn.Sequential(convolution(width, width), convolution(width, width), nn.Conv2d(width, PIXELS, 1))
        self.gain = nn.Parameter(torch.tensor(-8.0))
        nn.init.constant_(self.head[-1].bias, -5.0)

    def forward(self, grey: Tensor, colour: Tensor, depth: Tensor) -> Tensor:
        """Logits of ink. The network moves a threshold on the contrast, so edges keep the page's resolution."""
        detail, context = features(grey, colour, depth)
        maps = self.stem(torch.cat([detail, context], dim=1).contiguous(memory_format=torch.channels_last))
        shift = self.head(maps + self.context(maps))
        return functional.pixel_shuffle(shift - self.gain * detail, CELL)


def build(config: Mapping[str, Any]) -> nn.Module:
    return InkUNet(config["width"])
