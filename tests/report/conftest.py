import pytest

from browser import chromium, firefox


@pytest.fixture(scope="session", params=[chromium, firefox])
def started_browser(request):
    with request.param() as started:
        yield started


@pytest.fixture
def browser(started_browser):
    yield started_browser
    errors = started_browser.execute_script("return window.errors")
    started_browser.get("about:blank")
    assert not errors
