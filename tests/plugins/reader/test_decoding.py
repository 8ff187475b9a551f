from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest

from histclf_plugins.reader.architecture import Architecture
from histclf_plugins.reader.decoding import Decoding
from histclf_plugins.reader.decoding.attention import decode_memory
from histclf_plugins.reader.decoding.ctc import align, beam_search, decode_frames
from ocrd_histclf.api import InputError
from ocrd_histclf.api.method import settings_from


def spelled(path):
    return tuple(int(code) for code, _ in groupby(path) if code)


def test_the_best_path_merges_repeats_but_keeps_double_letters():
    decoded = decode_frames(np.eye(3)[[0, 1, 1, 0, 1, 2]] * 0.9, Decoding(), None)
    assert decoded.codes.tolist() == [1, 1, 2]
    assert decoded.columns.tolist() == [8, 18, 22]


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_finds_the_likeliest_text_and_its_path(seed):
    frames = np.random.default_rng(seed).dirichlet([2, 2, 2], 5)
    paths = {path: frames[range(5), path].prod() for path in product(range(3), repeat=5)}
    texts = Counter()
    for path, probability in paths.items():
        texts[spelled(path)] += probability
    best = texts.most_common(1)[0][0]
    assert beam_search(frames, 100) == best
    assert tuple(align(frames, best)) == max((path for path in paths if spelled(path) == best), key=paths.get)


def test_a_long_unsure_line_does_not_underflow_in_the_beam():
    frames = np.tile([(0.2, 0.6, 0.2), (0.2, 0.2, 0.6)], (900, 1))
    assert len(beam_search(frames, 3)) > 1000


def test_a_blank_line_gives_no_symbols():
    assert not len(decode_frames(np.eye(3)[[0, 0, 0]], Decoding("beam"), None).codes)


@pytest.mark.parametrize(
    ("decoding", "shares"),
    [
        (Decoding("plain"), [0.1, 0.5, 0.15, 0.25]),
        (Decoding("top-k", top_k=2), [0, 2 / 3, 0, 1 / 3]),
        (Decoding("top-p", top_p=0.8), [0, 5 / 9, 1.5 / 9, 2.5 / 9]),
    ],
)
def test_sampling_follows_the_kept_probabilities(decoding, shares):
    drawn = decoding.draw(np.tile([0.1, 0.5, 0.15, 0.25], (5000, 1)), np.random.default_rng(0))
    assert np.bincount(drawn) / 5000 == pytest.approx(shares, abs=0.02)


def test_a_decoders_beam_escapes_a_tempting_first_symbol():
    following = np.array([(0.01, 0.55, 0.44), (0.4, 0.3, 0.3), (0.98, 0.01, 0.01)])
    plan = Architecture(prediction="attention")

    def decoder(tokens, past, memory):
        return [np.log(following[tokens]), past[:, :1], memory[:, :, 0]]

    memory = np.zeros((4, 1), np.float32)
    assert decode_memory(memory, decoder, plan, Decoding(), None).codes.tolist() == [1]
    assert decode_memory(memory, decoder, plan, Decoding("beam"), None).codes.tolist() == [2]


def test_impossible_settings_are_refused():
    with pytest.raises(InputError, match="top_p"):
        settings_from(Decoding, {"top_p": 0})
