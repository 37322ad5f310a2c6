"""The text output at 80 columns, over one session in the fixture company."""

import json
import os
import shlex

SITTING = {
    "messages send --to billing -s VAT --body b": "storefront:REQ-001 delivered to billing",
    "repos": "billing     pinned  finance    finance/billing  @acme/payments",
    "route billing": "ok  mutual    billing declares storefront too",
    "status": "billing   1     1               -",
    "status --all": "billing  storefront    1       1",
    "requests list": "REQ-001  open    -       to billing  VAT",
    "requests close REQ-001 --resolve withdrawn": "REQ-001 closed as withdrawn",
    "peers list": "design-kit  ok      yes     ../design-kit",
    "peers add ledger --dry-run": '+      "ledger": "../../finance/ledger"',
    "peers remove design-kit": "design-kit is no longer a peer of storefront.",
    "config set scan.max_depth 5": "scan.max_depth = 5",
    "config show": "scan.max_depth                         wsctl.toml  5",
    "agents join tamsin": "Joined shop as tamsin-alpha.",
    "agents set tamsin --no-listening": "listening  off  override",
    "agents persist tamsin": "To write it: `wsctl agents persist tamsin --apply ",
    "chat post --body '@tamsin hello'": "Skipped: tamsin-alpha (not-listening)",
    "chat log": "  │ @tamsin hello",
    "notes post --from a --to b -s Hi --body x": "Posted a note for b:",
    "notes lint": "1 note in kb/messages: 0 findings",
    "notes archive hi": "Moved 1 note to kb/messages/archive",
}


def test_each_command_says_what_it_did_and_fits(company):
    for command, expected in SITTING.items():
        shown = company.run("shop/storefront", *shlex.split(command), env={"WSCTL_OPERATOR": "1"})
        assert (shown.code, expected in shown.out.replace(os.sep, "/")) == (0, True), (
            shown.out + shown.err
        )
        text = (shown.out + shown.err).replace(json.dumps(str(company.root)), "ROOT")
        lines = text.replace(str(company.root), "ROOT").splitlines()
        assert max(map(len, lines)) <= 80, command


def test_a_contract_check_shows_only_what_differs(company):
    at, check = "shop/storefront", ("contract", "check", str(company / "saved.json"))
    company.write("saved.json", company.run(at, "contract", "export").out)
    assert company.run(at, *check).code == 0
    company.json(at, "config", "set", "workspaces.shop.defaults.reply", "false")
    _, difference = company.run(at, *check).out.split("\n\n")
    assert difference == "policy.defaults.reply\n  file: absent\n  current: false\n"
