"""Say in words why a dependant has its state, and which command moves it on."""

from typing import NamedTuple

from msgspec import structs

from workspace_tool.change.release.agents import find_obstacle
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.merges import find_branches, merge_command
from workspace_tool.change.release.model import Release
from workspace_tool.change.release.requests import Asked, Requests
from workspace_tool.change.testing.store import read_progress
from workspace_tool.core.secrets import withhold_secret
from workspace_tool.hosts.registry import find_headless_host
from workspace_tool.waking.run_files import KEPT_RUNS, Run, RunHistory
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.hints import SuggestedCommand, wsctl
from wsctl_manifests.base.text import one_line, pluralize
from wsctl_manifests.repo.info import RepoInfo

_MAX_QUOTED = 200
_MAX_FAILURE = 400


class Advice(NamedTuple):
    """A reason, and the command that moves the repo on, if one does."""

    reason: str
    next: SuggestedCommand | None = None


def advise(dependant: Dependant, requests: Requests) -> Advice:
    """Explain a dependant's state. The reason is one line, whatever text it quotes."""
    reason, command = _advise(dependant, requests)
    return Advice(one_line(reason, 600), command)


def _advise(dependant: Dependant, requests: Requests) -> Advice:
    match dependant.state:
        case "ready":
            return Advice(_why_ready(dependant))
        case "unreadable":
            return _unreadable(dependant)
        case "declined":
            return _declined(dependant, requests)
        case "broken":
            return _broken(dependant)
        case "blocked":
            return _blocked(dependant)
        case "needs-test":
            return _needs_test(dependant)
        case "needs-review":
            return _needs_review(dependant)
        case "needs-answer":
            return _needs_answer(dependant, requests)


def fix_command(release: Release) -> SuggestedCommand:
    """Return the command that has agents fix a change, or the one that must come before it."""
    if not release.has_own_branch:
        return wsctl("change start NAME", folder=release.home, complete=False)
    return _with_host(release, "change fix", *release.given_since)


def _why_ready(dependant: Dependant) -> str:
    result = dependant.tests.result
    if dependant.acceptance:
        return f"the owner accepted it: {dependant.acceptance.reason}"
    if dependant.basis == "tests" and result:
        count = (
            f"{pluralize(result.tests_run, 'test')} ran" if result.tests_run else "its tests ran"
        )
        outcome = "and none fails" if result.verdict == "passes" else "and only old failures remain"
        needs = f", with the unreleased {', '.join(result.needs)}" if result.needs else ""
        notes = [each.describe() for each in result.excluded_by if not each.is_ahead]
        if dependant.may_use_removed:
            notes.insert(0, f"it answered, but {describe_removed_use(dependant)}")
        return "; ".join(dict.fromkeys([f"{count} {outcome}{needs}", *notes]))
    why_untested = dependant.tests.untestable or (result and result.reason) or "it was not tested"
    if dependant.basis == "answer":
        word = next(a.row.state for a in dependant.asked.values() if a.is_signed_off)
        return f"it answered {word}, which is unchecked: {why_untested}"
    return f"it is indirect, and unchecked: {why_untested}"


def _unreadable(dependant: Dependant) -> Advice:
    cause, scan = dependant.unread, dependant.release.tree.scan
    assert cause
    problem = structs.replace(cause, file=cause.file and scan.relative(cause.file)).describe()
    if cause.commands:
        return Advice(problem, cause.commands[0])
    return Advice(f"{problem}. {cause.hint}")


def _declined(dependant: Dependant, requests: Requests) -> Advice:
    asked = next(each for each in dependant.asked.values() if each.resolution == "declined")
    if dependant.declines_present_files:
        return Advice(f"it declined the notice: {_words_of(asked)}", _accept(dependant))
    if asked.is_open and asked.is_current:
        return _waiting(dependant, asked)
    reason = "it declined an earlier state of the change, and has not been asked about this one"
    return _through_fix(dependant, reason) if asked.is_quiet else _ask(dependant, requests, reason)


def _words_of(asked: Asked) -> str:
    return one_line(withhold_secret(asked.row.answer.body), _MAX_QUOTED) if asked.row.answer else ""


def _through_fix(dependant: Dependant, reason: str) -> Advice:
    """Name `change fix` only if it would start an agent."""
    obstacle = find_obstacle(dependant) if dependant.release.has_own_branch else None
    if obstacle:
        return Advice(f"{reason}; it gets no agent, because {obstacle.reason}", obstacle.next)
    return Advice(reason, fix_command(dependant.release))


def _broken(dependant: Dependant) -> Advice:
    result = dependant.tests.result
    reason = (result and result.reason) or "its tests fail"
    branch = find_branches(dependant.release, [dependant.repo]).get(dependant.repo)
    if branch and not branch.is_merged:
        return Advice(f"merge its branch {branch.name}, and test again; without it: {reason}")
    for asked in dependant.asked.values():
        run = latest_run(dependant, asked)
        if run and run.status == "running":
            return Advice(f"an agent is working on it; so far: {reason}")
        if asked.is_signed_off:
            reason = f"it answered {asked.row.state}, but its tests fail: {reason}"
        elif run and run.status in ("skipped", "failed", "timed-out"):
            reason = f"{_describe_run(run)}; its tests still fail: {reason}"
        elif run:
            reason = f"an agent did not fix it: {reason}"
    return _through_fix(dependant, one_line(reason, _MAX_FAILURE))


def _blocked(dependant: Dependant) -> Advice:
    release, waits_for = dependant.release, ", ".join(dependant.waits_for)
    if dependant.facts.verdict != "blocked":
        return Advice(f"it cannot be tested, and waits for {waits_for}")
    if waits_for:
        return Advice(f"it fails, and waits for a fix in {waits_for}")
    if dependant.left_broken:
        reason = f"it fails, and depends on the accepted {', '.join(dependant.left_broken)}"
        return Advice(reason, _accept(dependant))
    test = wsctl("test", *release.since_option(), folder=release.home)
    return Advice("it failed while a repo that it depends on was broken", test)


def _needs_review(dependant: Dependant) -> Advice:
    if dependant.lag and not dependant.weakened:
        command = merge_command(dependant.release, dependant.repo, dependant.lag)
        return Advice(str(dependant.lag), command)
    reason = dependant.weakened or f"it answered, but {describe_removed_use(dependant)}"
    return Advice(reason, _accept(dependant))


def _needs_test(dependant: Dependant) -> Advice:
    release, tests = dependant.release, dependant.tests
    step = read_progress(release.repos, dependant.repo)
    if step:
        return Advice(f"it is being tested ({step})")
    if tests.result:
        reason = f"its last run gave no verdict: {tests.result.reason}"
    elif tests.why_ignored:
        reason = f"its last result was ignored, because {tests.why_ignored}"
    else:
        reason = "it has not been tested against this change"
    return Advice(reason, wsctl("test", *release.since_option(), folder=release.home))


def _needs_answer(dependant: Dependant, requests: Requests) -> Advice:
    for asked in dependant.asked.values():
        if asked.is_open and asked.is_current:
            reason, command = _waiting(dependant, asked)
            if dependant.tests.result and dependant.may_use_removed:
                reason += f"; it {describe_removed_use(dependant)}"
            return Advice(reason, command)
    if any(asked.resolution for asked in dependant.asked.values()):
        reason = "its answer is stale, because the library has changed since"
    elif dependant.asked:
        reason = "it has not answered the notice"
    elif dependant.may_use_removed:
        reason = f"nobody has asked it, and it {describe_removed_use(dependant)}"
    else:
        result = dependant.tests.result
        why = dependant.tests.untestable or (result and result.reason) or "it was not tested"
        reason = f"nobody has asked it, and {why}"
    return _ask(dependant, requests, reason)


def _waiting(dependant: Dependant, asked: Asked) -> Advice:
    release, id = dependant.release, asked.row.id or asked.notice
    sender = next(key for key, each in dependant.asked.items() if each is asked)
    run = latest_run(dependant, asked)
    options = ["--only", dependant.repo, *(["--retry"] if run else [])]
    dispatch = fix_command(release) if asked.is_quiet else _with_host(release, "dispatch", *options)
    if asked.row.state == "held":
        return _held(dependant, sender)
    if run and run.status == "running":
        return Advice("an agent is working on its answer")
    if asked.has_question and asked.row.answer:
        words = _words_of(asked)
        folder = release.repos.folders[sender]
        reply = wsctl("messages reply", id, "--body", "TEXT", folder=folder, complete=False)
        return Advice(
            f"it replied without resolving the notice, and may have a question: {words}", reply
        )
    if not _allows_dispatch(dependant):
        reason = "it has not answered, and its config allows no dispatched agent"
        folder = str(release.repos.main_checkout(dependant.repo))
        if asked.row.state == "waiting":
            return Advice(reason, wsctl("messages show", id, folder=folder))
        options = ["--resolve", "RESOLUTION", "--body", "TEXT"]
        return Advice(reason, wsctl("messages reply", id, *options, folder=folder, complete=False))
    if run and run.status != "answered":
        return Advice(_describe_run(run), dispatch)
    return Advice("it has not answered the notice", dispatch)


def _held(dependant: Dependant, sender: str) -> Advice:
    release = dependant.release
    nodes, router = release.effect.graph.nodes, release.tree.router
    route = router.route_to(nodes[sender]["info"], nodes[dependant.repo]["info"])
    cause, sync = (
        route_finding(route, router),
        wsctl("messages sync", folder=release.repos.folders[sender]),
    )
    if cause:
        return Advice(f"its notice is held: {cause.message}", next(iter(cause.commands), None))
    return Advice("its notice is held: the last attempt did not get through", sync)


def _describe_run(run: Run) -> str:
    outcomes = {
        "skipped": "no agent was started",
        "failed": "its agent failed",
        "timed-out": "its agent timed out",
    }
    outcome = outcomes.get(run.status, "its agent ended without an answer")
    return f"{outcome}: {run.reason}" if run.reason else outcome


def _allows_dispatch(dependant: Dependant) -> bool:
    info = dependant.release.effect.graph.nodes[dependant.repo]["info"]
    return not isinstance(info, RepoInfo) or info.config.allows_dispatch


def _ask(dependant: Dependant, requests: Requests, reason: str) -> Advice:
    """Only `change fix` asks an indirect dependant."""
    release, graph = dependant.release, dependant.release.effect.graph
    signed = {sender for sender, asked in dependant.asked.items() if asked.is_signed_off}
    senders = [
        k for k in release.libraries if graph.has_edge(dependant.repo, k) and k not in signed
    ]
    if not senders:
        return _through_fix(dependant, reason)
    return Advice(reason, _towards_notice(dependant, senders[0], requests))


def _towards_notice(dependant: Dependant, library: str, requests: Requests) -> SuggestedCommand:
    """Return the next step towards a notice: to adopt, to declare, or to send it."""
    release, graph = dependant.release, dependant.release.effect.graph
    sender, consumer = graph.nodes[library]["info"], graph.nodes[dependant.repo]["info"]
    folder = release.repos.folders[library]
    if not isinstance(sender, RepoInfo) or not isinstance(consumer, RepoInfo):
        return wsctl("setup", folder=release.tree.root)
    route = release.tree.router.route_to(sender, consumer)
    if route.status == "target-undeclared":
        return wsctl("peers add", consumer.id, folder=sender.path)
    if route.status == "mutual-required":
        return wsctl("peers add", sender.id, folder=consumer.path)
    notice = requests.notices.get(library)
    if notice:
        return wsctl("messages announce --update", notice, "--to", route.name, folder=folder)
    subject, body = f"Check a change in {sender.id}", "Does it affect you?"
    options = ["-s", subject, "--body", body, *release.since_option()]
    return wsctl("messages announce", *options, folder=folder)


def describe_removed_use(dependant: Dependant) -> str:
    """Name a line of a dependant that uses a removed symbol."""
    for use in dependant.uses.uses:
        if use.kind == "removed":
            return f"still uses the removed {use.symbol} at {use.file}:{use.line}"
    return "has a file that cannot be parsed, and may use a removed symbol"


def latest_run(dependant: Dependant, asked: Asked) -> Run | None:
    """Return the last time that an agent was started for a request."""
    info = dependant.release.effect.graph.nodes[dependant.repo]["info"]
    return next(
        (r for r in RunHistory(info.paths).runs(KEPT_RUNS) if asked.row.id in r.messages), None
    )


def _accept(dependant: Dependant) -> SuggestedCommand:
    release = dependant.release
    arguments = [dependant.repo, *release.given_since, "--reason", "TEXT"]
    return wsctl("change accept", *arguments, folder=release.home, complete=False)


def _with_host(release: Release, words: str, *values: str) -> SuggestedCommand:
    host = find_headless_host(release.tree.env)
    return wsctl(words, *values, "--host", host or "HOST", folder=release.home, complete=bool(host))
