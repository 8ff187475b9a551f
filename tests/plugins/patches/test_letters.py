import numpy as np

from histclf_plugins.patches.letters import allograph_residuals, letter_shapes, usual_shapes
from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.text import SymbolFeatures


def written(text, hand):
    """Each letter has features of its own, to which the hand adds a little on every `a`."""
    rows = [np.random.default_rng(ord(letter)).normal(size=8) + 0.1 * hand * (letter == "a") for letter in text]
    return letter_shapes([Reading(text, symbols=SymbolFeatures(list(text), np.ones(len(text)), np.array(rows)))])


def test_pages_of_one_hand_are_alike_whatever_they_say():
    pages = np.array([written(text, hand) for hand in (1, -1) for text in ("anno domini" * 3, "Gallia est" * 9)])
    vectors = allograph_residuals(pages, usual_shapes(pages))
    assert np.allclose(vectors @ vectors[0], [1, 1, -1, -1], atol=0.01)


def test_another_engines_readings_have_no_letters():
    assert letter_shapes([Reading("anno")]) is None
