from itertools import islice

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import main
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.synthesis.effects import thin
from ocrd_histclf.synthesis.fonts import Font
from ocrd_histclf.synthesis.render import RenderSettings, render_glyph, render_line, render_page
from ocrd_histclf.synthesis.texts import SAMPLE, old_forms, printable, running_text
from ocrd_histclf.synthesis.typeset import STYLES

FONT = Font()


def synthesize(*words, fails=False):
    result = CliRunner().invoke(main, ["synthesize", *map(str, words)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


@pytest.mark.parametrize(("kind", "count"), [("lines", 6), ("glyphs", 6), ("pages", 2)])
def test_samples_need_no_font_or_text_and_can_be_trained_on(tmp_path, kind, count):
    synthesize(kind, "-o", tmp_path, "-n", count, "-j", 1, "--height", 32)
    samples = [read_transcribed(truth) for truth in find_transcribed(tmp_path)]
    assert len(samples) == count
    for scan, page in samples:
        assert page.text.strip()
        assert scan.height == 32 or (kind == "pages" and (scan.width, scan.height) == (page.width, page.height))


def test_the_seed_alone_decides_the_samples(tmp_path):
    def made(folder, *more):
        synthesize("-o", tmp_path / folder, "-n", 5, *more)
        return [path.read_bytes() for path in sorted((tmp_path / folder).rglob("*.*"))]

    assert made("a", "-j", 1) == made("b", "-j", 2) != made("c", "-j", 1, "--seed", 1)


@pytest.mark.parametrize("style", STYLES)
def test_a_clean_line_shows_exactly_its_letters(style):
    for seed in range(10):
        pixels, text = render_line(FONT, ["o oo ooo"], RenderSettings(96, 0, style=style), np.random.default_rng(seed))
        areas = cv2.connectedComponentsWithStats((pixels > 215).astype(np.uint8), connectivity=4)[2][1:, 4]
        holes = np.count_nonzero(areas > 20) - 1  # letters that touch may enclose a few pixels
        assert holes == text.count("o") > 0


def test_a_pages_ink_lies_in_its_outlines_and_on_its_baselines():
    pixels, page = render_page(FONT, ["nun man muss maus"], RenderSettings(34, 0.2), np.random.default_rng(1))
    ink = pixels < cv2.threshold(pixels, 0, 255, cv2.THRESH_OTSU)[0]
    inside = cv2.fillPoly(np.zeros_like(pixels), [line.outline.astype(np.int32) for line in page.lines], 1)
    assert ink[inside == 1].sum() > 0.99 * ink.sum()
    for line in page.lines:
        x, y = np.linspace(*line.baseline, 300).round().astype(int).T
        assert ink[y - 4, x].mean() > 0.15 > 0.02 > ink[y + 4, x].mean()


def test_wear_varies_lines_and_leaves_them_legible():
    lines = [render_line(FONT, SAMPLE, RenderSettings(), np.random.default_rng(seed))[0] for seed in range(40)]
    assert np.std([np.median(line) for line in lines]) > 10
    assert min(np.median(line) - np.percentile(line, 1) for line in lines) > 30


def test_old_forms_are_used_only_where_the_font_has_them():
    class Complete:
        def has(self, letter):
            return True

    assert old_forms("Schlösser-Worts", Complete(), True, True) == "Schloͤſſer-Woꝛts"
    assert [printable(word, FONT) for word in ("ſoꝛt", "fuͤr", "漢字")] == ["sort", "fuͤr", None]


def test_a_mark_that_the_font_lacks_is_set_above_its_letter():
    plain, marked = (
        render_glyph(FONT, letter, RenderSettings(wear=0), np.random.default_rng(0)) for letter in ("u", "uͤ")
    )
    added = np.flatnonzero((marked.astype(int) < plain - 100.0).any(axis=1))
    assert len(added) > 4 and added.max() < np.flatnonzero((plain < 128).any(axis=1)).min()
    with pytest.raises(InputError, match="lacks"):
        render_glyph(FONT, "漢", RenderSettings(), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--font", b"not a font", "cannot be read as a font"),
        ("--text", b" \n", "no text"),
        ("--text", "漢字".encode(), "lacks the letters"),
        ("--text", b"K\xf6nig", "not UTF-8"),
    ],
)
def test_unusable_input_is_named(tmp_path, option, content, message):
    (tmp_path / "input").write_bytes(content)
    assert message in synthesize("-o", tmp_path / "out", option, tmp_path / "input", "-j", 1, fails=True)


def test_a_word_of_any_length_gives_a_line_of_bounded_width(tmp_path):
    (tmp_path / "text.txt").write_text("m" * 50_000)
    synthesize("-o", tmp_path / "out", "--text", tmp_path / "text.txt", "-n", 2, "-j", 1)
    assert all(Image.open(path).width < 2000 for path in (tmp_path / "out").rglob("*.png"))


def test_a_word_that_the_text_breaks_at_a_line_end_is_set_whole():
    words = running_text(["a govern-", "ment - of law -"], FONT, 0, np.random.default_rng(1))
    assert set(islice(words, 6, 30)) == {"a", "government", "of", "law"}


def test_a_finer_pen_narrows_broad_strokes_and_keeps_hairlines():
    ink = np.zeros((30, 40), np.float32)
    ink[:, 5:12] = ink[:, 30] = 1
    row = thin(ink, 0.6)[15]
    assert 2 < row[5:12].sum() < 5
    assert row[8] == row[30] == 1
    assert not row[12:30].any()
