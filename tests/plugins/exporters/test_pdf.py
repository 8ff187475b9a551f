import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
import tifffile
from lxml import etree
from PIL import Image, ImageCms

from commands import histclf
from fakes import OPTIONS, bars
from ocrd_histclf.domain import PageSource
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.imaging.read import read_scan
from volumes import BOOK, image_of, page_of, turned, write_volume, write_workspace

PAGE = page_of(("paragraph", "Es iſt fuͤr alle ein Gluͤck", "wenn (Worte) ſtehen wo", "der Leſer ſie ſucht"))
WORDS = ["Es", "ist", "für", "alle", "ein", "Glück", "wenn", "(Worte)", "stehen", "wo", "der", "Leser", "sie", "sucht"]
pytestmark = pytest.mark.usefixtures("fake_plugin")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")


def exported(source, *options, status=0):
    histclf("export", source, "-o", source.parent / "out", "--format", "pdf", *options, status=status)
    return source.parent / "out" / f"{source.name}.pdf"


def pdfium_text(path, index=0):
    with pdfium.PdfDocument(path) as pdf:
        return pdf[index].get_textpage().get_text_range()


def pdfium_boxes(path, words):
    """Where a search finds each word, as fractions of the page that is shown."""
    with pdfium.PdfDocument(path) as pdf:
        page, boxes = pdf[0], []
        text, to_pixels = page.get_textpage(), page.render(scale=400 / page.get_width())
        size, converter = (to_pixels.width, to_pixels.height), to_pixels.get_posconv(page)
        for word in words:
            start, count = text.search(word, match_whole_word=True).get_next()
            corners = np.reshape([text.get_charbox(start + n, loose=True) for n in range(count)], (-1, 2))
            shown = np.array([converter.to_bitmap(*corner) for corner in corners]) / size
            boxes.append([*shown.min(axis=0), *shown.max(axis=0)])
        return np.array(boxes)


def poppler_words(path):
    root = etree.fromstring(subprocess.check_output(["pdftotext", "-cropbox", "-bbox", path, "-"]))
    page = root.find(".//{*}page")
    size = [float(page.get(key)) for key in ("width", "height")]
    with pikepdf.open(path) as pdf:
        size = size[::-1] if pdf.pages[0].get("/Rotate", 0) % 180 else size
    keys = "xMin", "yMin", "xMax", "yMax"
    return {word.text: np.array([float(word.get(key)) for key in keys]) / (size * 2) for word in page}


def assert_on_the_words(boxes, page):
    outlines = [word.outline / (page.width, page.height) for line in page.lines for word in line.reading.words]
    true = np.array([[*outline.min(axis=0), *outline.max(axis=0)] for outline in outlines])
    assert np.abs((boxes - true) * ((page.width, page.height) * 2)).max() < 10  # pixels, where lines are 30 apart


def assert_findable(path, page):
    assert pdfium_text(path).split() == WORDS
    assert_on_the_words(pdfium_boxes(path, WORDS), page)
    if shutil.which("pdftotext"):
        found = poppler_words(path)
        assert sorted(found) == sorted(WORDS)
        assert_on_the_words(np.array([found[word] for word in WORDS]), page)


def assert_archival(path):
    from pikepdf import pdfa

    with pikepdf.open(path) as pdf:
        assert pdf.open_metadata().pdfa_status == "2B"
        assert not pdfa.check(pdf, "2b").violations


def shown(path, size):
    with pdfium.PdfDocument(path) as pdf:
        return np.asarray(pdf[0].render(scale=size[0] / pdf[0].get_width()).to_pil().convert("L").resize(size), float)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90, 1.5, -4, 178, -175, 93, -87])
def test_viewers_find_each_word_where_it_stands(tmp_path, degrees):
    page = turned(moved(PAGE, np.array([(1, 0, 60), (0, 1, 120)])), degrees)
    assert_findable(exported(write_volume(tmp_path / "book", page)), page)


@needs_poppler
@pytest.mark.parametrize(("degrees", "options"), [(90, ()), (180, ()), (-2, ()), (-84, ("-P", "upright", "true"))])
def test_poppler_reads_the_words_in_order(tmp_path, degrees, options):
    path = exported(write_volume(tmp_path / "book", turned(PAGE, degrees)), *options)
    assert subprocess.check_output(["pdftotext", path, "-"], text=True).split() == WORDS


@needs_poppler
@pytest.mark.parametrize("degrees", [90, -90])
def test_poppler_keeps_lines_of_unequal_height_in_order(tmp_path, degrees):
    lines = {}
    for line, factor in zip(PAGE.lines, (1, 0.85, 1.12), strict=True):
        lines[line.id] = moved(line, np.array([(1, 0, 0), (0, factor, (1 - factor) * line.outline[:, 1].mean())]))
    path = exported(write_volume(tmp_path / "book", turned(PAGE.with_lines(lines), degrees)))
    assert subprocess.check_output(["pdftotext", path, "-"], text=True).split() == WORDS


def test_a_turned_scan_can_be_shown_upright(tmp_path):
    path = exported(write_volume(tmp_path / "book", turned(PAGE, 90)), "-P", "upright", "yes")
    assert_findable(path, PAGE)
    assert np.abs(shown(path, (700, 500)) - image_of(PAGE)).mean() < 3


def test_a_fax_keeps_its_shape(tmp_path):
    page = replace(moved(PAGE, np.diag([1, 0.5, 1])), height=250)
    folder = write_volume(tmp_path / "book", page, suffix=".tif")
    image_of(page).convert("1").save(folder / "p1.tif", compression="group4", dpi=(200, 100))
    assert_findable(path := exported(folder), page)
    with pikepdf.open(path) as pdf:
        assert list(map(float, pdf.pages[0].MediaBox)) == [0, 0, 252, 180]


@pytest.mark.parametrize("kind", ["lines", "mm10", "larger"])
def test_other_tools_layouts_fit_the_scan(tmp_path, kind):
    folder = write_volume(tmp_path / "book", PAGE)
    bare = {line.id: replace(line, baseline=None, reading=replace(line.reading, words=())) for line in PAGE.lines}
    scaled = replace(moved(PAGE, np.diag([3, 3, 1])), width=2100, height=1500)
    layout = {"lines": PAGE.with_lines(bare), "mm10": replace(scaled, unit="mm10"), "larger": scaled}[kind]
    (folder / "p1.xml").write_bytes(alto_xml(replace(layout, image="C:\\scans\\p1.tif")))
    assert_findable(exported(folder), PAGE)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_exif_orientation_is_followed_without_encoding_again(tmp_path, orientation):
    folder, exif = write_volume(tmp_path / "book", PAGE), Image.Exif()
    exif[274] = orientation
    undone = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}[orientation]
    image_of(PAGE).transpose(undone).save(folder / "p1.jpg", exif=exif)
    path = exported(folder)
    assert (folder / "p1.jpg").read_bytes() in path.read_bytes()
    assert np.abs(shown(path, (700, 500)) - image_of(PAGE)).mean() < 3
    assert_on_the_words(pdfium_boxes(path, WORDS), PAGE)
    if orientation in (3, 6, 8):  # OCR-D's coordinates are those of the stored pixels
        (folder / "p1.xml").write_bytes(page_xml(turned(PAGE, {3: 180, 6: 90, 8: -90}[orientation]), "p1.jpg"))
        assert_on_the_words(pdfium_boxes(exported(folder), WORDS), PAGE)


NOISE = np.random.default_rng(0).integers(0, 256, (100, 70, 3), np.uint8)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SCANS = {
    "rgb.jpg": (lambda path: Image.fromarray(NOISE).save(path, icc_profile=SRGB, subsampling=0), "/DCTDecode"),
    "cmyk.jpg": (lambda path: Image.fromarray(NOISE).convert("CMYK").save(path), "/FlateDecode"),
    "rgb.jp2": (lambda path: Image.fromarray(NOISE).save(path), "/JPXDecode"),
    "rgb.j2k": (lambda path: Image.fromarray(NOISE).save(path), "/FlateDecode"),
    "grey.png": (lambda path: Image.fromarray(NOISE[..., 0]).save(path, icc_profile=SRGB), "/FlateDecode"),
    "palette.png": (lambda path: Image.fromarray(NOISE).convert("P").save(path), "/FlateDecode"),
    "alpha.png": (lambda path: Image.fromarray(NOISE).convert("RGBA").save(path), "/FlateDecode"),
    "strips.tif": (lambda path: Image.fromarray(NOISE).save(path, compression="jpeg", strip_size=2000), "/DCTDecode"),
    "ycbcr.tif": (
        lambda p: tifffile.imwrite(p, NOISE, compression="jpeg", subsampling=(1, 1), rowsperstrip=16),
        "/DCTDecode",
    ),
    "deep.tif": (lambda path: tifffile.imwrite(path, NOISE.astype(np.uint16) * 257), "/FlateDecode"),
    "bitonal.tif": (
        lambda path: Image.fromarray(NOISE[..., 0] > 99).save(path, compression="group3"),
        "/CCITTFaxDecode",
    ),
    "rgb.webp": (lambda path: Image.fromarray(NOISE).save(path), "/FlateDecode"),
}


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_keeps_its_pixels(tmp_path, name):
    (folder := tmp_path / "book").mkdir()
    SCANS[name][0](folder / name)
    (folder / "p.xml").write_bytes(page_xml(replace(page_of(), width=70, height=100), name))
    path = exported(folder)
    assert_archival(path)
    with pikepdf.open(path) as pdf:
        assert SCANS[name][1] in repr(pdf.pages[0].Resources.XObject.Im0.Filter)
    assert np.abs(read_scan(path).rgb.astype(int) - read_scan(folder / name).rgb).max() <= 1
    path.replace(folder / "p.pdf")
    (folder / "p.xml").write_bytes(page_xml(replace(page_of(), width=70, height=100), "p.pdf"))
    assert_archival(exported(folder))


def test_it_has_bookmarks_labels_and_the_same_bytes_each_time(tmp_path):
    folder = write_volume(tmp_path / "book", *BOOK)
    first = exported(folder).read_bytes()
    assert_archival(path := exported(folder, "--overwrite"))
    assert path.read_bytes() == first
    with pdfium.PdfDocument(path) as pdf:
        assert [pdf.get_page_label(index) for index in range(3)] == ["11", "12", "13"]
        marks = [(mark.get_title(), mark.get_dest().get_index()) for mark in pdf.get_toc()]
        assert marks == [("Von der Tugend", 0), ("Zweites Capitel", 2)]
        assert "Tu\ufffegend" in pdf[0].get_textpage().get_text_range()  # PDFium's mark for a broken word


def test_the_catalogue_comes_first(tmp_path):
    with pdfium.PdfDocument(exported(write_workspace(tmp_path / "book"))) as pdf:
        about = pdf.get_metadata_dict()
        assert [about[key] for key in ("Title", "Author")] == ["Die Tugend <b> & (Ehre)", "Müller, Hans"]
        assert about["Subject"] == "Leipzig, Gross, 1640"
        assert [pdf.get_page_label(index) for index in range(3)] == ["IV", "1", "2"]
        assert [(mark.get_title(), mark.level) for mark in pdf.get_toc()] == [("Outer", 0), ("Inner", 1)]


def test_any_text_stays_text(tmp_path):
    words = [") Tj (\\", "Ἀθῆναι", "漢字", "𝔄", "שלום"]
    path = exported(write_volume(tmp_path / "book", page_of(("", *words))))
    assert [line.strip() for line in pdfium_text(path).splitlines()] == words
    assert_archival(path)


@pytest.mark.parametrize("damage", ["image gone", "image cut", "layout cut"])
def test_a_page_that_fails_is_named_and_keeps_its_place(tmp_path, caplog, damage):
    folder = write_volume(tmp_path / "book", *BOOK)
    file = folder / ("p2.xml" if damage == "layout cut" else "p2.jpg")
    file.unlink() if damage == "image gone" else file.write_bytes(file.read_bytes()[:-500])
    with pdfium.PdfDocument(path := exported(folder, status=1)) as pdf:
        assert len(pdf) == 3 and "page p2" in caplog.text
        assert pdf.get_metadata_value("Subject").startswith("Incomplete: 1 of 3 pages")
        assert "(p2)" in next(pdf.get_toc()).get_title()
    assert "Ende" in pdfium_text(path, 2)


def test_without_scans_there_is_no_pdf_until_they_are_named(tmp_path, caplog):
    folder = write_volume(tmp_path / "book", PAGE)
    (tmp_path / "scans").mkdir()
    (folder / "p1.jpg").rename(tmp_path / "scans/p1.jpg")
    assert not exported(folder, status=1).exists() and "--images" in caplog.text
    assert_findable(exported(folder, "--images", tmp_path / "scans"), PAGE)


def write_pdf(path, image, rotate=0, text=b""):
    """A scan that is stored turned, on a page that is cropped and whose content leaves the matrix changed."""
    image.rotate(rotate, expand=True).save(content := io.BytesIO(), "jpeg")
    width, height = image.size[:: -1 if rotate % 180 else 1]
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(width + 90, height + 90))
        traits = {"Width": width, "Height": height, "BitsPerComponent": 8, "ColorSpace": pikepdf.Name.DeviceGray}
        scan = pdf.make_stream(content.getvalue(), Subtype=pikepdf.Name.Image, Filter=pikepdf.Name.DCTDecode, **traits)
        font = {"/Type": pikepdf.Name.Font, "/Subtype": pikepdf.Name.Type1, "/BaseFont": pikepdf.Name.Helvetica}
        page.Resources = {"/XObject": {"/I": scan}, **({"/Font": {"/F": font}} if text else {})}
        drawing = b"%d 0 0 %d 30 50 cm /I Do" % (width, height)
        page.Contents = pdf.make_stream(text.replace(b"SCAN", b"q %s Q" % drawing) if text else drawing)
        page.CropBox, page.Rotate = [30, 50, width + 30, height + 50], rotate
        pdf.docinfo.Title = "As it came"
        pdf.save(path)
    return content.getvalue()


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_pdf_keeps_its_page_and_gains_the_layer(tmp_path, rotate):
    (folder := tmp_path / "book").mkdir()
    scan = write_pdf(folder / "p.pdf", image_of(PAGE), rotate)
    (folder / "p.xml").write_bytes(page_xml(PAGE, "p.pdf"))
    assert_findable(path := exported(folder), PAGE)
    assert_archival(path)
    assert scan in path.read_bytes() and np.array_equal(read_scan(path).pixels, read_scan(folder / "p.pdf").pixels)
    with pikepdf.open(path) as pdf:
        assert pdf.docinfo.Title == "As it came"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"SCAN BT 3 Tr /F 20 Tf 70 510 Td (old) Tj ET", WORDS),
        (b"BT /F 20 Tf 70 510 Td (old) Tj ET SCAN", WORDS),
        (b"SCAN BT /F 20 Tf 70 510 Td (Ex) Tj 3 Tr 0 -99 Td (old) Tj ET", ["Ex", *WORDS[1:]]),
    ],
)
def test_an_earlier_ocr_gives_way_but_visible_text_stays(tmp_path, caplog, text, words):
    (folder := tmp_path / "book").mkdir()
    write_pdf(folder / "p.pdf", image_of(PAGE), text=text)
    (folder / "p.xml").write_bytes(page_xml(PAGE, "p.pdf"))
    path = exported(folder)
    assert sorted(pdfium_text(path).split()) == sorted(words)
    with pikepdf.open(path) as pdf:  # the visible font is not embedded
        assert bool(pdf.open_metadata().pdfa_status) == (words is WORDS) == ("not marked as PDF/A" not in caplog.text)


def test_a_page_whose_words_are_all_visible_gets_no_layer(tmp_path):
    (folder := tmp_path / "book").mkdir()
    write_pdf(folder / "p.pdf", image_of(PAGE), text=b"SCAN BT /F 20 Tf 70 510 Td (Es) Tj ET")
    (folder / "p.xml").write_bytes(page_xml(page_of(("", "Es")), "p.pdf"))
    with pikepdf.open(exported(folder)) as pdf:
        assert list(pdf.pages[0].Resources.Font.keys()) == ["/F"]


def test_a_workspace_remembers_its_pdf_and_never_replaces_it(tmp_path, caplog):
    first, second = (Image.fromarray(bars(count)) for count in (2, 3))
    first.save(source := tmp_path / "book.pdf", save_all=True, append_images=[second])
    histclf("run", source, "-o", tmp_path / "run", *OPTIONS, "--export", "pdf")
    path, before = exported(tmp_path / "run/book"), source.read_bytes()
    assert path.read_bytes() == (tmp_path / "run/book/book.pdf").read_bytes()
    with pikepdf.open(source) as pdf:
        assert all(page.Resources.XObject.image.read_raw_bytes() in path.read_bytes() for page in pdf.pages)
    histclf("export", tmp_path / "run", "-o", tmp_path, "--format", "pdf", "--overwrite", status=1)
    assert source.read_bytes() == before
    source.unlink()
    assert "tbe l3" in pdfium_text(exported(tmp_path / "run/book"), 1) and "is gone or has changed" in caplog.text


def test_a_folder_of_pdfs_and_the_frames_of_a_tiff_become_one_file(tmp_path):
    for folder, suffix in ((tmp_path / "letters", ".tif"), (tmp_path / "charters", ".pdf")):
        folder.mkdir()
        for name, counts in (("a", (1, 2)), ("b", (3, 4))):
            first, second = (Image.fromarray(bars(count)).convert("1") for count in counts)
            first.save(folder / f"{name}{suffix}", save_all=True, append_images=[second])
        histclf("run", folder, "-o", tmp_path / "run", *OPTIONS, "--export", "pdf")
        path = tmp_path / "run" / folder.name / f"{folder.name}.pdf"
        assert [len(pdfium_text(path, index).splitlines()) for index in range(4)] == [1, 2, 3, 4]
        assert (read_scan(PageSource("", path, 3)).grey < 128).mean() == pytest.approx((bars(4) < 128).mean(), rel=0.2)


def test_the_results_of_a_stage_command_lead_to_their_frames(tmp_path):
    first, second = (Image.fromarray(bars(count)) for count in (2, 3))
    first.save(tmp_path / "scans.tif", save_all=True, append_images=[second])
    histclf(
        "recognize",
        tmp_path / "scans.tif",
        "-o",
        tmp_path / "book",
        "--segmenter",
        "fake",
        "--method",
        "fake",
        "--no-deskew",
        "--no-correct",
    )
    min((tmp_path / "book").glob("*.xml")).unlink()
    assert np.array_equal(read_scan(exported(tmp_path / "book")).rgb, bars(3))
