"""What age, cameras, microfilm and bitonal scanners do to a page."""

import torch
from torch.nn import functional

from ocrd_histclf.training.augment import Dice, enlarged, grainy, refocused, softened, verso


def wear(images: torch.Tensor) -> torch.Tensor:
    """A batch of grey windows from 0 to 1, each worn in its own way."""
    dice, ink, half = Dice.of(images), _ink(images), images.shape[2] // 2
    contrast = _peak(ink).clamp(min=0.25)
    behind = verso(softened(ink / contrast).clamp(max=1)) * contrast
    images = images * (1 - behind * dice.sometimes(0.3, 0.1, 0.55) * (1 + 0.3 * dice.noise(12, 12)))
    bolder = -functional.max_pool2d(-images, 3, 1, 1)
    images = images.lerp(bolder, dice.sometimes(0.15, 0, 0.7))
    speckled = _ink(images) / contrast + dice.noise(half, half) * dice.uniform(0, 0.1)
    images = images.lerp(((dice.uniform(0.25, 0.5) - speckled) * dice.uniform(10, 25)).sigmoid(), dice.sometimes(0.13))
    images = refocused(images, dice.sometimes(0.4, -0.7, 1)).clamp(1e-3, 1) ** dice.sometimes(0.6, -0.4, 0.6).exp()
    light = dice.uniform(0, 0.12) * dice.noise(4, 4) + dice.uniform(0, 0.04) * dice.noise(24, 24)
    images = images * (1 + dice.sometimes(0.3) * light)
    paper = _peak(images).clamp(min=0.3)
    white = paper.lerp(dice.uniform(0.5, 1.03), dice.sometimes(0.6))
    black = dice.sometimes(0.4, -0.2, 0.45) * white
    images = grainy(black + images / paper * (white - black), dice.sometimes(0.3, 0, 0.06) * contrast)
    return images.lerp(1 - images, dice.sometimes(0.02)).clamp(0, 1)


def _peak(images: torch.Tensor) -> torch.Tensor:
    """The mean of the highest fiftieth of each image's values."""
    values = images[:, 0, ::3, ::3].flatten(1)
    return values.topk(values.shape[1] // 50, sorted=False).values.mean(1).view(-1, 1, 1, 1)


def _ink(images: torch.Tensor) -> torch.Tensor:
    """How much darker each pixel is than the paper around it, from 0 to 1."""
    paper = softened(functional.max_pool2d(functional.avg_pool2d(images, 2), 8))
    return (1 - images / enlarged(paper, images.shape[2:]).clamp(min=0.1)).clamp(0, 1)
