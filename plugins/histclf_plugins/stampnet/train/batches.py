"""Composes training batches on the device: crops of real pages, with stamps and decoys printed on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.stampnet.maps import CLOSE_RADIUS, radius_of
from histclf_plugins.stampnet.train.dataset import CORNERS, Mark, StampPage, stamp_weights
from ocrd_histclf.kits.stamps.crops import MARGIN
from ocrd_histclf.training.augment import Sampler, enlarged, refocused

AREA_PER_PRINT = 34_000
"""One mark is tried on each so many pixels of a crop."""
ON_STAMP, ON_FALSE_POSITIVE = 0.3, 0.4
"""The shares of crops that are taken around a real stamp and around a false alarm."""
CLOSE_UPS = 0.4
"""The share of those that are scaled as for the second look."""
INKS = (
    *((0.15, 0.75, 0.8), (0.25, 0.85, 0.85), (0.1, 0.5, 0.75), (0.2, 0.7, 0.5)),  # reds
    *((0.55, 0.7, 0.8), (0.8, 0.8, 0.7), (0.9, 0.9, 0.9), (0.9, 0.9, 0.9), (0.85, 0.87, 0.9)),  # brown and blacks
    *((0.6, 0.8, 0.3), (0.45, 0.75, 0.35), (0.85, 0.6, 0.25), (0.8, 0.75, 0.4), (0.8, 0.4, 0.55)),  # violet to green
)
"""The shares of red, green and blue that each absorbs."""
COMMON = 9
"""The first so many are also the inks of text, rubrics and woodcuts."""


@dataclass(frozen=True)
class Batch:
    pixels: Tensor
    outlines: Tensor
    """Crop, slot, corner, x and y."""
    shapes: Tensor
    present: Tensor
    """Which slots hold a stamp."""
    checked: Tensor
    """Which crops have no unmarked stamp."""


def _rotation(angle: Tensor) -> Tensor:
    return torch.stack([angle.cos(), angle.sin(), -angle.sin(), angle.cos()], dim=-1).unflatten(-1, (2, 2))


def _apply(points: Tensor, matrix: Tensor) -> Tensor:
    """`points @ matrix` for one matrix a crop, in full precision whatever torch does for products."""
    matrix = matrix.view(len(matrix), *[1] * (points.ndim - 2), 2, 2)
    return points[..., :1] * matrix[..., 0, :] + points[..., 1:] * matrix[..., 1, :]


def _each(values: Tensor) -> Tensor:
    """One value, or one for each channel, for each picture of a batch."""
    return values.view(len(values), -1, 1, 1)


class StampBatches:
    def __init__(
        self, pages: Sequence[StampPage], marks: Sequence[Mark], size: int, side: int, device: torch.device
    ) -> None:
        self.size, self.side, self.device, self.rand = size, side, device, Sampler(size, device)
        slots = max(1, *(len(page.outlines) for page in pages))
        outlines = np.zeros((len(pages), slots, CORNERS, 2), np.float32)
        shapes = np.zeros((len(pages), slots), np.int64)
        for index, page in enumerate(pages):
            for slot, outline in enumerate(page.outlines):
                outlines[index, slot], shapes[index, slot] = outline, page.shapes[slot]
        self.pages = self._tensor([page.pixels for page in pages]).permute(0, 3, 1, 2)
        self.sizes = self._tensor([page.size for page in pages]).float()
        self.outlines, self.shapes = self._tensor(outlines), self._tensor(shapes)
        self.counts = self._tensor([len(page.outlines) for page in pages])
        self.checked = self._tensor([page.checked for page in pages])
        self.stamp_odds = self._tensor(stamp_weights(pages)).float().cumsum(0)
        self.page_odds = (1.0 + self.checked).cumsum(0)
        false_positives = [
            (k, alarm.outline.mean(axis=0), radius_of(alarm.outline), (alarm.confidence / len(alarms)) ** 0.5)
            for k, alarms in enumerate(page.false_positives for page in pages)
            for alarm in alarms
        ] or [(0, np.zeros(2), 1.0, 0.0)]
        self.alarm_pages, centres, radii, odds = map(self._tensor, zip(*false_positives, strict=True))
        self.alarm_centres, self.alarm_radii, self.alarm_odds = centres.float(), radii.float(), odds.float().cumsum(0)
        self.inks = self._tensor([mark.ink for mark in marks])
        self.mark_outlines = self._tensor([mark.outline for mark in marks]).float()
        self.mark_shapes = self._tensor([mark.shape for mark in marks])
        self.is_stamp = self._tensor([mark.source in ("real", "invented") for mark in marks])
        self.needs_colour = self._tensor([mark.needs_colour for mark in marks])
        self.mark_odds = self._tensor([mark.weight for mark in marks]).float().cumsum(0)
        self.tints, self.luma = self._tensor(INKS).float(), self._tensor([0.3, 0.55, 0.15]).float()
        steps = torch.arange(self.side, device=device) + 0.5
        self.grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)[None]

    def _tensor(self, values: Sequence | np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(values)).to(self.device)

    def _spread(self, low: float, high: float) -> Tensor:
        return self.rand.uniform(math.log(low), math.log(high)).exp()

    def _draw(self, odds: Tensor) -> Tensor:
        return torch.searchsorted(odds, self.rand.uniform(0, 1) * odds[-1]).clamp(max=len(odds) - 1)

    def _angle(self, free: float, wobble: float) -> Tensor:
        """Nearly upright, but any angle in the share `free` of cases."""
        return torch.where(
            self.rand.chance(free), self.rand.uniform(-math.pi, math.pi), self.rand.uniform(-wobble, wobble)
        )

    def _clouds(self, cells: int) -> Tensor:
        return enlarged(torch.rand(self.size, 1, cells, cells, device=self.device), (self.side, self.side))

    def __call__(self) -> Batch:
        index, focus, radius, focused = self._choose()
        pixels, outlines = self._crop(index, focus, radius, focused)
        shapes = self.shapes[index]
        present = torch.arange(shapes.shape[1], device=self.device) < self.counts[index, None]
        bilevel = self.rand.chance(0.1) & ~present.any(dim=1)
        grey = bilevel | self.rand.chance(0.33)
        for _ in range(max(1, self.side**2 // AREA_PER_PRINT)):
            pixels, outline, shape, is_stamp = self._print(pixels, outlines, present, grey, bilevel)
            outlines = torch.cat([outlines, outline[:, None]], dim=1)
            shapes, present = torch.cat([shapes, shape[:, None]], dim=1), torch.cat([present, is_stamp[:, None]], dim=1)
        pixels = self._rescan(pixels, grey, bilevel).contiguous(memory_format=torch.channels_last)
        return Batch(pixels, outlines, shapes, present, self.checked[index])

    def _choose(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each crop its page, the centre and radius of a mark on it, and whether that mark is to be in view."""
        lot, alarm = self.rand.uniform(0, 1), self._draw(self.alarm_odds)
        on_stamp = (lot < ON_STAMP) & (self.stamp_odds[-1] > 0)
        on_alarm = (lot > 1 - ON_FALSE_POSITIVE) & (self.alarm_odds[-1] > 0)
        index = torch.where(on_alarm, self.alarm_pages[alarm], self._draw(self.page_odds))
        index = torch.where(on_stamp, self._draw(self.stamp_odds), index)
        stamp = self.outlines[index, (self.rand.uniform(0, 1) * self.counts[index]).long()]
        centre = torch.where(on_alarm[:, None], self.alarm_centres[alarm], stamp.mean(dim=1))
        radius = torch.where(on_alarm, self.alarm_radii[alarm], (stamp - centre[:, None]).norm(dim=-1).mean(dim=1))
        return index, centre, radius, on_stamp | on_alarm

    def _crop(self, index: Tensor, focus: Tensor, radius: Tensor, focused: Tensor) -> tuple[Tensor, Tensor]:
        """Pixels from 0 to 1, and the outlines of the pages' own stamps in them."""
        sizes, outlines = self.sizes[index], self.outlines[index]
        is_close = focused & self.rand.chance(CLOSE_UPS)
        zoom = self._spread(0.65, 1.5) * torch.where(is_close, (CLOSE_RADIUS / radius).clamp(0.5, 3), 1)
        near = focus + self.rand.uniform(-0.3, 0.3, 2) * self.side / zoom[:, None]
        centre = torch.where(focused[:, None], near, self.rand.uniform(0.12, 0.88, 2) * sizes)
        angle = self._angle(0.08, 0.06) + self.rand.chance(0.2) * self.rand.uniform(1, 4).floor() * math.pi / 2
        points = _apply(
            (self.grid - self.side / 2).expand(self.size, -1, -1, -1), _rotation(-angle) / zoom[:, None, None]
        )
        grid = (points + centre[:, None, None]) / sizes[:, None, None] * 2 - 1
        pixels = functional.grid_sample(self.pages[index].float(), grid, padding_mode="border", align_corners=False)
        beyond = (grid.abs().amax(dim=-1) > 1)[:, None]
        pixels = torch.where(beyond, _each(self.rand.uniform(-0.5, 1.5).clamp(0, 1)), pixels / 255)
        return pixels, _apply(outlines - centre[:, None, None], _rotation(angle) * zoom[:, None, None]) + self.side / 2

    def _print(
        self, pixels: Tensor, outlines: Tensor, present: Tensor, grey: Tensor, bilevel: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One more mark on each crop that has room: the pixels, its outline and shape, and whether it is a stamp."""
        index, centre = self._draw(self.mark_odds), self.rand.uniform(8, self.side - 8, 2)
        plain = self.needs_colour[index]
        radius = torch.where(self.rand.chance(0.6), self._spread(20, 60), self._spread(9, 85))
        radius = torch.where(plain, radius.clamp(min=28), radius)
        stretch = torch.stack([self._spread(0.93, 1.07), self._spread(0.93, 1.07)], dim=1) * MARGIN * radius[:, None]
        angle = self._angle(0.5, 0.2)
        outline = _apply(self.mark_outlines[index], stretch[:, :, None] * _rotation(angle)) + centre[:, None]
        grid = _apply(self.grid - centre[:, None, None], _rotation(-angle) / stretch[:, None, :])
        ink = self._degrade(self._sample(index, grid, radius), grid)
        paper, clutter = self._ground(pixels, ink)
        # On busy ground a faint stamp is invisible, the more so without colour, and would only teach guessing.
        faintest = 0.25 + 0.15 * (radius < 16) + clutter * torch.where(grey, 3.5, 2.0)
        strength = torch.where(bilevel, 1.0, torch.maximum(self._spread(0.25, 1.2), faintest))
        tint = self._tint(plain, self.is_stamp[index], bilevel) * strength[:, None]
        contrast = paper * ink.square().sum(dim=(1, 2, 3)) / ink.sum(dim=(1, 2, 3)) - 0.3 * clutter * (radius < 20)
        middles = outlines.mean(dim=2)
        reach = (outlines - middles[:, :, None]).norm(dim=-1).amax(dim=-1) + radius[:, None]
        crowded = (present & ((middles - centre[:, None]).norm(dim=-1) < 0.8 * reach)).any(dim=1)
        like_print = plain & grey & (angle.abs() < 0.1)
        used = self.rand.chance(0.7) & ~crowded & ~like_print & (contrast * tint.amax(dim=1) > 0.04)
        pixels = pixels * (1 - ink * _each(tint.clamp(0, 0.97) * used[:, None]))
        return pixels, outline, self.mark_shapes[index], used & self.is_stamp[index]

    def _ground(self, pixels: Tensor, ink: Tensor) -> tuple[Tensor, Tensor]:
        """The mean lightness under the ink, and its spread as a share of that."""
        light, weight = pixels.mean(dim=1, keepdim=True), ink / ink.sum(dim=(1, 2, 3), keepdim=True).clamp(min=1e-3)
        mean = (light * weight).sum(dim=(1, 2, 3))
        return mean, ((light - _each(mean)).square() * weight).sum(dim=(1, 2, 3)).sqrt() / mean.clamp(min=0.1)

    def _sample(self, index: Tensor, grid: Tensor, radius: Tensor) -> Tensor:
        ink = self.inks[index, None] / 255
        for limit in (38, 22, 14):  # Smoothing against aliasing: the smaller the print, the more.
            ink = torch.where(_each(radius < limit), functional.avg_pool2d(ink, 3, 1, 1), ink)
        ink = functional.grid_sample(ink, grid, align_corners=False)
        return (ink / ink.amax(dim=(1, 2, 3), keepdim=True).clamp(min=0.1)) ** _each(self._spread(0.7, 1.3))

    def _degrade(self, ink: Tensor, grid: Tensor) -> Tensor:
        """Uneven pressure, dry specks, and a side that did not print."""
        pressure = 1 - _each(self.rand.uniform(0, 1.2)) * (self._clouds(14) - 0.25).clamp(min=0)
        specks = 1 - _each(self.rand.uniform(0, 1.2)) * (self._clouds(self.side // 2) - 0.4).clamp(min=0)
        across = _apply(grid, _rotation(self._angle(1, 0)))[:, None, ..., 0]
        edge = torch.where(self.rand.chance(0.25), self.rand.uniform(0.15, 0.6), 9)
        return ink * pressure * specks * torch.sigmoid((_each(edge) - across) * 10)

    def _tint(self, plain: Tensor, is_stamp: Tensor, bilevel: Tensor) -> Tensor:
        choice = torch.where(
            plain & self.rand.chance(0.7), self.rand.uniform(COMMON, len(INKS)), self.rand.uniform(0, len(INKS))
        )
        choice = torch.where(~is_stamp & self.rand.chance(0.85), self.rand.uniform(0, COMMON), choice)
        tint = self.tints[choice.long().clamp(max=len(INKS) - 1)] + self.rand.uniform(-0.08, 0.08, 3)
        return torch.where(bilevel[:, None], 0.95, tint)

    def _rescan(self, pixels: Tensor, grey: Tensor, bilevel: Tensor) -> Tensor:
        """As another scanner would show it: grey or black and white, with its own tone, sharpness and noise."""
        mix = functional.normalize(self.rand.uniform(0.3, 1, 3) * self.luma, p=1)
        light = (pixels * _each(mix)).sum(dim=1, keepdim=True)
        paper = functional.max_pool2d(functional.avg_pool2d(light, 4), 9, 1, 4)
        relative = light / enlarged(paper, light.shape[2:]).clamp(min=0.2)
        cut = torch.sigmoid((relative - _each(self.rand.uniform(0.68, 0.85))) * _each(self.rand.uniform(12, 40)))
        pixels = light + (pixels - light) * _each(self._spread(0.6, 1.4) * ~grey)
        cast = 1 + self.rand.uniform(-0.08, 0.08, 3) * ~grey[:, None]
        pixels = pixels.clamp(min=0) ** _each(self._spread(0.7, 1.6)) * _each(
            cast * self.rand.uniform(0.75, 1.2)[:, None]
        )
        pixels = torch.where(_each(bilevel), cut, pixels)
        pixels = refocused(pixels, _each(self.rand.uniform(-0.7, 0.8)))
        noise = torch.randn_like(light) * _each(self.rand.uniform(-0.01, 0.025).clamp(min=0))
        return 255 * (pixels + noise).clamp(0, 1)
