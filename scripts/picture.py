"""Take docs/page.png: the live page's Changes view, for a change that was really tested."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.change.testing.registry import Registry
from tests.support import PROJECT, WSCTL, Sandbox
from tests.ui.example import make_change


def make_example(folder, **options):
    """Make the tree in a folder. From then on, this process uses no other home, cache or index."""
    registry = Registry(folder / "registry")
    registry.publish_pytest()
    for name in [name for name in os.environ if name.startswith(("WSCTL_", "PRD_", "UV_", "PIP_"))]:
        del os.environ[name]
    os.environ["HOME"], os.environ["XDG_CACHE_HOME"] = str(folder), str(folder / "cache")
    os.environ["UV_DEFAULT_INDEX"] = f"{registry.url}/simple"
    os.environ["NO_PROXY"] = "127.0.0.1"
    return make_change(Sandbox(folder / "acme"), registry, **options)


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tree = make_example(Path(folder))
        tree.json(".", "deps", "suggest", "--apply")
        command = [*WSCTL, "ui", "--no-open", "--json"]
        with subprocess.Popen(command, cwd=tree.root, stdout=subprocess.PIPE) as server:
            try:
                page = browser.new_page(viewport={"width": 1280, "height": 900})
                url = json.loads(server.stdout.readline())["url"]
                page.goto(f"{url}#view=changes&dependant=ledger")
                page.get_by_role("group", name="Test log").wait_for()
                page.screenshot(path=PROJECT / "docs" / "page.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
