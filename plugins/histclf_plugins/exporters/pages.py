"""ALTO, hOCR, plain text and CSV."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Page
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.hocr.write import hocr_html
from ocrd_histclf.formats.mets.read import ALTO_TYPE, HOCR_TYPE
from ocrd_histclf.formats.text import plain_text, tables_csv


@dataclass(frozen=True)
class PageFormat:
    suffix: str
    media_type: str
    write: Callable[[Page], bytes | str]
    options: Options

    def export_page(self, page: Page) -> bytes:
        content = self.write(page)
        return content.encode() if isinstance(content, str) else content


alto = partial(PageFormat, ".xml", ALTO_TYPE, alto_xml)
text = partial(PageFormat, ".txt", "text/plain", plain_text)
csv = partial(PageFormat, ".csv", "text/csv", tables_csv)
hocr = partial(PageFormat, ".hocr", HOCR_TYPE, hocr_html)
