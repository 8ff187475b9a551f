import numpy as np
import pytest

from histclf_plugins.reader.adaptation import adapted
from histclf_plugins.reader.voting import slots_of, vote

ALPHABET = "_abc"


def slots(path):
    frames = np.eye(len(ALPHABET), dtype=np.float32)[[ALPHABET.index(symbol) for symbol in path]]
    return slots_of(frames, 4.0 * np.arange(len(path)))


@pytest.mark.parametrize(
    ("paths", "text"),
    [
        (("a__b__c__", "_a__b__c_", "__a__b__c"), "abc"),
        (("a__c__c__", "_a__b__c_", "aa_bb_cc_"), "abc"),
        (("a_____c__", "a__b__c__", "_a_b___c_"), "abc"),
        (("a__b__c__", "a_____c__", "_a_____c_"), "ac"),
        (("a_a______", "_a_a_____", "aa_a_____"), "aa"),
        (("_________", "___b_____", "____b____"), "b"),
        (("___", "___", "___"), ""),
    ],
)
def test_the_majority_wins_in_whichever_frames_its_letters_lie(paths, text):
    voted = vote([slots(path) for path in paths])
    assert "".join(ALPHABET[code] for code in voted.probabilities.argmax(axis=1) if code) == text
    assert np.allclose(voted.probabilities.sum(axis=1), 1)


def test_a_letter_that_is_spread_over_two_frames_fills_one_slot():
    found = slots_of(np.array([[0.5, 0.5, 0, 0], [0.5, 0, 0.5, 0], [1, 0, 0, 0]], np.float32), np.array([0.0, 4, 8]))
    assert (found.columns.tolist(), found.probabilities.tolist()) == ([2], [[0, 0.5, 0.5, 0]])


def test_a_doubtful_letter_follows_its_look_alikes_and_a_sure_one_does_not():
    random, codes = np.random.default_rng(0), np.arange(300) % 3 + 1
    shapes = (random.normal(size=(4, 16))[codes] + random.normal(0, 0.2, (300, 16))).astype(np.float32)
    probabilities = np.eye(4, dtype=np.float32)[codes]
    probabilities[[0, 30]] = [0, 0.4, 0.6, 0], [0, 0.02, 0.98, 0]
    assert adapted(probabilities, shapes)[[0, 30]].argmax(axis=1).tolist() == [1, 2]
    assert np.array_equal(adapted(probabilities[:40], shapes[:40]), probabilities[:40])
