import json
import random
from dataclasses import replace

import pytest
from PIL import Image

from commands import histclf
from histclf_plugins.language import MODEL, confusions, reranker
from histclf_plugins.language.features import FEATURES, Change
from histclf_plugins.language.page_text import PageText
from histclf_plugins.language.train import confusion_model, tuning
from histclf_plugins.language.train.corpus import Corpus, collect, lexicon_of
from ocrd_histclf.api import InputError, ModelError
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model
from proofs import FRENCH, GERMAN, page_of

WELSH = [
    "Yn y dechreuad y creodd Duw y nefoedd a'r ddaear.",
    "A'r ddaear oedd afluniaidd a gwag, a thywyllwch oedd ar wyneb y dyfnder,",
    "ac ysbryd Duw yn ymsymud ar wyneb y dyfroedd.",
]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("start", [(), ("--from", "default")])
def test_a_new_language_is_learned_from_a_text_file(tmp_path, start):
    text = write(tmp_path / "bible.txt", "\ufeff" + "\r\n".join(WELSH * 3))
    histclf("train", "correct", text, "-o", tmp_path / "model", "-P", "language", "cym", *start)
    corrector = Toolbox()("correct", Choice(model=tmp_path / "model"))
    (page,) = corrector.correct([page_of(*WELSH[:2], "ac ysbryd Duw yn yms[v|y:0.2]mud ar wyneb", lattice=True)])
    assert (page.language, page.lines[2].reading.text) == ("wel", "ac ysbryd Duw yn ymsymud ar wyneb")
    assert corrector.correct([page_of(*FRENCH)])[0].language == ("fre" if start else None)


def test_a_new_model_searches_as_its_rerankers_expect_and_reads_page_under_any_suffix(tmp_path):
    page = write(tmp_path / "one.pxml", page_xml(page_of(*FRENCH), "one.png"))
    histclf("train", "correct", page, "-o", tmp_path / "model", "--method", "lexical")
    model = Model.open(tmp_path / "model")
    assert model.config["varieties"]["fre"]["words"] == 27
    assert model.thresholds == Model.open(MODEL).thresholds != {}


def test_languages_come_from_folder_names_or_from_the_text(tmp_path):
    write(tmp_path / "data" / "wel" / "names.words", "Duw\nnefoedd\n")
    write(tmp_path / "data" / "letters" / "one.xml", page_xml(page_of(*FRENCH), "one.png"))
    write(tmp_path / "data" / "old" / "one.gt.txt", "xqzt wvkp")
    histclf("train", "correct", tmp_path / "data", "-o", tmp_path / "model", "--method", "lexical")
    model = Model.open(tmp_path / "model", "lexical")
    assert {name: sizes["words"] for name, sizes in model.config["varieties"].items()} == {
        "wel": 2,
        "fre": 27,
        "und": 2,
    }


@pytest.mark.parametrize(
    ("content", "more", "message"),
    [
        (b"\n \n", (), "no text"),
        (b"K\xf6nig", (), "not UTF-8"),
        (b"a\0b\0", (), "not UTF-8"),
        (b"text", ("-P", "language", "../x"), "ISO 639"),
    ],
)
def test_unusable_material_is_refused(tmp_path, content, more, message):
    text = write(tmp_path / "a.txt", content)
    assert message in histclf("train", "correct", text, "-o", tmp_path / "model", *more, status=1).output
    assert not (tmp_path / "model" / "model.json").exists()


@pytest.mark.parametrize(("typed", "code"), [("PT", "por"), (" nl ", "dut"), ("ces", "cze"), ("ita-old", "ita")])
def test_a_language_may_be_named_by_any_of_its_codes(typed, code):
    corrector = Toolbox()("correct", Choice(parameters={"language": typed}))
    assert {variety.language for variety in corrector.varieties} == {code}


def test_a_lexicon_joins_broken_words_and_keeps_the_commonest_shape():
    lexicon = lexicon_of(Corpus({"book": ["vnd vnd und Geſchich-", "te"]}), 100)
    assert lexicon.entries == ["geschichte", "vnd"]
    assert lexicon.grade("und") > lexicon.grade("geschichte") > lexicon.grade("te")


@pytest.mark.parametrize("row", ["{}\n", "{}\t12\r\n", '"{}",12\n', "12;{}\r"])
def test_a_word_list_may_be_a_table_or_in_alphabetical_order(tmp_path, row):
    def ranked(words):
        path = write(tmp_path / "a.words", "\ufeff" + "".join(map(row.format, words)))
        return collect([path], "wel", None)["wel"].lists[0]

    words = ["y", "ac", "ar", "yn", "Duw", "gwag", "oedd", "wyneb", "creodd", "ddaear", "nefoedd", "afluniaidd"]
    assert ranked(words) == ranked(sorted(words, key=str.lower)) == words


def test_an_empty_list_of_right_words_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no words"):
        Toolbox()("correct", Choice(parameters={"words": write(tmp_path / "names.txt", "\n")}))


def test_confusions_need_several_documents():
    lines = [(name, "la rnaison", "la maison") for name in "abc"] + [("a", "xa", "la")] * 9
    learned = confusion_model.learn(lines)
    assert {wrong: list(right) for wrong, right in learned.items()} == {"rn": ["m"]}
    assert confusions.likelihood(learned, "hornme", "homme") > confusions.likelihood(learned, "hoxme", "homme")


def test_a_reranker_learns_which_changes_mend(monkeypatch):
    monkeypatch.setattr(tuning, "LEAST_EXAMPLES", 0)
    rng, examples = random.Random(0), []
    for _ in range(25):
        marked = [
            "".join(rng.choice(["[e|c:0.4]", "[c|e:0.4]"]) if letter == "e" else letter for letter in line)
            for line in FRENCH
        ]
        examples.append(tuning.Example("a", page_of(*marked, lattice=True), {f"l{i}": t for i, t in enumerate(FRENCH)}))
    corrector = Toolbox()("correct")
    features, outcomes = tuning.cases(corrector, examples[1:])["lattice"]
    features[:5], outcomes[:5] = features[0], range(5)  # so that every outcome occurs
    weights = tuning.fit_reranker(features, outcomes, 0)
    page_text = PageText(examples[0].page)
    chosen = [
        change for change, _ in corrector.reranker.accepted(weights, corrector.propose(page_text, ())[1]["lattice"], 2)
    ]
    results = [reranker.OUTCOMES[outcome] for _, outcome in tuning.labelled(page_text, chosen, examples[0].truth)]
    assert results.count("mends") >= 0.8 * len(results) > 4


def test_evaluate_counts_mended_and_spoiled_words_in_another_engines_text(tmp_path):
    true = page_of(*GERMAN, "und erzählte ihnen die Geſchichte von ſeinem Vater")
    read = page_of(*GERMAN, "und erzählte ihnen die Gefchichte von ſeinem Vater")
    renamed = read.with_lines({line.id: replace(line, id=f"other{line.id}") for line in read.lines})
    write(tmp_path / "truth" / "a.xml", page_xml(true, "a.png"))
    write(tmp_path / "read" / "a.xml", page_xml(renamed, "a.png"))
    Image.new("L", (900, 900), 255).save(tmp_path / "truth" / "a.png")
    result = json.loads(histclf("evaluate", "correct", tmp_path / "truth", "--readings", tmp_path / "read").stdout)
    assert (result["mended"], result["spoiled"], result["fewer_errors"]) == (1, 0, 100)
    assert result["groups"]["all"]["true_words_changed"] == 0


def test_a_reranker_takes_its_features_by_name():
    shipped = Model.open(MODEL)
    change = Change(None, "", {name: float(len(name)) for name in FEATURES})
    backwards = reranker.Reranker(replace(shipped, config={"features": shipped.config["features"][::-1]}))
    assert backwards.inputs([change]).tolist() == reranker.Reranker(shipped).inputs([change])[:, ::-1].tolist()
    with pytest.raises(ModelError, match="features that this version lacks: rhyme"):
        reranker.Reranker(replace(shipped, config={"features": ["score", "rhyme"]}))
    with pytest.raises(ModelError, match="do not fit its 1 features"):
        reranker.Reranker(replace(shipped, config={"features": ["score"]})).weights("contextual", "text")
