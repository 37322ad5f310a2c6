import json
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.change.release.conftest import git_identity  # noqa: F401
from tests.change.testing.conftest import only_the_local_registry, registry  # noqa: F401
from tests.support import WSCTL, require_program
from tests.ui.support import DESKTOP

expect.set_options(timeout=20_000)


@contextmanager
def listening(page, event, listener):
    page.on(event, listener)
    yield
    page.remove_listener(event, listener)


@pytest.fixture(scope="module")
def tab():
    """One tab for a module, because opening it takes longer than most tests.

    Playwright runs an event loop in this thread, so it must end before other tests start.
    """
    program = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_page(viewport=DESKTOP)
        browser.close()


@pytest.fixture
def page(tab):
    """A blank tab in which no script may fail, and nothing may break the security policy."""
    errors = []
    with (
        listening(tab, "pageerror", lambda error: errors.append(error.message)),
        listening(tab, "console", lambda m: "Failed to load" in m.text or errors.append(m.text)),
    ):
        yield tab
        tab.goto("about:blank")
    tab.set_viewport_size(DESKTOP)
    tab.emulate_media(color_scheme="light")
    assert errors == []


@pytest.fixture
def exported(page):
    """Export a tree and open the file, which may fetch nothing."""
    requests, opened = [], []

    def open_(tree, *arguments, at=""):
        file = tree.root.parent / f"map-{len(opened)}.html"
        assert tree.run(".", "graph", "export", "-o", file, *arguments).code == 0
        opened.append(file.as_uri())
        page.goto(opened[-1] + at)
        return page

    def note(request):
        if page.url.startswith("file:") and not request.is_navigation_request():
            requests.append(request.url)

    with listening(page, "request", note):
        yield open_
    assert requests == []


@pytest.fixture
def serve():
    """Start `wsctl ui` in a tree. The process has the printed address as `url`."""
    started = []

    def start(tree):
        command = [*WSCTL, "ui", "--no-open", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(server := subprocess.Popen(command, cwd=tree.root, **pipes))
        server.url = json.loads(server.stdout.readline())["url"]
        return server

    yield start
    for server in started:
        server.kill()
        assert server.communicate() == (b"", b"")
