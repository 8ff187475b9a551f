"""Names and orders that the PAGE schema of 2019 fixes."""

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
PC = f"{{{NAMESPACE}}}"

KINDS = {
    "TextRegion": "text",
    "ImageRegion": "image",
    "SeparatorRegion": "separator",
    "TableRegion": "table",
    "NoiseRegion": "noise",
    "UnknownRegion": "other",
    **dict.fromkeys(("GraphicRegion", "LineDrawingRegion", "ChartRegion", "MapRegion"), "image"),
    **dict.fromkeys(("MathsRegion", "ChemRegion", "MusicRegion", "AdvertRegion", "CustomRegion"), "other"),
}
"""Each region element's kind. The first element of a kind is the one that is written."""
REGIONS = tuple(PC + name for name in KINDS)
