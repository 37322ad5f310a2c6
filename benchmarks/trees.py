"""Trees to measure on."""

import json
import random

from workspace_tool.messages.storage.packages import Request, request_package


def providers(count):
    """For each of `count` repos, the four earlier ones that it depends on."""
    choose = random.Random(1).sample
    return {
        f"r{number}": [f"r{other}" for other in choose(range(number), min(4, number))]
        for number in range(count)
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def repos(root, count, workspace=None):
    """A tree of `count` repos, of which `r1` declares `r0`."""
    for number, (name, needs) in enumerate(providers(count).items()):
        home = root / name / ".prd_plugin"
        repository = {"id": name, "workspace": workspace or f"w{number % 20}", "owners": ["@team"]}
        consumes = [{"service": "api", "provider": provider} for provider in needs]
        write(home / "services.json", {"repository": repository, "consumes": consumes})
        write(home / "config.json", {"requests": {"accept": "any"}})
        write(home / "inbox/.gitignore", "*\n!.gitignore\n")
    return root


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
    """A tree of ten repos in which `r0` has `count` requests in one folder of its inbox."""
    place = repos(root, 10) / "r0/.prd_plugin/inbox/r1" / folder
    place.mkdir(parents=True)
    for package in map(request_package, map(request, range(count))):
        (place / package.file_name).write_bytes(package.encode())
    return root
