import cv2
import numpy as np

from fakes import histclf
from ocrd_histclf.domain import Line, Page, Region, Scan
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.registry import Choice, Toolbox
from stamping import save


def illustrated(seed):
    """Lines of words above a hatched picture and a rule, with their layout."""
    random, pixels, lines = np.random.default_rng(seed), np.full((620, 420), 235, np.uint8), []
    for y in range(50, 260, 30):
        words = " ".join("".join(random.choice(list("adehmnopst"), 5)) for _ in range(5))
        cv2.putText(pixels, words, (30, y), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 20, 1, cv2.LINE_AA)
        lines.append(Line(f"l{y}", rectangle(20, y - 18, 410, y + 8)))
    right = 260 + 10 * seed
    pixels[330:500, 90:right] = np.where(np.add.outer(np.arange(170), np.arange(right - 90)) % 7 < 3, 20, 235)
    pixels[560:563, 30:right] = 20
    regions = (
        Region("text", rectangle(10, 20, 415, 270), lines=tuple(lines)),
        Region("picture", rectangle(85, 325, right + 5, 505), "image"),
        Region("rule", rectangle(25, 555, right + 5, 568), "separator"),
    )
    return pixels, Page("page", 420, 620, regions=regions)


def test_the_trained_mlp_names_the_regions_of_a_new_page(tmp_path):
    for seed in range(6):
        pixels, page = illustrated(seed)
        image = save(tmp_path / "data" / f"{seed}.png", pixels)
        image.with_suffix(".xml").write_bytes(page_xml(page, image.name))
    result = histclf("train", "segment", tmp_path / "data", "-o", tmp_path / "model", "--method", "rlsa", "-j", 1)
    assert result.exit_code == 0, result.output
    regions = Toolbox()("segment", Choice(model=tmp_path / "model")).segment(Scan(illustrated(7)[0]))
    assert [(region.kind, len(region.lines)) for region in regions] == [("text", 7), ("image", 0), ("separator", 0)]
    assert np.allclose(bounds(regions[1].outline), (90, 330, 330, 500), atol=8)


def test_pages_without_ground_truth_are_refused(tmp_path):
    save(tmp_path / "data" / "page.png", illustrated(0)[0])
    result = histclf("train", "segment", tmp_path / "data", "-o", tmp_path / "model", "--method", "rlsa")
    assert result.exit_code == 1 and "no image with a PAGE or ALTO file" in result.output
