"""Shorthands for the request loop."""

import json
import shutil

from workspace_tool import Tree

RECORDS = "a/.prd_plugin/state/requests.json"


def repo(tree, at, **options):
    """Return the API object for the repo in a folder."""
    return Tree.open(tree.root, **options).repo(f"./{at}")


def send(tree, at="a", to="b", *more, subject="subject", body="body", **options):
    arguments = ["messages", "send", "--to", to, "-s", subject, "--body", body, *more]
    return tree.json(at, *arguments, **options)


def messages(tree, at, *arguments, **options):
    return tree.json(at, "messages", *arguments, **options)


def answer(tree, at="b", id="a:REQ-001", *more, **options):
    return messages(tree, at, "reply", id, "--body", "an answer", *more, **options)


def inbox(tree, at, *arguments):
    return [(m["id"], m["state"]) for m in messages(tree, at, "check", *arguments)["messages"]]


def sent_status(tree, at="a"):
    return [(r["delivery"], r["resolution"]) for r in messages(tree, at, "sent")["requests"]]


def records(tree, at):
    file = tree / at / ".prd_plugin/state/requests.json"
    return json.loads(file.read_text())["requests"] if file.exists() else []


def in_transit(tree):
    """Return the packages in every outbox and mailbox."""
    return [path for box in ("outbox", "mailboxes") for path in tree.root.rglob(f"{box}/*/*.json")]


def journal(tree, at):
    return tree / at / ".git/wsctl-journal/top"


def clone_again(tree, at):
    """Leave a repo as a fresh clone has it: no mail and no journal."""
    tree.git(at, "clean", "-fdx")
    shutil.rmtree(journal(tree, at), ignore_errors=True)


def git_status(tree, at):
    return tree.git(at, "status", "--porcelain")


def listed(tree, at, *arguments):
    rows = tree.json(at, "requests", "list", *arguments)["requests"]
    return [(row["id"], row["subject"]) for row in reversed(rows)]


def file_locally(tree, at, subject):
    return messages(tree, at, "send", "--scope", "local", "-s", subject, "--body", "body")["id"]
