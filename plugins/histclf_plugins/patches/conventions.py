"""How often a text uses the signs, letter forms and punctuation that printers and scribes took up and gave up."""

import re
import unicodedata

import numpy as np

LETTER_FORMS = ("ſ", "s[a-z]", r"\bv[bcdfghlmnprsſt]", "[aeiou]u[aeiou]", "[aeiou]v[aeiou]", "j", "ij", "y", "w", "th")
SIGNS = ("[æœ]", "ß", "&", "[⁊ꝑꝓꝯꝰꝙꝛ]", r"\d", " [A-Z][a-z]", "[A-Z]{2}")
MARKS = ("[\u0303\u0304]", "\u0364", "\u0308", "\u0301", "\u0300", "\u0302")
PUNCTUATION = ("/", ",", ";", ":", r"\.", "[!?]", '["“”„«»]', "['’]", "[—–]", "[()]", "[-¬⸗]\n")
SPACING = (" ", " [,;:!?]", "[,.;:][A-Za-z]")
CONVENTIONS = [re.compile(pattern) for pattern in (*LETTER_FORMS, *SIGNS, *MARKS, *PUNCTUATION, *SPACING)]
"""Stored models rely on this order."""
RARE = 0.003
"""About once in a page's sample."""


def conventions(text: str) -> np.ndarray:
    """The logarithm of each one's rate, so that it counts for much whether a sign occurs at all."""
    decomposed = unicodedata.normalize("NFD", text)
    counts = np.array([len(pattern.findall(decomposed)) for pattern in CONVENTIONS])
    return np.log(RARE + counts / (len(decomposed) + 20), dtype=np.float32)
