"""What age, cameras, microfilm and bitonal scanners do to a page."""

import torch
from torch.nn import functional


def wear(images: torch.Tensor) -> torch.Tensor:
    """A batch of grey windows from 0 to 1, each worn in its own way."""
    count, _, side, _ = images.shape

    def between(low: float, high: float) -> torch.Tensor:
        return torch.empty(count, 1, 1, 1, device=images.device).uniform_(low, high)

    def sometimes(chance: float) -> torch.Tensor:
        return (between(0, 1) < chance).float()

    def clouds(cells: int) -> torch.Tensor:
        coarse = torch.randn(count, 1, cells, cells, device=images.device)
        return functional.interpolate(coarse, (side, side), mode="bilinear")

    ink = _ink(images)
    contrast = _peak(ink).clamp(min=0.25)
    verso = _blur(ink / contrast).clamp(max=1).flip(3).roll(1, 0) * contrast
    images = images * (1 - verso * sometimes(0.3) * between(0.1, 0.55) * (1 + 0.3 * clouds(12)))
    bolder = -functional.max_pool2d(-images, 3, 1, 1)
    images = torch.lerp(images, bolder, sometimes(0.15) * between(0, 0.7))
    speckled = _ink(images) / contrast + clouds(side // 2) * between(0, 0.1)
    images = torch.lerp(images, torch.sigmoid((between(0.25, 0.5) - speckled) * between(10, 25)), sometimes(0.13))
    images = torch.lerp(images, _blur(images), sometimes(0.4) * between(-0.7, 1))
    images = images.clamp(1e-3, 1) ** torch.exp(sometimes(0.6) * between(-0.4, 0.6))
    images = images * (1 + sometimes(0.3) * (between(0, 0.12) * clouds(4) + between(0, 0.04) * clouds(24)))
    paper = _peak(images).clamp(min=0.3)
    white = torch.lerp(paper, between(0.5, 1.03), sometimes(0.6))
    black = sometimes(0.4) * between(-0.2, 0.45) * white
    images = black + images / paper * (white - black)
    images = images + torch.randn_like(images) * sometimes(0.3) * between(0, 0.06) * contrast
    return torch.lerp(images, 1 - images, sometimes(0.02)).clamp(0, 1)


def _peak(images: torch.Tensor) -> torch.Tensor:
    """The mean of the highest fiftieth of each image's values."""
    values = images[:, 0, ::3, ::3].flatten(1)
    return values.topk(values.shape[1] // 50, sorted=False).values.mean(1).view(-1, 1, 1, 1)


def _blur(images: torch.Tensor) -> torch.Tensor:
    return functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)


def _ink(images: torch.Tensor) -> torch.Tensor:
    """How much darker each pixel is than the paper around it, from 0 to 1."""
    paper = _blur(functional.max_pool2d(functional.avg_pool2d(images, 2), 8))
    return (1 - images / functional.interpolate(paper, images.shape[2:], mode="bilinear").clamp(min=0.1)).clamp(0, 1)
