"""Chromium, and the checks that every page must pass."""

import contextlib

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support import program

expect.set_options(timeout=20_000)
LOOKS = [("light", 1280), ("dark", 360)]
# `Axe.run` carries the script in and every passed check out, for each page, which is slow.
_VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(results => results.violations)"


@contextlib.contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def look(page, scheme, width):
    """Call it before `flaws`, and before the page is opened."""
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(Axe().axe_script)


def flaws(page):
    """What axe finds serious. The page must also fit its window."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    return [
        (page.url, violation["id"], violation["nodes"][0]["html"])
        for violation in page.evaluate(_VIOLATIONS)
        if violation["impact"] in ("serious", "critical")
    ]
