"""Patches from the survey's tiles, cut and worn on the training device."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.patches.network import standardised


class Tiles:
    """On a GPU all tiles are held in its memory. On the CPU they stay in their file."""

    def __init__(self, tiles: np.ndarray, device: torch.device) -> None:
        self.device, self.pixels = device, torch.from_numpy(tiles).to(device)

    def plain(self, indices: Tensor, size: Sequence[int], scales: Tensor) -> Tensor:
        """What inference would cut at these scales."""
        matrices = torch.eye(2, 3, device=self.device) / scales[:, None, None]
        return self._warp(self.pixels[indices].float(), matrices, size)

    def worn(self, indices: Tensor, size: Sequence[int]) -> Tensor:
        """Standardised patches, each as if from another scanner."""
        tiles, count = self.pixels[indices].float(), len(indices)
        scale, aspect = self._between(count, -0.3, 0.3).exp(), self._between(count, -0.06, 0.06).exp()
        turn, shear = self._between(count, -0.035, 0.035), self._between(count, -0.04, 0.04)
        slack = (tiles.shape[3] - size[1]) / 2, min(16, size[0] / 8)
        across, down = (self._between(count, -room, room) for room in slack)
        matrices = torch.stack([scale * aspect, shear - turn, across, turn, scale / aspect, down], 1).view(-1, 2, 3)
        return standardised(40 * self._wear(standardised(self._warp(tiles, matrices, size)))).contiguous(
            memory_format=torch.channels_last
        )

    def batches(self, weights: Tensor, size: Sequence[int], count: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Endless patches with the indices of their tiles."""
        while True:
            for indices in torch.multinomial(weights, 64 * count, replacement=True).split(count):
                yield self.worn(indices, size), indices

    def _between(self, count: int, low: float, high: float) -> Tensor:
        return torch.empty(count, device=self.device).uniform_(low, high)

    def _warp(self, tiles: Tensor, matrices: Tensor, size: Sequence[int]) -> Tensor:
        """`matrices` lead from the patch to the tile, in pixels from the middle of each."""
        down, across = (torch.arange(side, device=self.device) - (side - 1) / 2 for side in size)
        rows = matrices[:, None, None]
        points = rows[..., 0] * across[:, None] + rows[..., 1] * down[:, None, None] + rows[..., 2]
        grid = torch.stack([2 * points[..., 0] / tiles.shape[3], 2 * points[..., 1] / tiles.shape[2]], -1)
        return functional.grid_sample(tiles, grid, padding_mode="reflection", align_corners=False)

    def _wear(self, pixels: Tensor) -> Tensor:
        count, size = len(pixels), pixels.shape[2:]

        def amount(share: float, low: float, high: float) -> Tensor:
            return (self._between(count, low, high) * (self._between(count, 0, 1) < share)).view(-1, 1, 1, 1)

        def field(*cells: int) -> Tensor:
            return functional.interpolate(torch.randn(count, 1, *cells, device=self.device), size, mode="bilinear")

        coarse = functional.interpolate(functional.avg_pool2d(pixels, 2), size, mode="bilinear")
        pixels = pixels + amount(0.25, 0.05, 0.3) * coarse.roll(1, 0).flip(3)  # the other side shows through
        pixels = torch.lerp(pixels, coarse, amount(0.6, -0.8, 1.0))  # sharpened or soft
        pixels = pixels + amount(0.5, 0, 0.25) * field(size[0] // 2, size[1] // 2)
        hard = torch.tanh((pixels + amount(1, 0.2, 1.1)) * (1 + amount(1, 0, 7)))  # film, or one bit; thin or fat
        pixels = torch.lerp(pixels, 1.3 * hard, amount(0.4, 0.3, 1.6).clamp(max=1))
        pixels = pixels + amount(0.5, 0, 0.4) * field(2, 3)  # stains and uneven light
        return pixels + amount(0.6, 0, 0.2) * torch.randn_like(pixels)
