"""What the live page shows about a selected row. A request names a change and a repo, no path."""

import functools
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from workspace_tool.change.patch import MAX_FILE_BYTES, patch_of
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.model import Release
from workspace_tool.change.symbols.results import KINDS, ChangedSymbol, Use
from workspace_tool.messages.show import ShownMessage, view_of
from workspace_tool.messages.transport.health import Health
from workspace_tool.ui.changes.model import last_agent_run
from workspace_tool.ui.changes.read import Entry
from workspace_tool.ui.long_text import TextPage, log_page, page_of
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import NotFound, WsctlError
from wsctl_manifests.base.text import decode, one_line

MAX_ITEMS = 500
_MAX_LINE_LENGTH = 240
_MAX_MESSAGE_LENGTH = 600


class UsingLine(Use, frozen=True):
    """A use, with the text of its line if that can be read."""

    text: str | None


class Failure(Struct, frozen=True):
    """A test that the change makes fail."""

    name: str
    message: str | None


class Answers(Struct, frozen=True):
    """The thread of the latest notice from one provider."""

    id: str
    state: str
    replies: list[ShownMessage]


class Evidence(Struct, kw_only=True):
    """The facts about a dependant, or the changed symbols of a library."""

    symbols: list[ChangedSymbol] = []
    uses: list[UsingLine] = []
    failures: list[Failure] = []
    answers: list[Answers] = []
    has_diff: bool
    has_test_log: bool = False


def read_evidence(entry: Entry, repo: str) -> Evidence:
    """Return the evidence about one repo of a change. Raise `NotFound` for any other."""
    change, dependant = _release_with(entry, repo).changes.get(repo), entry.dependants.get(repo)
    if dependant is None:
        symbols = change.symbols.symbols if change else []
        in_order = sorted(symbols, key=lambda symbol: KINDS.index(symbol.kind))
        return Evidence(symbols=in_order[:MAX_ITEMS], has_diff=change is not None)
    result, messages = dependant.tests.result, dependant.tests.failures
    return Evidence(
        uses=_using_lines(dependant),
        failures=[
            Failure(name, one_line(messages.get(name, ""), _MAX_MESSAGE_LENGTH) or None)
            for name in (result.new_failures[:MAX_ITEMS] if result else ())
        ],
        answers=_answers(dependant),
        has_diff=change is not None,
        has_test_log=bool(result and result.log),
    )


def read_text(entry: Entry, repo: str, kind: str, page: int | None) -> TextPage:
    """Return a page of a repo's `diff`, `test-log` or `agent-log`. Raise `NotFound`."""
    change, dependant = _release_with(entry, repo).changes.get(repo), entry.dependants.get(repo)
    if kind == "diff" and change:
        return page_of(patch_of(change), page)
    log = None
    if kind == "test-log" and dependant and dependant.tests.result:
        log = dependant.tests.result.log
    elif kind == "agent-log" and dependant:
        run = last_agent_run(dependant)
        log = run.log if run else None
    if log is None:
        raise NotFound("id-unknown", "There is no such text.", "")
    return log_page(Path(log), page)


def _release_with(entry: Entry, repo: str) -> Release:
    if entry.release is None or not (repo in entry.dependants or repo in entry.release.libraries):
        raise NotFound("repo-unknown", "This change does not reach a repo of that name.", "")
    return entry.release


def _using_lines(dependant: Dependant) -> list[UsingLine]:
    @functools.cache
    def lines_of(name: str) -> list[str]:
        file = Path(dependant.release.repos.folders[dependant.repo], name)
        with suppress(OSError):
            if file.resolve() == file:  # A link can lead out of the repo.
                return decode(read_file(str(file), MAX_FILE_BYTES), "replace").split("\n")
        return []

    found = []
    for use in sorted(dependant.uses.uses, key=lambda use: KINDS.index(use.kind))[:MAX_ITEMS]:
        line = "".join(lines_of(use.file)[use.line - 1 : use.line])
        found.append(
            UsingLine(**structs.asdict(use), text=one_line(line, _MAX_LINE_LENGTH) or None)
        )
    return found


def _answers(dependant: Dependant) -> list[Answers]:
    release, found = dependant.release, []
    for sender, asked in dependant.asked.items():
        id, replies = asked.row.id or asked.notice, []
        with suppress(WsctlError):  # A request that was never expanded has no thread.
            mail = Health(release.tree.with_repo(release.effect.graph.nodes[sender]["info"]))
            replies = view_of(mail.store, mail.ids, mail.ids.find(id).thread).thread
        found.append(Answers(id, asked.state, replies))
    return found
