"""Real Chromium. A test that uses `page` fails on any console error or network request."""

import os
import shutil

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# Without these, Chromium calls home at every start.
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)


def cut_off(page, width):
    """What reaches past the screen or past its own box, with everything unfolded."""
    page.set_viewport_size({"width": width, "height": 640})
    return page.evaluate("""() => {
        for (const details of document.querySelectorAll("details")) details.open = true;
        const width = document.documentElement.clientWidth;
        return [...document.querySelectorAll("nav *, main *")].filter((e) => {
            const {left, right} = e.getBoundingClientRect();
            const spills = e.scrollWidth > e.clientWidth + 1;
            return left < 0 || right > width || (spills && e.matches("article, div, p, section"));
        }).map((e) => e.outerHTML.slice(0, 80));
    }""")


# Not for the session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


def open_window(browser, **options):
    """A context for many tests. A window costs more than a tab, so a blank tab keeps it open."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, **options)
    context.set_default_timeout(15_000)
    context.new_page()
    return context


@pytest.fixture(scope="module")
def offline_window(browser):
    return open_window(browser, offline=True)


@pytest.fixture
def page(offline_window):
    """A Playwright page for local files: `page.goto(path.as_uri())`."""
    opened, problems = offline_window.new_page(), []

    def on_console(message):
        if message.type in ("error", "warning"):
            problems.append(f"console: {message.text}")

    def on_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            problems.append(f"request: {request.url}")

    opened.on("console", on_console)
    opened.on("pageerror", lambda error: problems.append(f"uncaught: {error}"))
    opened.on("request", on_request)
    yield opened
    opened.close()
    assert problems == []
