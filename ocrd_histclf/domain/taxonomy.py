"""The labels' names for people, and what they say of a page's writing system and of how it was made."""

from collections.abc import Mapping

from ocrd_histclf.domain.classification import Classification, Verdict
from ocrd_histclf.domain.layout import Line, Page

BLACKLETTER = ("fraktur", "schwabacher", "textura", "rotunda", "bastarda")
BOOK_HANDS = (
    *(
        "uncial",
        "half-uncial",
        "insular",
        "beneventan",
        "caroline",
        "praegothica",
        "textualis",
        "southern-textualis",
        "semitextualis",
    ),
    *("hybrida", "semihybrida", "cursiva", "humanistic", "humanistic-cursive"),
)
WRITING_SYSTEMS = {
    **dict.fromkeys((*BOOK_HANDS, "kurrent", "modern-cursive", "antiqua", "italic", "gotico-antiqua"), "Latn"),
    **dict.fromkeys(BLACKLETTER, "Latf"),
    "greek": "Grek",
    "hebrew": "Hebr",
    "cyrillic": "Cyrl",
}
"""ISO 15924 codes."""
ELSEWHERE = "other"
REGIONS = ("france", "italy", "iberia", "british-isles", "german-lands", "low-countries", "north-america", ELSEWHERE)
LABELS = {
    "medium": ("handwritten", "printed", "typewritten"),
    "script": (*BOOK_HANDS, "insular", "beneventan", "kurrent", "modern-cursive"),
    "font": ("antiqua", "italic", *BLACKLETTER, "gotico-antiqua", "greek", "hebrew", "cyrillic"),
    "place": (
        "france",
        "italy",
        "iberia",
        "british-isles",
        "german-lands",
        "low-countries",
        "north-america",
        ELSEWHERE,
    ),
}
NAMES = {
    **{label: label.capitalize() for label in (*WRITING_SYSTEMS, "france", "italy")},
    **{label: label.capitalize() for label in ("handwritten", "printed", "typewritten")},
    "insular": "Insular script",
    "caroline": "Caroline minuscule",
    "southern-textualis": "Southern Textualis",
    "humanistic": "Humanistic minuscule",
    "humanistic-cursive": "Humanistic cursive",
    "modern-cursive": "Modern cursive",
    "gotico-antiqua": "Gotico-Antiqua",
    "iberia": "Iberian Peninsula",
    "british-isles": "British Isles",
    "german-lands": "German lands",
    "low-countries": "Low Countries",
    "north-america": "North America",
    ELSEWHERE: "Other",
}
"""Our labels as people write them. The labels of a user's own model are shown as they are."""
OR = " or "


def name_of(label: str) -> str:
    return NAMES.get(label, label)


def label_named(name: str) -> str:
    """The reverse of `name_of`."""
    return next((label for label, known in NAMES.items() if known.casefold() == name.casefold()), name)


def in_words(verdict: Verdict | None) -> str:
    """The label's name, or else the shortlist, such as `Hybrida or Semihybrida`. Empty if there is neither."""
    return OR.join(map(name_of, (verdict.label,) if verdict.label else verdict.shortlist)) if verdict else ""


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
