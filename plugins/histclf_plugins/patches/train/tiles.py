"""Patches from the survey's tiles, cut and worn on the training device."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.patches.network import standardised
from ocrd_histclf.training.augment import Sampler, enlarged, grainy, verso, warped


class Tiles:
    """On a GPU all tiles are held in its memory. On the CPU they stay in their file."""

    def __init__(self, tiles: np.ndarray, device: torch.device) -> None:
        self.device, self.pixels = device, torch.from_numpy(tiles).to(device)

    def plain(self, indices: Tensor, size: Sequence[int], scales: Tensor) -> Tensor:
        """What inference would cut at these scales."""
        matrices = torch.eye(2, 3, device=self.device) / scales[:, None, None]
        return warped(self.pixels[indices].float(), matrices, size, "reflection")

    def worn(self, indices: Tensor, size: Sequence[int]) -> Tensor:
        """Standardised patches, each as if from another scanner."""
        tiles, dice = self.pixels[indices].float(), Sampler(len(indices), self.device)
        scale, aspect = dice.uniform(-0.3, 0.3).exp(), dice.uniform(-0.06, 0.06).exp()
        turn, shear = dice.uniform(-0.035, 0.035), dice.uniform(-0.04, 0.04)
        slack = (tiles.shape[3] - size[1]) / 2, min(16, size[0] / 8)
        across, down = (dice.uniform(-room, room) for room in slack)
        matrices = torch.stack([scale * aspect, shear - turn, across, turn, scale / aspect, down], 1).view(-1, 2, 3)
        patches = standardised(warped(tiles, matrices, size, "reflection"))
        return standardised(40 * _wear(patches)).contiguous(memory_format=torch.channels_last)

    def batches(self, weights: Tensor, size: Sequence[int], count: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Endless patches with the indices of their tiles."""
        while True:
            for indices in torch.multinomial(weights, 64 * count, replacement=True).split(count):
                yield self.worn(indices, size), indices


def _wear(pixels: Tensor) -> Tensor:
    dice = Sampler.of(pixels)
    coarse = enlarged(functional.avg_pool2d(pixels, 2), dice.size)
    pixels = pixels + dice.sometimes(0.25, 0.05, 0.3) * verso(coarse)
    pixels = pixels.lerp(coarse, dice.sometimes(0.6, -0.8, 1.0))  # sharpened or soft
    pixels = pixels + dice.sometimes(0.5, 0, 0.25) * dice.noise(dice.size[0] // 2, dice.size[1] // 2)
    hard = torch.tanh((pixels + dice.uniform(0.2, 1.1)) * dice.uniform(1, 8))  # film, or one bit; thin or fat
    pixels = pixels.lerp(1.3 * hard, dice.sometimes(0.4, 0.3, 1.6).clamp(max=1))
    pixels = pixels + dice.sometimes(0.5, 0, 0.4) * dice.noise(2, 3)  # stains and uneven light
    return grainy(pixels, dice.sometimes(0.6, 0, 0.2))
