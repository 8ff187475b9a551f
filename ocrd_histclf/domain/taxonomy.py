"""What the labels of scripts and fonts say of a page's writing system and of how it was made."""

from collections.abc import Mapping

from ocrd_histclf.domain.classification import Classification
from ocrd_histclf.domain.layout import Line, Page

BLACKLETTER = ("fraktur", "schwabacher", "textura", "rotunda", "bastarda")
BOOK_HANDS = (
    *("uncial", "half-uncial", "caroline", "praegothica", "textualis", "southern-textualis", "semitextualis"),
    *("hybrida", "semihybrida", "cursiva", "humanistic", "humanistic-cursive"),
)
WRITING_SYSTEMS = {
    **dict.fromkeys((*BOOK_HANDS, "kurrent", "modern-cursive", "antiqua", "italic", "gotico-antiqua"), "Latn"),
    **dict.fromkeys(BLACKLETTER, "Latf"),
    "greek": "Grek",
    "hebrew": "Hebr",
}
"""ISO 15924 codes."""


def label_of(classification: Classification, task: str) -> str | None:
    verdict = classification.labels.get(task)
    return verdict.label if verdict else None


def best(scores: Mapping[str, float]) -> str | None:
    return max(scores, key=scores.__getitem__, default=None)


def writing_system(classification: Classification) -> str | None:
    """None unless the font or the script has a label that tells."""
    return WRITING_SYSTEMS.get(label_of(classification, "font") or label_of(classification, "script") or "")


def production(classification: Classification) -> str | None:
    """In PAGE's terms."""
    medium, script = label_of(classification, "medium"), classification.labels.get("script")
    if medium == "handwritten":
        return "medieval-manuscript" if script and best(script.candidates) in BOOK_HANDS else "handwritten-cursive"
    return medium if medium in ("printed", "typewritten") else None


def estimated_fonts(page: Page, line: Line, classification: Classification | None) -> Mapping[str, float]:
    """The line's own estimate, or else its page's. A manuscript has none."""
    font = classification.labels.get("font") if classification else None
    own = page.evidence.line_fonts.get(line.id) if font and page.evidence else None
    return own or (font.candidates if font else {})
