"""The transcription convention: what is on the page, unexpanded, in NFC, without private-use characters or markup."""

import re
import unicodedata

from ocrd_histclf.domain.letters import PRIVATE_USE, normalised_form

# Shapes of one letter or sign that only some transcribers tell apart, and look-alikes from other scripts.
_VARIANTS = {
    "ꝺ": "d", "ı": "i", "ǔ": "u", "ᔆ": "s", "ᗅ": "A", "ᑕ": "C", "ᗞ": "D", "ﬅ": "ſt", "⁋": "¶", "\u0305": "\u0304",
    **dict.fromkeys("¬⸗‐‑\u00ad", "-"), **dict.fromkeys("’‘ʼ", "'"), "―": "—", "─": "—",
}  # fmt: skip
_SPELLED_OUT = "ﬀﬁﬂﬃﬄﬆĳĲ…ªºϐϑϕϖϰϱµ" + "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ⁰¹²³⁴⁵⁶⁷⁸⁹"
_TABLE = str.maketrans(
    PRIVATE_USE
    | _VARIANTS
    | {sign: unicodedata.normalize("NFKC", sign) for sign in _SPELLED_OUT}
    | dict.fromkeys("^⟦⟧◌\ufeff\u200b\u200c\u200d\u200e\u200f")
)

_UNKNOWN = "[\ue000-\uf8ff\U000f0000-\U0010ffff\ufffd]"
_NOT_TRANSCRIBED = r"~~+|><|<>|⟦\s*⟧|\[+[\s?.…xX]*\]+"
_DELETED = re.compile(r">([^<>]+)<|\[\[([^][]+)\]\]")
_MARKS = re.compile(rf"{_UNKNOWN}|{_NOT_TRANSCRIBED}|(?<![\w_])[_#](?=[^\W\d_])|(?<=\w)~(?=\w)")
_GAP = re.compile(f"{_UNKNOWN}|{_NOT_TRANSCRIBED}")
_CROSSES = re.compile(r"(?<![^\W\d])XXX+(?![^\W\d])")


def normalise(text: str) -> str:
    """One line in the convention. Struck-out and raised letters stay, as plain letters; their markup goes."""
    text = unicodedata.normalize("NFC", text).translate(_TABLE)
    text = _MARKS.sub("", _DELETED.sub(lambda match: match[1] or match[2], text))
    text = re.sub(r"(?<=[^\W\d])=$", "-", " ".join(text.split()))
    return unicodedata.normalize("NFC", text)


def has_gap(text: str) -> bool:
    """Whether a source's line leaves out something that is on the page, so that it would mislead a learner.

    `XXX` marks a gap too, but is taken for a number where the line has no Arabic digits and no longer run of X.
    """
    text = text.translate(str.maketrans(PRIVATE_USE))
    return bool(_GAP.search(text) or "XXXX" in text or (_CROSSES.search(text) and re.search(r"\d", text)))


def symbols(text: str) -> str:
    """The text as a recognizer emits it: NFD, so that each accent is learned once for all letters."""
    return unicodedata.normalize("NFD", text)


def fold(text: str) -> str:
    """The text for comparison, without the distinctions on which transcribers disagree."""
    return normalised_form(" ".join(unicodedata.normalize("NFKD", normalise(text)).split()))
