"""Time commands at ten times the consumers, threads or replies."""

import shutil

from msgspec import structs

from benchmarks import trees
from benchmarks.measure import in_turn, row, wsctl
from workspace_tool import Tree
from workspace_tool.messages.storage.packages import (
    Message,
    decode_package,
    encode,
    reply_package,
    request_package,
)

SIZES = (100, 1000)


def rows(folder):
    builders = {
        "consumers": _hub,
        "threads": _threads,
        "replies": _replies,
        "entries in one file": _entries,
    }
    for what, build in builders.items():
        small, large = (build(folder / f"{what}-{size}", size) for size in SIZES)
        for work in small:
            few, many = in_turn(small[work], large[work], rounds=3)
            yield row(f"`{work}`, 1,000 {what}", many / few, "× its time with 100", 10)
    few, many = in_turn(*(_dispatch(folder / f"notice-{n}", n) for n in (20, 200)), rounds=3)
    yield row("`dispatch --all`, 200 consumers", many / few, "× its time with 20", 10)
    few, many = in_turn(*(_new_senders(folder / f"senders-{size}", size) for size in (100, 400)))
    yield row("`hook prompt`, 400 new senders", many / few, "× its time with 100", 4)


def _new_senders(root, count):
    """Return the prompt hook of a hub that has one unannounced request from each sender."""
    _repo(root / "hub")
    for number in range(count):
        request = structs.replace(
            trees.request(number), origin_repo=f"r{number}", target_repo="hub"
        )
        _deliver(root, request_package(request), "hub")
    return wsctl(
        trees.with_settings(root) / "hub",
        "hook prompt",
        stdin=b'{"session_id": "one"}',
        expect=lambda o: f"{count} new messages" in o["hookSpecificOutput"]["additionalContext"],
        before=lambda: shutil.rmtree(root / "hub/.prd_plugin/local", ignore_errors=True),
    )


def _dispatch(root, count):
    """Start an agent that does nothing in each consumer of a notice, so only wsctl takes time."""
    _provider_and_consumers(root, count)
    Tree.open(root).repo("hub").announce("subject", "body")
    return wsctl(
        root,
        f"dispatch --all --retry --max-runs {count} --json -- true",
        code=1,
        expect=lambda o: len({run["repo"] for run in o["runs"] if run["log"]}) == count,
    )


def _provider_and_consumers(root, count):
    names = [f"r{number}" for number in range(count)]
    _repo(root / "hub", provides=[{"service": "api", "consumer": name} for name in names])
    for name in names:
        _repo(root / name, consumes=[{"service": "api", "provider": "hub"}])
    trees.with_settings(root)


def _hub(root, count):
    """Write a provider whose consumers have each answered a notice and sent it a request."""
    _provider_and_consumers(root, count)
    fresh, copy = shutil.copytree(root, f"{root}-fresh"), root.with_name(f"{root.name}-copy")
    tree = Tree.open(root)
    for recipient in tree.repo("hub").announce("subject", "body").recipients:
        _answer_and_ask(root, recipient)
    tree.sync()

    def reset():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(fresh, copy)

    reset()
    return {
        "messages announce": wsctl(
            copy / "hub",
            "messages announce -s subject --body body --json",
            expect=lambda o: [r["outcome"] for r in o["recipients"]] == ["delivered"] * count,
            before=reset,
        ),
        "messages tally": wsctl(
            root / "hub", "messages tally hub:REQ-001 --json", expect=lambda o: o["complete"]
        ),
        "status --all": wsctl(
            root, "status --all --json", expect=lambda o: len(o["inbound"]) > count
        ),
        "audit": wsctl(root, "audit --json", expect=lambda o: o["summary"]["repos"] > count),
        "messages sync --all": wsctl(
            root, "messages sync --all --json", expect=lambda o: not o["held"]
        ),
        "messages check --all": wsctl(
            root, "messages check --all --json", expect=lambda o: o["total"] == 3 * count
        ),
    }


def _answer_and_ask(root, recipient):
    """Write the packages directly: a command in each repo would scan the tree each time."""
    [notice] = (root / recipient.repo / ".prd_plugin/inbox/hub/incoming").iterdir()
    request = decode_package(notice.read_bytes(), notice.name).request
    number = int(recipient.repo[1:])
    asked = structs.replace(
        trees.request(number), id="REQ-001", origin_repo=recipient.repo, target_repo="hub"
    )
    for package in (_reply(request, number, "done"), request_package(asked)):
        _deliver(root, package, "hub")


def _entries(root, count):
    """Write a hub whose files need an edit, or have a finding, for each of its consumers."""
    names = [f"r{number}" for number in range(count)]
    for name in ("hub", *names):
        _repo(root / name)
        trees.write(root / name / "package.json", {"name": name, "dependencies": {"hub": "1"}})
    peers = {name: str(root / name) for name in names}
    trees.write(root / "hub/.prd_plugin/config.json", {"requests": {"peers": peers}})
    missing = "".join(f'[[consumes]]\nprovider = "gone-{name}"\n' for name in names)
    trees.write(root / "lost/.prd_plugin/services.toml", f'[repository]\nid = "lost"\n{missing}')
    trees.with_settings(root)
    return {
        "deps suggest --apply": wsctl(
            root,
            "deps suggest --apply --mutual --dry-run --json",
            expect=lambda o: len(o["suggestions"]) == count,
        ),
        "audit routing --fix": wsctl(
            root,
            "audit routing --fix --dry-run --json",
            code=1,
            expect=lambda o: len(o["fixed"]) >= count and len(o["findings"]) >= count,
        ),
    }


def _threads(root, count):
    trees.repos(root, 10)
    for number in range(count):
        _deliver(root, request_package(trees.request(number)), "r0")
        _deliver(root, _reply(trees.request(number), number), "r1")
    return _readers(trees.with_git_and_settings(root), count)


def _replies(root, count):
    trees.repos(root, 10)
    _deliver(root, request_package(trees.request(0)), "r0")
    for number in range(count):
        _deliver(root, _reply(trees.request(0), number), "r1")
    return _readers(trees.with_git_and_settings(root), count)


def _readers(root, count):
    commands = {
        "messages check": ("", lambda o: o["total"] == count),
        "messages search": ("answer", lambda o: o["total"] >= count),
        "messages show": ("r1:REQ-001", lambda o: o["thread"]),
        "messages reply": ("r1:REQ-001 --body more", lambda o: o["outcome"] == "delivered"),
    }
    return {
        name: wsctl(root / "r1", f"{name} {arguments} --json", expect=expect)
        for name, (arguments, expect) in commands.items()
    }


def _reply(request, number, resolution=None):
    message = Message(
        id=f"MSG-{number + 1:03}",
        uid=f"f{number:019x}",
        origin_repo=request.target_repo,
        body="An answer.",
        created_at=f"2026-03-02T14:15:00.{number:06}Z",
        resolution=resolution,
    )
    return reply_package(request, message)


def _deliver(root, package, target):
    inbox = root / target / ".prd_plugin/inbox" / package.sender / "incoming"
    for folder in (inbox, root / package.sender / ".prd_plugin/sent" / target):
        trees.write(folder / package.file_name, encode(package).decode())


def _repo(folder, **manifest):
    trees.write(
        folder / ".prd_plugin/services.json", {"repository": {"id": folder.name}, **manifest}
    )
    trees.write(folder / ".prd_plugin/inbox/.gitignore", "*\n!.gitignore\n")
