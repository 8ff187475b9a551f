"""Batches of rows, each of several lines end to end, so that no work is spent on padding."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from histclf_plugins.reader.architecture import FRAME
from histclf_plugins.reader.train.augment import degrade, distort
from histclf_plugins.reader.train.dataset import Sample, Settings
from ocrd_histclf.api import InputError
from ocrd_histclf.kits.line_images import INK, PAPER

GAP = 12, 48
LEAST_STRETCH = 0.66
LEAST_ROOM = 128
"""A row with less room than this is full."""


class Batch(NamedTuple):
    images: Tensor
    targets: Tensor
    """(rows, longest), padded with 0."""
    lengths: np.ndarray
    either_s: Tensor
    """(rows, frames): true where the text has s for the long s too."""


def chances(samples: Sequence[Sample], settings: Settings) -> np.ndarray:
    """How often to draw each line. A document counts as the square root of its length, within its group's share."""
    lengths: Counter[tuple[str, str]] = Counter()
    for sample in samples:
        lengths[sample.group, sample.document] += len(sample.columns)
    totals: dict[str, float] = {}
    for (group, _), length in lengths.items():
        totals[group] = totals.get(group, 0) + length**0.5
    if settings.shares and (missing := sorted(set(totals) - set(settings.shares))):
        raise InputError(f"`shares` gives no weight to: {', '.join(missing)}")
    factors = {group: settings.shares.get(group, total) / total for group, total in totals.items()}
    return np.array([factors[sample.group] / lengths[sample.group, sample.document] ** 0.5 for sample in samples])


def row_widths(lines: np.ndarray, wanted: int, varied: bool) -> list[int]:
    """Widths for batches to take in turn, widened where they would leave out many lines.

    A network that sees a whole row at once needs `varied` ones, or it would not know what to do with a short line.
    """
    shortest, long = (8 * int(np.quantile(lines, share) * 1.2 / 8 + 4) for share in (0, 0.95))
    widest = max(wanted, long)
    return [max(shortest, widest * part // 32 * 8) for part in (1, 2, 3, 4)] if varied else [widest]


class Batches:
    """Endless. All lines lie side by side in one tensor on the device, where rows are put together and augmented."""

    def __init__(
        self,
        samples: Sequence[Sample],
        alphabet: Sequence[str],
        settings: Settings,
        device: torch.device,
        seed: int,
        varied: bool = False,
    ) -> None:
        samples = sorted(samples, key=lambda sample: len(sample.columns))
        self.settings, self.device, self.random = settings, device, np.random.default_rng(seed)
        self.widths = np.array([len(sample.columns) for sample in samples])
        self.offsets = 1 + self.widths.cumsum() - self.widths
        self.cumulative = chances(samples, settings).cumsum()
        self.either_s = np.array([sample.either_s for sample in samples])
        codes = {symbol: code for code, symbol in enumerate(alphabet)}
        self.targets = [np.array([codes[symbol] for symbol in f"{sample.text} "], np.int16) for sample in samples]
        self.row_widths = row_widths(self.widths, settings.row_width, varied)
        paper = np.full_like(samples[0].columns[:1], PAPER)
        self.columns = torch.from_numpy(np.concatenate([paper, *(sample.columns for sample in samples)])).to(device)

    def __iter__(self) -> Iterator[Batch]:
        return (self._batch(max(1, self.settings.columns // width), width) for width in cycle(self.row_widths))

    def _batch(self, rows: int, width: int) -> Batch:
        strength = self.settings.augmentation
        zoom = np.exp(self.random.normal(0, 0.12 * strength, rows)).clip(0.74, 1.3)
        stretch = (zoom * np.exp(self.random.normal(0, 0.12 * strength, rows))).clip(LEAST_STRETCH, 1.5)
        stretch = np.minimum(stretch, width / (self.widths[0] + 20))
        row, start, line = self._pack((width / stretch).astype(int) - 4)
        source_width = int(width / LEAST_STRETCH)
        table = np.stack([row * source_width + start, self.widths[line], self.offsets[line], self.either_s[line]])
        source, either_s = self._assemble(self._send(table), rows, source_width)
        scales = self._send(np.stack([zoom, stretch]).astype(np.float32))
        images = degrade(distort(source, scales[0], scales[1], width, strength), strength)
        frames = (torch.arange(0, width, FRAME, device=self.device) / scales[1][:, None]).long()
        targets, lengths = self._texts(row, line, rows)
        return Batch(images, self._send(targets), lengths, either_s.gather(1, frames.clamp(max=source_width - 1)))

    def _pack(self, capacity: np.ndarray) -> np.ndarray:
        """Fills each row with lines drawn among those that still fit. Gives their rows, starts and indices."""
        used, pieces = self.random.integers(2, 13, len(capacity)), []
        rows = np.arange(len(capacity))
        while len(rows):
            fitting = np.searchsorted(self.widths, (capacity - used)[rows], "right")
            lines = np.searchsorted(self.cumulative, self.random.random(len(rows)) * self.cumulative[fitting - 1])
            pieces.append(np.stack([rows, used[rows], lines]))
            used[rows] += self.widths[lines] + self.random.integers(*GAP, len(rows))
            rows = np.flatnonzero(capacity - used >= max(LEAST_ROOM, self.widths[0]))
        table = np.concatenate(pieces, axis=1)
        return table[:, np.argsort(table[0], kind="stable")]

    def _assemble(self, table: Tensor, rows: int, width: int) -> tuple[Tensor, Tensor]:
        starts, widths, offsets, either_s = table
        places = torch.arange(rows * width, device=self.device)
        piece = (torch.searchsorted(starts, places, right=True) - 1).clamp(min=0)
        within = places - starts[piece]
        columns = self.columns.index_select(0, (offsets[piece] + within) * ((within >= 0) & (within < widths[piece])))
        images = columns.view(rows, 1, width, -1).transpose(2, 3).contiguous()
        return images.float().sub_(PAPER).div_(INK - PAPER), either_s[piece].view(rows, width).bool()

    def _texts(self, row: np.ndarray, line: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
        parts = [self.targets[index] for index in line]
        counts = np.bincount(row, [len(part) for part in parts], rows).astype(int)
        targets = np.zeros((rows, counts.max()), np.int64)
        targets[np.arange(counts.max()) < counts[:, None]] = np.concatenate(parts)
        targets[np.arange(rows), counts - 1] = 0  # the space after the last line
        return targets, counts - 1

    def _send(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor
