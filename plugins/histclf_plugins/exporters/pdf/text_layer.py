"""The invisible text of a page.

The text is laid out for how viewers read it. poppler breaks a word whose baseline is not level, so a skewed line is a
few level pieces. PDFium sorts pieces at one height from left to right, even on a page that is upside down, so a piece
has as many words as it can. Each word still fills its own box: a character has a code for each width that it needs.
"""

import io
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import distribution
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name, Pdf

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page
from ocrd_histclf.domain.letters import is_right_to_left, modern_letters
from ocrd_histclf.domain.line_geometry import direction_of, placed_lines, placed_words
from ocrd_histclf.domain.words import stem_of

FONT_FILE = "matplotlib/mpl-data/fonts/ttf/DejaVuSansMono.ttf"
ADVANCE, ASCENT, DESCENT = 602, 760, -240
"""The font's, in thousandths of its size."""
WIDTH_STEP = 1.02
MAX_CODES = 0xFFFF
STRAY = 0.35
"""A word whose middle lies further from that of a line's first word, in heights of the line, begins a new piece."""
LEVELLING, STEP = 0.12, 0.2
"""In heights of a skewed line: how far its ends are moved towards level, and how much a level piece may rise."""
SAME_SIZE = 0.3
"""A line whose height is so close to the usual one of its region is given that."""
STEEP = math.sin(math.radians(10))
"""A line that is further from the page's axes keeps its angle."""
CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}endcmap CMapName currentdict /CMap defineresource pop end end
"""

Step = Any
"""The operands and the operator, as pikepdf takes them."""


class Font:
    """One for the whole document. Its glyphs are never drawn, so any character can have any of them."""

    NAME = Name("/HistclfText")

    def __init__(self, pdf: Pdf) -> None:
        self.pdf, self.object = pdf, pdf.make_indirect(Dictionary())
        self._codes: dict[tuple[str, int], bytes] = {}
        self._by_width: dict[int, dict[str, bytes]] = defaultdict(dict)
        self._any_width: dict[str, tuple[bytes, int]] = {}

    def encode(self, text: str, width: float) -> tuple[bytes, int]:
        """The codes for characters of about this width, and their width together."""
        step = min(max(round(math.log(max(width, 1) / ADVANCE, WIDTH_STEP)), -120), 150)
        rounded = round(ADVANCE * WIDTH_STEP**step)
        known = self._by_width[rounded]
        if known.keys() >= set(text):
            return b"".join(map(known.__getitem__, text)), rounded * len(text)
        codes = [self._code(character, rounded) for character in text]
        return b"".join(code for code, _ in codes), sum(own for _, own in codes)

    def _code(self, character: str, width: int) -> tuple[bytes, int]:
        if (character, width) not in self._codes:
            if len(self._codes) >= MAX_CODES * 3 // 4 and character in self._any_width:
                return self._any_width[character]
            if len(self._codes) >= MAX_CODES:
                raise InputError("its text has more different characters than a font of PDF can hold")
            self._codes[character, width] = self._by_width[width][character] = (len(self._codes) + 1).to_bytes(2)
            self._any_width.setdefault(character, (self._codes[character, width], width))
        return self._codes[character, width], width

    def finish(self) -> None:
        """Describe the codes that were handed out."""
        if not self._codes:
            return
        (program, glyphs), stream, name = _program(), self.pdf.make_stream, Name("/HISTCL+DejaVuSansMono")
        pairs = [f"<{code.hex()}> <{text.encode('utf-16-be').hex()}>\n" for (text, _), code in self._codes.items()]
        blocks = [pairs[start : start + 100] for start in range(0, len(pairs), 100)]
        to_unicode = "".join(f"{len(block)} beginbfchar\n{''.join(block)}endbfchar\n" for block in blocks)
        to_glyphs = b"".join(glyphs.get(text, glyphs["x"]).to_bytes(2) for text, _ in self._codes)
        sizes: dict[str, Any] = {
            "Ascent": ASCENT,
            "Descent": DESCENT,
            "CapHeight": ASCENT,
            "FontBBox": [0, DESCENT, ADVANCE, ASCENT],
        }
        file = stream(program, Length1=len(program))
        descriptor = Dictionary(
            Type=Name.FontDescriptor, FontName=name, Flags=4, ItalicAngle=0, StemV=80, FontFile2=file, **sizes
        )
        descendant = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=self.pdf.make_indirect(descriptor),
            W=[1, [width for _, width in self._codes]],
            CIDToGIDMap=stream(b"\0\0" + to_glyphs),
        )
        self.object.Type, self.object.Subtype, self.object.BaseFont = Name.Font, Name.Type0, name
        self.object.Encoding, self.object.DescendantFonts = Name("/Identity-H"), [self.pdf.make_indirect(descendant)]
        self.object.ToUnicode = stream(CMAP.format(to_unicode).encode())


@cache
def _program() -> tuple[bytes, dict[str, int]]:
    """The font's Latin-1 part, and each character's glyph."""
    from fontTools import subset, ttLib

    font = ttLib.TTFont(str(distribution("matplotlib").locate_file(FONT_FILE)), recalcTimestamp=False)
    cutter = subset.Subsetter(subset.Options(hinting=False, drop_tables=["GSUB", "GPOS", "GDEF", "FFTM"]))
    cutter.populate(unicodes=range(32, 256))
    cutter.subset(font)
    font.save(content := io.BytesIO())
    return content.getvalue(), {chr(code): font.getGlyphID(name) for code, name in font.getBestCmap().items()}


class _Word(NamedTuple):
    """In a frame whose x runs along the line, and whose y runs up the letters."""

    text: str
    left: float
    bottom: float
    right: float
    top: float


class _Piece(NamedTuple):
    """Words on one baseline. Their own heights do not count."""

    words: list[_Word]
    frame: np.ndarray
    base: float
    height: float

    @property
    def em(self) -> float:
        """The font's size along the line, which makes most characters about as wide as their glyphs."""
        letter = sum(word.right - word.left for word in self.words) / sum(len(word.text) for word in self.words)
        return max(letter, 0.05) * 1000 / ADVANCE

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.words[0].left, self.base]) @ self.frame


def _frame(along: np.ndarray) -> np.ndarray:
    return np.array([along, (-along[1], along[0])])


def text_layer(
    page: Page, matrix: np.ndarray, font: Font, covered: Sequence[Sequence[float]] = (), rotate: int = 0
) -> bytes:
    """`matrix` leads from the page's pixels to points, and `rotate` is the PDF page's /Rotate.

    Words in the `covered` boxes have visible text already. Without any other, the layer is empty.
    """
    turn = math.radians(rotate)
    shown = _frame(np.array([math.cos(turn), math.sin(turn)]).round())  # from the page's space to the viewer's
    matrix = shown @ matrix[:2]
    boxes, last = np.sort(np.reshape(covered, (-1, 2, 2)) @ shown.T, axis=1).reshape(-1, 4), None
    steps: list[Step] = [
        ([], "q"),
        ([*map(int, shown.ravel()), 0, 0], "cm"),
        ([], "BT"),
        ([3], "Tr"),
        ([font.NAME, 1], "Tf"),
    ]
    for region in (region for region in page.walk() if region.role != "noise"):
        pieces: list[_Piece] = []
        for line in placed_lines(region):
            along = matrix[:2, :2] @ direction_of(line, page.orientation)
            frame = _frame(along / math.hypot(*along))
            pieces += (p for run in _runs(_words(line, page, matrix, frame, boxes)) for p in _levelled(run, frame))
        for piece in _of_one_size(pieces):
            last = _after(last, piece) if last else piece
            steps += _shown(last, font)
    steps += [([], "ET"), ([], "Q")]
    return pikepdf.unparse_content_stream(steps) + b"\n" if last else b""


def _words(line: Line, page: Page, matrix: np.ndarray, frame: np.ndarray, covered: np.ndarray) -> list[_Word]:
    """From left to right. Viewers expect right-to-left text in that order too."""
    words = [word for word in placed_words(line, page.orientation) if word.outline is not None and len(word.outline)]
    if not words:
        return []
    outlines = [word.outline for word in words if word.outline is not None]
    points = (np.concatenate(outlines) @ matrix[:2, :2].T + matrix[:2, 2]) @ frame.T
    starts = np.cumsum([0, *map(len, outlines[:-1])])
    boxes = np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
    middles = ((boxes[:, :2] + boxes[:, 2:]) / 2 @ frame)[:, None]
    is_free = ~((middles >= covered[:, :2]) & (middles <= covered[:, 2:])).all(axis=2).any(axis=1)
    texts = [word.text for word in words]
    if stem := stem_of(texts[-1]):
        texts[-1] = f"{stem}-"  # the only hyphen by which viewers join a word
    found = [
        _Word(_searchable(text), *box) for text, box, free in zip(texts, boxes.tolist(), is_free, strict=True) if free
    ]
    return sorted((word for word in found if word.text), key=lambda word: word.left + word.right)


def _searchable(text: str) -> str:
    """PDF/A forbids some characters, and others have no place in a text."""
    text = modern_letters(text)
    if not text.isprintable():
        text = "".join(c for c in text if unicodedata.category(c) not in ("Cc", "Cs", "Cn"))
    return text[::-1] if is_right_to_left(text) else text


def _runs(words: list[_Word]) -> Iterator[list[_Word]]:
    height = max((word.top - word.bottom for word in words), default=0)
    piece: list[_Word] = []
    for word in words:
        if piece and abs(word.top + word.bottom - piece[0].top - piece[0].bottom) > 2 * STRAY * height:
            yield piece
            piece = []
        piece.append(word)
    if piece:
        yield piece


def _levelled(words: list[_Word], frame: np.ndarray) -> Iterator[_Piece]:
    top, bottom = sorted(w.top for w in words)[len(words) * 3 // 4], sorted(w.bottom for w in words)[len(words) // 4]
    height, level = max(top - bottom, 0.5), frame if np.abs(frame[0]).min() > STEEP else _frame(frame[0].round())
    middles = np.array([((word.left + word.right) / 2, (top + bottom) / 2) for word in words]) @ frame @ level.T
    xs, ys = middles.T.tolist()
    if rise := abs(ys[-1] - ys[0]):
        mean, share = (ys[0] + ys[-1]) / 2, max(0, 1 - 2 * LEVELLING * height / rise)
        ys = [mean + (y - mean) * share for y in ys]
    halves = ((word.right - word.left) / 2 for word in words)
    moved = [word._replace(left=x - half, right=x + half) for word, x, half in zip(words, xs, halves, strict=True)]
    start = 0
    for stop in range(1, len(words) + 1):
        if stop == len(words) or abs(ys[stop] - ys[start]) > STEP * height:
            base = (ys[start] + ys[stop - 1] - height * (ASCENT + DESCENT) / 1000) / 2
            yield _Piece(moved[start:stop], level, base, height)
            start = stop


def _of_one_size(pieces: list[_Piece]) -> Iterator[_Piece]:
    """poppler takes lines whose sizes differ by a twentieth for separate blocks, and may put those out of order."""
    usual = median(piece.height for piece in pieces) if pieces else 0
    for piece in pieces:
        base = piece.base + (piece.height - usual) * (ASCENT + DESCENT) / 2000
        yield piece._replace(base=base, height=usual) if abs(piece.height - usual) < SAME_SIZE * usual else piece


def _after(earlier: _Piece, piece: _Piece) -> _Piece:
    """PDFium puts a piece before the last one if it begins further left and within half a letter of its height."""
    (left, rise), first = piece.origin - earlier.origin, piece.words[0]
    ends = ((earlier, earlier.words[-1]), (piece, first))
    least = 0.26 * max((word.right - word.left) / len(word.text) * (1 + own.height / own.em) for own, word in ends)
    if left >= 0 or abs(rise) > least:
        return piece
    shift = math.copysign(min(1.05 * least, 0.45 * piece.height), rise) - rise
    if abs(piece.frame[1, 1]) > abs(piece.frame[0, 1]):
        return piece._replace(base=piece.base + shift / piece.frame[1, 1])
    shift = math.copysign(1.05 * least, rise) - rise
    return piece._replace(words=[first._replace(left=first.left + shift / piece.frame[0, 1]), *piece.words[1:]])


def _shown(piece: _Piece, font: Font) -> list[Step]:
    words, start = piece.words, piece.words[0].left
    unit = piece.em / 1000
    space, gap = font.encode(" ", ADVANCE / 8)
    parts: list[bytes | int] = []
    position = 0
    for word, following in zip(words, [*words[1:], None], strict=True):
        left, right = (
            (x - start) / unit for x in (word.left, min(word.right, following.left) if following else word.right)
        )
        codes, width = font.encode(word.text, (right - left) / len(word.text))
        parts += [position - round(left), codes + space if following or not stem_of(word.text) else codes]
        position = round(left) + width + gap
    matrix = [*(piece.frame[0] * piece.em), *(piece.frame[1] * piece.height), *piece.origin]
    return [(np.round(matrix, 3).tolist(), "Tm"), ([pikepdf.Array(parts[1:])], "TJ")]
