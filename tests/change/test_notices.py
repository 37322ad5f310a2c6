"""Change notices, sends to several repos, and mail across the tree."""

import shlex

import pytest

from tests.messages.support import answer, clone_again, inbox, messages, records, repo
from tests.support import codes


@pytest.fixture
def lib(tree):
    """`lib` declares `app` and `cli`, but not `rogue`. `site` uses `app`."""
    provides = [
        {"service": "parse", "consumer": "app", "paths": ["parse/**"]},
        {"service": "render", "consumer": "cli", "paths": ["render/**"]},
    ]
    tree.repo("lib")
    tree.write("lib/.prd_plugin/services.json", {"repository": {"id": "lib"}, "provides": provides})
    for name in ("app", "cli"):
        tree.repo(name)
    tree.repo("rogue", consumes=["lib"])
    tree.repo("site", consumes=["app"])
    return tree


def announce(tree, *more, at="lib", **options):
    return messages(
        tree, at, "announce", "-s", "It changed", "--body", "Check it.", *more, **options
    )


def outcomes(result):
    return [(each["repo"], each["id"], each["outcome"]) for each in result["recipients"]]


def states(tree, *more, code=0):
    tally = messages(tree, "lib", "tally", "REQ-001", *more, code=code)
    return [each["state"] for each in tally["recipients"]]


def test_from_a_notice_to_every_sign_off(lib):
    before = lib.snapshot()
    predicted = announce(lib, "--key", "v2", "--dry-run")
    assert lib.snapshot() == before
    sent = announce(lib, "--key", "v2")
    assert predicted == sent | {"dry_run": True}
    assert (sent["id"], sent["indirect"]) == ("lib:REQ-001", [{"repo": "site", "via": "app"}])
    assert outcomes(sent) == [
        ("app", "lib:REQ-002", "delivered"),
        ("cli", "lib:REQ-003", "delivered"),
        ("rogue", None, "unreachable"),
    ]
    assert {r["group"] for r in records(lib, "lib")} == {"lib:REQ-001"}
    assert lib.snapshot("rogue").items() <= before.items()
    assert states(lib, "--check", code=1) == ["waiting", "waiting", "unreachable"]

    messages(lib, "app", "import", "REQ-002")
    assert "cli" not in str(messages(lib, "app", "show", "lib:REQ-002"))
    answer(lib, "cli", "REQ-003", "--resolve", "unaffected", env={"WSCTL_UNATTENDED": "answer"})
    assert states(lib) == ["accepted", "unaffected", "unreachable"]
    assert records(lib, "lib")[1]["thread"][0].items() >= {
        ("resolution", "done"),
        ("unaffected", True),
    }
    text = lib.run("lib", "messages", "tally", "REQ-001").out
    assert all(part in text for part in ("1 of 3", "(unattended) an answer", "waits for app"))

    lib.json("lib", "peers", "add", "rogue")
    assert outcomes(announce(lib, "--key", "v2"))[2] == ("rogue", "lib:REQ-004", "delivered")
    assert len(inbox(lib, "app")) == 1
    answer(lib, "app", "lib:REQ-002", "--resolve", "done")
    answer(lib, "rogue", "REQ-004", "--resolve", "declined")
    assert states(lib, "--check", "--wait", "60", code=1) == ["done", "unaffected", "declined"]
    answer(lib, "rogue", "REQ-004", "--resolve", "done")
    assert repo(lib, "lib").tally("lib:REQ-001").complete
    assert messages(lib, "lib", "wait", "REQ-001", "--timeout", "0")["total"] == 4
    messages(lib, ".", "sync", "--all")
    assert messages(lib, "lib", "purge", "REQ-002", code=3)["error"]["code"] == "purge-refused"
    assert messages(lib, "lib", "purge", "REQ-001")["removed"] == 7
    assert (records(lib, "lib"), announce(lib)["id"]) == ([], "lib:REQ-005")


def test_unaffected_is_the_resolution_in_every_result(lib):
    announce(lib)
    messages(lib, "cli", "import", "REQ-003")
    for _ in range(2):
        closed = lib.run("cli", "requests", "close", "REQ-001", "--resolve", "unaffected")
        assert "closed as unaffected" in closed.out
    for at, line in [("lib", "messages sent"), ("lib", "requests list"), ("cli", "requests list")]:
        text = lib.run(at, *line.split()).out
        assert ("unaffected" in text, "done" in text) == (True, False)
        [row] = [row for row in lib.json(at, *line.split())["requests"] if row["resolution"]]
        assert (row["resolution"], "unaffected" in row) == ("unaffected", False)
    assert "(reply, unread, unaffected)" in lib.spawn("lib", "hook", "session-start").out
    assert "actioned, unaffected" in lib.run("lib", "messages", "show", "REQ-003").out
    shown = messages(lib, "lib", "show", "REQ-003")
    assert [each["resolution"] for each in (shown, *shown["thread"])] == ["unaffected"] * 2
    answer(lib, "cli", "lib:REQ-003", "--resolve", "done")
    assert "unaffected" not in lib.run("lib", "messages", "sent").out


def test_a_notice_without_a_key_is_continued_by_its_id(lib):
    announce(lib)
    lib.json("lib", "peers", "add", "rogue")
    assert announce(lib, "--key", "lib:REQ-001")["id"] == "lib:REQ-001"
    assert states(lib) == ["waiting"] * 3


def test_withdrawing_a_group_closes_everything_that_is_not_done(lib):
    announce(lib)
    answer(lib, "app", "REQ-002", "--resolve", "done")
    for _ in range(2):
        answer(lib, "lib", "REQ-001", "--resolve", "withdrawn")
        assert states(lib, "--check", code=1) == ["done", "withdrawn", "withdrawn"]
    assert [len(inbox(lib, at)) for at in ("app", "cli", "rogue")] == [1, 2, 0]
    assert "tally" in messages(lib, "lib", "show", "REQ-001", code=2)["error"]["hint"]


def test_services_and_git_choose_the_recipients(lib):
    assert [r[0] for r in outcomes(announce(lib, "--service", "RENDER"))] == ["cli"]
    assert "'parse'" in announce(lib, "--service", "prase", code=4)["error"]["hint"]
    lib.commit("lib")
    assert announce(lib, "--since", "HEAD")["id"] is None
    assert announce(lib, "--since", "nowhere", code=2)["error"]["code"] == "change-unknown"
    lib.write("lib/parse/a.py", "")
    lib.commit("lib")
    [(_, id, _), *others] = outcomes(announce(lib, "--since", "HEAD~"))
    assert [each[0] for each in others] == ["rogue"]
    shown = messages(lib, "app", "show", id)
    assert shown["change"].items() >= {"dirty": False, "files": ["parse/a.py"]}.items()
    assert "parse/a.py" in lib.git("app", *shown["diff_command"].split()[1:])
    lib.git("lib", "clean", "-fdx")
    assert states(lib) == ["waiting"]


def test_a_consumer_that_is_not_cloned_yet_is_held_and_counted(lib):
    lib.repo("lib", provides=["absent", "stripe"])
    lib.write("wsctl.toml", '[routing]\nexternal = ["stripe"]\n')
    assert outcomes(announce(lib)) == [
        ("rogue", None, "unreachable"),
        ("absent", "lib:REQ-002", "held"),
    ]
    lib.repo("absent")
    assert states(lib) == ["unreachable", "waiting"]


def test_with_no_consumers_nothing_is_written(lib):
    before = lib.snapshot()
    assert (announce(lib, at="site")["id"], lib.snapshot()) == (None, before)


def test_a_send_to_several_is_refused_or_sent_as_a_whole(lib):
    def send(*targets, **options):
        to = [word for target in targets for word in ("--to", target)]
        return messages(lib, "lib", "send", *to, "-s", "s", "--body", "b", "--key", "k", **options)

    lib.repo("lib", provides=["app", "cli", "gone"])
    before = lib.snapshot()
    assert send("app", "site", code=3)["error"]["code"] == "target-undeclared"
    assert lib.snapshot() == before
    sent = send("app", "gone", "APP")
    assert (sent["id"], sent["target_repo"], sent["outcome"]) == ("lib:REQ-001", None, "held")
    assert outcomes(sent) == [("app", "lib:REQ-002", "delivered"), ("gone", "lib:REQ-003", "held")]
    assert (send("gone", "app")["repeated"], len(inbox(lib, "app"))) == (True, 1)
    for others in (["app"], ["app", "cli"]):
        assert send(*others, code=3)["error"]["code"] == "key-reused"
    assert states(lib) == ["waiting", "held"]


def test_the_owner_reads_every_repos_mail_at_the_root_and_marks_nothing(lib):
    announce(lib, "--priority", "high")
    answer(lib, "app", "REQ-002")
    before = lib.snapshot()
    rows = messages(lib, ".", "check", "--all", "--unread")["messages"]
    assert [(row["repo"], row["id"], row["priority"]) for row in rows] == [
        ("lib", "app:MSG-001", "high"),
        ("cli", "lib:REQ-003", "high"),
    ]
    found = messages(lib, "site", "search", "--all", "CHECK", "--limit", "1")
    assert (found["total"], found["more"], found["messages"][0]["repo"]) == (2, True, "app")
    shown = messages(lib, ".", "show", "lib:REQ-002")
    assert [message["body"] for message in shown["thread"]] == ["an answer"]
    assert codes(shown) == []
    assert messages(lib, ".", "show", "lib:REQ-009", code=4)["error"]["code"] == "id-unknown"
    assert lib.snapshot() == before


def test_an_unattended_agent_may_import_only_with_edit(lib):
    announce(lib)
    error = messages(lib, "app", "import", "REQ-002", env={"WSCTL_UNATTENDED": "answer"}, code=3)
    assert error["error"]["code"] == "import-unattended"
    assert messages(lib, "app", "import", "REQ-002", env={"WSCTL_UNATTENDED": "edit"})["request_id"]


def test_a_withdrawn_notice_cannot_be_announced_again_under_its_key(lib):
    announce(lib, "--key", "v2")
    answer(lib, "lib", "REQ-001", "--resolve", "withdrawn")
    assert "withdrawn" in announce(lib, "--key", "v2", code=3)["error"]["message"]


def test_a_groups_id_is_explained_wherever_it_cannot_be_used(lib):
    lib.commit("lib")
    announce(lib)
    uses = [("lib", "requests", "close"), ("lib", "messages", "resend"), (".", "messages", "show")]
    for use in uses:
        assert (
            "messages tally lib:REQ-001" in lib.json(*use, "lib:REQ-001", code=2)["error"]["hint"]
        )
    lib.commit("lib")
    clone_again(lib, "lib")
    hint = messages(lib, "lib", "tally", "REQ-001", code=4)["error"]["hint"]
    assert "lib:REQ-002, lib:REQ-003" in hint


def test_the_diff_of_a_notice_is_taken_in_the_worktree_that_sent_it(lib):
    lib.write("lib/parse/a.py", "old\n")
    lib.commit("lib")
    lib.git("lib", "worktree", "add", "-q", "../topic")
    lib.write("topic/parse/a.py", "committed\n")
    lib.commit("topic")
    lib.write("topic/parse/a.py", "uncommitted\n")
    announce(lib, "--since", "HEAD~", at="topic")

    def diff():
        command = messages(lib, "app", "show", "lib:REQ-002")["diff_command"]
        return lib.git("app", *shlex.split(command)[1:])

    assert "+uncommitted" in diff()
    lib.git("lib", "worktree", "remove", "--force", "../topic")
    assert "+committed" in diff()


@pytest.mark.parametrize(
    ("at", "arguments"),
    [
        (".", "-C lib messages announce -s Again --body text"),
        (".", "-C app messages check"),
        (".", "-C app messages show lib:REQ-002"),
        ("site", "messages check --all"),
    ],
)
def test_the_suggested_command_works_where_it_is_printed(lib, at, arguments):
    announce(lib)
    printed = lib.run(at, *arguments.split()).out.rpartition("with: wsctl ")[2].splitlines()[0]
    assert printed.startswith("-C ")
    lib.json(at, *shlex.split(printed))


def test_a_full_id_is_tallied_from_the_root_of_the_tree(lib):
    announce(lib)
    answer(lib, "app", "REQ-002", "--resolve", "done")
    at_root = messages(lib, ".", "tally", "lib:REQ-001", "--wait", "0.1")
    assert [each["state"] for each in at_root["recipients"]] == ["done", "waiting", "unreachable"]
    assert messages(lib, ".", "tally", "REQ-001", code=4)["error"]["code"] == "not-in-repo"
