"""Decide which dependants get an agent, in which order, and who asks them."""

from msgspec import Struct

from workspace_tool.change.fix import worktree
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.rules import State
from workspace_tool.hosts.dispatch.agent_run import reason_against
from wsctl_manifests.repo.info import RepoInfo


class Step(Struct, frozen=True):
    """What `change fix` would do in one repo."""

    repo: str
    state: State
    notice_from: str | None
    """The provider that sends its notice. For an indirect dependant, that is not the library."""
    skipped: str | None
    """Why it gets no agent, if it gets none."""


def needs_fix(dependant: Dependant) -> bool:
    """Return whether a dependant is work for an agent, or has an agent's work to finish."""
    if dependant.state in ("broken", "needs-answer"):
        return True
    is_unfinished = dependant.state in ("needs-test", "needs-review") or dependant.basis == "tests"
    return is_unfinished and worktree.has_agents_work(dependant.release, dependant.repo)


def plan_step(dependant: Dependant) -> Step:
    """Choose who asks a dependant, and check that an agent may work there."""
    release, repo = dependant.release, dependant.repo
    info = release.effect.graph.nodes[repo]["info"]
    sender = _choose_sender(dependant)
    if repo not in release.repos.folders:
        skipped: str | None = "it is outside the root"
    elif not isinstance(info, RepoInfo):
        skipped = "it is not adopted, so it cannot get a notice; run `wsctl setup`"
    elif sender is None:
        skipped = "none of its providers declares a route to it; run `wsctl setup`"
    else:
        skipped = reason_against(info) or worktree.reason_against(release, repo)
    return Step(repo, dependant.state, sender, skipped)


def _choose_sender(dependant: Dependant) -> str | None:
    """Return the provider that the change comes through, and that may write to the repo."""
    release, graph = dependant.release, dependant.release.effect.graph
    consumer = graph.nodes[dependant.repo]["info"]
    signed = {key for key, asked in dependant.asked.items() if asked.is_signed_off}
    libraries = [key for key in release.libraries if graph.has_edge(dependant.repo, key)]
    between = [key for key in graph[dependant.repo] if key in release.dependants]
    libraries.sort(key=signed.__contains__)
    between.sort(key=lambda key: (key not in dependant.asked, key not in release.members, key))
    for key in libraries or between:
        provider = graph.nodes[key]["info"]
        is_adopted = isinstance(provider, RepoInfo) and isinstance(consumer, RepoInfo)
        may_write = is_adopted and key in release.repos.folders
        if may_write and release.tree.router.route_to(provider, consumer).verdict != "refused":
            return key
    return None
