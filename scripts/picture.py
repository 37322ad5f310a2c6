"""Take docs/page.png: the live page of the fixture company, with some mail, sessions and goals."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PROJECT = Path(__file__).parent.parent
WSCTL = [sys.executable, "-m", "workspace_tool"]

STEPS = [
    ("finance/ledger", "messages announce -s 'Amounts are now integers' --body 'They are cents.'"),
    ("finance/billing", "messages reply ledger:REQ-002 --resolve done --body 'Migrated in 4.2.'"),
    (
        "shop/storefront",
        "messages send --to billing -s 'Show VAT on invoices' --priority high "
        "--body 'Customers in the EU need a VAT line on each invoice.'",
    ),
    ("finance/billing", "messages reply storefront:REQ-001 --body 'Per item, or one total?'"),
    ("shop/storefront", "messages send --to analytics -s 'Count refunds' --body 'In the funnel.'"),
    ("shop/storefront", "goals compile ../../plans/IMP-007.json"),
]


def make_example(root):
    """Write the tree at `root`, and return that."""
    shutil.copytree(PROJECT / "fixtures" / "company", root)
    for repo, command in STEPS:
        wsctl(root / repo, command, WSCTL_OPERATOR="1")
    for repo, goal in [("catalog", "T1"), ("design-kit", "T2")]:
        folder = root / "shop" / repo
        session = {"WSCTL_AGENT_TOKEN": wsctl(folder, "agents join")["token"]}
        wsctl(folder, f"goals claim IMP-007/{goal}", **session)
    wsctl(folder, "goals block IMP-007/T2 --reason 'The amounts are not agreed yet'", **session)
    return root


def wsctl(folder, command, **variables):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("WSCTL_", "PRD_"))} | variables
    arguments = [*WSCTL, *shlex.split(command), "--json"]
    done = subprocess.run(arguments, cwd=folder, env=env, capture_output=True, check=False)
    assert done.returncode == 0, (command, done.stdout)
    return json.loads(done.stdout)


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root = make_example(Path(folder, "company"))
        command = [*WSCTL, "ui", "--no-open", "--json"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1200, "height": 800})
                page.goto(json.loads(server.stdout.readline())["url"] + "#repo=billing")
                page.get_by_role("heading", name="billing").wait_for()
                page.screenshot(path=PROJECT / "docs" / "page.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
