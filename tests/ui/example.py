"""A change to the library `money`, with dependants in every state. The README's picture has it too.

Its tests install from the loopback registry of `tests/change/testing`.
"""

import sys

from tests.change.testing.support import plain_repo, python_app, python_repo

BRANCH = "integer-cents"
FORMAT = 'def format_amount(cents):\n    return f"{cents / 100:.2f}"\n'
TO_CENTS = "def to_cents(amount):\n    return round(amount * 100)\n"
MONEY = f"{FORMAT}\n\ndef round_amount(amount):\n    return round(amount, 2)\n"
LEDGER = """import money


def balance(entries):
    return money.round_amount(sum(entries))


def interest(amount, rate):
    return money.round_amount(amount * rate)
"""
LEDGER_TESTS = """import ledger


def test_balance():
    assert ledger.balance([0.1, 0.2]) == 0.3


def test_interest():
    assert ledger.interest(200, 0.015) == 3
"""
BILLING = "import money\n\n\ndef total(prices):\n    return money.round_amount(sum(prices))\n"
FIXED_BILLING = BILLING.replace("round_amount(sum(prices))", "to_cents(sum(prices)) / 100")
BILLING_TEST = (
    "import billing\n\n\ndef test_total():\n    assert billing.total([1.1, 2.2]) == 3.3\n"
)
PRICE_TEST = "import money\n\n\ndef test_price():\n    assert money.format_amount(250) == '2.50'\n"
REPORT_TEST = "import ledger\n\n\ndef test_quarter():\n    assert ledger.balance([1, 2]) == 3\n"
RANGE = "money>=1.4,<2"
OWNERS = {
    "ledger": "@acme/finance",
    "billing": "@acme/finance",
    "reports": "@acme/data",
    "storefront": "@acme/web",
    "partner-api": "@acme/platform",
    "docs-site": "@acme/web",
}
UNTESTED = ("partner-api", "docs-site")
MORE_UNTESTED = ("support-bot", "exports", "legacy", "scripts")


def make_change(tree, registry, *, every_state=False, text="We cannot migrate before March."):
    """Make the repos, test the change, and collect the answers. `text` is what agents say."""
    registry.publish_wheel("money", "1.4.0", {"money/__init__.py": MONEY})
    registry.publish_wheel("ledger", "3.2.0", {"ledger/__init__.py": LEDGER}, [RANGE])
    untested = (*UNTESTED, *MORE_UNTESTED) if every_state else UNTESTED
    _make_repos(tree, untested)
    if every_state:
        tree.repo("widgets", consumes=["docs-site"])
    tree.json("money", "change", "start", BRANCH, "billing")
    tree.write("money/src/money/__init__.py", f"{FORMAT}\n\n{TO_CENTS}")
    tree.commit("money")
    tree.write(f".wsctl/changes/{BRANCH}/billing/src/billing/__init__.py", FIXED_BILLING)
    tree.commit(f".wsctl/changes/{BRANCH}/billing")
    tree.json("money", "test", code=1)

    notice = "-s", "Amounts are now integers", "--body", "round_amount is gone."
    sent = tree.json("money", "messages", "announce", *notice)
    ids = {each["repo"]: each["id"] for each in sent["recipients"]}

    def reply(repo, body, *options):
        tree.json(repo, "messages", "reply", ids[repo], "--body", body, *options)

    reply("billing", "It uses to_cents now.", "--resolve", "done")
    reply("storefront", "We only format amounts.", "--resolve", "unaffected")
    reply("ledger", "Nothing here rounds.", "--resolve", "unaffected")
    reply("docs-site", "No page mentions it.", "--resolve", "unaffected")
    reply("partner-api", text, "--resolve", "declined")
    if every_state:
        reply("support-bot", text)
        reply("scripts", "Done.", "--resolve", "done")
        crash = f"print({text!r}); raise SystemExit(3)"
        tree.run(".", "dispatch", "--only", "exports", "--", sys.executable, "-c", crash)
        tree.json("money", "change", "accept", "legacy", "--reason", text)
        python_app(tree, "search", PRICE_TEST, [RANGE])
        tree.write("archive/.prd_plugin/services.json", "{")
    return tree


def _make_repos(tree, untested):
    tree.write("wsctl.toml", "")
    tree.repo("money", peers=["ledger", "billing", "storefront", *untested])
    python_repo(tree, "money", {"src/money/__init__.py": MONEY}, version="1.4.0")
    tree.git("money", "tag", "v1.4.0")
    for name in dict.fromkeys([*OWNERS, *untested]):
        tree.repo(name, owners=[OWNERS[name]] if name in OWNERS else [])
    packages = {
        "ledger": (LEDGER, LEDGER_TESTS, "3.2.0"),
        "billing": (BILLING, BILLING_TEST, "2.7.1"),
    }
    for name, (source, tests, version) in packages.items():
        files = {f"src/{name}/__init__.py": source, f"tests/test_{name}.py": tests}
        python_repo(tree, name, files, [RANGE], version=version)
        tree.git(name, "tag", f"v{version}")
    python_app(tree, "reports", REPORT_TEST, ["ledger"])
    python_app(tree, "storefront", PRICE_TEST, [RANGE])
    for name in untested:
        call = "round_amount" if name in ("scripts", "partner-api") else "format_amount"
        files = {"requirements.txt": "money\n", "main.py": f"import money\n\nmoney.{call}(1)\n"}
        plain_repo(tree, name, files)
