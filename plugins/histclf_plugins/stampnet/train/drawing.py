"""Invented stamps, and marks that must not be taken for stamps, drawn as ink from 0 to 1."""

import string
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.domain import Points
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.kits.stamps.crops import MARGIN, ellipse

CANVAS = 256
CENTRE = CANVAS // 2
RADIUS = CANVAS / 2 / MARGIN
FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSerif-Italic"),
    *("STIXGeneral", "STIXGeneralBol", "STIXGeneralBolIta", "STIXGeneralItalic"),
)
WORDS = (
    "Bibliotheca Bibliothek Bibliothèque Biblioteca Library Archiv Archives Archivio Archivo Regia Royal Königl. "
    "Nationale Universitäts Staats Stadt Museum College Public Ex Libris Imperiale Berolinensi Monacensis Wien Praha "
    "Madrid Roma Paris London Leiden Kraków Ministère Gericht Notaire Timbre Dépôt Légal Received Eingang Office "
    "Herbarium Societatis de la der of et MSS No. 1848 1907 23 JAN Conventus Seminarii БИБЛИОТЕКА Knihovna Collection"
)
EMBLEMS = "♔♕♚♛⚜⚓⚖⚒⚔☩☨✠✚★☆✶✹❀❁❦♜♞♘☙⚘☤⚕☼❂"
Random = np.random.Generator


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), 40)


@cache
def _word(text: str, font: str) -> np.ndarray:
    image = Image.new("L", (int(_font(font).getlength(text)) + 14, 48))
    ImageDraw.Draw(image).text((7, 38), text, 255, _font(font), anchor="ls")
    return np.asarray(image)


def _trimmed(picture: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(picture)
    return picture[y : y + height, x : x + width] if width else picture


def _phrase(random: Random, font: str, aspect: float, capitals: bool) -> np.ndarray:
    """Words that together are about `aspect` times as wide as high."""
    words: list[np.ndarray] = []
    while sum(word.shape[1] for word in words) < max(28 * aspect, 1):
        text = str(random.choice(WORDS.split()))[: int(1.4 * aspect) + 1]
        words.append(_word(text.upper() if capitals else text, font))
    return _trimmed(np.hstack(words))


def _place(canvas: np.ndarray, picture: np.ndarray, width: float, height: float, down: float = 0) -> None:
    size = max(1, round(width)), max(1, round(height))
    left, top = CENTRE - size[0] // 2, round(CENTRE + down) - size[1] // 2
    window = canvas[top : top + size[1], left : left + size[0]]
    np.maximum(window, cv2.resize(picture, size, interpolation=cv2.INTER_AREA), out=window)


def _stroke(canvas: np.ndarray, outline: Points, width: float, closed: bool = True) -> None:
    points = np.round((outline + CENTRE) * 8).astype(np.int32)
    cv2.polylines(canvas, [points], closed, 255, max(1, round(width)), cv2.LINE_AA, 3)


def _frame(random: Random, canvas: np.ndarray, outline: Points, width: float) -> None:
    """A single, double or beaded line."""
    style = random.random()
    if style < 0.1 and len(outline) > 32:
        for point in outline:
            cv2.circle(canvas, np.round(point + CENTRE).astype(int), round(width / 2 + 1), 255, -1)
    else:
        _stroke(canvas, outline, width)
    if style > 0.65:
        _stroke(canvas, outline * (1 - (width + 4) / np.abs(outline).max(axis=0)), width / 2)


def _lines(random: Random, canvas: np.ndarray, font: str, width: float, height: float, oval: bool = False) -> None:
    count = int(np.clip(round(height / width * random.uniform(2, 8)), 1, 5))
    capitals = random.random() < 0.7
    for down in (np.arange(count) + 0.5) / count - 0.5:
        size = height / count * random.uniform(0.55, 0.8)
        length = width * random.uniform(0.7, 1) * ((1 - 2.5 * down**2) if oval else 1)
        _place(canvas, _phrase(random, font, length / size, capitals), length, size, down * height)


def _emblem(random: Random, canvas: np.ndarray, font: str, width: float, height: float) -> None:
    kind = random.random()
    if kind < 0.35:
        _lines(random, canvas, font, width, height * random.uniform(0.4, 1), oval=True)
    elif kind < 0.5:
        letters = "".join(random.choice(list(string.ascii_uppercase), random.integers(1, 4)))
        _place(canvas, _trimmed(_word(letters, font)), width, height * random.uniform(0.5, 0.9))
    elif kind < 0.95:
        for _ in range(random.integers(1, 4)):
            sign, share = _trimmed(_word(random.choice(list(EMBLEMS)), FONTS[0])), random.uniform(0.5, 1.1)
            _place(canvas, sign, width * share, height * share, random.uniform(-0.5, 0.5) * height * (1 - share))


def _ring_of_words(random: Random, font: str, outer: float, inner: float) -> np.ndarray:
    strip = np.zeros((CENTRE, 720), np.uint8)
    span, height = random.uniform(0.55, 0.97), round(outer - inner)
    words = _phrase(random, font, span * np.pi * (outer + inner) / height, random.random() < 0.9)
    strip[round(inner) : round(inner) + height, : int(720 * span)] = cv2.resize(words, (int(720 * span), height))[::-1]
    polar = np.ascontiguousarray(np.roll(strip, int(540 - 360 * span), axis=1).T)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    return cv2.warpPolar(polar, (CANVAS, CANVAS), (CENTRE, CENTRE), CENTRE, flags)


def _round_stamp(random: Random, canvas: np.ndarray, font: str, width: float) -> Points:
    squeeze = 1.0 if random.random() < 0.55 else random.uniform(0.45, 0.85)
    outline = ellipse((0, 0), (2 * RADIUS, 2 * RADIUS * squeeze), corners=64)
    inner, lettered = 0.92, random.random() < 0.8
    if lettered:
        inner = random.uniform(0.58, 0.76)
        _place(canvas, _ring_of_words(random, font, 0.9 * RADIUS, inner * RADIUS), CANVAS, CANVAS * squeeze)
        if random.random() < 0.5:
            _frame(random, canvas, outline * (inner - 0.06), width * 0.7)
        _emblem(random, canvas, font, 1.35 * inner * RADIUS, 1.35 * inner * RADIUS * squeeze)
    else:
        _lines(random, canvas, font, 1.65 * RADIUS, 1.4 * RADIUS * squeeze, oval=True)
    if not lettered or random.random() < 0.9:
        _frame(random, canvas, outline, width)
    if lettered and random.random() < 0.05:
        solid = cv2.fillPoly(np.zeros_like(canvas), [(outline + CENTRE).astype(np.int32)], 255)
        canvas[:] = cv2.subtract(solid, canvas)
    return outline


def _cornered_stamp(random: Random, canvas: np.ndarray, font: str, width: float, shape: str) -> Points:
    slope = np.arctan(random.uniform(0.2, 0.8))
    x, y = RADIUS * np.cos(slope), RADIUS * np.sin(slope)
    outline, room = rectangle(-x, -y, x, y), (1.75 * x, 1.6 * y)
    if shape == "triangle":
        outline, room = ellipse((0, 0), (2 * RADIUS, 2 * RADIUS), -90, 3), (0.9 * RADIUS, 0.75 * RADIUS)
    elif shape == "other":
        corners, squeeze = int(random.choice([5, 6, 6])), random.uniform(0.6, 1)
        outline = ellipse((0, 0), (2 * RADIUS, 2 * RADIUS), random.choice([0, 90]), corners) * (1, squeeze)
        room = 1.35 * RADIUS, 1.1 * RADIUS * squeeze
    elif random.random() < 0.3:
        outline = (outline[:, None] * (1 - 0.3 * y / np.array([x, y]) * np.eye(2))).reshape(-1, 2)
        outline = cv2.convexHull(outline.astype(np.float32))[:, 0]
    _frame(random, canvas, outline, width)
    _lines(random, canvas, font, *room)
    return outline


def _lettering(random: Random, canvas: np.ndarray, font: str) -> Points:
    slope = np.arctan(random.uniform(0.12, 0.5))
    x, y = RADIUS * np.cos(slope), RADIUS * np.sin(slope)
    _lines(random, canvas, font, 2 * x, 2 * y)
    return rectangle(-x, -y, x, y)


def _finished(canvas: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)


def draw_stamp(random: Random, side: int) -> tuple[np.ndarray, Points, str]:
    """Ink, outline and kind: ellipse, rectangle, triangle, other, or lettering for words without a frame."""
    canvas, font, width = np.zeros((CANVAS, CANVAS), np.uint8), str(random.choice(FONTS)), random.uniform(1, 6)
    kind = str(
        random.choice(["ellipse", "rectangle", "triangle", "other", "lettering"], p=[0.62, 0.2, 0.04, 0.05, 0.09])
    )
    if kind == "ellipse":
        outline = _round_stamp(random, canvas, font, width)
    elif kind == "lettering":
        outline = _lettering(random, canvas, font)
    else:
        outline = _cornered_stamp(random, canvas, font, width, kind)
    if random.random() < 0.3:
        canvas = cv2.dilate(canvas, np.ones((random.integers(2, 4),) * 2, np.uint8))
    return _finished(canvas, side), ((outline + CENTRE) * side / CANVAS).astype(np.float32), kind


def _blot(random: Random, roughness: float) -> Points:
    waves = np.arange(64)[:, None] * np.arange(1, 9) * np.pi / 32 + random.uniform(0, 7, 8)
    wobble = np.sin(waves) @ (random.normal(0, roughness, 8) / np.arange(1, 9))
    size = 1.6 * RADIUS * np.array([1, random.uniform(0.6, 1)])
    return ellipse((0, 0), size, corners=64) * (1 + wobble[:, None])


def _ringed_number(random: Random, canvas: np.ndarray) -> None:
    """As a librarian pencils a shelf mark or a folio number."""
    number, digits = np.zeros((60, 160), np.uint8), str(random.integers(10 ** random.integers(1, 5)))
    cv2.putText(number, digits, (5, 45), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.4, 255, 1, cv2.LINE_AA)
    _place(canvas, _trimmed(number), min(1.2, 0.4 * len(digits)) * RADIUS, random.uniform(0.45, 0.75) * RADIUS)
    _stroke(canvas, _blot(random, 0.07)[: random.integers(56, 65)], random.uniform(3, 6), closed=False)


def _sun(random: Random, canvas: np.ndarray) -> None:
    """A disc with rays, petals or spokes, as in a woodcut or a diagram."""
    inner, count, width = random.uniform(0.3, 0.7) * RADIUS, random.choice([3, 5, 8, 12, 20, 32]), random.uniform(1, 5)
    _frame(random, canvas, ellipse((0, 0), (2 * inner, 2 * inner), corners=64), width)
    _emblem(random, canvas, str(random.choice(FONTS)), inner, inner)
    along = np.linspace(0, 1, 12)
    spread = random.choice([1 - along, np.sqrt(1 - along**2), 0.3 + 0 * along, 0 * along]) * np.pi / max(count, 8)
    wave, reach = np.sin(9 * along) * random.choice([0, 0.06]), inner + along * (1.2 * RADIUS - inner)
    for angle in np.arange(count) * 2 * np.pi / count:
        for turn in (angle + wave - spread, angle + wave + spread):
            _stroke(canvas, reach[:, None] * np.column_stack([np.cos(turn), np.sin(turn)]), width, closed=False)


def _clip(random: Random, canvas: np.ndarray) -> None:
    """The round end of a clear tab that holds the leaf down, or of a paper clip."""
    half = ellipse((0, 0), random.uniform(0.8, 1.6, 2) * RADIUS, corners=64)[:33]
    tab = np.vstack([(half[0, 0], -1.2 * RADIUS), half, (half[-1, 0], -1.2 * RADIUS)])
    cv2.fillPoly(canvas, [(tab + CENTRE).astype(np.int32)], int(random.integers(120)))
    for share in (1, random.uniform(0.6, 1)):
        _stroke(canvas, tab * share, random.uniform(2, 8), closed=False)


def draw_decoy(random: Random, side: int) -> np.ndarray:
    """A sun, a clip, a stain, a hole, a large letter, an underlined word, a ringed number, a loop or an ornament."""
    canvas, kind = np.zeros((CANVAS, CANVAS), np.uint8), random.random()
    if kind < 0.2:
        _sun(random, canvas)
    elif kind < 0.3:
        _clip(random, canvas)
    elif kind < 0.45:
        blot = _blot(random, random.choice([0, 0.08, 0.2]))
        _stroke(canvas, blot, random.uniform(2, 9))
        cv2.fillPoly(canvas, [(blot + CENTRE).astype(np.int32)], int(random.integers(40, 256)))
        canvas = cv2.GaussianBlur(canvas, (0, 0), random.uniform(0.5, 5))
    elif kind < 0.62:
        letter = _word(random.choice(list("OOQQDDCCGGEPSABMNUV0")), str(random.choice(FONTS)))
        _place(canvas, _trimmed(letter), *random.uniform(1.3, 1.8, 2) * RADIUS)
    elif kind < 0.72:
        word, height = _phrase(random, str(random.choice(FONTS)), 6, True), random.uniform(0.2, 0.3) * RADIUS
        _place(canvas, word, 1.4 * RADIUS, height)
        _stroke(canvas, np.array([(-0.7 * RADIUS, 0.75 * height), (0.7 * RADIUS, 0.75 * height)]), 3, closed=False)
    elif kind < 0.82:
        _ringed_number(random, canvas)
    elif kind < 0.92:
        for _ in range(random.integers(1, 4)):
            _stroke(canvas, _blot(random, 0.2)[: random.integers(40, 65)], random.uniform(2, 6), closed=False)
    else:
        _place(canvas, _trimmed(_word(random.choice(list(EMBLEMS)), FONTS[0])), 1.6 * RADIUS, 1.6 * RADIUS)
    return _finished(canvas, side)
