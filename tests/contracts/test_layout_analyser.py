import pytest

from ocrd_histclf.domain import Line, Page
from ocrd_histclf.domain.geometry import rectangle

STAGE = "layout"


def texts(page):
    return sorted((line.id, line.reading and line.reading.text) for line in page.lines)


@pytest.mark.parametrize("given", ["segmented", "recognized"])
def test_every_line_is_kept_once_and_a_column_stays_in_order(method, example, given, request):
    given = request.getfixturevalue(given)
    page = method.analyse_layout(example, given)
    assert texts(page) == texts(given)
    assert (page.id, page.width, page.height, page.stamps) == (given.id, given.width, given.height, given.stamps)
    ids = [part.id for part in (*page.walk(), *page.lines)]
    assert len(ids) == len(set(ids))
    heights = [height for line in page.lines if 360 < (height := line.outline[:, 1].mean()) < 1400]
    assert len(heights) == 22 and heights == sorted(heights)
    assert any(region.type for region in page.walk())


def test_a_blank_page_gets_no_lines(method, blank):
    assert method.analyse_layout(blank, Page("p", blank.width, blank.height)).lines == ()


def test_any_image_keeps_its_line(method, odd):
    given = Page.of_lines("p", odd.width, odd.height, [Line("l", rectangle(0, 0, odd.width - 1, odd.height - 1))])
    assert texts(method.analyse_layout(odd, given)) == [("l", None)]
