"""What a dependant needs in order to answer for a change. It is worked out when it is read."""

import os
from contextlib import suppress
from pathlib import Path

import networkx as nx
from msgspec import Struct, structs

from workspace_tool.change.checkouts import checkout_folders
from workspace_tool.change.consumers import provider_key
from workspace_tool.change.notice import NoticeState, working_folder
from workspace_tool.change.patch import patch_of
from workspace_tool.change.release.advice import describe_removed_use
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.model import release_of_notice
from workspace_tool.change.symbols.results import KINDS, Reach, Use
from workspace_tool.change.testing.results import Verdict
from workspace_tool.core.context import Context
from workspace_tool.core.members import Members
from workspace_tool.messages.show import ThreadView
from workspace_tool.messages.storage.groups import Audience, Group
from workspace_tool.messages.storage.ids import find_group
from workspace_tool.messages.storage.packages import Request
from workspace_tool.messages.transport.health import Health
from wsctl_manifests.base.errors import BadInput, WsctlError
from wsctl_manifests.base.findings import Finding

DIFF_PAGE_CHARACTERS = 16_000
_MAX_USES = 100
_MAX_TESTS = 30
_LOG_BYTES = 4000


class Range(Struct, frozen=True):
    """One statement by which the dependant requires a changed repo."""

    provider: str
    package: str
    constraint: str
    file: str
    line: int | None


class Evidence(Struct, frozen=True, kw_only=True):
    """The facts about one dependant. All their text comes from repos and logs, and is data."""

    reach: Reach
    uses: list[Use]
    """The lines that use a changed symbol. The list may be incomplete."""
    more_uses: int
    verdict: Verdict | None
    """None if its tests have not run against the present files."""
    reason: str | None
    failing_tests: list[str]
    more_failing_tests: int
    log_tail: str | None
    ranges: list[Range]
    via: list[str]
    """The siblings through which it also depends on the library."""
    diff: str
    next_diff_offset: int | None
    """Where the next page of the diff starts, if this is not the last."""


def evidence_of(dependant: Dependant, diff_offset: int = 0) -> Evidence:
    """Gather the evidence about a dependant, with one page of its providers' diff."""
    release, result = dependant.release, dependant.tests.result
    providers = release.providers_of(dependant.repo)
    changed = [key for key in release.changes if key in providers and key != dependant.repo]
    uses = sorted(dependant.uses.uses, key=lambda use: KINDS.index(use.kind))
    failing = result.new_failures if result else []
    diffs = {key: patch_of(release.changes[key]) for key in changed}
    diff = "".join(f"# {key}\n{text}" if len(diffs) > 1 else text for key, text in diffs.items())
    end = diff_offset + DIFF_PAGE_CHARACTERS
    has_failed = result and result.verdict != "passes"
    return Evidence(
        reach=dependant.uses.reach,
        uses=uses[:_MAX_USES],
        more_uses=len(uses[_MAX_USES:]),
        verdict=result.verdict if result else None,
        reason=(result and result.reason) or dependant.tests.untestable,
        failing_tests=failing[:_MAX_TESTS],
        more_failing_tests=len(failing[_MAX_TESTS:]),
        log_tail=read_log_tail(result.log) if result and has_failed and result.log else None,
        ranges=_ranges(dependant, {*release.libraries, *changed}),
        via=_siblings_between(dependant),
        diff=diff[diff_offset:end],
        next_diff_offset=end if end < len(diff) else None,
    )


def read_log_tail(log: str) -> str | None:
    """Return the last whole lines of a log, or None if the cache no longer has it."""
    with suppress(OSError), Path(log).open("rb") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
        text = file.read(_LOG_BYTES).decode(errors="replace")
        return (text.partition("\n")[2] or text) if start else text
    return None


def find_reader(context: Context, notice: ThreadView) -> Dependant:
    """Return the current repo, as a dependant of the change that one of its notices is about."""
    tree = context.dependency_tree()
    sender = tree.with_repo(tree.scan.one(notice.origin_repo))
    state = NoticeState.on_its_branch(tree, sender, _group_of(sender, notice))
    if state.commit:
        message = f"{notice.origin_repo} has the branch of that notice checked out nowhere."
        raise BadInput("change-unknown", message, "Ask its sender to check the branch out again.")
    key = provider_key(state.tree, context.repo)
    release = release_of_notice(state, [key])
    folder, members = working_folder(context), release.tree.members
    if checkout_folders(release.tree, release.effect.graph).get(key) != folder:
        # The evidence must be about the files that its reader sees.
        with_reader = Members(members.name, members.folders | {context.repo.path: folder})
        state.tree = release.tree.with_members(with_reader, release.tree.cwd)
        release = release_of_notice(state, [key])
    return Dependant(release, key, {})


def find_contradiction(dependant: Dependant, resolution: str) -> Finding | None:
    """Return a warning if the evidence says that the change still breaks the repo."""
    result = dependant.tests.result
    if result and result.verdict in ("broken", "broken-earlier", "blocked"):
        cause = f"its tests fail with the change: {result.reason}"
    elif dependant.uses.reach == "uses-removed":
        cause = f"it {describe_removed_use(dependant)}"
    else:
        return None
    message = f"it answered {resolution}, but {cause}"
    hint = "The answer was sent, and does not clear the repo. Fix that, or answer again."
    return Finding("answer-contradicted", "warning", dependant.repo, message, hint)


def _group_of(sender: Context, notice: ThreadView) -> Group:
    """Return the sender's own account of a notice, or else one made from the recipient's copy."""
    with suppress(WsctlError, OSError):
        group = find_group(sender.repo, Health(sender).store.folders, notice.group or "")
        if group and group.audience is not None:
            return group
    request = Request(id="", uid="", subject="", created_at="", origin_repo=notice.origin_repo)
    request = structs.replace(request, change=notice.change) if notice.change else request
    return Group(request=request, recipients=[], audience=Audience())


def _ranges(dependant: Dependant, providers: set[str]) -> list[Range]:
    graph, top = (
        dependant.release.effect.graph,
        dependant.release.repos.main_checkout(dependant.repo),
    )
    return [
        Range(key, each.package, each.constraint, _relative(each.file, top), each.line)
        for key, edge in graph[dependant.repo].items()
        if key in providers
        for each in edge["requirements"]
    ]


def _relative(file: str, top: Path) -> str:
    return Path(os.path.relpath(file, top)).as_posix()


def _siblings_between(dependant: Dependant) -> list[str]:
    release, libraries = dependant.release, set(dependant.release.libraries)
    # In a cycle, a sibling may depend on the library only through this repo.
    others = nx.restricted_view(release.repos.shipped_graph, [dependant.repo], [])
    return sorted(
        key
        for key in release.effect.graph[dependant.repo]
        if key not in libraries and key in others
        if not libraries.isdisjoint(nx.descendants(others, key))
    )
