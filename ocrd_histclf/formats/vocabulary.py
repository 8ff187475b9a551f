"""The names that PAGE, ALTO and SegmOnto have for kinds of region, directions and styles."""

import re
from functools import lru_cache

from ocrd_histclf.domain import Region
from ocrd_histclf.domain.layout import PICTURES

ELEMENTS = {
    **{"text": "TextRegion", "table": "TableRegion", "separator": "SeparatorRegion", "noise": "NoiseRegion"},
    **{"image": "ImageRegion", "graphic": "GraphicRegion", "line-drawing": "LineDrawingRegion", "map": "MapRegion"},
    **{"chart": "ChartRegion", "maths": "MathsRegion", "chem": "ChemRegion", "music": "MusicRegion"},
    **{"advert": "AdvertRegion", "custom": "CustomRegion", "other": "UnknownRegion"},
}
"""PAGE's element for each kind."""
TYPES = {
    "text": (
        *("paragraph", "heading", "caption", "header", "footer", "page-number", "drop-capital", "credit", "floating"),
        *("signature-mark", "catch-word", "marginalia", "footnote", "footnote-continued", "endnote", "TOC-entry"),
        *("list-label", "other"),
    ),
    "graphic": (
        *("logo", "letterhead", "decoration", "frame", "handwritten-annotation", "stamp", "signature", "barcode"),
        *("paper-grow", "punch-hole", "other"),
    ),
    "chart": ("bar", "line", "pie", "scatter", "surface", "other"),
}
"""The values of `type` that the PAGE schema allows."""
ZONES = {
    "MainZone": ("text", "paragraph"),
    "MarginTextZone": ("text", "marginalia"),
    "MarginTextZone:footnote": ("text", "footnote"),
    "RunningTitleZone": ("text", "header"),
    "NumberingZone": ("text", "page-number"),
    "QuireMarksZone": ("text", "signature-mark"),
    "QuireMarksZone:catchwords": ("text", "catch-word"),
    "DropCapitalZone": ("text", "drop-capital"),
    "GraphicZone": ("image", ""),
    "GraphicZone:ornamentation": ("graphic", "decoration"),
    "StampZone": ("graphic", "stamp"),
    "TableZone": ("table", ""),
    "MusicZone": ("music", ""),
    "NoiseZone": ("noise", ""),
    "OtherZone": ("other", ""),
}
"""The kind and the type of the zones that are written. All but the last two are SegmOnto's."""
OTHER_NAMES = {
    **dict.fromkeys(("MainZone:head", "headline", "title"), ("text", "heading")),
    **dict.fromkeys(("TitlePage", "MainZone:other"), ("text", "")),
    **dict.fromkeys(("graphic", "illustration", "figure", "image"), ("image", "")),
    **dict.fromkeys(("damage", "DigitizationArtefact"), ("noise", "")),
    "QuireMarksZone:catchword": ("text", "catch-word"),
    "GraphicZone:decoration": ("graphic", "decoration"),
    "main": ("text", "paragraph"),
    "margin": ("text", "marginalia"),
    "table of contents": ("text", "TOC-entry"),
    "seal": ("other", ""),
}
"""Further names that are read."""
DIRECTIONS = {"left-to-right": "ltr", "right-to-left": "rtl", "top-to-bottom": "ttb", "bottom-to-top": "btt"}
"""ALTO's names for PAGE's."""
EMPHASIS = {
    **{"italic": "italics", "smallCaps": "smallcaps", "underlined": "underline"},
    **{name: name for name in ("bold", "strikethrough", "subscript", "superscript")},
}
"""ALTO's names for the flags of PAGE's TextStyle."""
QUOTES = re.compile(r"""["“”„«»]|(?<!\w)['‘’‚]|['‘’‚](?!\w)""")


def _folded(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


_MEANINGS = {
    _folded(name): meaning
    for name, meaning in (
        *((name, ("text", name)) for name in TYPES["text"]),
        *((name, ("graphic", name)) for name in ("logo", "decoration", "stamp", "barcode")),
        *((kind, (kind, "")) for kind in ELEMENTS if kind not in ("text", "custom")),
        *ZONES.items(),
        *OTHER_NAMES.items(),
    )
}
_ZONE_NAMES = {meaning: name for name, meaning in ZONES.items()}


@lru_cache(256)
def meaning_of(tag: str) -> tuple[str, str] | None:
    """The kind and the type of the longest known name that another tool's tag begins with."""
    known = [name for name in _MEANINGS if _folded(tag).startswith(name)]
    return _MEANINGS[max(known, key=len)] if known else None


def zone_of(kind: str, subtype: str) -> str | None:
    zones = _ZONE_NAMES.get((kind, subtype)), _ZONE_NAMES.get(("image" if kind in PICTURES else kind, ""))
    return next(filter(None, zones), None)


def kind_and_type(region: Region) -> tuple[str, str]:
    """With one of PAGE's kinds. A plugin's own kind is a type, such as heading, or else that of a custom region."""
    if region.kind in ELEMENTS:
        return region.kind, region.type
    kind, name = _MEANINGS.get(_folded(region.kind), ("custom", region.kind))
    return kind, region.type or name


def unquoted(font: str) -> str:
    """A font's name without the quotation marks that style sheets put around it."""
    return QUOTES.sub("", font).strip()
