"""Patches from the dataset's tiles, cut and augmented on the training device."""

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

    def augmented(self, indices: Tensor, size: Sequence[int]) -> Tensor:
        """Standardised patches, each as if from another scanner."""
        tiles, random = self.pixels[indices].float(), Sampler(len(indices), self.device)
        scale, aspect = random.uniform(-0.3, 0.3).exp(), random.uniform(-0.06, 0.06).exp()
        turn, shear = random.uniform(-0.035, 0.035), random.uniform(-0.04, 0.04)
        slack = (tiles.shape[3] - size[1]) / 2, min(16, size[0] / 8)
        across, down = (random.uniform(-room, room) for room in slack)
        matrices = torch.stack([scale * aspect, shear - turn, across, turn, scale / aspect, down], 1).view(-1, 2, 3)
        patches = standardised(warped(tiles, matrices, size, "reflection"))
        return standardised(40 * _degraded(patches)).contiguous(memory_format=torch.channels_last)

    def batches(self, weights: Tensor, size: Sequence[int], count: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Endless patches with the indices of their tiles."""
        while True:
            for indices in torch.multinomial(weights, 64 * count, replacement=True).split(count):
                yield self.augmented(indices, size), indices


def _degraded(pixels: Tensor) -> Tensor:
    random = Sampler.of(pixels)
    coarse = enlarged(functional.avg_pool2d(pixels, 2), random.size)
    pixels = pixels + random.sometimes(0.25, 0.05, 0.3) * verso(coarse)
    pixels = pixels.lerp(coarse, random.sometimes(0.6, -0.8, 1.0))  # sharpened or soft
    pixels = pixels + random.sometimes(0.5, 0, 0.25) * random.noise(random.size[0] // 2, random.size[1] // 2)
    hard = torch.tanh((pixels + random.uniform(0.2, 1.1)) * random.uniform(1, 8))  # film, or one bit; thin or fat
    pixels = pixels.lerp(1.3 * hard, random.sometimes(0.4, 0.3, 1.6).clamp(max=1))
    pixels = pixels + random.sometimes(0.5, 0, 0.4) * random.noise(2, 3)  # stains and uneven light
    return grainy(pixels, random.sometimes(0.6, 0, 0.2))
