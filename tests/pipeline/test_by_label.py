"""The fake classifier calls a page with an even number of bars fraktur, and any other antiqua."""

import pytest

import fakes
from commands import histclf
from ocrd_histclf.api import Choice, InputError, Method, hookimpl
from ocrd_histclf.domain import Classification, Verdict
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.by_label import ByLabel
from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.plan import make_plan, read_plan
from ocrd_histclf.registry import Toolbox, registry
from workspaces import texts

PLAN = """
stages: recognize, classify
segment: fake
classify: fake
recognize:
  method: fake
  word: ours
  by_label:
    Fraktur: {method: second, word: %s}
"""


class Second:
    @staticmethod
    @hookimpl
    def histclf_recognize():
        return [Method("second", "", "fakes:Fake")]


@pytest.fixture
def examined(fake_plugin, monkeypatch):
    registry().add("second", Second)
    calls, examine = [], fakes.Fake.examine
    monkeypatch.setattr("fakes.Fake.examine", lambda self, pages: calls.append(pages) or examine(self, pages))
    return calls


def test_each_page_goes_to_its_recognizer_and_is_signed_by_it(examined, tmp_path):
    book, out = fakes.write_document(tmp_path / "book", (3, 2, 1)), tmp_path / "out"
    for word in ("theirs", "changed"):
        (tmp_path / "plan.yaml").write_text(PLAN % word)
        histclf("run", book, "-o", out, "-c", tmp_path / "plan.yaml")
        assert [text.split()[0] for text in texts(out / "book")] == ["ours", word, "ours"]
    for group in ("OCR-D-OCR", "OCR-D-OCR-ALTO"):
        pages = [read_layout(path) for path in sorted((out / "book" / group).glob("*.xml"))]
        assert [page.provenance["recognize"].method for page in pages] == ["fake", "second", "fake"]
        assert list(pages[1].provenance) == ["segment", "recognize", "classify"]


@pytest.mark.parametrize("skip", ["", "classify"])
def test_the_plans_classifier_examines_a_page_once_even_if_its_stage_is_skipped(examined, skip):
    reading = ByLabel("fake", labels={"font:fraktur": Choice("second", parameters={"word": "theirs"})})
    page = analyse(fakes.bars(2), make_plan("", skip, segment="fake", classify="fake", recognize=reading))
    assert page.text.startswith("theirs") and len(examined) == 1
    assert bool(page.evidence) == bool(page.classification) == (not skip)


def test_the_first_label_that_a_page_has_decides():
    labels = {key: Choice(key) for key in ("place:other", "Old Hand", "other", "unknown-script")}
    reading = ByLabel("rest", labels=labels)

    def chosen(**own):
        verdicts = {task: Verdict(None, 0.6, {label: 0.6, "x": 0.4}) for task, label in own.items()}
        return reading.choose(Classification(verdicts)).method

    assert chosen(scribe="old-hand", place="other") == "place:other"
    assert chosen(scribe="old-hand", font="other") == "Old Hand"
    assert (chosen(font="other"), chosen(font="italic"), chosen()) == ("other", "rest", "rest")
    assert reading.choose(Classification(no_vote="unknown-script")).method == "unknown-script"


@pytest.mark.parametrize("label", ["klingon", "script:fraktur"])
def test_an_unknown_label_is_an_error_that_lists_the_known_ones(label):
    with pytest.raises(InputError, match=f"no label '{label}'.*kurrent.*hebrew.*unknown-script"):
        engine.prepare(make_plan(recognize=ByLabel(labels={"kurrent": Choice(), label: Choice()})), Toolbox())


@pytest.mark.parametrize("labels", ["[hebrew]", "{hebrew: }", "{hebrew: {by_label: {greek: reader}}}"])
def test_a_wrong_mapping_is_named(tmp_path, labels):
    (tmp_path / "plan.yaml").write_text(f"recognize:\n  by_label: {labels}")
    with pytest.raises(InputError, match="`by_label`"):
        read_plan(tmp_path / "plan.yaml")
