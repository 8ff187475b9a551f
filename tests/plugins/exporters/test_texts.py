"""The formats that hold a document's text or description: fulltext, TEI, MARC, hOCR and ALTO's broken words."""

import io
import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pymarc
import pytest
from lxml import etree, html

from commands import histclf
from fakes import OPTIONS, RAISES, write_document, write_page
from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Cell, Description, Document, Name, Reading, Region
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.domain.letters import modern_letters
from ocrd_histclf.domain.structure import PageOutline, page_labels
from ocrd_histclf.domain.words import whole_word
from ocrd_histclf.formats.hocr.write import hocr_html
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.registry import Toolbox
from volumes import BOOK, line_of, page_of, turned, write_volume, write_workspace

pytestmark = pytest.mark.usefixtures("fake_plugin")
TEI = {"t": "http://www.tei-c.org/ns/1.0"}
BOX = rectangle(10, 300, 600, 400)
CELLS = [(Cell(0, 0, 1, 2, True), "Preiſe"), (Cell(1, 1), "drei")]
TABLE = Region(
    "table",
    BOX,
    "table",
    regions=tuple(
        Region(f"c{n}", (line := line_of(f"cl{n}", text, 300 + 30 * n)).outline, lines=(line,), cell=cell)
        for n, (cell, text) in enumerate(CELLS)
    ),
)


def exported(source, form, *options, status=0):
    histclf("export", source, "-o", source.parent / form, "--format", form, *options, status=status)
    return sorted(path for path in (source.parent / form).rglob("*") if path.is_file() and ".histclf" not in path.parts)


def written(form, *pages, **traits):
    document = Document("book", {f"p{n}": page for n, page in enumerate(pages)}, **traits)
    return b"".join(Toolbox()("export", Choice(form)).export_document(document))


@pytest.mark.parametrize(
    ("head", "tail", "whole"),
    [
        *(("Ver" + sign, "gnügen,", "Vergnügen,") for sign in "-⸗¬=\u00ad"),
        ("fuͤ-", "„gen", "fuͤgen"),
        ("Nord-", "Amerika", "Nord-Amerika"),
        ("CAPI-", "TVLVM", "CAPITVLVM"),
        ("Apo⸗", "\ueadaeln", "Apo\ueadaeln"),
        ("Bu\uf502⸗", "laden", "Bu\uf502laden"),
        ("princi=", "=pale", "principale"),
        ("Haus-", "und", None),
        ("1830-", "1840", None),
        ("-", "nein", None),
        ("Ende", "gut", None),
    ],
)
def test_what_counts_as_a_broken_word(head, tail, whole):
    assert whole_word(head, tail) == whole


def test_letter_forms_are_folded_and_spelling_stays():
    assert (
        modern_letters("Vnd ſey fuͤr Aͤpfel voꝛ ﬁnden ſi\uf502 daß Thür ā")
        == "Vnd sey für Äpfel vor finden sich daß Thür ā"
    )


def test_page_numbers_are_mended_only_between_two_that_agree():
    printed = ["", "iv", "", "vi", "1", "", "8", "4", "", "90"]
    labels = page_labels([(str(n), PageOutline(text, ())) for n, text in enumerate(printed)])
    assert [labels.get(str(n)) for n in range(10)] == [None, "iv", "v", "vi", "1", "2", "3", "4", None, "90"]


def test_the_full_text_runs_on_and_has_its_notes_apart(tmp_path):
    [path] = exported(write_volume(tmp_path / "book", *BOOK), "fulltext")
    assert path.read_text(encoding="utf-8").split("\n\n") == [
        "Von der Tugend",
        "Es ist für den Haus- und Hofmeister in Nord-Amerika ein grosses Vergnügen, vnd so bleibt es auch.",
        "Ein zweiter Absatz.",
        "Zweites Capitel",
        "Das Ende.",
        "-" * 20,
        "*) Siehe das andere Buch.",
        "Am Rande\n",
    ]


def test_formes_that_no_file_marks_are_found_by_comparing_pages(tmp_path):
    pages = [
        page_of(("", "7", "Von der Tugend", "Eins zwei drei vier", "fuenf sechs sie-", "A iij", ">ben")),
        page_of(("", "8", "Von dcr Tugend", "ben acht neun zehn", "elf und zwoelf", "Amen.")),
    ]
    [path] = exported(write_volume(tmp_path / "book", *pages), "fulltext")
    assert path.read_text() == "Eins zwei drei vier fuenf sechs sieben acht neun zehn elf und zwoelf Amen.\n"


def test_tables_and_captions_follow_the_paragraph_that_they_interrupt():
    first = page_of(("drop-capital", "D"), ("paragraph", "er An-"), ("caption", "Ein Bild"))
    capital = replace(first.regions[0], outline=rectangle(10, 45, 35, 90))
    first = replace(first, regions=(capital, *first.regions[1:], TABLE))
    assert written("fulltext", first, page_of(("", "fang."))).decode() == "Der Anfang.\n\nEin Bild\n\nPreise\ndrei\n"


@pytest.mark.parametrize("form", ["fulltext", "tei", "marc"])
def test_a_damaged_page_is_named_and_nothing_is_joined_across_it(tmp_path, caplog, form):
    folder = write_volume(tmp_path / "book", BOOK[0], BOOK[0], BOOK[1])
    (folder / "p2.xml").write_text("<PcGts")
    text = exported(folder, form, status=1)[0].read_text(encoding="utf-8")
    assert "p2.xml is not well-formed" in caplog.text and "Incomplete: 1 of 3 pages" in text and "2 (p2)" in text
    assert "Vergnügen" not in text and str(tmp_path) not in text


def test_a_page_that_failed_in_run_is_still_missed_later(tmp_path):
    write_page(write_document(tmp_path / "book") / "2.png", accident=RAISES)
    histclf("run", tmp_path / "book", "-o", tmp_path / "run", *OPTIONS, "--export", "fulltext", status=1)
    [later] = exported(tmp_path / "run", "fulltext", status=1)
    assert later.read_bytes() == (tmp_path / "run/book/book.txt").read_bytes()
    assert later.read_text().startswith("[Incomplete: 1 of 3 pages could not be exported in full: 2 (page_2).]")


def test_a_whole_run_is_exported_and_a_hand_correction_reaches_its_formats(tmp_path):
    books = [write_document(tmp_path / name, [2]) for name in "ab"]
    command = "run", *books, "-o", tmp_path / "run", *OPTIONS, "--export", "fulltext,marc"
    histclf(*command)
    assert [path.name for path in exported(tmp_path / "run", "marc")] == ["a.marc.xml", "b.marc.xml"]
    assert [path.parent.name for path in exported(tmp_path / "run", "hocr")] == ["a", "b"]
    [page] = (tmp_path / "run/a/OCR-D-OCR").glob("*.xml")
    page.write_text(page.read_text().replace("tbe l2", "mended"))
    histclf(*command)
    assert "mended" in (tmp_path / "run/a/a.txt").read_text()


def test_a_setting_must_belong_to_a_format(tmp_path):
    assert "upright" in histclf("export", tmp_path, "-o", tmp_path, "--format", "pdf", "-P", "up", "1", status=1).output


def broken_words(path):
    strings = etree.parse(path).xpath("//*[@SUBS_TYPE]")
    assert all(s.getnext().tag.endswith("HYP") for s in strings if s.get("SUBS_TYPE") == "HypPart1")
    return [(s.get("CONTENT"), s.get("SUBS_TYPE")[-1], s.get("SUBS_CONTENT")) for s in strings]


def test_alto_marks_broken_words_and_keeps_them(tmp_path):
    files = exported(write_volume(tmp_path / "book", *BOOK), "alto")
    assert broken_words(files[0]) == [
        *(
            ("Tu", "1", "Tugend"),
            ("gend", "2", "Tugend"),
            ("Nord", "1", "Nord-Amerika"),
            ("Amerika", "2", "Nord-Amerika"),
        ),
        *(("Ver", "1", "Vergnuͤgen,"), ("an", "1", "andere"), ("dere", "2", "andere")),
    ]
    assert broken_words(files[1]) == [("gnuͤgen,", "2", "Vergnuͤgen,")]
    assert read_layout(files[0]).text == BOOK[0].text
    files[1].write_text(files[1].read_text(encoding="utf-8").replace("Vergnuͤgen,", "Vergnügen"), encoding="utf-8")
    histclf("export", files[1], "-o", tmp_path / "again", "--format", "alto")
    assert broken_words(tmp_path / "again/p2.xml") == [("gnuͤgen,", "2", "Vergnügen")]


def test_words_are_joined_between_regions_and_between_the_pages_of_two_workers(tmp_path):
    page = page_of(("", "de Ge-"), ("", "12"), ("", "schichte En-"))
    bare = page.with_lines({line.id: replace(line, reading=Reading(line.reading.text)) for line in page.lines})
    exported(write_volume(tmp_path / "book", *[bare] * 21), "alto")
    assert [entry[2] for entry in broken_words(tmp_path / "alto/p20.xml")] == ["Ende", *["Geschichte"] * 2, "Ende"]


def test_run_joins_words_between_pages_and_parts_them_again(tmp_path, monkeypatch):
    def recognize(self, pages):
        return [p.with_lines({x.id: replace(x, reading=Reading("de En-")) for x in p.lines}) for _, p in pages]

    monkeypatch.setattr("fakes.Fake.recognize", recognize)
    command = "run", write_document(tmp_path / "book", [1, 1]), "-o", tmp_path / "run", *OPTIONS, "--skip", "correct"
    histclf(*command)
    first, second = sorted((tmp_path / "run/book/OCR-D-OCR-ALTO").iterdir())
    assert (broken_words(first), broken_words(second)) == ([("En", "1", "Ende")], [("de", "2", "Ende")])
    (tmp_path / "book/2.png").unlink()
    histclf(*command)
    assert broken_words(first) == []


def test_tei_has_the_record_and_the_structure(tmp_path):
    [path] = exported(write_workspace(tmp_path / "my book"), "tei")
    root = etree.parse(path)

    def texts(query):
        return [
            item if isinstance(item, str) else "".join(item.itertext()) for item in root.xpath(query, namespaces=TEI)
        ]

    assert texts("//t:bibl/*") == ["Die Tugend <b> & (Ehre)", "Müller, Hans", "Leipzig", "Gross", "1640", "urn:x:1"]
    assert texts("//t:pb/@n") == ["IV", "1", "2"] and texts("//t:pb/@facs")[0] == "../my%20book/p1.jpg"
    assert texts("//t:div/t:head") == ["Von der Tu⸗gend", "Zweites Capitel"] and texts("//t:text/@xml:lang") == ["de"]
    assert texts("//t:div[1]/t:p[1]/t:pb[@break='no']/@xml:id") == ["P2"] and len(texts("//t:body//t:p")) == 3
    assert texts("//t:fw/@type") == ["pageNum", "sig", "catch", "header", "pageNum"]
    assert texts("//t:body//t:note/@place") == ["foot", "margin"]


ODD = Description(
    "<&\x0b>",
    names=(Name("A & B", "the printer's", True, "https://example.org/a b"), Name("C")),
    date="1605-1680",
    years=(1605, 1680),
    place="German lands",
    publisher="Gross",
    languages=("no such",),
    identifiers=(("a type", "1"), ("", "2")),
    stamps=("</note>",),
    shelfmark="A 1",
    sources={"date": "estimate", "place": "estimate", "title": "imprint"},
)


def test_tei_keeps_cells_in_their_columns_and_marks_estimates():
    root = etree.fromstring(written("tei", replace(page_of(), regions=(TABLE,)), description=ODD))
    rows = [[("".join(cell.itertext()), cell.get("cols")) for cell in row] for row in root.iterfind(".//t:row", TEI)]
    assert rows == [[("Preiſe", "2")], [("", None), ("drei", None)]]
    assert [etree.QName(item).localname for item in root.iterfind(".//t:bibl/*[@resp]", TEI)] == [
        "title",
        "pubPlace",
        "date",
    ]


@pytest.mark.skipif(not os.environ.get("TEI_SCHEMA"), reason="needs tei_all.rng in $TEI_SCHEMA")
def test_any_sequence_of_regions_is_valid_tei():
    schema = etree.RelaxNG(file=os.environ["TEI_SCHEMA"])
    rng, types = np.random.default_rng(0), ["heading", "paragraph", "footnote", "header", "caption", "drop-capital", ""]
    others = TABLE, Region("picture", BOX, "image"), Region("grid", BOX, "table")
    for _ in range(60):
        pages = []
        for _ in range(rng.integers(4)):
            blocks = [(rng.choice(types), "ab cd-", "ef gh-") for _ in range(rng.integers(4))]
            regions = [*page_of(*blocks).regions, *(other for other in others if rng.random() < 0.3)]
            pages.append(replace(page_of(), regions=tuple(regions[n] for n in rng.permutation(len(regions)))))
        schema.assertValid(etree.fromstring(written("tei", *pages, description=ODD, missing={"9 x": ""})))


def test_marc_has_the_catalogue_s_fields_unmarked(tmp_path):
    [record] = pymarc.parse_xml_to_array(exported(write_workspace(tmp_path / "book"), "marc")[0], strict=True)
    assert (record.title, record["100"]["a"]) == ("Die Tugend <b> & (Ehre)", "Müller, Hans")
    assert record["264"].get_subfields("a", "b", "c", "8") == ["Leipzig", "Gross", "1640"]
    assert (len(record["008"].data), record["008"].data[6:11], record["008"].data[35:38]) == (40, "s1640", "ger")
    assert record["883"].indicator1 == "0" and pymarc.Record(record.as_marc()).title == record.title


def test_marc_links_what_a_machine_made_to_its_883():
    [record] = pymarc.parse_xml_to_array(io.BytesIO(written("marc", page_of(), description=ODD)), strict=True)
    made = {field.get("8"): field for field in record.get_fields("883")}
    assert record["264"].get_subfields("a", "b", "c") == ["[German lands?]", "Gross", "[between 1605 and 1680?]"]
    assert (made[record["264"]["8"]].indicator1, made[record["245"]["8"]].indicator1) == ("1", "0")
    assert "title page" in made[record["245"]["8"]]["a"] and record["008"].data[6:15] == "q16051680"


def test_the_record_is_rebuilt_from_the_mods_of_a_workspace(tmp_path):
    histclf("run", write_document(tmp_path / "book"), "-o", tmp_path / "run", *OPTIONS)
    stored = json.loads((tmp_path / "run/book/.histclf/row.json").read_text())["record"]["classification"]["date"]
    shutil.rmtree(tmp_path / "run/book/.histclf")
    [record] = pymarc.parse_xml_to_array(exported(tmp_path / "run/book", "marc")[0])
    assert record["008"].data[7:15] == "{not_before}{not_after}".format_map(stored) and record["546"]["b"] == "Antiqua"


@pytest.mark.parametrize("degrees", [0, 7, 90, 170])
def test_hocr_is_read_back_and_its_boxes_keep_apart(tmp_path, degrees):
    page = turned(replace(BOOK[0], regions=(*BOOK[0].regions, TABLE), image='a "b"; c.png', language="ger"), degrees)
    (tmp_path / "p.hocr").write_bytes(hocr_html(page))
    again = read_layout(tmp_path / "p.hocr")
    assert (again.text, again.image, again.language, again.width) == (page.text, page.image, "ger", page.width)
    assert [(r.id, r.kind, r.type, r.cell) for r in again.walk()] == [
        (r.id, r.kind, r.type, r.cell) for r in page.walk()
    ]
    for old, new in zip(page.lines, again.lines, strict=True):
        assert bounds(new.outline) == pytest.approx(np.maximum(bounds(old.outline), 0), abs=1)
    for kind in ("ocr_line", "ocr_par", "ocr_carea"):
        titles = html.parse(tmp_path / "p.hocr").xpath(f"//*[@class='{kind}']/@title")
        boxes = np.array([title.split(";")[0].split()[1:] for title in titles], int)
        shared = (np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])).clip(0)
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        assert np.triu(shared.prod(axis=2) / np.maximum.outer(areas, areas), 1).max() <= 0.2


FOREIGN = """<div class='ocr_page' title='image "1.png"; bbox 0 0 200 300'>
<div class='ocr_carea' title='bbox 9 9 190 60'>
<p class=ocr_par><span class='ocr_header' title='bbox 20 20 180 32; baseline 0 -2'><span class='ocrx_word'
title='bbox 20 20 90 32; x_wconf 80'><em>Grü&szlig;e</em></span>
<span class='ocrx_word' title='bbox 99 20 180 32'>&lt;b&gt;
</span></span></div><span class='ocr_line' title='bbox 20 45 180 57'>only a line</span><br></div>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_other_tools_hocr_is_a_source(tmp_path, encoding):
    stated = "<meta charset=windows-1252>" * (encoding == "windows-1252")
    (source := tmp_path / "book.html").write_text(f"<html>{stated}<body>{FOREIGN * 2}</body></html>", encoding=encoding)
    files = exported(source, "alto")
    page = read_layout(files[1])
    assert [file.stem for file in files] == ["book_0001", "book_0002"] and page.text == "Grüße <b>\nonly a line"
    word = page.lines[0].reading.words[0]
    assert (page.regions[0].type, word.confidence, word.emphasis) == ("heading", 0.8, ("italics",))


def test_hocr_gives_the_lines_to_read_unless_it_is_cut_off(tmp_path, caplog):
    folder = write_document(tmp_path / "book", [3])
    (folder / "1.hocr").write_text(f"<html><body>{FOREIGN}</body></html>", encoding="utf-8")
    command = (
        "recognize",
        folder / "1.png",
        "-o",
        tmp_path / "out",
        "--lines",
        folder,
        "--method",
        "fake",
        "--no-correct",
    )
    histclf(*command, "--no-deskew")
    assert [bounds(line.outline)[1] for line in read_layout(tmp_path / "out/1.xml").lines] == [20, 45]
    (folder / "1.hocr").write_text(f"<html><body>{FOREIGN[:250]}", encoding="utf-8")
    histclf(*command, "--no-deskew", status=1)
    assert "1.hocr: it is truncated" in caplog.text
