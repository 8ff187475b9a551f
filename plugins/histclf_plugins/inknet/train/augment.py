"""Augmentation of crops on the device: ageing and scanner effects. Each step changes the batch in place."""

from functools import cache
from math import pi

import torch
from scipy.fft import dct
from torch import Tensor
from torch.nn import functional

from histclf_plugins.inknet.inference import CELL, SHALLOWEST
from histclf_plugins.inknet.train.crops import Crops
from ocrd_histclf.training.augment import Sampler, enlarged, softened

BLUR_RADIUS = 7


def luminance(image: Tensor) -> Tensor:
    return 0.299 * image[:, :1] + 0.587 * image[:, 1:2] + 0.114 * image[:, 2:]


def noise(rand: Sampler, width: int, height: int | None = None) -> Tensor:
    """Random values of about unit spread that change over so many pixels."""
    return rand.noise(rand.size[0] // (height or width) + 2, rand.size[1] // width + 2)


def clouds(rand: Sampler) -> Tensor:
    """Noise with large shapes and ragged outlines."""
    return noise(rand, 128) + rand.uniform(0.1, 0.8) * noise(rand, 32) + rand.uniform(0, 0.3) * noise(rand, 7)


def blurred(maps: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian blur with its own `sigma` for each crop."""
    taps = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1, device=maps.device)
    kernels = (-0.5 * (taps / sigma.clamp(min=0.1)) ** 2).softmax(-1).repeat_interleave(maps.shape[1], dim=0)
    planes = functional.pad(maps, [BLUR_RADIUS] * 4, mode="replicate").flatten(0, 1)[None]
    for kernel in (kernels, kernels.transpose(2, 3)):
        planes = functional.conv2d(planes, kernel, groups=len(kernels))
    return planes.view(maps.shape)


def beyond_edge(crops: Crops, rand: Sampler) -> Tensor:
    """Each pixel's signed distance past a random line that runs roughly along one side of the crop."""
    x, y = crops.axes()
    angle = rand.uniform(0, 4).floor() * pi / 2 + rand.uniform(-0.05, 0.05)
    return x * angle.cos() + y * angle.sin() - rand.uniform(-0.35, 0.48) * x.shape[-1]


def darken(crops: Crops, rand: Sampler, amount: Tensor) -> None:
    """Absorb light, in a hue between grey and brown."""
    brown = rand.uniform(-0.05, 0.3)
    crops.image = crops.image * (1 - amount * torch.cat([1 - brown, 1 + 0 * brown, 1 + brown], dim=1)).clamp(0.02, 2)


def separate(crops: Crops) -> tuple[Tensor, Tensor, Tensor]:
    """The bare paper, the surroundings of the ink from 0 to 1, and the ink's density, which is about 1 in a stroke."""
    near = softened(functional.max_pool2d(crops.mask, 7, 1, 3))
    weight = 1.001 - near
    sums = functional.avg_pool2d(torch.cat([crops.image * weight, weight], dim=1), 8)
    sums = functional.avg_pool2d(sums, 7, 1, 3)
    paper = enlarged(sums[:, :3] / sums[:, 3:], near.shape[2:])
    density = (1 - luminance(crops.image) / (luminance(paper) + 0.01)) * near / crops.depth
    return paper, near, torch.maximum(density, 0.5 * crops.mask).clamp(0, 1.1)


def erase(crops: Crops, rand: Sampler, paper: Tensor, near: Tensor) -> None:
    """Leave part of the crop unwritten, so that show-through also appears with no ink beside it."""
    gone = rand.sometimes(0.15) * (beyond_edge(crops, rand) + rand.uniform(0, 120) > 0)
    crops.image, crops.mask = torch.lerp(crops.image, paper, gone * near), crops.mask * (1 - gone)


def rubricate(crops: Crops, rand: Sampler, paper: Tensor, near: Tensor) -> None:
    """Turn bands of the writing red, blue or another colour."""
    kept = rand.uniform(0, 0.8, channels=3)
    red = torch.cat([rand.uniform(0.5, 0.95), rand.uniform(0.1, 0.35, channels=2)], dim=1)
    band = rand.sometimes(0.12) * (4 * noise(rand, 256, 64)).clamp(0, 1)
    crops.image = torch.lerp(crops.image, paper, band * near * torch.lerp(kept * 0.8, red, rand.sometimes(0.6)))


def rule(crops: Crops, rand: Sampler) -> None:
    """Draw a line of a table or a frame, which is ink although it is as straight as the edge of the leaf."""
    distance = (beyond_edge(crops, rand) + 0.3 * noise(rand, 16)).abs()
    line = rand.sometimes(0.08) * (crops.depth > 0.3) * (0.5 + 5 ** rand.uniform(-0.2, 1) - distance).clamp(0, 1)
    darken(crops, rand, line * (1 - crops.mask) * crops.depth * rand.uniform(0.7, 1) * (1 + 0.1 * noise(rand, 3)))
    crops.mask = torch.maximum(crops.mask, line)


def show_through(crops: Crops, rand: Sampler, density: Tensor) -> None:
    """Mirror writing from the back of the leaf: the darker it is, the more it has spread."""
    side = density.shape[-1]
    verso = torch.lerp(density.roll(1, 0), density, rand.sometimes(0.6))
    verso = verso.flip(3).roll(torch.randint(side, (2,)).tolist(), (2, 3))
    strength = rand.uniform(0.2, 0.95)
    spread = rand.uniform(0, 1) ** 2.5 * 3 + 0.3 + 1.1 * strength**2
    soaked = rand.sometimes(0.4) * (clouds(rand) * 0.5 + rand.uniform(0.2, 1)).clamp(0, 1)
    blots = ((blurred(verso, spread + 2) - rand.uniform(0, 0.2)) * rand.uniform(1.4, 3.2)).clamp(0, 1)
    layer = torch.lerp(blurred(verso, spread), blots, soaked) * (1 - rand.sometimes(0.4) * 0.7 * density)
    uneven = 1 + rand.uniform(0, 0.35) * clouds(rand) + rand.uniform(0, 0.3) * noise(rand, 2)
    darken(crops, rand, rand.sometimes(0.6) * crops.depth * (strength * layer * uneven).clamp(0, 0.9))


def halo(crops: Crops, rand: Sampler, density: Tensor) -> None:
    """Ink that has crept into the paper around its strokes."""
    glow = blurred(density, rand.uniform(2, 6)) * (1 + 0.5 * clouds(rand)).clamp(0, 1.8)
    darken(crops, rand, rand.sometimes(0.2, 0.1, 0.8) * crops.depth * glow)


def fade(crops: Crops, rand: Sampler, paper: Tensor) -> None:
    """Weaken the whole page, or patches of it."""
    overall = 1 - rand.sometimes(0.3, 0, 0.8) * (crops.depth > 0.3)
    patches = 1 - rand.sometimes(0.25, 0.3, 0.8) * (0.5 + 1.5 * clouds(rand)).clamp(0, 1)
    crops.image, crops.depth = torch.lerp(paper, crops.image, overall * patches), crops.depth * overall


def stain(crops: Crops, rand: Sampler) -> None:
    """Water stains with their tide lines, and foxing."""
    level = (clouds(rand) - rand.uniform(0, 1.2)) * 30 ** rand.uniform(0, 1)
    water = level.sigmoid() * (1 + 0.15 * noise(rand, 5)) + rand.uniform(0, 0.6) * (-level.square() / 2).exp()
    spots = (noise(rand, 20) + 0.35 * noise(rand, 5) - rand.uniform(1.2, 2.2)).clamp(0, 0.6)
    amount = rand.sometimes(0.35, 0.05, 0.6) * water + rand.sometimes(0.2, 0.3, 1) * spots
    darken(crops, rand, amount.clamp(max=0.75) * crops.depth.sqrt())


def fibres(crops: Crops, rand: Sampler) -> None:
    """The grain of laid paper, parchment or papyrus."""
    grains = ((48, 2), (2, 48), (96, 7), (7, 96), (3, 3))
    grain = sum(rand.uniform(0, 1) ** 2 * noise(rand, *size) for size in grains)
    darken(crops, rand, rand.sometimes(0.25, 0.02, 0.2) * crops.depth * grain)


def gutter(crops: Crops, rand: Sampler) -> None:
    """The fold of an opening, in its shadow."""
    distance = (beyond_edge(crops, rand) + noise(rand, 64)).abs()
    shadow = rand.uniform(0.15, 0.6) * (-distance / rand.uniform(6, 70)).exp()
    crease = rand.uniform(0, 0.6) * (-distance / rand.uniform(1, 6)).exp() * (1 + 0.3 * noise(rand, 24))
    darken(crops, rand, rand.sometimes(0.1) * (shadow + crease).clamp(0, 0.95))


def margin(crops: Crops, rand: Sampler, paper: Tensor) -> None:
    """End the leaf: the edges of the leaves below it, then the scanner's bed, mostly dark."""
    distance = beyond_edge(crops, rand) + rand.uniform(0, 1) ** 3 * 14 * clouds(rand)
    leaves: Tensor = sum((distance * 2 * pi / rand.uniform(3, 30) + noise(rand, 64)).sin() for _ in range(3))
    edges = paper * rand.uniform(0.4, 1) * (1 - rand.uniform(0.05, 0.4) * leaves.clamp(min=-0.3)).clamp(min=0.1)
    tone = torch.lerp(rand.uniform(0, 1), rand.uniform(0, 0.2), rand.sometimes(0.65))
    cloth = rand.uniform(0, 0.15) * noise(rand, 2) + rand.uniform(0, 0.15) * clouds(rand)
    bed = tone * (rand.uniform(0.85, 1.15, channels=3) + cloth)
    sharpness = rand.uniform(0.4, 2)
    block = rand.uniform(-50, 90).clamp(min=0)
    outside = torch.lerp(edges, bed, ((distance - block) * sharpness).sigmoid())
    cut = rand.sometimes(0.2) * (distance * sharpness).sigmoid()
    crops.image, crops.mask = torch.lerp(crops.image, outside, cut), crops.mask * (1 - cut)


def light(crops: Crops, rand: Sampler) -> None:
    """Uneven light, a tone curve, and the scanner's colours."""
    gamma = 1.7 ** (rand.uniform(-1, 1) * rand.sometimes(0.7))
    image = crops.image.clamp(1e-3, 1) ** gamma
    crops.depth = 1 - (1 - crops.depth.clamp(max=0.99)) ** gamma
    grey = luminance(image)
    image = torch.lerp(grey, image, (1 - rand.sometimes(0.3)) * rand.uniform(0.4, 1.4))
    cast = 1 + rand.sometimes(0.5) * rand.uniform(-0.08, 0.08, channels=3)
    brightest = functional.avg_pool2d(grey, 16).amax(dim=(2, 3), keepdim=True).clamp(min=0.3)
    exposure = torch.lerp(rand.uniform(0.85, 1.1), rand.uniform(0.45, 1.08) / brightest, rand.sometimes(0.6))
    crops.image = (image * cast * exposure * (1 + rand.uniform(0, 0.12) * noise(rand, 160))).clamp(0, 1)


@cache
def _cosines(device: torch.device) -> tuple[Tensor, Tensor]:
    """The DCT of an 8 x 8 block as a 1 x 1 convolution, and a quantisation step for each frequency."""
    basis = torch.tensor(dct(torch.eye(8).numpy(), norm="ortho", axis=0)).contiguous()
    steps = 10 + 7 * (torch.arange(8) + torch.arange(8)[:, None])
    return torch.kron(basis, basis)[:, :, None, None].to(device), steps.view(1, 64, 1, 1).to(device)


def jpeg(grey: Tensor, coarseness: Tensor) -> Tensor:
    basis, steps = _cosines(grey.device)
    steps = steps * coarseness + 1e-3
    spectrum = (functional.conv2d(functional.pixel_unshuffle(grey, 8), basis) / steps).round() * steps
    return functional.pixel_shuffle(functional.conv_transpose2d(spectrum, basis), 8)


def capture(crops: Crops, rand: Sampler) -> list[Tensor]:
    """The network's inputs: the crops through a lens, a sensor and JPEG, some of them bitonal."""
    bitonal = rand.sometimes(0.02)
    image = torch.lerp(crops.image, 1 - crops.mask, bitonal)
    depth = torch.lerp(crops.depth, torch.ones_like(bitonal), bitonal)
    grey = 255 * luminance(image)
    soft = blurred(grey, rand.uniform(0.5, 1.6))
    grey = torch.lerp(grey, soft, rand.sometimes(0.33) - rand.sometimes(0.25, 0, 1.5))
    grain = torch.lerp(torch.randn_like(grey), noise(rand, 2), rand.uniform(0, 1))
    grey = jpeg(grey + 18 * depth * rand.uniform(0, 1) ** 2 * grain, rand.sometimes(0.35, 0.1, 1.2))
    # The depth is an estimate, and a darker stamp or heading elsewhere on the page raises it.
    depth = depth * rand.uniform(0.85, 1.15) * (1 + rand.sometimes(0.12, 0, 1.5))
    return [grey.round().clamp(0, 255), 255 * functional.avg_pool2d(image, CELL), depth.clamp(SHALLOWEST, 1)]


def degraded(crops: Crops) -> list[Tensor]:
    """Grey pixels, cell colours, ink depths, and the masks to learn."""
    rand, (paper, near, density) = Sampler.of(crops.image), separate(crops)
    rubricate(crops, rand, paper, near)
    halo(crops, rand, density)
    erase(crops, rand, paper, near)
    rule(crops, rand)
    show_through(crops, rand, density)
    fade(crops, rand, paper)
    stain(crops, rand)
    fibres(crops, rand)
    gutter(crops, rand)
    margin(crops, rand, paper)
    light(crops, rand)
    return [*capture(crops, rand), crops.mask]
