"""Random changes to batches of rows (rows, 1, height, width), with paper at 0 and ink at 1."""

import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.reader.train.lines import MARGIN


def _each(like: Tensor, low: float, high: float, chance: float = 1.0) -> Tensor:
    """For each row a number between `low` and `high`, or with 1 - `chance` a zero."""
    values = torch.empty(len(like), 1, 1, 1, device=like.device).uniform_(low, high)
    return values if chance >= 1 else values * (torch.rand_like(values) < chance)


def _field(like: Tensor, size: tuple[int, int], rows: int, every: int, channels: int = 1) -> Tensor:
    """Smooth noise, drawn in `rows` rows and in every so many columns."""
    coarse = torch.randn(len(like), channels, rows, size[1] // every + 2, device=like.device)
    return functional.interpolate(coarse, size, mode="bilinear", align_corners=True)


def distort(source: Tensor, zoom: Tensor, stretch: Tensor, width: int, strength: float) -> Tensor:
    """Scales, slants, shifts and bends each row, and cuts it to `width` and to its height without margins."""
    height = source.shape[2] - 2 * MARGIN
    x = torch.arange(width, device=source.device) + 0.5
    y = torch.arange(height, device=source.device)[:, None] - (height - 1) / 2
    shift, swell, slant = (strength * _field(source, (1, width), 1, 320, channels=3)).split(1, dim=1)
    tremor = _field(source, (height, width), 4, 14, channels=2) * _each(source, 0, 1.3 * strength, 0.7)
    wave = _field(source, (1, width), 1, 60) * _each(source, 0, 1.6 * strength, 0.5)
    slant = (slant * 0.5 + _each(source, -strength, strength)) * _each(source, 0, 0.45, 0.7)
    across = (x + slant * y + tremor[:, :1]) * (2 / source.shape[3] / stretch).view(-1, 1, 1, 1) - 1
    down = (y * (1 + 0.05 * swell) + (2.0 * shift + wave) + tremor[:, 1:]) * (2 / source.shape[2] / zoom).view(
        -1, 1, 1, 1
    )
    return functional.grid_sample(source, torch.stack([across[:, 0], down[:, 0]], -1), "bicubic", align_corners=False)


def wear(images: Tensor, strength: float) -> Tensor:
    """Changes the pen, the paper and the scanner."""
    if not strength:
        return images
    images = _scanner(_paper(_pen(images, strength), strength), strength)
    return _hidden(images, strength).clamp_(-0.3, 1.2)


def _blurred(images: Tensor) -> Tensor:
    return functional.avg_pool2d(images, 3, 1, 1)


def _pen(images: Tensor, strength: float) -> Tensor:
    weight = _each(images, -0.5 * strength, 0.6 * strength, 0.6)
    sign = torch.where(weight < 0, -1.0, 1.0)
    images = images.lerp(functional.max_pool2d(images * sign, 3, 1, 1) * sign, weight.abs())
    fading = _field(images, images.shape[2:], 3, 24) * _each(images, 0, 0.35 * strength, 0.5)
    return images * (fading + (_each(images, -0.2, 0.25) * strength - 0.4 * weight)).exp_()


def _paper(images: Tensor, strength: float) -> Tensor:
    verso = _blurred(images).roll((1, images.shape[2] // 5), (0, 2)).flip(3)
    images = images.addcmul(verso * (1 - images), _each(images, 0, 0.4 * strength, 0.2))
    images = images.addcmul(_field(images, images.shape[2:], 3, 40), _each(images, 0, 0.12 * strength, 0.5))
    course = _field(images, (1, images.shape[3]), 1, 500) + _each(images, -0.5, 1.2) * images.shape[2]
    rule = (1.2 - (torch.arange(images.shape[2], device=images.device)[:, None] - course).abs()).relu_()
    return images.addcmul(rule * (1 - images), _each(images, 0.2, 0.8, 0.15 * strength))


def _scanner(images: Tensor, strength: float) -> Tensor:
    """Below zero the blur sharpens: most scans are sharper than the shrunken pages that are trained on."""
    images = images.lerp(_blurred(images), _each(images, -1.0, 1.0, 0.7 * strength))
    images = images.lerp(_blurred(images), _each(images, 0.5, 1.0, 0.08 * strength))
    images = images.addcmul(torch.randn_like(images), _each(images, 0, 0.09 * strength, 0.5))
    bitonal = ((images - _each(images, 0.3, 0.55)) * _each(images, 8, 24)).sigmoid_()
    return images.lerp(bitonal, _each(images, 1, 1, 0.1 * strength))


def _hidden(images: Tensor, strength: float) -> Tensor:
    """Blanks out patches smaller than a letter, so that the network learns to use their neighbours."""
    cells = torch.rand(len(images), 1, 2, images.shape[3] // 7, device=images.device)
    kept = (cells >= _each(images, 0, 0.08 * strength, 0.5)).float()
    return images * functional.interpolate(kept, images.shape[2:])
