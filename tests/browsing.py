"""Chromium, offline, with pages that fail a test if they err or reach for the network."""

from contextlib import contextmanager

from needs import program
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@contextmanager
def watched_page(browser, width=1200, **options):
    size, troubles = {"width": width, "height": 844}, []
    page = browser.new_page(offline=True, viewport=size, **options)
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda said: said.type == "error" and troubles.append(said.text))
    page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
    local = "file:", "data:", "blob:"
    page.on("request", lambda asked: asked.url.startswith(local) or troubles.append(asked.url))
    yield page
    page.close()
    assert not troubles


def visit(page, path=None):
    """Without a path, it waits for the page that a link has opened."""
    if path:
        page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
    return page
