import pytest
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_truth, read_transcribed
from ocrd_histclf.datasets.splits import assign_folds, split_by_document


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
        {"1.jpg": "1.pxml"},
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


@pytest.mark.parametrize(
    ("names", "folder"),
    [
        (["a/1.jpg", "b/2.jpg", "b/1.xml"], "."),
        (["images/a/1.jpg", "images/b/2.jpg", "truth/b/1.xml"], "."),
        (["images/a/1.jpg", "truth/b/1.xml"], "images/a"),
    ],
)
def test_a_page_never_gets_the_truth_of_another_book(tmp_path, names, folder):
    assert pairs(tmp_path, names, folder)[names[0]] is None


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["1.jpg", "1.xml", "truth/1.xml"], "truth/1.xml"),
        (["1.jpg", "alto/1.xml", "page/1.xml"], "page/1.xml"),
        (["1.jpg", "1.tif", "1.txt", "1.xml", "ocr/1.xml"], "1.xml"),
    ],
)
def test_of_several_files_for_a_page_the_ground_truth_is_taken(tmp_path, names, chosen):
    assert pairs(tmp_path, names) == {"1.jpg": chosen}


@pytest.mark.parametrize(
    ("names", "folder"),
    [(["1.jpg", "v1/1.xml", "v2/1.xml"], "."), (["images/a/1.jpg", "images/b/1.jpg", "truth/1.xml"], "images/a")],
)
def test_an_ambiguous_pairing_is_refused(tmp_path, names, folder):
    with pytest.raises(InputError, match="both"):
        pairs(tmp_path, names, folder)


def test_folders_of_one_name_are_different_documents(tmp_path):
    pairs(tmp_path, ["a/images/1.jpg", "b/images/1.jpg"])
    assert [t.document for t in find_truth([tmp_path / "a/images", tmp_path / "b/images"])] == ["a/images", "b/images"]


def test_the_text_of_a_whole_page_is_not_taken_for_a_line(tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "1.png")
    (tmp_path / "1.txt").write_text("one\ntwo\n")
    with pytest.raises(InputError, match="several lines"):
        read_transcribed(*find_truth(tmp_path))


def test_folds_keep_groups_whole_and_spread_labels():
    groups = [number // 2 for number in range(26)]
    labels = [["rare" if group == 12 else "ab"[group % 2]] for group in groups]
    folds = assign_folds(groups, labels, 3, first=1)
    assert folds[::2] == folds[1::2] and folds[-1] != 0
    assert sorted(folds[0:24:4]) == sorted(folds[2:24:4]) == [0, 0, 1, 1, 2, 2]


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
