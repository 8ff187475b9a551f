import pytest

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_truth, split_by_document


def pairs(root, names, folder="."):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    found = find_truth([root / folder])
    return {str(t.image.relative_to(root)): t.truth and str(t.truth.relative_to(root)) for t in found}


@pytest.mark.parametrize(
    "expected",
    [
        {"a/1.jpg": "a/1.xml", "b/1.JPG": "b/1.XML"},
        {"a/1.jpg": None, "b/1.jpg": "b/page/1.xml"},
        {"images/a/1.jpg": "truth/a/1.xml", "images/b/1.jpg": "truth/b/1.xml"},
        {"1.bin.png": None, "1.nrm.png": "1.gt.txt", "2.png": "2.txt", "3.WEBP": "3.GT.TXT", "v.1.png": "v.1.gt.txt"},
    ],
)
def test_truth_goes_to_the_nearest_image_of_its_stem(tmp_path, expected):
    assert pairs(tmp_path, [*expected, *filter(None, expected.values()), "a/._1.jpg", ".git/1.png"]) == expected


def test_truth_is_found_beside_the_folder_of_images(tmp_path):
    assert pairs(tmp_path, ["images/a/1.jpg", "truth/1.xml"], "images/a") == {"images/a/1.jpg": "truth/1.xml"}


def test_truth_that_fits_two_books_is_refused(tmp_path):
    with pytest.raises(InputError, match="fits both"):
        pairs(tmp_path, ["a/1.jpg", "b/1.jpg", "truth/1.xml"])


def test_tables_give_the_pairs_and_their_columns(tmp_path):
    (tmp_path / "pages.csv").write_text("\ufeffPages\r\nDoc_ID;image;gt\r\nbook;images\\1.jpg;truth\\1.xml\r\n;;\r\n")
    (tmp_path / "documents.csv").write_text("doc_id,group\nbook,roman\n")
    [found] = find_truth([tmp_path])
    assert (found.image, found.truth) == (tmp_path / "images/1.jpg", tmp_path / "truth/1.xml")
    assert (found.document, found.row["group"]) == ("book", "roman")


def test_a_workspace_pairs_scans_with_page_files(corpus):
    found = find_truth([corpus / "workspace"])
    assert [(t.image.suffix, t.truth.stem == t.image.stem) for t in found] == [(".jpg", True)] * 5


@pytest.mark.parametrize(("documents", "share", "held"), [(10, 0.3, 3), (2, 0.01, 1), (2, 1, 1), (5, 0, 0)])
def test_no_document_is_on_both_sides(documents, share, held):
    items = [Truth(f"d{number % documents}", number) for number in range(40)]
    train, dev = ({item.document for item in side} for side in split_by_document(items, share, 1))
    assert (len(dev), len(train), train & dev) == (held, documents - held, set())
