"""Augmentation of windows: ageing, and the effects of cameras, microfilm and bitonal scanners."""

import torch
from torch.nn import functional

from ocrd_histclf.training.augment import Sampler, enlarged, grainy, refocused, softened, verso


def degrade(images: torch.Tensor) -> torch.Tensor:
    """A batch of grey windows from 0 to 1, each degraded in its own way."""
    rand, ink, half = Sampler.of(images), _ink(images), images.shape[2] // 2
    contrast = _peak(ink).clamp(min=0.25)
    behind = verso(softened(ink / contrast).clamp(max=1)) * contrast
    images = images * (1 - behind * rand.sometimes(0.3, 0.1, 0.55) * (1 + 0.3 * rand.noise(12, 12)))
    bolder = -functional.max_pool2d(-images, 3, 1, 1)
    images = images.lerp(bolder, rand.sometimes(0.15, 0, 0.7))
    speckled = _ink(images) / contrast + rand.noise(half, half) * rand.uniform(0, 0.1)
    images = images.lerp(((rand.uniform(0.25, 0.5) - speckled) * rand.uniform(10, 25)).sigmoid(), rand.sometimes(0.13))
    images = refocused(images, rand.sometimes(0.4, -0.7, 1)).clamp(1e-3, 1) ** rand.sometimes(0.6, -0.4, 0.6).exp()
    light = rand.uniform(0, 0.12) * rand.noise(4, 4) + rand.uniform(0, 0.04) * rand.noise(24, 24)
    images = images * (1 + rand.sometimes(0.3) * light)
    paper = _peak(images).clamp(min=0.3)
    white = paper.lerp(rand.uniform(0.5, 1.03), rand.sometimes(0.6))
    black = rand.sometimes(0.4, -0.2, 0.45) * white
    images = grainy(black + images / paper * (white - black), rand.sometimes(0.3, 0, 0.06) * contrast)
    return images.lerp(1 - images, rand.sometimes(0.02)).clamp(0, 1)


def _peak(images: torch.Tensor) -> torch.Tensor:
    """The mean of the highest fiftieth of each image's values."""
    values = images[:, 0, ::3, ::3].flatten(1)
    return values.topk(values.shape[1] // 50, sorted=False).values.mean(1).view(-1, 1, 1, 1)


def _ink(images: torch.Tensor) -> torch.Tensor:
    """How much darker each pixel is than the paper around it, from 0 to 1."""
    paper = softened(functional.max_pool2d(functional.avg_pool2d(images, 2), 8))
    return (1 - images / enlarged(paper, images.shape[2:]).clamp(min=0.1)).clamp(0, 1)
