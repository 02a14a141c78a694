from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.service.console.browsing import IPHONE, ConsoleSite, launch
from tests.support.site import DEADLINE, until


@pytest.fixture
def site(tmp_path):
    made = ConsoleSite(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    """One for a module: the stand-in as "main", and "other", which is only memory."""
    made = ConsoleSite(tmp_path_factory.mktemp("console"))
    made.configure()
    made.config["residents"]["other"] = {"agent": "none"}
    try:
        yield made.open()
    finally:
        made.close()


# Not for the session: while Playwright runs, this thread can start no other event loop.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    expect.set_options(timeout=DEADLINE * 500)
    with sync_playwright() as playwright:
        yield launch(playwright, tmp_path_factory.mktemp("browser"))


@pytest.fixture
def new_page(browser):
    """Opens a page that fails its test on a script's error, or a breach of the content policy."""
    pages, faults = [], []

    def new_page(site, *, paired=True, **options):
        page = browser.new_context(base_url=site.url, **IPHONE | options).new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("dialog", lambda dialog: dialog.accept())
        if paired:
            with site.device() as device:
                page.context.add_cookies([device.cookie])
                page.holder = device.holder
        pages.append(page)
        return page

    yield new_page
    for page in pages:
        with suppress(Error):  # Chromium can hang if it is closed just as a reload commits
            page.goto("about:blank")
        page.context.close()
    assert not faults


@pytest.fixture
def unpaired(new_page, console):
    return new_page(console, paired=False)


@pytest.fixture
def phone(unpaired, console):
    with console.device() as device:
        unpaired.context.add_cookies([device.cookie])
        unpaired.holder = device.holder
    return unpaired


@pytest.fixture
def claude_console(site, claude, new_page):
    """Talk, on a phone, with real Claude Code behind it. `api` is its stub."""
    claude()
    until(site.listens, "the console's start")
    page = new_page(site)
    page.goto("/r/main")
    return page
