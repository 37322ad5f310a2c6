"""A secret in any input reaches no tracked file, export, finding or annotation."""

import pytest

from tests.manifests.packages.test_credentials import INVALID, VALID
from tests.messages.support import answer, messages, records, repo, send
from tests.support import codes
from tests.team.goals.support import Team, plan_of, request, task
from tests.team.support import OPERATOR
from workspace_tool import Refused
from workspace_tool.core.secrets import find_secrets

TOKEN = "ghp_" + "a1" * 18
URL = f"https://bot:{TOKEN}@example.test/acme/lib.git"
SEND = ["messages", "send", "--to", "vendor"]
NOTE = ["notes", "post", "--to", "qa", "--from", "dev"]
TEXT = ["-s", "subject", "--body", "body"]
WRITES = [
    [*SEND, "-s", TOKEN, "--body", "body"],
    [*SEND, "-s", "subject", "--body", f"one\n{TOKEN}"],
    *([*SEND, *TEXT, option, TOKEN] for option in ("--kind", "--key", "--ref")),
    [*SEND, "--to", "billing", "-s", "subject", "--body", TOKEN],
    ["messages", "send", "--scope", "local", "-s", "subject", "--body", TOKEN],
    ["messages", "announce", "-s", TOKEN, "--body", "body"],
    ["messages", "announce", "-s", "subject", "--body", TOKEN],
    ["messages", "announce", "--update", "REQ-002", "--to", "billing", "--body", TOKEN],
    ["messages", "reply", "web:REQ-001", "--body", TOKEN],
    ["messages", "reply", "web:REQ-001", "--local", "--body", TOKEN],
    ["messages", "import", "billing:REQ-001"],
    ["requests", "close", "REQ-001", "--body", TOKEN],
    [*NOTE, "-s", "subject", "--body", TOKEN],
    ["goals", "receipts", "--apply"],
    ["deps", "add", "vendor", "--service", TOKEN],
    ["config", "set", "workspaces.shop.chat_hint", URL],
]


@pytest.fixture
def shop(tmp_path):
    """A workspace in which `web` has been sent a secret, and has one in a finished task."""
    shop = Team(tmp_path / "shop")
    shop.repo("web", workspace="shop", consumes=["vendor"], provides=["billing"])
    shop.repo("billing", workspace="shop", consumes=["web"])
    for at in ("web", "billing", "vendor"):
        shop.git(at, "init", "-q", "--template=")
    send(shop, "web", "vendor")
    messages(shop, "web", "announce", *TEXT)
    send(shop, "billing", "web", "--allow-secret", subject=TOKEN)
    shop.compile(plan_of(task("A")))
    shop.goals.claim("A")
    shop.goals.complete("A", note=TOKEN)
    return shop


def tracked_text(shop, at):
    names = shop.git(at, "ls-files", "--cached", "--others", "--exclude-standard").split()
    return {name: (shop / at / name).read_text() for name in names}


def test_a_planted_secret_is_found_nowhere(shop):
    outputs = []
    before = tracked_text(shop, "web")
    for arguments in WRITES:
        error = shop.json("web", *arguments, code=3, env=OPERATOR)["error"]
        assert error["code"] in ("secret-in-text", "note-secret"), arguments
        assert "--allow-secret" in error["hint"]
        assert tracked_text(shop, "web") == before, arguments
        outputs.append(error)

    # These inputs cannot be refused, because nobody is there to ask.
    messages(shop, "vendor", "reply", "web:REQ-001", "--body", TOKEN, "--allow-secret")
    outputs.append(messages(shop, "web", "sync"))
    assert "withheld" in records(shop, "web")[0]["thread"][0]["body"]
    outputs.append(shop.compile(plan_of(request("R", description=TOKEN), id="Q")).findings)
    assert shop.states()["Q/R"] == "blocked"
    described = ("package.json", '{"name": "described", "description": "See URL"}')
    planted = set()
    for number, (file, content) in enumerate([described, *VALID.items(), *INVALID]):
        planted.add(shop.write(f"app{number}/{file}", content.replace("URL", URL)))
        shop.git(f"app{number}", "init", "-q", "--template=")
    shop.git("app0", "remote", "add", "origin", URL)
    for arguments in (
        ["init", "--all"],
        ["deps", "suggest", "--apply"],
        ["repos", "--git", "--save"],
        ["audit", "--json"],
        ["audit", "--format", "github"],
        ["graph", "export", "--infer", "--dev", "--format", "json"],
        ["graph", "export", "--infer", "--dev", "--mail", "-o", "map.html"],
    ):
        done = shop.run(".", *arguments, env={"GITHUB_STEP_SUMMARY": str(shop / "summary.md")})
        assert done.code in (0, 1), done
        outputs.append(done)

    assert "withheld" in (shop / "map.html").read_text()
    written = {shop / "map.html", shop / "summary.md", shop / "wsctl.toml"}
    written |= set(shop.root.glob("app*/.prd_plugin/*.json"))
    outputs += [path.read_text() for path in written - planted]
    outputs.append(tracked_text(shop, "web"))
    assert TOKEN[4:] not in repr(outputs)
    assert TOKEN in str(messages(shop, "web", "show", "web:REQ-001"))


def test_each_write_takes_allow_secret(shop):
    for arguments in WRITES:
        done = shop.json("web", *arguments, "--allow-secret", env=OPERATOR)
        assert {"secret-in-text", "note-secret"} & set(codes(done)), arguments


def test_python_and_mcp_make_the_same_check(shop):
    web = repo(shop, "web")
    for call, arguments in [
        (web.send, ["vendor", "subject", TOKEN]),
        (web.announce, ["subject", TOKEN]),
        (lambda **more: web.update_notice("REQ-002", body=TOKEN, **more), []),
        (web.reply, ["web:REQ-001", TOKEN]),
        (lambda **more: web.import_request("billing:REQ-001", dry_run=True, **more), []),
        (lambda **more: web.close_request("REQ-001", body=TOKEN, **more), []),
        (lambda **more: shop.goals.receipts(apply=True, dry_run=True, **more), []),
    ]:
        with pytest.raises(Refused, match="GitHub token"):
            call(*arguments)
        assert "secret-in-text" in [f.code for f in call(*arguments, allow_secret=True).findings]
    with shop.server("web", {"WSCTL_AGENT_TOKEN": shop.join("ann").token}) as call:
        for tool, arguments in {
            "messages_send": {"to": "vendor", "subject": "subject", "body": TOKEN},
            "messages_announce": {"subject": "subject", "body": TOKEN},
            "messages_reply": {"id": "web:REQ-001", "body": TOKEN},
            "messages_import": {"id": "billing:REQ-001"},
            "goals_work": {"action": "save_receipts"},
        }.items():
            assert call(tool, **arguments)["error"]["code"] == "secret-in-text", tool
            assert "secret-in-text" in codes(call(tool, **arguments, allow_secret=True)), tool


def test_a_suspicion_is_only_a_warning(pair):
    send(pair)
    assert codes(answer(pair, "b", "a:REQ-001")) == []
    assert codes(send(pair, body="password = example123")) == ["secret-in-text"]


@pytest.mark.parametrize(
    ("text", "certainty"),
    [
        ("-----BEGIN OPENSSH " + "PRIVATE KEY-----", [True]),
        ("ASIA" + "A1" * 8, [True]),
        ("github_pat_" + "a1" * 20, [True]),
        ("glpat-" + "a1" * 10, [True]),
        ("xoxb-" + "a1" * 10, [True]),
        ("https://hooks.slack.com/services/" + "T12345678/B12345678/" + "a1" * 12, [True]),
        ('{"log": "failed\\n' + TOKEN + '"}', [True]),
        ("?next=token%3D" + TOKEN, [True]),
        ("hf_" + "a1" * 17, [True]),
        ("dckr_pat_" + "a1" * 14, [True]),
        ("AccountKey=" + "a1" * 43 + "==", [True]),
        ("authorization: basic " + "a1" * 12, [True]),
        ("Basic authentication is off. See hf_hub_download_with_a_rather_long_name.", []),
        ("npm_" + "a1" * 18, [True]),
        ("pypi-AgE" + "a1" * 30, [True]),
        ("sk_live_" + "a1" * 12, [True]),
        ("AIza" + "a1" * 18, [True]),
        (".".join(["eyJ" + "a1" * 6] * 3), [True]),
        ("Authorization: Bearer " + "a1" * 12, [True]),
        ("postgres://app:" + "hunter2@db.example.test/shop", [True]),
        ("redis://:" + "hunter2@cache", [True]),
        ("postgres://app:" + "hunter2@localhost/shop", [False]),
        ("https://user:" + "password@example.test", [False]),
        ("API_KEY=" + "hunter2hunter2", [False]),
        ("https://bot:${TOKEN}@example.test ssh://git@example.test:22/a Bearer <token>", []),
        ("http://example.test:8080/@scope/name task-review-of-the-migration-0042", []),
    ],
)
def test_formats(text, certainty):
    assert [secret.is_certain for secret in find_secrets(text)] == certainty


def test_other_text_reaches_no_export_or_annotation(tree):
    tree.write("lib/package.json", {"name": "lib", "version": "1.0.0"})
    tree.write("app/package.json", {"name": "app", "dependencies": {"lib": "^1"}})
    for at in ("lib", "app"):
        tree.repo(at, description=f"Install it with {TOKEN}")
        tree.commit(at)
    tree.write("lib/index.js", "exports.parse = 1\n")
    tree.json("lib", "change", "accept", "app", "--reason", TOKEN)
    tree.run(".", "graph", "export", "--mail", "-o", "map.html")
    tree.repo("app", consumes=[TOKEN])
    summary = {"GITHUB_STEP_SUMMARY": str(tree / "summary.md")}
    tree.write("annotations", tree.run(".", "audit", "--format", "github", env=summary).out)
    for name in ("annotations", "summary.md", "map.html"):
        text = (tree / name).read_text(encoding="utf-8")
        assert ("withheld" in text, TOKEN[4:] in text) == (True, False), name
