import json
import os
import re
import shlex
import subprocess
import sys

import jsonschema
import pytest

from tests.support import FIXTURES, IS_WINDOWS, WSCTL
from workspace_tool.cli.app import every_command
from workspace_tool.cli.schemas import FORMATS

COMMANDS = [name for name, _ in every_command()]
SEND = ("messages", "send", "--to", "b", "--body", "body", "-s")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_the_shared_options_and_an_example(tree, name):
    shown = tree.run(".", *name.split(), "--help")
    assert shown.code == 0
    assert all(part in shown.out for part in ("--json", "-C, --repo", "Example:", f"wsctl {name}"))
    assert max(map(len, shown.out.splitlines())) <= 80


def test_help_puts_the_main_job_first(tree):
    names = [line.split()[0] for line in tree.run(".").out.split("here:\n")[1].splitlines()[:5]]
    assert names == ["setup", "graph", "test", "change", "ui"]
    assert "See `wsctl COMMAND --help` for agents, chat, goals" in tree.run(".").out


def test_the_repo_option_may_come_before_or_after_the_command(pair):
    assert pair.json(".", "-C", "a", "destinations")["repo"] == "a"
    assert pair.json(".", "destinations", "--repo", "a")["repo"] == "a"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["destination"], 2, "destinations"),
        (["messages", "sned"], 2, "'send'"),
        (["repos", "--rot", "x"], 2, "--root"),
        (["repos", "-C", "nowhere"], 2, "does not exist"),
        (["messages", "send"], 2, "--subject"),
        (["messages", "check"], 4, "not in a repo"),
        (["schema", "manifets"], 4, "'manifest'"),
    ],
)
def test_an_error_is_one_object_or_a_few_lines(pair, arguments, code, words):
    error = pair.json(".", *arguments, code=code)["error"]
    assert set(error) - {"commands"} == {"code", "message", "hint", "retryable"}
    assert words in error["message"] + error["hint"]
    text = pair.run(".", *arguments)
    assert (text.code, text.out, text.err.startswith("error [")) == (code, "", True)


@pytest.mark.parametrize("is_option_first", [True, False])
def test_the_commands_in_an_errors_hint_work_from_where_it_was_printed(pair, is_option_first):
    (pair / "a").rename(pair / "my repo")
    option, command = ["-C", "my repo"], ["messages", "show", "REQ-009"]
    arguments = option + command if is_option_first else command + option
    hint = pair.json(".", *arguments, code=4)["error"]["hint"]
    suggested = [shlex.split(line) for line in re.findall("`wsctl ([^`]*)`", hint)]
    assert [pair.json(".", *words)["repo"] for words in suggested] == ["a", "a"]
    assert "wsctl -C" in pair.run(".", *arguments).err
    assert "-C" not in pair.json("my repo", *command, code=4)["error"]["hint"]


def test_a_bug_is_exit_70_with_a_traceback_only_on_request(pair, monkeypatch):
    monkeypatch.setattr("workspace_tool.map.repos.owners_of", None)
    plain, debug = pair.run(".", "repos"), pair.run(".", "repos", "--debug")
    assert (plain.code, "Traceback" in plain.err, "Traceback" in debug.err) == (70, False, True)


def test_a_closed_pipe_ends_quietly_and_marks_nothing(pair):
    pair.json("a", *SEND, "subject")
    reader, writer = os.pipe()
    os.close(reader)
    command = [*WSCTL, "messages", "show", "REQ-001"]
    done = subprocess.run(command, cwd=pair / "b", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert pair.json("b", "messages", "check")["unread"] == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error(pair):
    with open("/dev/full", "w") as full:
        command = [*WSCTL, "repos", "--json"]
        done = subprocess.run(command, cwd=pair.root, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 5
    assert done.stderr.startswith(b"error [io-error]: The output could not be written: No space")


def test_text_is_utf8_whatever_the_locale(pair):
    env = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": "ascii",
    }
    assert pair.spawn("a", *SEND, "請求 é", env=env).code == 0
    assert "請求 é" in pair.spawn("b", "messages", "check", env=env).out


def test_markup_and_escapes_stay_text(pair):
    subject = '[red] \x1b[2J "q" </script> \u202e'
    pair.json("a", "messages", "send", "--to", "b", "-s", subject, "--body", "\x1b]0;x\x07\rhidden")
    for at, *command in [("b", "check"), ("b", "show", "REQ-001"), ("a", "sent")]:
        out = pair.run(at, "messages", *command).out
        assert all(part in out for part in ("[red]", "\\x1b[2J", "</script>", "\\u202e"))
        assert not set(out) & set("\x1b\x07\r\u202e")


def test_ids_are_never_truncated(tree):
    long = "a-rather-long-id-" * 4 + "end"
    tree.repo(long, consumes=["b"])
    tree.repo("b")
    tree.json(long, *SEND, "word " * 40)
    assert f"{long}:REQ-001" in tree.run("b", "messages", "check").out


def test_completion_offers_commands(tree):
    env = {"_WSCTL_COMPLETE": "complete_bash", "COMP_WORDS": "wsctl messages se", "COMP_CWORD": "2"}
    assert tree.spawn(".", env=env).out.split() == ["send", "sent", "search"]


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        (["hook", "prompt"], set()),
        (["messages", "check", "--no-sync", "--json"], {"typer", "msgspec"}),
        ([*SEND, "subject", "--json"], {"typer", "msgspec"}),
        (["destinations"], {"typer", "msgspec", "networkx"}),
        (["audit"], {"typer", "msgspec", "networkx"}),
        (["--help"], {"typer", "msgspec"}),
    ],
)
def test_hot_commands_import_only_what_they_use(pair, arguments, allowed):
    heavy = {"typer", "msgspec", "filelock", "networkx", "pydantic", "rich", "mcp", "tomlkit"}
    heavy -= {"filelock"} if IS_WINDOWS else set()  # It takes the locks there.
    command = [sys.executable, "-X", "importtime", *WSCTL[1:], *arguments]
    done = subprocess.run(command, cwd=pair / "a", input="", capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, imported & heavy) == (0, allowed)
    if arguments[0] in ("hook", "messages"):
        unneeded = ("workspace_tool.change.tree_id", "wsctl_manifests.packages", "psutil", "yaml")
        assert imported.isdisjoint(unneeded)


@pytest.mark.parametrize("name", FORMATS)
def test_each_schema_is_a_schema(tree, name):
    jsonschema.Draft202012Validator.check_schema(tree.json(".", "schema", name))


def test_real_files_match_their_schemas_and_invalid_ones_do_not(pair):
    pair.json("a", *SEND, "subject")
    pair.json("b", "messages", "reply", "REQ-001", "--body", "ok", "--resolve", "done")
    pair.json("a", "messages", "sync")
    files = {
        "manifest": list(FIXTURES.glob("company/**/services.json")),
        "config": list(FIXTURES.glob("company/**/config.json")),
        "requests": list(pair.root.rglob("requests.json")),
        "package": list(pair.root.rglob("*Z_*.json")),
    }
    for name, paths in files.items():
        validator = jsonschema.Draft202012Validator(pair.json(".", "schema", name))
        assert {validator.is_valid(json.loads(path.read_text())) for path in paths} == {True}
        assert not validator.is_valid({"repository": 1, "requests": 1})


def test_two_formats_at_once_are_refused(pair):
    assert (
        "formats"
        in pair.json(".", "graph", "export", "--format", "svg", code=2)["error"]["message"]
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("messages list", "check"),
        ("chat send", "post"),
        ("goals list", "tree"),
        ("plan", "change plan"),
        ("affected", "graph affected"),
    ],
)
def test_a_synonym_of_a_command_suggests_the_command(tree, typed, meant):
    assert f"Did you mean '{meant}'?" in tree.run(".", *typed.split()).err
