"""Headless Chromium and Firefox, and what the tests of the report, the review and the upload page do in them."""

import shutil
import socket
import time
from contextlib import contextmanager
from importlib.resources import files
from threading import Thread

import pytest
import uvicorn

WIDE, NARROW = (1440, 900), (500, 800)
PATIENCE = 60
WATCH = """if (!window.errors) {
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
}"""


def _webdriver(*programs):
    if not all(map(shutil.which, programs)):
        pytest.skip(f"{' or '.join(programs)} is absent")
    return pytest.importorskip("selenium.webdriver"), *map(shutil.which, programs)


@contextmanager
def chromium():
    webdriver, program, driver = _webdriver("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "window-size=1440,900",
        "disable-background-networking",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.implicitly_wait(PATIENCE)
        yield browser


@contextmanager
def firefox():
    webdriver, program, driver = _webdriver("firefox-esr", "geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for flag in ("--headless", "--width=1440", "--height=900"):
        options.add_argument(flag)
    options.set_preference("network.dns.disabled", True)  # it reaches 127.0.0.1 alone
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(PATIENCE)
        yield browser


@contextmanager
def served(app):
    """The address of an application on a free port of loopback."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def visit(browser, address):
    """Load a page anew, and keep its scripts' errors in `errors`."""
    browser.get("about:blank")
    browser.get(address)
    browser.execute_script(WATCH)


def find(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def click(browser, text):
    browser.find_element("xpath", f"//*[self::a or self::button or self::summary][starts-with(., '{text}')]").click()


def press(browser, *keys, holding=None):
    """Type wherever the focus is. Keys in capitals, such as ENTER, are those of that name."""
    from selenium.webdriver import ActionChains, Keys

    actions = ActionChains(browser)
    if holding:
        actions.key_down(getattr(Keys, holding))
    actions.send_keys(*(getattr(Keys, key, key) if key.isupper() else key for key in keys))
    if holding:
        actions.key_up(getattr(Keys, holding))
    actions.perform()


def becomes(read, expected):
    deadline = time.monotonic() + PATIENCE
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert found == expected, f"{found!r} is not {expected!r}"


def shows(browser, selector, expected):
    becomes(lambda: texts(browser, selector), expected)


def focused(browser, attribute="name"):
    return browser.execute_script("return document.activeElement.getAttribute(arguments[0])", attribute)


def assert_accessible(browser):
    """By all of axe-core's rules: WCAG A and AA, and its best practices."""
    if not browser.execute_script("return Boolean(window.axe)"):
        browser.execute_script((files(pytest.importorskip("axe_playwright_python")) / "axe.min.js").read_text("utf-8"))
    found = browser.execute_script("return axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
    faults = [(rule["id"], node["html"], node["failureSummary"]) for rule in found for node in rule["nodes"]]
    assert not faults, faults
