import pytest

from ocrd_histclf.api import Corrector
from ocrd_histclf.domain import Line, Page, Reading, Region
from ocrd_histclf.domain.geometry import rectangle

STAGE = "correct"


def page_of(texts):
    box = rectangle(0, 0, 99, 99)
    lines = tuple(Line(f"l{n}", box, reading=None if text is None else Reading(text)) for n, text in enumerate(texts))
    return Page("p", 100, 100, regions=(Region("r", box, lines=lines),))


def test_true_text_is_left_alone_and_its_language_found(method, example_text):
    assert isinstance(method, Corrector)
    [page] = method.correct([page_of(example_text.splitlines())], [example_text])
    assert (page.text, page.language) == (example_text.strip(), "eng")
    assert not any(line.original for line in page.lines)


def test_every_change_can_be_undone(method, example_text):
    given = example_text.replace("the ", "tbe ", 3).replace("Library", "Librarv").splitlines()
    [page] = method.correct([page_of(given)])
    assert [(line.original or line.reading).text for line in page.lines] == given
    assert all(line.original.text != line.reading.text for line in page.lines if line.original)


@pytest.mark.parametrize("texts", [[], [None], [""], ["1784", "- ."], ["漢字 עברית"], ["x" * 3000]])
def test_what_is_no_prose_passes_through(method, texts):
    [page] = method.correct([page_of(texts)])
    assert [line.reading and line.reading.text for line in page.lines] == texts
