"""Names and orders that the PAGE schema of 2019 fixes."""

from ocrd_histclf.formats.vocabulary import ELEMENTS

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
PC = f"{{{NAMESPACE}}}"

KINDS = {PC + name: kind for kind, name in ELEMENTS.items()}
REGIONS = tuple(KINDS)
SEGMENTS = (*REGIONS, PC + "TextLine", PC + "Word", PC + "Glyph")
CELL_ATTRIBUTES = ("rowIndex", "columnIndex", "rowSpan", "colSpan")


def _ranks(*names: str | tuple[str, ...]) -> dict[str, int]:
    groups = (name if isinstance(name, tuple) else (PC + name,) for name in names)
    return {tag: rank for rank, tags in enumerate(groups) for tag in tags}


_IN_PAGE = ("AlternativeImage", "Border", "PrintSpace", "ReadingOrder", "Layers", "Relations", "TextStyle")
_IN_REGION = ("AlternativeImage", "Coords", "UserDefined", "Labels", "Roles", REGIONS, "Grid", "TextLine")
_IN_LINE = ("AlternativeImage", "Coords", "Baseline", "Word", "Glyph", "Graphemes", "TextEquiv", "TextStyle")
CHILD_RANKS = {
    PC + "Metadata": _ranks("Creator", "Created", "LastChange", "Comments", "UserDefined", "MetadataItem"),
    PC + "Page": _ranks(*_IN_PAGE, "UserDefined", "Labels", REGIONS),
    PC + "Border": _ranks("Coords"),
    PC + "TextEquiv": _ranks("PlainText", "Unicode"),
    **dict.fromkeys(SEGMENTS, _ranks(*_IN_LINE, "UserDefined", "Labels")),
    **dict.fromkeys(REGIONS, _ranks(*_IN_REGION, "TextEquiv", "TextStyle")),
}
"""For each parent, the order of its children."""

SCRIPTS = {
    "Arab": "Arab - Arabic",
    "Cyrl": "Cyrl - Cyrillic",
    "Grek": "Grek - Greek",
    "Hebr": "Hebr - Hebrew",
    "Latf": "Latf - Latin (Fraktur variant)",
    "Latn": "Latn - Latin",
}
LANGUAGES = {
    **{"cat": "Catalan", "cze": "Czech", "dan": "Danish", "dut": "Dutch", "eng": "English", "fre": "French"},
    **{"ger": "German", "gre": "Greek", "heb": "Hebrew", "hun": "Hungarian", "ita": "Italian", "lat": "Latin"},
    **{"oci": "Occitan", "pol": "Polish", "por": "Portuguese", "spa": "Spanish", "swe": "Swedish"},
    **{"dum": "Dutch", "enm": "English", "frm": "French", "fro": "French", "gmh": "German", "grc": "Greek"},
    **{"fin": "Finnish", "pro": "Occitan", "slo": "Slovak"},
}
"""PAGE's names for ISO 639-2/B codes. It has none for the older stages of a language."""
