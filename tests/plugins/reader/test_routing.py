import shutil
import zlib
from dataclasses import replace
from itertools import groupby
from unicodedata import normalize

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from histclf_plugins.reader import GENERAL, HANDS
from histclf_plugins.reader.engine import features_identity
from histclf_plugins.reader.router import suits_hands
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model

TOOLS = Toolbox()


def reader(model=None, **parameters):
    return TOOLS("recognize", Choice(model=model, parameters=parameters))


def results(pages):
    return [[(line.reading.text, line.reading.confidence) for line in page.lines] for page in pages]


def with_only(scan, lines):
    return scan, Page.of_lines("page", scan.width, scan.height, lines)


def long_lines(corpus, document):
    truth = next(truth for truth in find_transcribed(corpus / "sample") if truth.document == document)
    scan, page = read_transcribed(truth)
    return scan, [line for line in page.lines if line.reading and len(line.reading.text) > 20][:6]


@pytest.fixture(scope="module")
def printed(corpus):
    return with_only(*long_lines(corpus, "sbb-hackherz-664669336"))


@pytest.fixture(scope="module")
def written(corpus):
    return with_only(*long_lines(corpus, "bnf-ms-3561"))


@pytest.fixture
def hands_are_surer(monkeypatch):
    """The sample has no Kurrent, so its French hand stands in for a page that suits the model for hands."""
    monkeypatch.setattr("histclf_plugins.reader.routing.suits_hands", lambda *_: True)
    monkeypatch.setattr("histclf_plugins.reader.routing.is_sure", lambda _: False)


@pytest.mark.parametrize(
    ("general", "hands", "suits"), [(0.9, 0.8, False), (0.8, 0.82, False), (0.7, 0.85, True), (0.55, 0.5, True)]
)
def test_the_model_for_hands_must_be_clearly_surer_unless_the_general_one_is_lost(general, hands, suits):
    assert suits_hands([Reading("Nachdem wir", hands)], [Reading("Nonfidum no", general)]) == suits


def test_a_hand_that_the_general_model_reads_well_stays_with_it(written):
    once = {"second_look": False}
    assert results(reader(**once).recognize([written])) == results(reader(hands="never", **once).recognize([written]))


def test_handwriting_has_fewer_errors_when_read_three_times(corpus):
    errors = {"auto": 0, "never": 0}
    for truth in [truth for truth in find_transcribed(corpus / "sample") if truth.group == "modern-hand"][:3]:
        scan, page = read_transcribed(truth)
        for mode in errors:
            [read] = reader(hands=mode).recognize([(scan, page)])
            errors[mode] += Levenshtein.distance(fold(page.text), fold(read.text))
    assert errors["auto"] < 0.97 * errors["never"]


@pytest.mark.parametrize("change", [np.asarray, np.invert, np.flip])
def test_a_voted_line_keeps_its_words_in_place_and_its_lattice(corpus, change):
    """Also where only the inverted or the turned crop could be read."""
    scan, lines = long_lines(corpus, "bnf-ms-3561")
    pixels, line = scan.grey.copy(), replace(lines[0], baseline=None)
    left, top, right, bottom = map(int, bounds(line.outline))
    part = pixels[top - 30 : bottom + 30, left - 30 : right + 30]
    part[:] = change(part.copy())
    whole = with_only(Scan(pixels), [replace(line, outline=rectangle(left, top, right, bottom))])
    routed = reader(hands="always")
    voted = routed.recognize([whole])[0].lines[0].reading
    first = routed.hands.read_pages(routed.hands.crop([whole]))[0].lines[0].reading
    assert type(voted) is Reading
    assert voted.confidence != first.confidence
    assert Levenshtein.normalized_similarity(fold(voted.text), fold(line.reading.text)) > 0.7
    path = "".join(voted.lattice.alphabet[code] for code, _ in groupby(voted.lattice.symbols[:, 0]))
    assert normalize("NFC", path).split() == voted.text.split()
    for end in (0, -1):
        assert voted.words[end].outline[end] == pytest.approx(first.words[end].outline[end], abs=bottom - top)


def test_a_line_of_foreign_letters_is_not_sent_on(written):
    routed = reader(hands="auto")
    reading = reader(hands="never").recognize([written])[0].lines[0].reading
    assert routed.router.is_handwritten(reading)
    assert not routed.router.is_handwritten(replace(reading, text="a\ufffd\ufffde"))


def test_each_page_goes_to_its_own_model(printed, written, hands_are_surer):
    routed, general, hands = (
        results(reader(hands=mode).recognize([printed, written])) for mode in ("auto", "never", "always")
    )
    assert routed == [general[0], hands[1]]
    assert general[0] != hands[0] and general[1] != hands[1]


def test_no_line_of_print_is_read_twice_for_the_routing(printed, monkeypatch):
    routed, widths = reader(second_look=False), []
    read = routed.general.lines.read
    monkeypatch.setattr(
        routed.general.lines, "read", lambda images, *rest: widths.extend(images) or read(images, *rest)
    )
    monkeypatch.setattr(routed.hands.lines, "read", lambda images, *rest: widths.extend(images) or [])
    routed.recognize([printed])
    assert len(widths) == len(printed[1].lines)


def test_a_named_model_reads_every_page_itself(written, tmp_path, hands_are_surer):
    named = reader(shutil.copytree(GENERAL, tmp_path / "mine"))
    assert results(named.recognize([written])) == results(reader(hands="never").recognize([written]))


def test_the_general_model_has_the_features_that_the_classifiers_of_earlier_releases_were_fitted_to():
    arrays, later = Model.open(GENERAL).arrays("network"), ("sequence.3", "sequence.4", "sequence.5", "head")
    # Adding 0 makes -0.0 and 0.0 the same bytes.
    kept = b"".join((arrays[key] + 0).tobytes() for key in sorted(arrays) if not key.startswith(later))
    assert (reader().identity, zlib.crc32(kept)) == ("reader-c1ff53e918ba", 4111178758)


def test_classifiers_get_the_features_of_the_general_model(written, hands_are_surer):
    encoded, general = reader().encode_lines([written])[0], reader(hands="never").recognize([written])[0]
    assert np.array_equal(encoded.lines[0].reading.features, general.lines[0].reading.features)
    assert reader().identity == features_identity(Model.open(GENERAL))


def test_a_page_of_both_kinds_keeps_the_general_text_of_its_print(printed, written, hands_are_surer):
    (top, hand), (bottom, type_) = written, printed
    width = max(top.width, bottom.width)
    scan = Scan(np.vstack([np.pad(part.grey, ((0, 0), (0, width - part.width)), "edge") for part in (top, bottom)]))
    below = moved(type_.lines[:2], np.array([[1, 0, 0], [0, 1, top.height], [0, 0, 1]]))
    page = with_only(scan, [replace(line, id=f"line{k}") for k, line in enumerate([*hand.lines[:4], *below])])
    [routed], [general], [hands] = (reader(hands=mode).recognize([page]) for mode in ("auto", "never", "always"))
    assert results([routed])[0][4:] == results([general])[0][4:] != results([hands])[0][4:]
    assert results([routed])[0][:4] != results([general])[0][:4]
    assert len({line.reading.lattice.alphabet for line in routed.lines}) == 1


def test_the_alphabet_for_hands_extends_the_general_one():
    general, hands = (Model.open(path).config for path in (GENERAL, HANDS))
    assert hands["alphabet"][: len(general["alphabet"])] == general["alphabet"]
    assert hands["architecture"]["height"] == general["architecture"]["height"]


@pytest.mark.parametrize("factor", [0.55, 2.2])
def test_handwriting_is_read_in_outlines_of_the_wrong_thickness(corpus, factor):
    scan, lines = long_lines(corpus, "bnf-ms-3561")

    def stretched(line):
        course = np.interp(line.outline[:, 0], *line.baseline.T)
        middle = course + np.mean(line.outline[:, 1] - course)
        return replace(
            line, outline=np.column_stack([line.outline[:, 0], middle + factor * (line.outline[:, 1] - middle)])
        )

    true, page = fold(" ".join(line.reading.text for line in lines)), with_only(scan, map(stretched, lines))
    once, searched = (
        Levenshtein.distance(
            true, fold(reader(hands="always", second_look=again, force=True).recognize([page])[0].text)
        )
        for again in (False, True)
    )
    assert searched < min(0.7 * once, 0.15 * len(true))


def test_a_page_without_lines_is_left_empty():
    assert reader().recognize([with_only(Scan(np.full((50, 50), 255, np.uint8)), [])])[0].lines == ()
