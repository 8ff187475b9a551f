"""Work that several stages need is done once for a page."""

from pathlib import Path

from ocrd_histclf.pipeline import stages
from ocrd_histclf.pipeline.chain import analyse

EXAMPLE = Path(__file__).parents[2] / "examples" / "page.jpg"


def test_a_stamp_is_faded_once_for_all_stages(monkeypatch):
    faded, unstamped = [], stages.unstamped
    monkeypatch.setattr(stages, "unstamped", lambda scan, page: faded.append(page.stamps) or unstamped(scan, page))
    analyse(EXAMPLE)
    assert [len(stamps) for stamps in faded] == [1]
