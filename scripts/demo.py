"""Take a breaking change to its release plan, on a copy of `fixtures/library`.

With a folder as its argument, it only puts the repos there, for the tutorial.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import uv

PROJECT = Path(__file__).resolve().parent.parent
SETUP = [
    ("Four git repos. Each installs the others' released wheels.", "setup --yes", 0),
    (
        "Their tests use unittest, so nothing has to be downloaded.",
        "exec --all -- wsctl config set test.command 'python -m unittest'",
        0,
    ),
]
CHANGE = [
    ("In rows, split_line() is now called parse(). Who uses it?", "graph affected", 0),
    ("Run their tests against this working copy.", "test", 1),
    ("The fixes need a branch.", "change start rename-parse", 0),
    (
        "Have agents fix what broke. A script stands in for `--host claude-code`.",
        "change fix --yes -- ../agent.py",
        0,
    ),
    ("In which order, and with which versions, is it released?", "change plan", 0),
]


def make_tree(root):
    """Copy the repos to `root`, and release version 1.0.0 of each as a wheel in `releases/`."""
    shutil.copytree(PROJECT / "fixtures" / "library", root, dirs_exist_ok=True)
    repos, releases = sorted(Path(root).iterdir()), Path(root, "releases")
    author = ["-c", "user.name=demo", "-c", "user.email=demo@example.test"]
    for repo in repos:
        # This folder is the only registry, so no stranger's package of the same name is installed.
        registry = f'no-index = true\nfind-links = ["{releases.as_uri()}"]\n'
        (repo / "uv.toml").write_text(registry, encoding="utf-8")
        (repo / ".gitignore").write_text("__pycache__/\n", encoding="utf-8")
        build = [uv.find_uv_bin(), "build", "--quiet", "--no-config", "--wheel", "--no-index"]
        subprocess.run([*build, "--python", sys.executable, "-o", releases], cwd=repo, check=True)
        for words in ("init -qb main", "add .", "commit -qm Start", "tag v1.0.0"):
            command = ["git", *author, *words.split()]
            subprocess.run(command, cwd=repo, env=environment(root), check=True)
    shutil.copy(PROJECT / "scripts" / "demo_agent.py", Path(root, "agent.py"))


def change_library(root):
    file = Path(root, "rows/src/rows/__init__.py")
    source = file.read_text(encoding="utf-8")
    file.write_text(source.replace("split_line", "parse"), encoding="utf-8")


def environment(root):
    """Return an environment with a home folder of its own, and only this Python, git and wsctl."""
    private = ("WSCTL_", "PRD_", "GIT_", "XDG_", "CLAUDE", "UV_", "PIP_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    programs = [Path(sys.executable).parent, Path(shutil.which("git")).parent, os.defpath]
    return env | {
        **dict.fromkeys(("HOME", "USERPROFILE", "XDG_CACHE_HOME"), str(Path(root).parent)),
        **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "demo"),
        **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "demo@example.test"),
        "PATH": os.pathsep.join(map(str, programs)),
    }


def _show(root, folder, steps):
    for caption, command, exit_code in steps:
        print(f"\n# {caption}\n{folder} $ wsctl {command}", flush=True)
        wsctl = [sys.executable, "-m", "workspace_tool", *shlex.split(command)]
        done = subprocess.run(wsctl, cwd=root / folder, env=environment(root), check=False)
        if done.returncode != exit_code:
            sys.exit(f"That command should have exited with {exit_code}.")


def main():
    if sys.argv[1:]:
        root = Path(sys.argv[1]).expanduser().resolve()
        if root.exists():
            sys.exit(f"{root} exists already. Name a new folder.")
        make_tree(root)
        return
    with tempfile.TemporaryDirectory() as folder:
        make_tree(root := Path(folder, "code").resolve())
        _show(root, ".", SETUP)
        change_library(root)
        _show(root, "rows", CHANGE)
    print("\n# docs/tutorial.md takes you through the same steps by hand.")


if __name__ == "__main__":
    main()
