import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocrd_histclf.datasets.transcription import fold, has_gap, normalise


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Bau\uf502wee \ueadaarb", "Bauchwee ſtarb"),
        ("f\ue72br omnib\uf1ac", "fuͤr omnib;"),
        ("M^re et M~gr, mᵈᵉ", "Mre et Mgr, mde"),
        ("ua⟦c⟧cabat >le Roy< [[3228]]", "uaccabat le Roy 3228"),
        ("_La _force, D. _ Quels", "La force, D. _ Quels"),
        ("e\u0301te\u0301\u00a0 ﬁn\t", "été fin"),
        ("con¬", "con-"),
        ("Ge⸗", "Ge-"),
        ("man=", "man-"),
        ("\ufeffl’ame", "l'ame"),
    ],
)
def test_sources_are_brought_to_the_convention(source, expected):
    assert normalise(source) == expected


@pytest.mark.parametrize("text", ["ſoit ꝑ ⁊ eiꝰ dñs", "a = 2, [Ho.] 100# ½", "M CCC XXX II", "μῆνιν ἄειδε", "a < b"])
def test_what_is_on_the_page_stays(text):
    assert normalise(text) == text
    assert not has_gap(text)


@pytest.mark.parametrize("text", ["d'~~~gadir", "tout ⟦⟧sacrifier", "un >< den", "d[]x", "rue XXX 23", "a\uf2e8"])
def test_lines_that_leave_something_out_are_noticed(text):
    assert has_gap(text)


@settings(derandomize=True, max_examples=100, database=None)
@given(st.text())
def test_the_result_is_nfc_without_private_use(text):
    result = normalise(text)
    assert unicodedata.is_normalized("NFC", result)
    assert all(unicodedata.category(character) != "Co" for character in result)


def test_folding_hides_only_what_transcribers_dispute():
    assert fold("vnſer Jāhr , für") == fold("unser Iãhr, fuͤr")
    assert fold("fur") != fold("für") != fold("Für")
