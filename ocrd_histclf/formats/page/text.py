"""Writes readings, corrections and the language into a PAGE tree, keeping all levels of text consistent."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from lxml.etree import SubElement

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Glyph, Line, Page, Reading, Word
from ocrd_histclf.domain.classification import CHECKED
from ocrd_histclf.domain.layout import LEAST_ACCURACY
from ocrd_histclf.formats.page.order import by_index, prune_references
from ocrd_histclf.formats.page.schema import LANGUAGES, PC
from ocrd_histclf.formats.page.tree import (
    first,
    free_ids,
    get_labels,
    insert,
    points_of,
    put_labels,
    put_style,
    set_own,
    write_outline,
)
from ocrd_histclf.formats.vocabulary import DIRECTIONS
from ocrd_histclf.formats.xml import Element, Ids, legal, number, remove, score, tidy

CORRECTED = f"corrected by {SOFTWARE}"
COORDS, TEXT_EQUIV, UNICODE = PC + "Coords", PC + "TextEquiv", PC + "Unicode"


def equivalents(segment: Element) -> list[Element]:
    """The segment's TextEquivs, the main one first."""
    return by_index(list(segment.iterchildren(TEXT_EQUIV)))


def content_of(equivalent: Element) -> str:
    """Its Unicode or, as old files have it, its PlainText."""
    for name in ("Unicode", "PlainText"):
        if (found := first(equivalent, name)) is not None and found.text:
            return found.text
    return ""


def text_of(segment: Element) -> str:
    return next(map(content_of, equivalents(segment)), "").strip()


def is_correction(texts: Sequence[Element]) -> bool:
    return len(texts) > 1 and texts[0].get("comments") in (CORRECTED, CHECKED)


def parts_of(segment: Element, name: str) -> list[Element]:
    """A segment's lines, words or glyphs in the order in which they are read."""
    parts = list(segment.iterchildren(PC + name))
    return parts[::-1] if parts and _is_reversed(segment, name) else parts


def is_unreadable(page: Element) -> bool:
    return "unreadable" in get_labels(page, "recognition")


def read_accuracy(page: Element) -> float | None:
    return number(get_labels(page, "recognition").get("expected-accuracy"))


def read_language(page: Element) -> str | None:
    named = (code for code, name in LANGUAGES.items() if name == page.get("primaryLanguage"))
    return get_labels(page, "language").get("iso639-2b") or next(named, None)


def put_language(page: Element, language: str | None) -> None:
    """A language that someone else gave the page stays beside ours."""
    earlier = get_labels(page, "language").get("iso639-2b", "")
    set_own(page, "primaryLanguage", LANGUAGES.get(language or ""), [LANGUAGES.get(earlier)])
    put_labels(page, "language", {"iso639-2b": language})


def put_readings(tree: Element, page: Page, level: str = "word") -> None:
    """Replace the words and the text of each line that has a reading, and the text of its region."""
    quality = {
        "unreadable": "illegible, mirrored or in an unknown writing system" if page.unreadable else None,
        "expected-accuracy": page.expected_accuracy,
        "unreliable": f"over {100 * (1 - LEAST_ACCURACY):.0f} % is expected to be wrong" if page.unreliable else None,
    }
    put_labels(tree, "recognition", quality)
    # On a page that we cannot read, the transcriptions of others are kept.
    pairs = _paired(tree, (line for line in page.lines if line.reading and (line.reading.text or not page.unreadable)))
    for element, _ in pairs:
        remove(element.iterchildren(PC + "Word", PC + "TextEquiv"))
    prune_references(tree)
    ids, directions = free_ids(tree), {region.id: region.direction for region in page.walk()}
    for element, line in pairs:
        _put_direction(element, line.direction)
        raw = line.original or line.reading
        assert raw and line.reading
        if level != "line" and _has_words(raw):
            add_parts(element, "Word", raw.words, ids, glyphs=level == "glyph")
        _add_text(element, raw.text, raw.confidence)
        if line.reading.hyphen:
            put_labels(element, "hyphen", {"sign": line.reading.hyphen})
        if line.original:
            _correct_line(element, line.reading, ids)
    for region in {element.getparent() for element, _ in pairs}:
        remove(region.iterchildren(PC + "TextEquiv"))
        _add_text(region, _joined_lines(region), None)
        _put_direction(region, directions.get(region.get("id"), ""))


def _put_direction(segment: Element, direction: str) -> None:
    if direction in DIRECTIONS:
        segment.set("readingDirection", direction)


def put_corrections(tree: Element, page: Page) -> None:
    """Put each changed text in front of the old one. Words that did not change are not touched."""
    ids, regions = free_ids(tree), set()
    for element, line in _paired(tree, page.lines):
        if line.original and line.reading and line.reading.text != tidy(text_of(element)):
            if not text_of(element):
                remove(element.iterchildren(PC + "TextEquiv"))
                _add_text(element, line.original.text, line.original.confidence)
            _correct_line(element, line.reading, ids)
            regions.add(element.getparent())
    prune_references(tree)
    for region in filter(text_of, regions):
        _prepend_text(region, _joined_lines(region), None)


def put_checked_text(tree: Element, lines: Iterable[Line]) -> None:
    """Put a cataloguer's text in front of the machine's readings of each line. One that she confirmed has only hers."""
    ids, pairs = free_ids(tree), _paired(tree, lines)
    for element, line in pairs:
        assert line.reading
        earlier = equivalents(element) if line.original else []
        remove(element.iterchildren(PC + "Word", PC + "TextEquiv"))
        put_labels(element, "hyphen", {})
        add_parts(element, "Word", line.reading.words, ids, glyphs=False)
        _put_first(_add_text(element, line.reading.text, line.reading.confidence), CHECKED, earlier)
    prune_references(tree)
    for region in {element.getparent() for element, _ in pairs}:
        remove(region.iterchildren(PC + "TextEquiv"))
        _add_text(region, _joined_lines(region), None)


def add_parts(parent: Element, name: str, parts: Sequence[Word | Glyph], ids: Ids, glyphs: bool) -> list[Element]:
    """Add words or glyphs. One without an outline takes its parent's."""
    if not parts:
        return []
    step, stem = -1 if _is_reversed(parent, name) else 1, f"{parent.get('id')}_{name[0].lower()}"
    place, elements, tag = insert(parent, name), [], PC + name
    # A page has thousands of these, so they are made without the checks of `add` and `insert`.
    for position, part in list(enumerate(parts, 1))[::step]:
        element = SubElement(parent, tag, id=ids(f"{stem}{position}"))
        place.addprevious(element)
        outline = points_of(parent) if part.outline is None else part.outline
        SubElement(element, COORDS, points=write_outline(outline))
        if glyphs and isinstance(part, Word) and "".join(glyph.text for glyph in part.glyphs) == part.text:
            add_parts(element, "Glyph", part.glyphs, ids, glyphs=False)
        if part.text:
            _fill(SubElement(element, TEXT_EQUIV), part.text, part.confidence)
        if isinstance(part, Word) and (part.font or part.emphasis or part.substitution):
            put_style(element, part.emphasis, part.font)
            put_labels(element, "substitution", dict(zip(("type", "content"), part.substitution or (), strict=False)))
        elements.append(element)
    parent.remove(place)
    return elements[::step]


def _is_reversed(segment: Element, name: str) -> bool:
    if name == "TextLine":
        return segment.get("textLineOrder") == "bottom-to-top"
    return segment.get("readingDirection") == "right-to-left"


def _has_words(reading: Reading) -> bool:
    return " ".join(word.text for word in reading.words) == reading.text


def _paired(tree: Element, lines: Iterable[Line]) -> list[tuple[Element, Line]]:
    """Without the lines whose text a cataloguer has checked, which no stage may change."""
    elements = {element.get("id"): element for element in tree.iter(PC + "TextLine")}
    return [(elements[line.id], line) for line in lines if not get_labels(elements[line.id], "checked")]


def _add_text(segment: Element, text: str, confidence: float | None) -> Element:
    return _fill(insert(segment, "TextEquiv"), text, confidence)


def _fill(equivalent: Element, text: str, confidence: float | None) -> Element:
    equivalent.set("index", "1")
    if (conf := score(confidence)) is not None:
        equivalent.set("conf", str(conf))
    SubElement(equivalent, UNICODE).text = legal(text.strip())
    return equivalent


def _prepend_text(segment: Element, text: str, confidence: float | None) -> None:
    """A second correction replaces the first, so that what follows it is always the original."""
    texts = equivalents(segment)
    if is_correction(texts):
        segment.remove(texts.pop(0))
    _put_first(_add_text(segment, text, confidence), CORRECTED, texts)


def _put_first(previous: Element, comment: str, others: Iterable[Element]) -> None:
    previous.set("comments", comment)
    for index, equivalent in enumerate(others, 2):
        equivalent.set("index", str(index))
        previous.addnext(equivalent)
        previous = equivalent


def _correct_line(line: Element, reading: Reading, ids: Ids) -> None:
    _prepend_text(line, reading.text, reading.confidence)
    old = parts_of(line, "Word")
    old_texts = [tidy(text_of(word) or "".join(map(text_of, parts_of(word, "Glyph")))) for word in old]
    if not any(old_texts):
        return
    new = reading.words if _has_words(reading) else tuple(map(Word, reading.text.split()))
    words: list[Element] = []
    matcher = SequenceMatcher(None, old_texts, [word.text for word in new], autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        before, after = old[start:end], new[new_start:new_end]
        if len(before) != len(after):
            remove(before)
            before = add_parts(line, "Word", after, ids, glyphs=False)
        for element, word in zip(before, after, strict=True):
            if text_of(element) != word.text:
                _correct_word(element, word)
        words += before
    anchor = equivalents(line)[0]
    for element in words[::-1] if _is_reversed(line, "Word") else words:
        anchor.addprevious(element)


def _correct_word(element: Element, word: Word) -> None:
    """Glyphs that no longer spell the word must go."""
    if "".join(map(text_of, parts_of(element, "Glyph"))) != word.text:
        remove(element.iterchildren(PC + "Glyph"))
    _prepend_text(element, word.text, word.confidence)


def _joined_lines(region: Element) -> str:
    """Lines go on lines of their own, unless a relation joins them."""
    relations = region.getroottree().iterfind(f"{PC}Page/{PC}Relations/{PC}Relation[@type='join']")
    joins = {tuple(relation.xpath("*/@regionRef")) for relation in relations}
    text, previous = "", None
    for line in parts_of(region, "TextLine"):
        text += ("" if (previous, line.get("id")) in joins else "\n") + text_of(line)
        previous = line.get("id")
    return text.strip()
