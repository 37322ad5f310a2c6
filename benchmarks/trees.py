"""Generate the trees that the benchmarks run on."""

import json
import random
import subprocess

from workspace_tool.messages.storage.packages import Request, encode, request_package


def providers(count):
    """Return, for each of `count` repos, the four earlier repos that it depends on."""
    choose = random.Random(1).sample
    return {
        f"r{number}": [f"r{other}" for other in choose(range(number), min(4, number))]
        for number in range(count)
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def repos(root, count, workspace=None):
    """Write a tree of `count` repos, in which `r1` declares `r0`."""
    for number, (name, needs) in enumerate(providers(count).items()):
        plugin_dir = root / name / ".prd_plugin"
        repository = {"id": name, "workspace": workspace or f"w{number % 20}", "owners": ["@team"]}
        consumes = [{"service": "api", "provider": provider} for provider in needs]
        write(plugin_dir / "services.json", {"repository": repository, "consumes": consumes})
        write(plugin_dir / "config.json", {"requests": {"accept": "any"}})
        write(plugin_dir / "inbox/.gitignore", "*\n!.gitignore\n")
    return root


def with_git(root):
    """Make each repo of a tree a git clone."""
    for folder in root.glob("r*"):
        subprocess.run(["git", "init", "-q", "--template=", folder], check=True)
    return root


def with_settings(root):
    write(root / "wsctl.toml", '[routing]\nexternal = ["stripe"]\n')
    return root


def with_git_and_settings(root):
    return with_git(with_settings(root))


def request(number, body="A body."):
    return Request(
        id=f"REQ-{number + 1:03}",
        uid=f"{number:020x}",
        subject=f"Request {number}",
        body=body,
        created_at=f"2026-03-01T14:15:00.{number:06}Z",
        origin_repo="r1",
        target_repo="r0",
    )


def inbox(root, count, folder):
    """Write a tree of ten repos, with `count` requests in one folder of `r0`'s inbox."""
    directory = repos(root, 10) / "r0/.prd_plugin/inbox/r1" / folder
    directory.mkdir(parents=True)
    for package in map(request_package, map(request, range(count))):
        (directory / package.file_name).write_bytes(encode(package))
    return root
