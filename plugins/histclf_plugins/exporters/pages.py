"""ALTO, hOCR, plain text and CSV."""

from dataclasses import dataclass

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Page
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.hocr.write import hocr_html
from ocrd_histclf.formats.mets.read import ALTO_TYPE, HOCR_TYPE
from ocrd_histclf.formats.text import plain_text, tables_csv


@dataclass(frozen=True)
class Alto:
    options: Options
    suffix = ".xml"
    media_type = ALTO_TYPE

    def export_page(self, page: Page) -> bytes:
        return alto_xml(page)


@dataclass(frozen=True)
class Text:
    options: Options
    suffix = ".txt"
    media_type = "text/plain"

    def export_page(self, page: Page) -> bytes:
        return plain_text(page).encode()


@dataclass(frozen=True)
class Csv:
    options: Options
    suffix = ".csv"
    media_type = "text/csv"

    def export_page(self, page: Page) -> bytes:
        return tables_csv(page).encode()


@dataclass(frozen=True)
class Hocr:
    options: Options
    suffix = ".hocr"
    media_type = HOCR_TYPE

    def export_page(self, page: Page) -> bytes:
        return hocr_html(page)
