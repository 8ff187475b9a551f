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
    assert [page.id for page in open_document(tmp_path).pages] == ["p1.png", "p1.tif", "P2", "p10"]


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
    for name in ("cover.png", "letters.pdf", "volume/1.png", "page/cover.xml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert len(open_document(tmp_path).pages) == 1
    assert caplog.messages[0].endswith(": letters.pdf, volume")


def test_a_folder_of_folders_gets_a_hint(tmp_path):
    (tmp_path / "book").mkdir()
    with pytest.raises(InputError, match=r"holds no images; .*\*"):
        open_document(tmp_path)
