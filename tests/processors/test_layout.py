"""The layout stage in a chain of processors, with the shipped models."""

from pathlib import Path

from PIL import Image

from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.plan import make_plan

EXAMPLE = Path(__file__).parents[2] / "examples/page.jpg"


def summary(page):
    return [(region.kind, region.type, [line.reading.text for line in region.lines]) for region in page.walk()]


def test_the_layout_may_come_with_the_lines_or_after_the_text(bench):
    image = Image.open(EXAMPLE)
    image.crop((0, 0, image.width, image.height // 2)).save(bench.folder / "1.png", compress_level=1)
    bench.add("IMG", "p1", "1.png", "image/png")
    bench.run("recognize", "IMG", "TYPED", method="")
    bench.run("recognize", "IMG", "PLAIN", method="", layout=False)
    bench.run("layout", "PLAIN", "LATER", method="")
    [typed], [plain], [later] = map(bench.pages, ("TYPED", "PLAIN", "LATER"))
    assert plain.border is None and not any(region.type for region in plain.walk())
    assert summary(typed) == summary(analyse(bench.folder / "1.png", make_plan("layout recognize")))
    assert later.border is not None and all(region.type for region in later.walk() if region.lines)
    words = [{line.id: [word.text for word in line.reading.words] for line in page.lines} for page in (plain, later)]
    assert words[0] == words[1]
    assert bench.errors("IMG", "TYPED", "LATER") == []
