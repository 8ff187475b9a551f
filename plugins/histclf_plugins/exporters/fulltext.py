"""One text for a document, for a search index."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from tempfile import SpooledTemporaryFile

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Document, Region
from ocrd_histclf.domain.flow import Block, flow
from ocrd_histclf.domain.letters import modern_letters
from ocrd_histclf.domain.words import join_lines, running_text, whole_word

BEFORE_NOTES = "-" * 20
NOTES_IN_MEMORY = 1 << 20


@dataclass(frozen=True)
class FullText:
    options: Options
    suffix = ".txt"
    media_type = "text/plain"

    def export_document(self, document: Document) -> Iterator[bytes]:
        """Each paragraph is one line, with an empty line before the next. The notes follow the whole text."""
        body, notes = _Paragraphs(), _Paragraphs()
        with SpooledTemporaryFile(NOTES_IN_MEMORY) as apart:
            if document.gaps:
                yield body.begin(f"[{document.gaps}]")
            for block in flow(document):
                if not isinstance(block, Block) or block.role == "forme":
                    continue
                text = _table(block.region) if block.role == "table" else join_lines(block.lines)
                is_note = block.role in ("footnote", "marginalia")
                if text and block.role in ("heading", "body"):
                    yield body.extend(text) if block.continues else body.begin(text)
                elif text and block.role == "footnote":
                    apart.write(notes.extend(text) if block.continues else notes.begin(text))
                elif text:
                    (notes if is_note else body).waiting.append(text)
            yield body.end()
            apart.write(notes.end())
            if apart.tell():
                apart.seek(0)
                yield body.begin(BEFORE_NOTES) + body.end() + b"\n"
                yield from apart


class _Paragraphs:
    """Gives text as soon as it is final. The last word is held back, since the next block may complete it."""

    def __init__(self) -> None:
        self.waiting: list[str] = []
        """Captions, tables and marginal notes follow the paragraph that they interrupt."""
        self._last: str | None = None
        self._is_first = True

    def begin(self, text: str) -> bytes:
        return self.end() + self._gap() + self._hold(text)

    def extend(self, text: str) -> bytes:
        first, space, rest = text.partition(" ")
        whole = whole_word(self._last or "", first, adjacent=False)
        return self._hold(whole + space + rest if whole else f"{self._last} {text}")

    def end(self) -> bytes:
        closed = b"" if self._last is None else _encoded(f"{self._last}\n")
        closed += b"".join(self._gap() + _encoded(f"{text}\n") for text in self.waiting)
        self._last, self.waiting = None, []
        return closed

    def _gap(self) -> bytes:
        gap, self._is_first = b"" if self._is_first else b"\n", False
        return gap

    def _hold(self, text: str) -> bytes:
        start, space, self._last = text.rpartition(" ")
        return _encoded(start + space)


def _encoded(text: str) -> bytes:
    return modern_letters(text).encode(errors="replace")


def _table(table: Region) -> str:
    """A line for each row, with tabs between its cells."""
    rows = groupby(table.regions, lambda region: region.cell.row if region.cell else region.id)
    lines = ("\t".join(running_text(cell.walk()) for cell in cells) for _, cells in rows)
    return "\n".join(filter(str.strip, (running_text([table]), *lines)))
