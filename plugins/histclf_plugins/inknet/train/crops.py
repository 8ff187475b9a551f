"""Keeps all training pages on the device and cuts scaled, turned crops from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import pi

import numpy as np
import torch
from torch import Tensor

from histclf_plugins.inknet.inference import ink_depth
from ocrd_histclf.datasets.masks import MaskedPage
from ocrd_histclf.training.augment import Sampler

LEAST_SCALE, MOST_SCALE = 0.35, 2.8


@dataclass
class Crops:
    """A batch: RGB from 0 to 1, the share of ink in each pixel, and the ink depth of each crop's page."""

    image: Tensor
    mask: Tensor
    depth: Tensor

    def axes(self) -> tuple[Tensor, Tensor]:
        """x and y in pixels from the crop's centre."""
        side = self.image.shape[-1]
        steps = torch.arange(side, device=self.image.device) - side // 2
        return steps.view(1, 1, 1, -1), steps.view(1, 1, -1, 1)


class PagePool:
    """The pages end to end, each pixel as four bytes: red, green, blue and ink."""

    def __init__(self, pages: Sequence[MaskedPage], device: torch.device) -> None:
        packed = (np.dstack([page.scan.rgb, page.ink * np.uint8(255)]).view(np.int32).ravel() for page in pages)
        self.pixels = torch.cat([torch.from_numpy(array).to(device) for array in packed])
        self.sizes = torch.tensor([(page.scan.width, page.scan.height) for page in pages], device=device)
        areas = self.sizes.prod(dim=1)
        self.starts = areas.cumsum(0) - areas
        self.depths = torch.tensor([ink_depth(page.scan) for page in pages], device=device)
        counts = Counter(page.document for page in pages)
        self.weights = (areas / torch.tensor([counts[page.document] for page in pages], device=device)).sqrt()

    def crops(self, count: int, side: int) -> Crops:
        chosen = torch.multinomial(self.weights, count, replacement=True).view(-1, 1, 1, 1)
        blank = self.depths.new_empty(count, 1, side, side)
        crops, rand = Crops(blank, blank, self.depths[chosen]), Sampler.of(blank)
        width, height = self.sizes[chosen].unbind(-1)
        x, y = _warp(crops, rand)
        x, y = x + rand.uniform(0.1, 0.9) * width, y + rand.uniform(0.1, 0.9) * height
        left, top = x.floor(), y.floor()
        # Pages repeat beyond their edges: mirroring them would label mirror writing as ink.
        columns = [(left.int() + step) % width for step in (0, 1)]
        rows = [self.starts[chosen] + (top.int() + step) % height * width for step in (0, 1)]
        upper, lower = (torch.lerp(*(self._at(row + column) for column in columns), x - left) for row in rows)
        crops.image, crops.mask = (torch.lerp(upper, lower, y - top) / 255).split([3, 1], dim=1)
        return crops

    def _at(self, index: Tensor) -> Tensor:
        channels = self.pixels[index.flatten()].view(torch.uint8).view(len(index), *index.shape[2:], 4)
        return channels.permute(0, 3, 1, 2).contiguous().float()


def _warp(crops: Crops, rand: Sampler) -> tuple[Tensor, Tensor]:
    """Where each pixel of a crop lies on its page, from the crop's centre."""
    middling = (rand.uniform(0, 1) + rand.uniform(0, 1)) / 2
    scale = LEAST_SCALE * (MOST_SCALE / LEAST_SCALE) ** middling
    angle = rand.uniform(-0.08, 0.08) + rand.sometimes(0.12) * rand.uniform(0, 4).floor() * pi / 2
    x, y = crops.axes()
    x, y = (x + y * rand.uniform(-0.2, 0.2) * rand.sometimes(0.5)) / scale, y * rand.uniform(0.85, 1.18) / scale
    return x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()
