"""Take a change to a library to every consumer's sign-off, on a copy of `fixtures/library`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
SETUP = [
    (
        "Four plain git repos. Their package files say who uses whom.",
        "destinations --graph --infer",
    ),
    ("One command adopts them, and sets up an agent host.", "setup --yes --host claude-code"),
]
CHANGE = [
    ("In lib, parse() now returns a list. Which repos does that affect?", "graph affected"),
    ("Try them, in dependency order.", "exec --affected -- python check.py"),
    (
        "Tell the consumers.",
        "messages announce -s 'parse() returns a list' --body 'It returned a tuple.'",
    ),
    (
        "Start an agent in each. A script stands in for `--host claude-code`.",
        "dispatch --all -- python ../agent.py",
    ),
    ("Has everyone signed off?", "messages tally REQ-001 --check"),
]


def make_tree(root):
    """Copy the repos to `root`, and commit each one."""
    shutil.copytree(PROJECT / "fixtures" / "library", root, dirs_exist_ok=True)
    author = ["-c", "user.name=demo", "-c", "user.email=demo@example.test"]
    for repo in Path(root).iterdir():
        for command in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run(["git", *author, *command], cwd=repo, env=environment(root), check=True)
    shutil.copy(PROJECT / "scripts" / "demo_agent.py", Path(root, "agent.py"))


def change_library(root):
    file = Path(root, "lib", "rows.py")
    file.write_text(file.read_text(encoding="utf-8").replace("tuple(", "list("), encoding="utf-8")


def environment(root):
    """Return an environment with a home folder of its own, and this wsctl and Python on PATH."""
    private = ("WSCTL_", "PRD_", "GIT_", "XDG_", "CLAUDE")
    env = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    return env | {
        "HOME": str(Path(root).parent),
        "USERPROFILE": str(Path(root).parent),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), env.get("PATH", "")]),
        "PYTHONPATH": str(Path(root, "lib")),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _show(root, folder, steps):
    for caption, command in steps:
        print(f"\n# {caption}\n{folder} $ wsctl {command}", flush=True)
        wsctl = [sys.executable, "-m", "workspace_tool", *shlex.split(command)]
        subprocess.run(wsctl, cwd=root / folder, env=environment(root), check=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        make_tree(root := Path(folder, "code"))
        _show(root, ".", SETUP)
        change_library(root)
        _show(root, "lib", CHANGE)
    print("\n# In your own tree, `wsctl ui` shows all of this on one live page.")


if __name__ == "__main__":
    main()
