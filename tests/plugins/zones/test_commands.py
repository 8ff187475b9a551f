import json

import numpy as np
from PIL import Image

from fakes import OPTIONS, histclf
from ocrd_histclf.formats.layout import read_layout
from schemas import valid
from typeset import typeset


def test_a_model_is_trained_scored_and_used_on_another_tools_lines(tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    histclf("synthesize", "layouts", "-o", data, "-n", 16, "--height", 16, "--wear", 0, "-j", 1)
    assert histclf("train", "layout", data, "-o", model, "-P", "scans", 0, "--steps", 15, "-j", 1).exit_code == 0
    scores = json.loads(histclf("evaluate", "layout", data, "--model", model, "--true-lines", "-j", 1).stdout)
    assert scores["types"]["paragraph"]["f1"] > 90 and scores["types"]["page-number"]["f1"] > 70

    options = "-P", "scans", 1, "--steps", 3, "-j", 1
    assert histclf("train", "layout", data, "-o", tmp_path / "tuned", "--from", "default", *options).exit_code == 0
    image = min(data.glob("images/*/*.jpg"))
    histclf("layout", image, "--lines", data / "truth", "--model", tmp_path / "tuned", "-o", tmp_path / "out", "-j", 1)
    valid((result := tmp_path / f"out/{image.stem}.xml").read_bytes())
    given, found = read_layout(data / f"truth/{image.stem}.xml"), read_layout(result)
    texts = [{line.id: (line.reading.text, line.outline.tolist()) for line in page.lines} for page in (given, found)]
    assert texts[0] == texts[1] and found.border is not None
    assert not {region.id for region in given.walk()} & {region.id for region in found.walk()}


def test_run_splits_openings_on_request_and_no_other_page(tmp_path, fake_plugin):
    (book := tmp_path / "book").mkdir()
    opening = typeset(((60, 540), (700, 1180)), 16, size=(1240, 760))[0]
    opening[:, 614:626] = 170
    Image.fromarray(opening).save(book / "a.png")
    Image.fromarray(typeset()[0]).save(book / "b.png")
    assert histclf("run", book, "-o", tmp_path / "out", "--split-openings", *OPTIONS, "-j", 1).exit_code == 0
    images = {path.stem[10:]: np.array(Image.open(path)) for path in sorted(tmp_path.glob("out/book/OCR-D-IMG/*"))}
    assert list(images) == ["a_left", "a_right", "b"] and abs(images["a_left"].shape[1] - 620) < 8
    assert np.array_equal(np.hstack([images["a_left"], images["a_right"]]), opening)
