"""What shows the style of a line's words: the recognizer's own features, and the size of their capitals."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from ocrd_histclf.kits.line_images import INK, PAPER
from ocrd_histclf.kits.recognition import DecodedLine

TALL, DESCENDING = frozenset("bdhkl"), frozenset("JQ")


def word_features(layers: Sequence[np.ndarray], steps: np.ndarray, image: np.ndarray, line: DecodedLine) -> np.ndarray:
    """A row for each word: the means of the layers at the `steps` of its symbols, and last its `capital_sizes`."""
    spaces = np.array([symbol == " " for symbol in line.symbols], bool)
    numbers = spaces.cumsum()
    members = (np.unique(numbers[~spaces])[:, None] == numbers) & ~spaces
    weights = members / members.sum(axis=1, keepdims=True, dtype=np.float32)
    sizes = capital_sizes(image, line.symbols, line.spans, members)
    return np.column_stack([*(weights @ layer[steps] for layer in layers), sizes])


def is_in_capitals(word: str) -> bool:
    """Small capitals are read as capitals, but for a few whose shapes are the same, as in `WAlKEY`."""
    return not word[1:].islower() and sum(map(str.isupper, word)) > max(sum(map(str.islower, word)), 1)


def capital_sizes(image: np.ndarray, symbols: Sequence[str], spans: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each word in capitals, its height over that of its initial or of the line's tall letters. Otherwise 1."""
    sizes = np.ones(len(members), np.float32)
    in_capitals = list(map(is_in_capitals, "".join(symbols).split()))
    if not any(in_capitals):
        return sizes
    heights = _heights(image, spans)
    words = [[n for n in np.flatnonzero(own).tolist() if symbols[n].isalpha()] for own in members]
    others = (n for word, is_capital in zip(words, in_capitals, strict=True) if not is_capital for n in word)
    tall = [heights[n] for n in others if symbols[n] in TALL or (symbols[n].isupper() and symbols[n] not in DESCENDING)]
    for index in np.flatnonzero(in_capitals):
        first, *rest = words[index]
        initial = 0 if symbols[first] in DESCENDING else heights[first]
        sizes[index] = median(heights[n] for n in rest) / max(median(tall) if len(tall) > 1 else initial, 1)
    return sizes


def _heights(image: np.ndarray, spans: np.ndarray) -> list[int]:
    """For each symbol, how many rows on end have ink around the line's fullest row. This leaves accents out."""
    ink = image > (PAPER + INK) // 2
    counts = np.pad(ink.cumsum(axis=1, dtype=np.int16), ((1, 1), (1, 0)))
    left, right = np.rint(spans.clip(0, 1) * image.shape[1]).astype(int).T
    clear, middle = counts[:, right] == counts[:, left], 1 + np.convolve(ink.sum(axis=1), np.ones(9), "same").argmax()
    return (clear[middle::-1].argmax(axis=0) + clear[middle + 1 :].argmax(axis=0)).tolist()
