"""Small volumes for exporters: typed regions whose words have known boxes, with images that have ink in those boxes."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from ocrd_histclf.domain import Line, Page, Reading, Region, Word
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.formats.page import page_xml

WIDTH, HEIGHT, LETTER, PITCH = 700, 500, 12, 30


def line_of(name, text, top, left=40):
    words, start = [], left
    for piece in text.split():
        words.append(Word(piece, rectangle(start, top, start + LETTER * len(piece), top + 24), 0.9))
        start += LETTER * (len(piece) + 1)
    box = rectangle(left, top, start - LETTER, top + 24)
    return Line(name, box, box[[3, 2]] - (0, 5), reading=Reading(text, 0.9, tuple(words)))


def page_of(*blocks):
    """Each block is a type followed by lines. A line that begins with `>` is set to the right."""
    regions, top = [], 20
    for number, (subtype, *texts) in enumerate(blocks, 1):
        lines = []
        for text in texts:
            lines.append(line_of(f"r{number}l{len(lines)}", text.removeprefix(">"), top, 400 if text[0] == ">" else 40))
            top += PITCH
        outline = rectangle(*bounds(np.concatenate([line.outline for line in lines])))
        regions.append(Region(f"r{number}", outline, lines=tuple(lines), type=subtype))
    return Page("page", WIDTH, HEIGHT, regions=tuple(regions))


def turned(page, degrees):
    """The page as it lies on a scan that needs this clockwise turn."""
    size = (page.height, page.width) if round(degrees / 90) % 2 else (page.width, page.height)
    matrix = cv2.getRotationMatrix2D((page.width / 2, page.height / 2), degrees, 1)
    matrix[:, 2] += np.subtract(size, (page.width, page.height)) / 2
    return replace(moved(page, matrix), width=size[0], height=size[1], orientation=degrees)


def image_of(page):
    pixels = np.full((page.height, page.width), 255, np.uint8)
    for word in (word for line in page.lines if line.reading for word in line.reading.words):
        cv2.fillPoly(pixels, [np.rint(word.outline).astype(np.int32)], 0)
    return Image.fromarray(pixels)


def write_volume(folder, *pages, suffix=".jpg", **saving):
    """`p1.xml`, `p2.xml` and so on, each beside its image."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, page in enumerate(pages, 1):
        image_of(page).save(folder / f"p{number}{suffix}", **saving)
        (folder / f"p{number}.xml").write_bytes(page_xml(page, f"p{number}{suffix}"))
    return folder


BOOK = (
    page_of(
        ("page-number", "11"),
        ("heading", "Von der Tu⸗", "gend"),
        ("paragraph", "Es iſt fuͤr den Haus-", "und Hofmeiſter in Nord-", "Amerika ein groſſes Ver-"),
        ("footnote", "*) Siehe das an-", "dere Buch."),
        ("signature-mark", "A 2"),
        ("catch-word", ">gnuͤ-"),
    ),
    page_of(
        ("header", "Erſtes Buch"),
        ("paragraph", "gnuͤgen, vnd ſo bleibt", "es auch."),
        ("marginalia", "Am Rande"),
        ("paragraph", "Ein zweiter Abſatz."),
    ),
    page_of(("page-number", "- 13 -"), ("heading", "Zweites Capitel"), ("paragraph", "Das Ende.")),
)

METS = """<mets xmlns="http://www.loc.gov/METS/" xmlns:m="http://www.loc.gov/mods/v3"
 xmlns:x="http://www.w3.org/1999/xlink">
<dmdSec ID="PART"><mdWrap MDTYPE="MODS"><xmlData><m:mods><m:titleInfo>
<m:title>A chapter</m:title></m:titleInfo></m:mods>
</xmlData></mdWrap></dmdSec>
<dmdSec ID="WORK"><mdWrap MDTYPE="MODS"><xmlData><m:mods>
<m:titleInfo><m:nonSort>Die</m:nonSort><m:title>Tugend &lt;b&gt; &amp; (Ehre)</m:title></m:titleInfo>
<m:name type="personal"><m:namePart type="given">Hans</m:namePart><m:namePart type="family">Müller</m:namePart>
<m:role><m:roleTerm type="code">aut</m:roleTerm></m:role></m:name>
<m:originInfo eventType="digitization">
<m:publisher>Library</m:publisher><m:dateCaptured>2020</m:dateCaptured></m:originInfo>
<m:originInfo><m:place><m:placeTerm type="text">Leipzig</m:placeTerm></m:place><m:publisher>Gross</m:publisher>
<m:dateIssued>1640</m:dateIssued></m:originInfo>
<m:language><m:languageTerm type="code">deu</m:languageTerm></m:language><m:identifier type="urn">urn:x:1</m:identifier>
<m:accessCondition x:href="https://example.org/terms">Free</m:accessCondition>
</m:mods></xmlData></mdWrap></dmdSec>
<fileSec><fileGrp USE="MAX">{images}</fileGrp><fileGrp USE="OCR">{layouts}</fileGrp></fileSec>
<structMap TYPE="LOGICAL"><div ID="L0" TYPE="monograph" DMDID="WORK">
<div ID="L1" TYPE="chapter" LABEL="Outer" DMDID="PART"><div ID="L2" TYPE="section" LABEL="Inner"/>
</div></div></structMap>
<structMap TYPE="PHYSICAL"><div TYPE="physSequence">{pages}</div></structMap>
<structLink><smLink x:from="L1" x:to="P2"/><smLink x:from="L2" x:to="P3"/></structLink></mets>"""


def write_workspace(folder):
    """`BOOK` with a catalogue's record, labels and table of contents."""
    file = '<file ID="{0}{1}" MIMETYPE="{2}"><FLocat LOCTYPE="URL" x:href="p{1}.{0}"/></file>'
    page = '<div ID="P{0}" TYPE="page" ORDERLABEL="{1}"><fptr FILEID="jpg{0}"/><fptr FILEID="xml{0}"/></div>'
    text = METS.format(
        images="".join(file.format("jpg", n, "image/jpeg") for n in (1, 2, 3)),
        layouts="".join(file.format("xml", n, "application/vnd.prima.page+xml") for n in (1, 2, 3)),
        pages="".join(page.format(n, label) for n, label in enumerate(("IV", "1", "2"), 1)),
    )
    (write_volume(folder, *BOOK) / "mets.xml").write_text(text, encoding="utf-8")
    return folder
