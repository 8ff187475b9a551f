"""Pages of dummy text whose ink is known."""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WORDS = "the quick brown fox jumps over a lazy dog while old printers hang their sheets up and read proofs".split()  # noqa: SIM905
FONT = ImageFont.load_default(26)
PITCH = 36


def typeset(columns=((60, 740),), rows=12, top=80, size=(800, 600), seed=0):
    """Black justified columns on white, and each line's (left, baseline, right, words), in reading order."""
    page, choices, lines = Image.new("L", size, 255), random.Random(seed), []
    for left, right in columns:
        for baseline in range(top, top + rows * PITCH, PITCH):
            words = []
            while FONT.getlength("  ".join([*words, word := choices.choice(WORDS)])) < right - left:
                words.append(word)
            x, space = left, (right - left - FONT.getlength("".join(words))) / (len(words) - 1)
            for word in words:
                ImageDraw.Draw(page).text((x, baseline), word, 0, FONT, "ls")
                x += FONT.getlength(word) + space
            lines.append((left, baseline, right, words))
    return np.array(page), lines


def aged(page, paper=210, ink=50, grain=3):
    tones = ink + (paper - ink) * (page / 255) + np.random.default_rng(0).normal(0, grain, page.shape)
    return tones.clip(0, 255).astype(np.uint8)
