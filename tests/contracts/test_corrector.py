from types import SimpleNamespace

import pytest
from rapidfuzz.distance.Levenshtein import distance

from ocrd_histclf.api import Corrector
from ocrd_histclf.domain import Line, Page, Reading, Region
from ocrd_histclf.domain.geometry import rectangle

STAGE = "correct"
MISREADINGS = {"would": "wonld", "Morning": "Morniug", "Country": "Conntry", "returned": "returncd", "things": "thiugs"}


def page_of(texts):
    box = rectangle(0, 0, 99, 99)
    lines = tuple(Line(f"l{n}", box, reading=None if text is None else Reading(text)) for n, text in enumerate(texts))
    return Page("p", 100, 100, regions=(Region("r", box, lines=lines),))


def test_true_text_is_left_alone(method, example_text):
    assert isinstance(method, Corrector)
    [page] = method.correct([page_of(example_text.splitlines())], [example_text])
    assert page.text == example_text.strip()
    assert page.language in ("eng", None)
    assert not any(line.original for line in page.lines)


def test_plain_misreadings_are_mended_and_every_change_can_be_undone(method, example_text):
    given = [" ".join(MISREADINGS.get(word, word) for word in line.split()) for line in example_text.splitlines()]
    [page] = method.correct([page_of(given)])
    assert distance(page.text, example_text.strip()) < distance("\n".join(given), example_text.strip())
    assert [(line.original or line.reading).text for line in page.lines] == given
    assert all(line.original.text != line.reading.text for line in page.lines if line.original)


def test_this_contract_refuses_a_corrector_that_changes_nothing(example_text):
    with pytest.raises(AssertionError):
        test_plain_misreadings_are_mended_and_every_change_can_be_undone(SimpleNamespace(correct=list), example_text)


@pytest.mark.parametrize("texts", [[], [None], [""], ["1784", "- ."], ["漢字 עברית"], ["x" * 3000]])
def test_what_is_no_prose_passes_through(method, texts):
    [page] = method.correct([page_of(texts)])
    assert [line.reading and line.reading.text for line in page.lines] == texts


FOREIGN_TEXTS = {
    "Russian": ["Сыскать, сколь великою силою понуждается", "судно по рѣкѣ, когда извѣстно число гребцовъ"],
    "misread Russian": ["судно по р$кБ, когда извфсшно число", "ИсполнилхЬ волю я твою и повехБнъе А", "Tom II. 1784"],
    "Hebrew": ["בראשית ברא אלהים את השמים ואת הארץ", "והארץ היתה תהו ובהו וחשך על פני תהום"],
    "Arabic": ["كان في قديم الزمان ملك عظيم", "وكان له ثلاثة أولاد في المدينة"],
    "Turkish": ["Bir zamanlar uzak bir ülkede yaşlı bir adam vardı", "ve her hafta erkenden kalkar denize giderdi"],
    "Welsh": ["Yr oedd gynt yn y wlad hon frenin mawr a chanddo", "dri o feibion ac un ferch a oedd yn hardd iawn"],
    "Swahili": ["Hapo zamani za kale palikuwa na mfalme mmoja", "aliyekuwa na watoto watatu na mali nyingi sana"],
    "Basque": ["Behin batean bazen herri txiki batean gizon zahar", "bat eta egunero goizean goiz mendira joaten zen"],
}


@pytest.mark.parametrize("language", FOREIGN_TEXTS)
@pytest.mark.parametrize("times", [1, 6])
def test_a_language_that_it_does_not_know_is_left_alone_among_english_pages(method, language, times, example_text):
    texts = FOREIGN_TEXTS[language] * times
    [page] = method.correct([page_of(texts)], [example_text])
    assert page.text.splitlines() == texts
    is_short_and_latin = times == 1 and texts[0][0].isascii()  # then it takes the language of its document
    assert page.language != "eng" or is_short_and_latin


def test_other_scripts_on_an_english_page_are_left_alone(method, example_text):
    texts = [line for name in ("Russian", "misread Russian", "Hebrew", "Arabic") for line in FOREIGN_TEXTS[name][:2]]
    [page] = method.correct([page_of([*texts, *example_text.splitlines()])])
    assert page.text.splitlines()[: len(texts)] == texts
