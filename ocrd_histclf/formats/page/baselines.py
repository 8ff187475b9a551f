"""Gives outlines to lines that have only a baseline, as eScriptorium's do until their masks are computed."""

import numpy as np

from ocrd_histclf.domain import Points
from ocrd_histclf.domain.geometry import thickness
from ocrd_histclf.formats.page.schema import NAMESPACE, PC
from ocrd_histclf.formats.page.tree import points_of, put_outline
from ocrd_histclf.formats.xml import Element, number

ABOVE = 0.72
"""The share of a line's height that lies above its baseline."""
LINES_A_PAGE = 30
"""What is assumed where a line stands alone."""


def outline_bare_lines(page: Element) -> None:
    found = page.xpath(".//p:TextLine[not(p:Coords/@points != '')]", namespaces={"p": NAMESPACE})
    bare = {line: baseline for line in found if len(baseline := points_of(line, "Baseline")) > 1}
    if not bare:
        return
    heights = list(filter(None, (thickness(points_of(line)) for line in page.iter(PC + "TextLine"))))
    heights = heights or _distances(list(bare.values())) or [(number(page.get("imageHeight")) or 0) / LINES_A_PAGE]
    for line, baseline in bare.items():
        across, down = baseline[-1] - baseline[0]
        up = np.median(heights) * np.array([down, -across]) / max(np.hypot(across, down), 1)
        put_outline(line, np.concatenate([baseline + ABOVE * up, baseline[::-1] - (1 - ABOVE) * up]))


def _distances(baselines: list[Points]) -> list[float]:
    """From the start of each baseline to the nearest other start."""
    starts = np.array([baseline[0] for baseline in baselines])
    apart = np.linalg.norm(starts[:, None] - starts, axis=2)
    return [float(row[row > 0].min()) for row in apart if row.any()]
