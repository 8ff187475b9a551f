import itertools
import random
from collections import defaultdict

import numpy as np
import pytest

from histclf_plugins.language.lexicon import Lexicon
from histclf_plugins.language.ngrams import NGrams, compressed, expanded
from histclf_plugins.language.spelling import code_points, phonetic_key, respelled
from histclf_plugins.language.train.counting import estimate
from ocrd_histclf.kits.ctc import BeamSearch
from proofs import FRENCH, GERMAN

DOCUMENTS = ["\n".join(FRENCH), "\n".join(GERMAN), "vous nous avez dit que vous serez de retour"]


@pytest.mark.parametrize("most", [60, 300, 10_000])
def test_probabilities_sum_to_one_however_much_is_pruned(most):
    arrays = estimate(DOCUMENTS, 5, most)
    model, alphabet = NGrams(arrays, 5), arrays["alphabet"].astype(np.uint32)
    assert len(arrays["symbol"]) <= most + 1
    for state in model.states(code_points("je vous xyz dire")):
        scores = model.advance(np.tile(state, (len(alphabet), 1)), alphabet)[1]
        assert np.exp(scores).sum() == pytest.approx(1, abs=0.1)


def test_stepping_through_a_text_equals_scoring_it_whole():
    model, points = NGrams(estimate(DOCUMENTS, 6, 500), 6), code_points("nous avons 漢 un retour")
    states, scores = model.advance(model.states(points)[:-1], points)
    assert np.array_equal(states, model.states(points)[1:])
    assert np.array_equal(scores, model.score(points))


def test_a_stored_model_scores_the_same_and_takes_a_line_break_for_a_space():
    arrays, points = estimate(DOCUMENTS, 5, 1000), code_points("je vous prie\nde bien")
    model = NGrams(expanded(compressed(arrays)), 5)
    assert np.array_equal(model.score(points), NGrams(arrays, 5).score(code_points("je vous prie de bien")))
    assert np.array_equal(model.states_at(points, np.array([8, 13])), model.states(points)[[8, 13]])


def test_a_lexicon_has_its_words_in_every_block_and_no_parts_of_them():
    grades = {f"w{number:04}ä": 1 + number % 20 for number in range(0, 3000, 2)}
    lexicon = Lexicon.unpack(Lexicon.of(grades).pack())
    assert {word: lexicon.grade(word) for word in grades} == grades
    assert not any(map(lexicon.grade, ("", "a", "z", "w0002", "0002ä", "w0001ä", "w2999ä")))
    assert Lexicon.of({}).grade("a") == 0


def test_shapes_of_a_letter_and_digits_score_alike():
    model = NGrams(estimate([*DOCUMENTS, "en 1648"], 5, 1000), 5)
    assert np.array_equal(model.score(code_points("ie uouſ 1999")), model.score(code_points("je vous 1648")))


@pytest.mark.parametrize("seed", range(5))
def test_the_search_sums_all_paths_of_a_text(seed):
    chances = np.random.default_rng(seed).dirichlet(np.ones(3), 9)
    points, bounds = np.tile(np.array([0, 97, 98], np.uint32), (9, 1)), np.array([(0, 5), (5, 9)])
    for (start, stop), found in zip(bounds, BeamSearch(1000)(points, chances, bounds), strict=True):
        expected = defaultdict(float)
        for path in itertools.product(range(3), repeat=stop - start):
            text = "".join(("", "a", "b")[code] for code, _ in itertools.groupby(path))
            expected[text] += chances[np.arange(start, stop), path].prod()
        assert found == pytest.approx(expected)


def test_the_language_model_decides_what_stays_in_a_narrow_beam():
    model = NGrams(estimate(DOCUMENTS, 5, 10_000), 5)
    points = code_points("rrectto0uurr").reshape(-1, 2)[:, ::-1].copy()
    chances = np.array([(1, 0), (0.6, 0.4), (1, 0), (0.6, 0.4), (1, 0), (1, 0)])
    (found,) = BeamSearch(1, scorer=model.scorer)(
        points, chances, np.array([(0, 6)]), model.states(code_points("de "))[-1:]
    )
    assert set(found) == {"retour", "rct0ur"}


def test_a_lexicon_finds_every_word_within_one_edit():
    rng = random.Random(0)
    words = {"".join(rng.choices("abcdeuvs", k=rng.randint(5, 9))): 3 for _ in range(300)}
    lexicon = Lexicon.unpack(Lexicon.of(words).pack())
    for word in words:
        key, place = word.replace("v", "u"), rng.randrange(len(word))
        assert lexicon.grade(key) == 3
        for wrong in (key[:place] + piece + key[place + skip :] for piece, skip in (("x", 1), ("x", 0), ("", 1))):
            assert key in [entry.replace("v", "u") for entry in lexicon.near(wrong, 1)]


@pytest.mark.parametrize(
    ("word", "entry", "expected"),
    [
        ("vnſcr", "unser", "vnſer"),
        ("Gefchichte", "geschichte", "Geſchichte"),
        ("Hauf", "haus", "Haus"),
        ("Rnaison", "maison", "Maison"),
        ("Aison", "maison", "Maison"),
        ("MAISOM", "maison", "MAISON"),
    ],
)
def test_a_replacement_keeps_case_and_shapes(word, entry, expected):
    assert respelled(word, entry, long_s=True) == expected


@pytest.mark.parametrize(
    "pair", ["seyn sein", "Parteyen parteien", "Theil teil", "vppon upon", "auoit avait", "booke book", "ſtadt statt"]
)
def test_old_spellings_are_known_as_such(pair):
    old, new = pair.split()
    assert phonetic_key(old) == phonetic_key(new) != phonetic_key("x" + new)
