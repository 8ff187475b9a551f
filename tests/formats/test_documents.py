import pytest
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.imaging.read import read_scan

PAGES = [Image.new("L", (20 + number, 30), 200) for number in range(3)]


def mets(folder, files, divs):
    (folder / "mets.xml").write_text(
        f'<mets xmlns="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink">{files}'
        f'<structMap TYPE="PHYSICAL"><div>{divs}</div></structMap></mets>'
    )
    return folder / "mets.xml"


def group(use, **hrefs):
    files = (f'<file ID="{name}" MIMETYPE="image/png"><FLocat x:href="{to}"/></file>' for name, to in hrefs.items())
    return f'<fileGrp USE="{use}">{"".join(files)}</fileGrp>'


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    for name in ("p10.JPG", "P2.jpeg", "p1.png", "p1.tif", "Thumbs.db", "._p1.png", "notes.txt", "whole.pdf"):
        (tmp_path / name).touch()
    (tmp_path / "old.png").mkdir()
    assert [page.id for page in open_document(tmp_path).pages] == ["p1", "P2", "p10"]


@pytest.mark.parametrize("name", ["book.TIF", "book.pdf"])
def test_a_file_of_several_pages_is_a_document(tmp_path, name):
    PAGES[0].save(tmp_path / name, save_all=True, append_images=PAGES[1:])
    document = open_document(tmp_path / name)
    assert document.name == "book"
    assert [(page.id, read_scan(page).width) for page in document.pages] == [("0001", 20), ("0002", 21), ("0003", 22)]
    assert len(open_document(tmp_path).pages) == 3


def test_a_mets_gives_its_best_scans_in_its_order(tmp_path):
    groups = group("THUMBS", t="t.png") + group("MAX", a="a%20b.png", b="file://c.png", u="https://example.org/u.png")
    divs = '<div ID="two" ORDER="10"><fptr FILEID="t"/><fptr FILEID="a"/></div>'
    divs += '<div ID="one" ORDER="9"><fptr><area FILEID="b"/></fptr></div><div ORDER="11"><fptr FILEID="u"/></div>'
    document = open_document(mets(tmp_path, f"<fileSec>{groups}</fileSec>", divs))
    assert document.name == tmp_path.name
    assert [(page.id, page.path) for page in document.pages[:2]] == [
        ("one", tmp_path / "c.png"),
        ("two", tmp_path / "a b.png"),
    ]
    with pytest.raises(InputError, match=r"example\.org"):
        read_scan(document.pages[2])


@pytest.mark.parametrize(
    ("files", "message"),
    [("", "lists no images"), (f"<fileSec>{group('MAX', a='https://example.org/a.png')}</fileSec>", "only URLs")],
)
def test_a_mets_without_local_images_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        open_document(mets(tmp_path, files, '<div><fptr FILEID="a"/></div>'))


def test_order_counts_among_siblings_and_the_parts_of_a_page_are_no_pages(tmp_path):
    def page(name, order):
        return f'<div TYPE="page" ID="{name}" ORDER="{order}"><fptr FILEID="i"/><div ID="{name}_half"/></div>'

    divs = f'<div ORDER="2">{page("c", 1)}</div><div ORDER="1">{page("b", 2)}{page("a", 1)}</div>'
    document = open_document(mets(tmp_path, f"<fileSec>{group('MAX', i='a.png')}</fileSec>", divs))
    assert [page.id for page in document.pages] == list("abc")


@pytest.mark.parametrize(("key", "mimetype"), [("ID", 'MIMETYPE="application/xml"'), ("USE", "")])
def test_the_mets_of_transkribus_and_escriptorium_gives_scans_and_layouts(tmp_path, key, mimetype):
    files = (("IMG", "a.png", ""), ("PAGEXML", "page/a.xml", mimetype), ("ALTO", "alto/a.xml", mimetype))
    groups = "".join(
        f'<fileGrp {key}="{name}"><file ID="{name}1" {kind}><FLocat x:href="{href}"/></file></fileGrp>'
        for name, href, kind in files
    )
    areas = "".join(f'<area FILEID="{name}1"/>' for name, _, _ in files)
    path = mets(tmp_path, f"<fileSec><fileGrp>{groups}</fileGrp></fileSec>", f"<div><fptr>{areas}</fptr></div>")
    [page] = open_document(path).pages
    assert (page.path, page.layout) == (tmp_path / "a.png", tmp_path / "page" / "a.xml")


def test_what_a_folder_holds_besides_its_pages_is_named(tmp_path, caplog):
    for name in ("1.png", "letters.pdf", "volume/1.png", "page/1.xml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert len(open_document(tmp_path).pages) == 1
    assert caplog.messages[0].endswith(": letters.pdf, volume")


def test_a_folder_of_folders_gets_a_hint(tmp_path):
    (tmp_path / "book").mkdir()
    with pytest.raises(InputError, match=r"holds no images; .*\*"):
        open_document(tmp_path)


def deliver(folder, listing):
    """Files of two pages for each `#`. Masters are the largest, and a PDF has three pages."""
    for pattern in listing.split():
        for name in {pattern.replace("#", number) for number in "12"}:
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".pdf":
                PAGES[0].save(path, save_all=True, append_images=PAGES[1:])
            else:
                form = Image.registered_extensions().get(path.suffix, "PNG")
                PAGES[0].resize((10, 15) if "thumb" in name else (20, 30)).save(path, form)
    return folder


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("000#.tif 000#.jpg", "0001.tif 0002.tif"),
        ("000#.jpg 0001.tif 000#_thumb.png 0001.tif.jpg", "0001.tif 0002.jpg"),
        ("1.jfif 2.jpe 3.jpf 4.pnm 5 6.avif", "1.jfif 2.jpe 3.jpf 4.pnm 5 6.avif"),
        ("01.jpg 1.jpg cover.jpg scan_1.jpg", "01.jpg 1.jpg cover.jpg scan_1.jpg"),
        ("cover.jpg images/master/#.tif", "images/master/1.tif images/master/2.tif"),
        ("vol_cover.jpg Aufnahmen/#.tif", "Aufnahmen/1.tif Aufnahmen/2.tif"),
        ("0.jpg tif/#.tif", "0.jpg tif/1.tif tif/2.tif"),
        ("master/#.jpg derivatives/#.tif thumbs/#.jpg thumbs/9.jpg", "master/1.jpg master/2.jpg"),
        ("master/x_000#.tif derivatives/jpg/0#_web.jpg", "master/x_0001.tif master/x_0002.tif"),
        ("master/a.tif master/b.tif access/#.jpg", "master/a.tif master/b.tif"),
        ("master/2.tif jpg/#.jpg", "jpg/1.jpg master/2.tif"),
        ("#.jpg TIFF_400dpi/#.tif", "TIFF_400dpi/1.tif TIFF_400dpi/2.tif"),
        ("images/orig_x7_tif/#.tif images/x7_jpg/#.jpg", "images/orig_x7_tif/1.tif images/orig_x7_tif/2.tif"),
        ("vol_jp2/vol_#.jp2 vol.pdf __ia_thumb.jpg", "vol_jp2/vol_1.jp2 vol_jp2/vol_2.jp2"),
        ("vol.pdf cover.jpg", "vol.pdf vol.pdf vol.pdf"),
        ("vol.pdf vol.jpg", "vol.pdf vol.pdf vol.pdf"),
        ("pdf/vol.pdf thumbs/#.jpg", "pdf/vol.pdf pdf/vol.pdf pdf/vol.pdf"),
        ("1.jpg png/.histclf/x png/#.png out/vol/.histclf/x out/vol/OCR-D-IMG/a#.png", "1.jpg"),
    ],
)
def test_a_delivery_gives_the_best_copy_of_each_page(tmp_path, listing, expected):
    document = open_document(deliver(tmp_path / "vol", listing))
    assert [str(page.path.relative_to(tmp_path / "vol")) for page in document.pages] == expected.split()
    assert document.name == "vol"


def test_a_larger_copy_and_one_that_is_not_bitonal_is_better(tmp_path):
    deliver(tmp_path, "#.jpg")
    PAGES[0].convert("1").save(tmp_path / "1.tif")
    PAGES[0].reduce(2).save(tmp_path / "2.tif")
    assert [page.path.name for page in open_document(tmp_path).pages] == ["1.jpg", "2.jpg"]


@pytest.mark.parametrize("listing", ["a/#.tif b/#.tif", "cover.jpg a/master/#.tif b/master/#.tif", "tif_#/#.tif"])
def test_several_volumes_are_not_one_document(tmp_path, listing):
    with pytest.raises(InputError, match=r"several volumes \((a, b|tif_1, tif_2)\).*\*"):
        open_document(deliver(tmp_path / "a to z", listing))


@pytest.mark.parametrize("inner", ["master", "images/TIFF", "data/jp2", "OCR-D-IMG", "Master files"])
def test_a_generic_folder_has_the_name_of_its_volume(tmp_path, inner):
    assert open_document(deliver(tmp_path / "vol 2" / inner, "1.png")).name == "vol 2"
    assert open_document(deliver(tmp_path / "Master Eckhart", "1.png")).name == "Master Eckhart"


def test_a_mets_of_urls_does_not_hide_the_scans(tmp_path):
    files = f"<fileSec>{group('MAX', a='https://example.org/a.png')}</fileSec>"
    mets(deliver(tmp_path, "master/#.tif"), files, '<div><fptr FILEID="a"/></div>')
    assert [page.id for page in open_document(tmp_path).pages] == ["1", "2"]


def test_a_frame_and_a_file_of_one_name_get_different_ids(tmp_path):
    deliver(tmp_path, "a_0001.png a_0001_2.png")
    PAGES[0].copy().save(tmp_path / "a.jpg", "TIFF", save_all=True, append_images=[PAGES[1].copy()])
    assert [page.id for page in open_document(tmp_path).pages] == ["a_0001_3", "a_0002", "a_0001", "a_0001_2"]


def test_a_page_in_an_unknown_format_fails_by_name(tmp_path):
    (deliver(tmp_path, "1.jpg") / "2.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(InputError, match=r"2\.heic cannot be read"):
        read_scan(open_document(tmp_path).pages[1])


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".avif"])
def test_no_frame_of_a_web_format_is_dropped(tmp_path, suffix):
    first, *others = (Image.new("RGB", (64, 48), (tone,) * 3) for tone in (40, 120, 200))
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others)
    for pages in (open_document(path).pages, open_document(tmp_path).pages):
        assert [read_scan(page).grey.mean() for page in pages] == pytest.approx([40, 120, 200], abs=3)
