"""The built-in export formats."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_export() -> list[Method]:
    return [
        Method("alto", "ALTO 4.4, a file for each page", f"{__name__}.pages:alto"),
        Method("text", "plain text in reading order, a file for each page", f"{__name__}.pages:text"),
        Method("csv", "the cells of tables, a file for each page", f"{__name__}.pages:csv"),
        Method("hocr", "hOCR 1.2, a file for each page", f"{__name__}.pages:hocr"),
        Method(
            "pdf",
            "a searchable PDF/A for each document",
            f"{__name__}.pdf:SearchablePdf",
            settings=f"{__name__}.pdf:PdfSettings",
        ),
        Method("fulltext", "one text for each document, for a search index", f"{__name__}.fulltext:FullText"),
        Method("tei", "TEI P5, a file for each document", f"{__name__}.tei:Tei"),
        Method("marc", "a MARCXML record for each document", f"{__name__}.marc:Marc"),
    ]
