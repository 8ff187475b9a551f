"""Pages with stamps on them, made from the example page."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.kits.stamps.crops import ellipse

RED, BLUE, BLACK = (0.15, 0.8, 0.8), (0.85, 0.6, 0.2), (0.85, 0.85, 0.85)
LETTERING = {
    "abbey": ("ABBEY", "OF ST MARY", "1742"),
    "court": ("High", "Court of", "Justice"),
    "museum": ("No. 7", "MUSEUM", "WIEN XI"),
}
SIDE, CENTRE = 140, (300, 790)


@cache
def clean_page():
    """The example page at half size, with paper in place of its foot."""
    with Image.open(Path(__file__).parents[1] / "examples" / "page.jpg") as image:
        pixels = np.array(image.resize((image.width * 900 // image.height, 900)))
    pixels[700:] = np.percentile(pixels, 70, axis=(0, 1))
    return pixels


def ink(name, degrees=0):
    sheet = Image.new("L", (4 * SIDE, 4 * SIDE))
    draw = ImageDraw.Draw(sheet)
    draw.ellipse((40, 40, 520, 520), None, 255, 12)
    for line, y in zip(LETTERING[name], (160, 280, 400), strict=True):
        draw.text((280, y), line, 255, ImageFont.load_default(74), "mm", stroke_width=2)
    return np.asarray(sheet.rotate(degrees, Image.Resampling.BICUBIC).resize((SIDE, SIDE))) / 255


def outline(centre=CENTRE):
    return ellipse(centre, (120, 120))


def stamped(name, degrees=0, tint=RED, centre=CENTRE):
    pixels = clean_page().astype(float)
    layer = cv2.warpAffine(
        ink(name, degrees), np.column_stack([np.eye(2), np.subtract(centre, SIDE / 2)]), pixels.shape[1::-1]
    )
    return np.uint8(pixels * (1 - layer[..., None] * tint))


def cut_out(name):
    x, y = CENTRE
    return stamped(name)[y - 70 : y + 70, x - 70 : x + 70]


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path
