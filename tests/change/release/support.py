"""A family of Python repos around `lib`, and scripts that stand in for agents."""

import sys

from tests.change.testing.support import (
    PY_LIB_WITHOUT_OLD,
    PY_MID,
    PY_USES_GREET,
    PY_USES_MID,
    plain_repo,
    python_app,
    python_lib,
    python_repo,
)

BRANCH = "drop-old"
FIXED_MID = "def value():\n    return 1\n"
# `mid` is released with `old`, and `app` calls it too, through a name that only tests can find.
APP_USES_OLD = PY_USES_MID + "\n\ndef test_old():\n    assert getattr(mid, 'ol' + 'd')() == 1\n"


def make_family(tree, *names):
    """Make `lib`, released as 1.0.0, and the named dependants. All are adopted and committed.

    `mid` uses `old`, and `app` uses only `mid`. `calm` uses only `greet`. `site` has no tests.
    """
    tree.write("wsctl.toml", "")
    direct = [name for name in names if name != "app"]
    tree.repo("lib", peers=direct)
    python_lib(tree)
    tree.git("lib", "tag", "v1.0.0")
    for name in names:
        tree.repo(name, peers=["app"] if name == "mid" and "app" in names else [])
    if "mid" in names:
        files = {"src/mid/__init__.py": PY_MID, "tests/test_mid.py": PY_USES_MID}
        python_repo(tree, "mid", files, ["lib"])
    if "app" in names:
        python_app(tree, "app", PY_USES_MID, ["mid"])
    if "calm" in names:
        python_app(tree, "calm", PY_USES_GREET)
    if "site" in names:
        plain_repo(tree, "site", {"requirements.txt": "lib\n", "main.py": "import lib\n"})
    return tree


def remove_old(tree, *, start=True):
    if start:
        tree.json("lib", "change", "start", BRANCH)
    tree.write("lib/src/lib/__init__.py", PY_LIB_WITHOUT_OLD)


def worktree(name):
    return f".wsctl/changes/{BRANCH}/{name}"


def status(tree, *arguments, at="lib"):
    """Return each row of `change status --check` by its repo, having checked the exit code."""
    outcome = tree.run(at, "change", "status", "--check", "--json", *arguments)
    assert "repos" in outcome.json, outcome
    assert outcome.code == (0 if outcome.json["ready"] else 1), outcome
    rows = {row["repo"]: row for row in outcome.json["repos"]}
    assert not outcome.json["ready"] or all(row["state"] == "ready" for row in rows.values())
    return rows


def states(tree, *arguments, at="lib"):
    """Return each repo's state, or for one that is ready, its basis."""
    return {name: r["basis"] or r["state"] for name, r in status(tree, *arguments, at=at).items()}


def announce(tree, *arguments):
    """Send a notice from `lib`, and return its id and each recipient's request."""
    sent = tree.json(
        "lib", "messages", "announce", "-s", "old goes", "--body", "Check.", *arguments
    )
    return sent["id"], {each["repo"]: each["id"] for each in sent["recipients"]}


def answer(tree, at, id, resolution):
    return tree.json(at, "messages", "reply", id, "--resolve", resolution, "--body", "So.")


def agent(tree, code):
    """Return the end of a command that runs `code` as the agent. It has the names defined here."""
    script = tree.root.parent / "agent.py"
    script.write_text(
        "import os, subprocess, sys\n"
        "from pathlib import Path\n"
        "prompt, repo, id = sys.stdin.read(), Path.cwd().name, os.environ['WSCTL_MESSAGES']\n"
        f"log = Path({str(tree.root.parent / 'prompts')!r})\n"
        "log.mkdir(exist_ok=True)\n"
        "attempt = len(list(log.glob(repo + '-*'))) + 1\n"
        "(log / f'{repo}-{attempt}').write_text(prompt)\n"
        "def wsctl(*words):\n"
        "    command = [sys.executable, '-m', 'workspace_tool', *words]\n"
        "    return subprocess.run(command, check=True, capture_output=True, text=True).stdout\n"
        "def reply(word):\n"
        "    wsctl('messages', 'reply', id, '--resolve', word, '--body', 'Adapted in 3f2a1c.')\n"
        "def fix_mid():\n"
        f"    Path('src/mid/__init__.py').write_text({FIXED_MID!r})\n" + code
    )
    return ["--", sys.executable, str(script)]


def prompts(tree):
    """Return the prompt of each run, by a name such as `mid-1`."""
    return {file.name: file.read_text() for file in sorted(tree.root.parent.glob("prompts/*"))}
