import json

import cv2
import numpy as np
import pytest

from commands import histclf
from histclf_plugins.glyphs.cutting import SIZE, cut_words
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.kits.line_images import INK, PAPER
from ocrd_histclf.registry import Choice, Toolbox


def test_a_line_is_cut_into_words_and_glyphs_despite_its_neighbours():
    image = np.full((SIZE, 200), PAPER, np.uint8)
    for left in (10, 24, 38, 70, 84):
        cv2.rectangle(image, (left, 14), (left + 10, 28), INK, -1)
    image[:4, 5:100] = INK
    assert cut_words(image) == [[(10, 21), (24, 35), (38, 49)], [(70, 81), (84, 95)]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Synthetic glyphs, a model trained on them, and lines of the same letters."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("glyphs")
    (folder / "text.txt").write_text("done node bone need deed bob")
    for kind, count in (("glyphs", 100), ("lines", 4)):
        histclf("synthesize", kind, "-o", folder / kind, "--text", folder / "text.txt", "-n", count, "--wear", 0)
    small = "--steps", 80, "-P", "batch", 32
    histclf("train", "recognize", folder / "glyphs", "--method", "glyphs", "-o", folder / "model", *small)
    return folder


def test_synthetic_glyphs_teach_it_to_read_lines(folder):
    scores = histclf("evaluate", "recognize", folder / "lines", "--model", folder / "model", "--plots", folder)
    assert json.loads(scores.stdout)["groups"]["all"]["cer"] < 15
    assert all(cv2.imread(str(folder / name)).std() > 0 for name in ("confusion.png", "pca.png"))


def test_the_n_best_answers_reach_the_lattice(folder):
    reader = Toolbox()("recognize", Choice(model=folder / "model", parameters={"best": 3}))
    reading = reader.recognize([read_transcribed(find_transcribed(folder / "lines")[0])])[0].lines[0].reading
    lattice = reading.lattice
    assert "".join(lattice.alphabet[code] for code in lattice.symbols[:, 0]) == reading.text
    assert lattice.probabilities.shape[1] == 3
    assert (lattice.probabilities[0] > 0).all()
    assert np.allclose(lattice.probabilities.sum(axis=1), 1)
