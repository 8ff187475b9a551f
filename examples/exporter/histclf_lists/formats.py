"""A `PageExporter` and a `DocumentExporter`. They return bytes; the framework names and writes the files."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from string import punctuation

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Document, Page


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode() + b"\n"


class Lines:
    suffix, media_type = ".lines.json", "application/json"

    def __init__(self, options: Options) -> None:
        pass

    def export_page(self, page: Page) -> bytes:
        lines = [
            {"id": line.id, "text": line.reading and line.reading.text, "outline": line.outline.astype(int).tolist()}
            for line in page.lines
        ]
        return _json({"width": page.width, "height": page.height, "lines": lines})


@dataclass(frozen=True)
class WordListSettings:
    shortest: int = 1
    """Words with fewer characters are left out."""


class WordList:
    suffix, media_type = ".words.jsonl", "application/jsonl"

    def __init__(self, options: Options) -> None:
        self.settings = options.settings(WordListSettings)

    def export_document(self, document: Document) -> Iterator[bytes]:
        pages = defaultdict(list)
        for page in document.pages.values():
            for word in {word.strip(punctuation) for word in page.text.split()}:
                if len(word) >= self.settings.shortest:
                    pages[word].append(page.number)
        return (_json({"word": word, "pages": pages[word]}) for word in sorted(pages))
