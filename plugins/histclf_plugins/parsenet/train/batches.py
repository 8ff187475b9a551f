"""Draws windows from pages that stay on the device, and works out the true maps for each window."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from histclf_plugins.parsenet.maps import INSET, STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.train.augment import degrade
from histclf_plugins.parsenet.train.examples import KNOTS, LABEL_STRIDE, LINE_UNIT, Example, Flag
from ocrd_histclf.training.augment import places

TOO_SMALL = 5.5
"""Lines thinner than this many input pixels teach only where writing is and how large."""


class Batch(NamedTuple):
    images: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor


class Windows:
    """An endless series of batches. `shares` says how often each example is drawn."""

    def __init__(
        self, examples: Sequence[Example], shares: np.ndarray, count: int, side: int, device: torch.device, seed: int
    ) -> None:
        self.shares, self.count, self.side, self.device = shares / shares.sum(), count, side, device
        self.examples, self.rng = examples, np.random.default_rng(seed)
        self.pixels = [torch.from_numpy(item.pixels).to(device) for item in examples]
        self.labels = [torch.from_numpy(item.labels).to(device) for item in examples]
        self.first_line = np.cumsum([0, *(len(item.spans) for item in examples)])
        # Row 0 stands for "no line".
        spans = np.concatenate([np.array([[0, 1, 1, 0]], np.float32), *(item.spans for item in examples)])
        curves = np.concatenate([np.zeros((1, KNOTS, 4), np.float32), *(item.curves for item in examples)])
        self.spans = torch.from_numpy(spans).to(device).T.contiguous()
        self.curves = torch.from_numpy(curves).to(device).view(-1, 4).T.contiguous()

    def __iter__(self) -> Iterator[Batch]:
        while True:
            batch = self.draw()
            yield batch._replace(images=degrade(batch.images))

    def draw(self) -> Batch:
        chosen = self.rng.choice(len(self.examples), self.count, p=self.shares)
        views = np.array([self._view(self.examples[index]) for index in chosen], np.float32)
        matrices = torch.from_numpy(views).to(self.device, non_blocking=True)
        first = torch.from_numpy(self.first_line[chosen]).to(self.device, non_blocking=True).view(-1, 1, 1)
        fine, coarse = (places(matrices, (self.side, self.side), stride) for stride in (1, STRIDE))
        images = [self._pixels(index, view, grid) for index, view, grid in zip(chosen, views, fine, strict=True)]
        labels = torch.cat([self._labels(index, grid) for index, grid in zip(chosen, coarse, strict=True)])[:, 0].long()
        number = labels // LINE_UNIT
        lines = torch.where(number > 0, number + first, 0)
        batch = Batch(torch.cat(images) / 255, *self._targets(labels, lines, coarse, matrices))
        if self.rng.random() < self.count / 40:
            _turn_first(batch, self.rng.choice([1, -1]))
        return batch

    def _view(self, item: Example) -> np.ndarray:
        """The affine map from a window, with its origin in the middle, to the page."""
        rng = self.rng
        usual = rng.random() < (0.8 if len(item.spans) else 0.3)
        wanted = THICKNESS * np.exp(rng.normal(0.03, 0.23) if usual else rng.uniform(-1.6, 1.3))
        step = item.thickness / wanted
        angle = np.radians(rng.normal(0, 1.2) if rng.random() < 0.9 else rng.uniform(-20, 20))
        angle += np.pi * (rng.random() < 0.01)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = step * turn @ [[np.exp(rng.normal(0, 0.12)), rng.normal(0, 0.03)], [0, 1]]
        size = np.array(item.pixels.shape[::-1])
        centre = rng.uniform(0, size)
        if len(item.spans) and rng.random() < 0.5:
            line = rng.integers(len(item.spans))
            centre = np.array([item.spans[line, rng.integers(2)], item.curves[line, 0, 0]])
            centre += rng.uniform(-0.4, 0.4, 2) * step * self.side
        margin = np.minimum(0.45 * step * self.side, size / 2)
        return np.column_stack([linear, np.clip(centre, margin, size - margin)])

    def _pixels(self, index: int, view: np.ndarray, grid: torch.Tensor) -> torch.Tensor:
        page = self.pixels[index][None, None].float()
        factor = max(1, min(int(np.hypot(*view[:, 1]) + 0.2), *page.shape[2:]))
        page = functional.avg_pool2d(page, factor) if factor > 1 else page
        return _sample(page, grid, factor, "bilinear", "border" if self.rng.random() < 0.7 else "zeros")

    def _labels(self, index: int, grid: torch.Tensor) -> torch.Tensor:
        return _sample(self.labels[index][None, None].float(), grid, LABEL_STRIDE, "nearest", "zeros")

    def _targets(
        self, labels: torch.Tensor, lines: torch.Tensor, grid: torch.Tensor, matrices: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        x, y = grid.unbind(-1)
        left, right, size, has_baseline = self.spans[:, lines]
        place = ((x - left) / (right - left)).clamp(0, 1 - 1e-4) * (KNOTS - 1)
        knot = lines * KNOTS + place.long()
        middle, top, bottom, baseline = torch.lerp(self.curves[:, knot], self.curves[:, knot + 1], place.frac())
        step = matrices[:, 1, 1].view(-1, 1, 1)
        upright, step = step > 0, step.abs()
        inside, off_middle = lines > 0, (y - middle).abs()
        from_end, inset = torch.minimum(x - left, right - x), torch.minimum(INSET * size, (right - left) / 4)
        core = ((torch.maximum(0.19 * size, 1.1 * step) - off_middle) / (STRIDE * step) + 0.5).clamp(0, 1)
        above, below = (torch.maximum(gap, 0.1 * size) / step for gap in (middle - top, bottom - middle))

        def flagged(flag: Flag) -> torch.Tensor:
            return labels & int(flag) > 0

        known = 1 - flagged(Flag.UNKNOWN).float()
        legible = known * (~inside | (size > TOO_SMALL * step))
        # A short line counts as much as a long one in the end, so its few cells weigh more.
        stress = 1 + 1.5 * inside * (from_end < size)
        measured = inside * (off_middle < 0.35 * size) * (from_end > 0) * stress
        maps = {
            Map.CORE: (core * inside * (from_end > inset), legible * stress),
            Map.END: (inside & (from_end < inset) & (off_middle < 0.3 * size), legible),
            Map.TEXT: (inside & (from_end > 0), known),
            Map.BORDER: (flagged(Flag.BORDER), known),
            Map.PICTURE: (flagged(Flag.PICTURE), known * ~flagged(Flag.MAYBE_PICTURE)),
            Map.UPWARD: (flagged(Flag.UPWARD), known * upright),
            Map.DOWNWARD: (flagged(Flag.DOWNWARD), known * upright),
            Map.ABOVE: (torch.log(above * (2 / THICKNESS)), measured * upright),
            Map.BELOW: (torch.log(below * (2 / THICKNESS)), measured * upright),
            Map.SIZE: (torch.log(size / (step * THICKNESS)), inside),
            Map.BASELINE: ((baseline - middle) / size, measured * upright * (0.05 + has_baseline)),
        }
        targets, weights = (torch.stack([maps[name][part].float() for name in Map], dim=1) for part in (0, 1))
        return targets, weights


def _sample(page: torch.Tensor, grid: torch.Tensor, stride: int, mode: str, padding: str) -> torch.Tensor:
    scaled = torch.stack([grid[..., axis] * (2 / (stride * page.shape[3 - axis])) for axis in (0, 1)], dim=-1)
    return functional.grid_sample(page, scaled[None] - 1, mode, padding, align_corners=False)


def _turn_first(batch: Batch, quarters: int) -> None:
    """Lay the first window on its side: it then has no lines, but writing that runs up or down."""
    for tensor in batch:
        tensor[0] = tensor[0].rot90(int(quarters), (1, 2)).clone()
    targets, weights = batch.targets[0], batch.weights[0]
    writing = targets[Map.TEXT].clone()
    weights *= 1 - torch.maximum(targets[Map.UPWARD], targets[Map.DOWNWARD])
    targets[: Map.PICTURE] = 0
    targets[Map.UPWARD if quarters > 0 else Map.DOWNWARD] = writing
    for name in (Map.BORDER, Map.ABOVE, Map.BELOW, Map.BASELINE):
        weights[name] = 0
