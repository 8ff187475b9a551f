"""Augmentations that trainers share, run on the device. Images are (count, channels, height, width).

Each plugin chooses and doses them itself, since that depends on how its input is scaled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Sampler:
    """Random numbers, one for each image of a batch. Given the images' `size`, they broadcast over them."""

    count: int
    device: torch.device
    size: tuple[int, ...] = ()

    @classmethod
    def of(cls, images: Tensor) -> "Sampler":
        return cls(len(images), images.device, tuple(images.shape[2:]))

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        values = torch.empty(self.count, channels, device=self.device).uniform_(low, high)
        return values[..., None, None] if self.size else values.squeeze(1)

    def chance(self, probability: float) -> Tensor:
        return self.uniform(0, 1) < probability

    def sometimes(self, probability: float, low: float = 1, high: float = 1) -> Tensor:
        """With that probability a number between `low` and `high`, and otherwise 0."""
        return self.uniform(low, high) * self.chance(probability)

    def noise(self, rows: int, columns: int, channels: int = 1) -> Tensor:
        """Smooth noise of about unit spread, drawn in so many rows and columns. A single row stays one."""
        coarse = torch.randn(self.count, channels, rows, columns, device=self.device)
        return enlarged(coarse, (self.size[0] if rows > 1 else 1, self.size[1]))


def enlarged(images: Tensor, size: Sequence[int]) -> Tensor:
    return functional.interpolate(images, size, mode="bilinear")


def softened(images: Tensor) -> Tensor:
    return functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)


def refocused(images: Tensor, amount: Tensor) -> Tensor:
    """Softer or, where `amount` is below zero, sharper."""
    return images.lerp(softened(images), amount)


def grainy(images: Tensor, spread: Tensor) -> Tensor:
    return images.addcmul(torch.randn_like(images), spread)


def verso(images: Tensor) -> Tensor:
    """For each image, another one of the batch as it shows through the leaf."""
    return images.roll(1, 0).flip(3)


def places(matrices: Tensor, size: Sequence[int], stride: int = 1) -> Tensor:
    """The x and y that each affine matrix gives to the cells of an image of `size`, counted from its middle.

    These are sums, since a product of matrices may be taken in low precision.
    """
    y, x = (torch.arange(0, side, stride, device=matrices.device) + (stride - side) / 2 for side in size)
    across, down, origin = matrices[:, None, None].unbind(-1)
    return across * x.view(-1, 1) + (down * y.view(-1, 1, 1) + origin)


def warped(images: Tensor, matrices: Tensor, size: Sequence[int], padding: str = "zeros") -> Tensor:
    """Cuts of `size`. `matrices` lead from each cut to its image, in pixels from the middle of both."""
    x, y = places(matrices, size).unbind(-1)
    grid = torch.stack([2 * x / images.shape[3], 2 * y / images.shape[2]], dim=-1)
    return functional.grid_sample(images, grid, padding_mode=padding, align_corners=False)
