"""Random changes to batches of rows (rows, 1, height, width), with paper at 0 and ink at 1."""

import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.reader.train.dataset import MARGIN
from ocrd_histclf.training.augment import Sampler, grainy, refocused, softened, verso


def _noise(rand: Sampler, rows: int, every: int, channels: int = 1) -> Tensor:
    """Drawn in `rows` rows and in every so many columns."""
    return rand.noise(rows, rand.size[1] // every + 2, channels)


def distort(source: Tensor, zoom: Tensor, stretch: Tensor, width: int, strength: float) -> Tensor:
    """Scales, slants, shifts and bends each row, and cuts it to `width` and to its height without margins."""
    height = source.shape[2] - 2 * MARGIN
    rand = Sampler(len(source), source.device, (height, width))
    x = torch.arange(width, device=source.device) + 0.5
    y = torch.arange(height, device=source.device)[:, None] - (height - 1) / 2
    shift, swell, slant = (strength * _noise(rand, 1, 320, channels=3)).split(1, dim=1)
    tremor = _noise(rand, 4, 14, channels=2) * rand.sometimes(0.7, 0, 1.3 * strength)
    wave = _noise(rand, 1, 60) * rand.sometimes(0.5, 0, 1.6 * strength)
    slant = (slant * 0.5 + rand.uniform(-strength, strength)) * rand.sometimes(0.7, 0, 0.45)
    across = (x + slant * y + tremor[:, :1])[:, 0] * (2 / source.shape[3] / stretch).view(-1, 1, 1) - 1
    down = (y * (1 + 0.05 * swell) + (2.0 * shift + wave) + tremor[:, 1:])[:, 0]
    down *= (2 / source.shape[2] / zoom).view(-1, 1, 1)
    return functional.grid_sample(source, torch.stack([across, down], -1), "bicubic", align_corners=False)


def degrade(images: Tensor, strength: float) -> Tensor:
    """Changes the pen, the paper and the scanner."""
    if not strength:
        return images
    for step in (_pen, _paper, _scanner, _hidden):
        images = step(images, Sampler.of(images), strength)
    return images.clamp_(-0.3, 1.2)


def _pen(images: Tensor, rand: Sampler, strength: float) -> Tensor:
    weight = rand.sometimes(0.6, -0.5 * strength, 0.6 * strength)
    sign = torch.where(weight < 0, -1.0, 1.0)
    images = images.lerp(functional.max_pool2d(images * sign, 3, 1, 1) * sign, weight.abs())
    fading = _noise(rand, 3, 24) * rand.sometimes(0.5, 0, 0.35 * strength)
    return images * (fading + (rand.uniform(-0.2, 0.25) * strength - 0.4 * weight)).exp_()


def _paper(images: Tensor, rand: Sampler, strength: float) -> Tensor:
    height = images.shape[2]
    behind = verso(softened(images)).roll(height // 5, 2)
    images = images.addcmul(behind * (1 - images), rand.sometimes(0.2, 0, 0.4 * strength))
    images = images.addcmul(_noise(rand, 3, 40), rand.sometimes(0.5, 0, 0.12 * strength))
    curve = _noise(rand, 1, 500) + rand.uniform(-0.5, 1.2) * height
    rule = (1.2 - (torch.arange(height, device=images.device)[:, None] - curve).abs()).relu_()
    return images.addcmul(rule * (1 - images), rand.sometimes(0.15 * strength, 0.2, 0.8))


def _scanner(images: Tensor, rand: Sampler, strength: float) -> Tensor:
    """It may sharpen: most scans are sharper than the shrunken pages that are trained on."""
    images = refocused(images, rand.sometimes(0.7 * strength, -1.0, 1.0))
    images = refocused(images, rand.sometimes(0.08 * strength, 0.5, 1.0))
    images = grainy(images, rand.sometimes(0.5, 0, 0.09 * strength))
    bitonal = ((images - rand.uniform(0.3, 0.55)) * rand.uniform(8, 24)).sigmoid_()
    return images.lerp(bitonal, rand.sometimes(0.1 * strength))


def _hidden(images: Tensor, rand: Sampler, strength: float) -> Tensor:
    """Blanks out patches smaller than a letter, so that the network learns to use their neighbours."""
    cells = torch.rand(len(images), 1, 2, images.shape[3] // 7, device=images.device)
    kept = (cells >= rand.sometimes(0.5, 0, 0.08 * strength)).float()
    return images * functional.interpolate(kept, rand.size)
