import shutil
from dataclasses import replace

import pytest

from histclf_plugins.language import MODEL
from ocrd_histclf.api import InputError, ModelError
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model
from proofs import FRENCH, GERMAN, page_of

TOOLS = Toolbox()
both = pytest.mark.parametrize("method", ["contextual", "lexical"])


def correct(page, method=None, context=(), **settings):
    return TOOLS("correct", Choice(method, None, settings)).correct([page], context)[0]


def last(page):
    return page.lines[-1].reading.text


@both
def test_alternatives_mend_words_and_the_original_stays(method):
    page = correct(page_of(*FRENCH, "et que la le[l|t:0.3]tre de mon fr[c|e:0.3]̀re", lattice=True), method)
    assert last(page) == "et que la lettre de mon frère"
    assert page.lines[-1].original.text.startswith("et que la leltre")
    assert [line.original for line in page.lines[:-1]] == [None] * 3


def test_context_chooses_between_two_known_words():
    page = page_of(*FRENCH, "il y a beaucoup [l|d:0.45]e choses dans [d|l:0.45]a maison", lattice=True)
    assert last(correct(page)) == "il y a beaucoup de choses dans la maison"
    assert last(correct(page, "lexical")) == last(page)


@both
def test_text_without_alternatives_is_mended_in_its_own_letters(method):
    page = page_of(*GERMAN, "und erzählte ihnen die Gefchichte von ſeinem Vater")
    assert last(correct(page, method)) == "und erzählte ihnen die Geſchichte von ſeinem Vater"


@both
@pytest.mark.parametrize(
    "lines",
    [
        [*GERMAN, "vnd es muß alſo ſeyn, daß ein Theil bey Herrn Kretzſchmer bleybe", "Anno MDCXLVIII den 17ten"],
        [*GERMAN, "ſie waren in der Geſchich-", "tenſammlung nicht zu fin¬", "den, ſagte Hr. Dr. Wendelboe"],
        [*FRENCH, "il auoit eſté chez Monsieur Duponc auec ſa fẽme le 12 Xbre 1787"],
    ],
)
def test_old_spellings_names_numbers_abbreviations_and_broken_words_stay(method, lines):
    page = page_of(*lines)
    assert correct(page, method).text == page.text


@both
def test_shapes_of_letters_and_numbers_stay_as_read(method):
    page = page_of(*FRENCH, "[i|j:0.49]e [u|v:0.49]ous lai[ſ|s:0.49]se en 1[0|8:0.49]9[7|:0.49]", lattice=True)
    assert last(correct(page, method)) == "ie uous laiſse en 1097"


def test_a_dash_between_two_words_stays():
    page = page_of(*FRENCH, "il y a beaucoup[—| :0.49]de choses dans la maison", lattice=True)
    assert last(correct(page)) == "il y a beaucoup—de choses dans la maison"


def test_look_alikes_are_mended_in_bare_text_even_where_they_make_a_rare_word():
    assert last(correct(page_of(*FRENCH, "dans la rnaison du gouvernemcnt"))) == "dans la maison du gouvernement"
    assert last(correct(page_of(*GERMAN, "und es hat nicbt geholfen, wie fie ſagte"))).endswith(
        "nicht geholfen, wie ſie ſagte"
    )


@pytest.mark.parametrize("hyphen", ["-", "⸗"])
def test_a_broken_word_is_judged_as_a_whole(hyphen):
    for head, tail, true in (("Wirk", "[k|ſ:0.4]amkeit", "ſamkeit"), ("Auf", "[w|m:0.4]erkſamkeit", "merkſamkeit")):
        page = page_of(*GERMAN, f"und ſprach von ihrer großen {head}{hyphen}", f"{tail} in der Stadt", lattice=True)
        assert last(correct(page)) == f"{true} in der Stadt"


def test_double_letters_outlast_the_search():
    page = page_of(*FRENCH, "et que ce[l|t:0.3]te belle le[l|t:0.3]tre arrive", lattice=True)
    assert last(correct(page)) == "et que cette belle lettre arrive"


def test_only_the_models_of_likely_languages_are_read():
    corrector = Toolbox()("correct")
    corrector.correct([page_of(*GERMAN, lattice=True)])
    assert {variety.language for variety in corrector.varieties if "ngrams" in vars(variety)} == {"ger"}


def test_a_page_in_two_languages_is_mended_in_both():
    latin = [
        "Gallia est omnis diuisa in partes tres, quarum unam",
        "incolunt Belgae, qui ipsor[n|u:0.3]m lingua Celtae",
    ]
    page = correct(page_of(*GERMAN, "und ſprach zu ih[u|n:0.3]en von dem Lande", *latin, lattice=True))
    assert "ihnen" in page.text
    assert "ipsorum" in page.text


def test_a_second_scan_of_a_page_does_not_vouch_for_its_misreadings():
    page = page_of(*FRENCH, "et que la le[l|t:0.3]tre de mon frère", lattice=True)
    assert last(correct(page, context=[page.text] * 9)) == "et que la lettre de mon frère"


def test_words_and_glyphs_follow_splits_and_joins():
    page = correct(page_of(*FRENCH, "avec beau[ |:0.4]coup de[| :0.4]plaisir", lattice=True))
    words = page.lines[-1].reading.words
    assert [word.text for word in words] == ["avec", "beaucoup", "de", "plaisir"]
    assert [bounds(word.outline)[::2] for word in words] == [(0, 40), (50, 140), (150, 170), (170, 240)]
    assert ["".join(glyph.text for glyph in word.glyphs) for word in words] == last(page).split()
    assert bounds(words[3].glyphs[0].outline) == (170, 90, 180, 110)


def test_a_name_that_recurs_in_the_document_is_evidence():
    page = page_of(*FRENCH, "et de Monsieur Kerga[n|u:0.3]zec votre ami", lattice=True)
    for name in ("Kergauzec", "Kerganzec"):
        context = [f"chez {name} et", f"la maison de {name}, dont", f"le sieur {name} a dit", f"à {name} que"]
        assert name in last(correct(page, context=context))
        corrector = TOOLS("correct")
        assert name in last(corrector.correct([page, page_of(*context)])[0])


@both
def test_a_word_list_protects_its_words_and_attracts_their_misreadings(method, tmp_path):
    (tmp_path / "names.txt").write_text("\ufeffKretzſchmershauſen\r\nGefchichte\r\n", encoding="utf-8")
    page = page_of(*GERMAN, "die Gefchichte von Kretzfchmershauſen an der Elbe")
    found = last(correct(page, method, words=str(tmp_path / "names.txt")))
    assert found == "die Gefchichte von Kretzſchmershauſen an der Elbe"


def test_caution_holds_changes_back_and_a_second_run_keeps_the_first_reading():
    page = page_of(*FRENCH, "et que la le[l|t:0.3]tre arrive [l|d:0.3]e Paris", lattice=True)
    once = correct(page)
    assert last(once) != last(correct(page, caution=1000))
    assert correct(once).lines[-1].original.text == last(page)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (" ".join(GERMAN), "ger"),
        (" ".join(FRENCH), "fre"),
        ("Gallia est omnis diuisa in partes tres, quarum unam incolunt Belgae, aliam Aquitani", "lat"),
        ("Li rois fu mout liez quant il oi ceste nouele et dist a ses cheualiers quil uenissent", "fro"),
        ("En un lugar de la Mancha, de cuyo nombre no quiero acordarme, no ha mucho tiempo que", "spa"),
        ("Quel ramo del lago di Como, che volge a mezzogiorno, tra due catene non interrotte di monti", "ita"),
        ("It is a truth universally acknowledged, that a single man in possession of a good fortune", "eng"),
        ("In den beginne schiep God den hemel en de aarde. De aarde nu was woest en ledig, en het", "dut"),
        ("Anno 1648", None),
        ("eoasrri sssrain llrilon oslirat elatirt " * 9, None),
        ("12 345 1789 4,50 17/3 " * 9, None),
        ("xqzt wvkp hhgf jjqx zzkw pqtr mmxv bbqk ttzx qqpw kkzv rrxq", None),
        ("В начале было Слово, и Слово было у Бога, и Слово было Бог", None),
    ],
)
def test_the_language_is_named_only_where_the_text_supports_it(text, language):
    assert correct(page_of(text)).language == language


def test_a_short_page_takes_the_language_of_its_document_or_keeps_its_own():
    assert correct(page_of("Vorrede."), context=GERMAN).language == "ger"
    assert correct(replace(page_of("1648"), language="wel")).language == "wel"
    assert correct(page_of("Finis"), language=" DEU").language == "ger"


@both
@pytest.mark.parametrize("lattice", [False, True])
@pytest.mark.parametrize("text", ["", " ", "-", "\u0303", "\ufffd\ufffd[a|e:0.4]", "😀 𝔄[𝔅|ℭ:0.4]", "[a|b:0.4]" * 400])
def test_odd_lines_pass_unchanged(method, lattice, text):
    for page in (page_of(*FRENCH, text or " ", lattice=lattice), page_of(text)):
        assert correct(page, method).text == page.text


def test_true_text_is_left_alone(corpus):
    before, changed = 0, 0
    for path in sorted((corpus / "sample" / "truth").glob("*.xml")):
        page = read_layout(path)
        pairs = list(zip(page.text.split(), correct(page).text.split(), strict=True))
        before, changed = before + len(pairs), changed + sum(old != new for old, new in pairs)
    assert changed < before / 200 > 5


def test_bad_settings_and_damaged_models_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no language 'xyz'.*lat"):
        correct(page_of("a"), language="xyz")
    with pytest.raises(InputError, match="caution"):
        correct(page_of("a"), caution=-1)
    with pytest.raises(InputError, match=r"absent\.txt"):
        correct(page_of("a"), words=str(tmp_path / "absent.txt"))
    shutil.copytree(MODEL, tmp_path / "model")
    (tmp_path / "model" / "fre.words.gz").write_bytes(b"junk")
    with pytest.raises(ModelError, match=r"fre\.words\.gz is damaged"):
        Toolbox()("correct", Choice(model=tmp_path / "model")).correct([page_of(*FRENCH)])
    model = Model.open(tmp_path / "model")
    model.save_arrays("ger", (arrays := model.arrays("ger")) | {"gain.zstd": arrays["gain.zstd"][:99]})
    with pytest.raises(ModelError, match=r"ger\.safetensors is damaged"):
        Toolbox()("correct", Choice(model=tmp_path / "model")).correct([page_of(*GERMAN)])
