import pytest

from fakes import write_document
from ocrd_histclf.pipeline.classify import classify_documents, stretches
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.registry import Choice

pytestmark = pytest.mark.usefixtures("fake_plugin")


@pytest.mark.parametrize(("pages", "sample"), [(400, 12), (7, 3), (5, 9), (1, 1), (10, None)])
def test_stretches_are_as_many_as_asked_for_and_share_no_page(pages, sample):
    found = stretches(range(pages), sample)
    tried = [page for stretch in found for page in stretch]
    assert len(found) == min(sample or pages, pages)
    assert len(tried) == len(set(tried))


def test_a_sample_makes_up_for_blank_pages(tmp_path):
    volume = write_document(tmp_path / "volume", [1, 1, 0, 0, 1, 1, 1, 1, 1, 1])
    [record] = classify_documents([volume], Choice("fake"), jobs=1, sample=2)
    assert {page: bool(result.labels) for page, result in record.pages.items()} == {
        "3": False,
        "4": False,
        "5": True,
        "8": True,
    }


def test_all_that_can_be_read_is_classified_before_failures_are_raised(tmp_path, caplog):
    first, second = write_document(tmp_path / "first"), write_document(tmp_path / "second", [2])
    (first / "2.png").write_bytes(b"not an image")
    records = []
    with pytest.raises(Incomplete) as raised:
        records.extend(classify_documents([first, tmp_path / "absent", second], Choice("fake"), jobs=2))
    assert [(r.document, list(r.pages), r.classification.date.year) for r in records] == [
        ("first", ["1", "3"], 1670),
        ("second", ["1"], 1620),
    ]
    assert len(raised.value.failures) == 2
    assert str(first / "2.png") in caplog.text and str(tmp_path / "absent") in caplog.text
