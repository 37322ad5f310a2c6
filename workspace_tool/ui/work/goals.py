"""Say why each goal does not move, and which command moves it on."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.ids import parse_id
from workspace_tool.messages.transport.health import Health
from workspace_tool.team.agents.sessions import ListedSession
from workspace_tool.team.goal_state.model import EvidenceEntry, Goal
from workspace_tool.team.goal_state.views import entries_where, latest, percent
from workspace_tool.team.store.agents import all_agents
from workspace_tool.team.store.database import Transaction, runtime_root
from workspace_tool.ui.page.actions import Action, action, dispatch_action
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.text import format_list, one_line

_FINISHED = ("done", "cancelled", "retired")
_MAX_QUOTED = 300


class ShownGoal(Struct):
    """A goal, with its progress as `goals tree` prints it."""

    goal: Goal
    percent: str
    reason: str | None
    needs_attention: bool
    action: Action | None


class _Advice(NamedTuple):
    reason: str | None = None
    needs_attention: bool = False
    action: Action | None = None


class GoalReader:
    """Explains the goals of one workspace. `context` is in one of its repos."""

    def __init__(
        self, context: Context, tx: Transaction, goals: list[Goal], sessions: list[ListedSession]
    ) -> None:
        self._context, self._goals = context, {goal.id: goal for goal in goals}
        self._away = {session.handle for session in sessions if session.presence == "away"}
        self._staffed = {session.repo for session in sessions if session.presence != "gone"}
        self._disabled = {agent.key for agent in all_agents(tx) if not agent.enabled}
        self._mail: dict[str, Health] = {}
        self._entries: dict[str, list[EvidenceEntry]] = {}
        root = Path(runtime_root(context))
        self._folders = {member.id: root / member.path for member in tx.contract.members}
        # A plan's requests are sent, and their answers applied, only by commands in its own repo.
        self._plan_repos = {goal.plan: goal.request_from for goal in goals if goal.request_from}
        for plan, file in tx.db.execute("SELECT id, file FROM plans").fetchall():
            self._entries |= entries_where(tx, "plan = ?", plan)
            for member, folder in self._folders.items():
                if (root / file).is_relative_to(folder):
                    self._plan_repos.setdefault(plan, member)

    def read(self) -> list[ShownGoal]:
        """Return the goals in their order."""
        return [ShownGoal(g, percent(g), *self._advise(g)) for g in self._goals.values()]

    def _advise(self, goal: Goal) -> _Advice:
        if goal.state in _FINISHED:
            return _Advice()
        if goal.state == "paused":
            highest = [each for each in self._lineage(goal) if each.state == "paused"][-1]
            reason = None if highest is goal else f"it is paused with {highest.id}"
            return _Advice(reason, False, self._act(highest, f"Resume {highest.id}", "resume"))
        if goal.state == "in-review":
            return _Advice("it waits for a review", True, self._act(goal, "Accept it", "accept"))
        if goal.request_id:
            return self._awaiting_answer(goal, goal.request_id)
        if goal.blocked:
            label = "Send the request again" if goal.request else "Unblock it"
            return _Advice(goal.blocked, True, self._act(goal, label, "unblock"))
        if goal.state == "unsent":
            send = action("Send it", self._folder_of(goal), "messages", "sync")
            return _Advice("its request has not been sent", True, send)
        return self._waiting(goal) if goal.state == "waiting" else self._in_progress(goal)

    def _in_progress(self, goal: Goal) -> _Advice:
        failed = [
            entry for entry in latest(self._entries.get(goal.id, ())).values() if entry.failed
        ]
        reasons = [f"{entry.name} failed: {one_line(entry.ref, _MAX_QUOTED)}" for entry in failed]
        stall, step = self._why_stalled(goal), None
        if stall:
            reasons.append(stall)
            step = self._act(goal, "Free it for another agent", "assign", "--anyone")
        elif goal.state == "ready" and goal.repo and goal.repo not in self._staffed:
            reasons.append(f"{goal.repo} has no session to claim it")
            if not goal.assignee:
                step = dispatch_action(self._context, "Start an agent", goal.repo, "--goals")
        return _Advice("; ".join(reasons) or None, bool(reasons), step)

    def _why_stalled(self, goal: Goal) -> str | None:
        if goal.state == "expired":
            return f"its lease to {goal.holder} has ended"
        if goal.state == "release_requested":
            return f"{goal.holder} was disabled, and still holds it"
        if goal.holder in self._away:
            return f"{goal.holder} holds it, and is away"
        if goal.assignee in self._disabled:
            return f"it is assigned to {goal.assignee}, who is disabled"
        return None

    def _waiting(self, goal: Goal) -> _Advice:
        """A task waits for its own dependencies, and for those of its parents."""
        reasons, is_stuck = [], False
        for each in self._lineage(goal):
            states = {id: self._goals[id].state for id in each.depends_on if id in self._goals}
            unmet = [id for id in each.depends_on if states.get(id) != "done"]
            dropped = [id for id in unmet if states.get(id) in _FINISHED]
            subject = "it" if each is goal else f"its parent {each.id}"
            if dropped:
                is_stuck = True
                reasons.append(f"{subject} waits for the cancelled {format_list(dropped)}")
            elif unmet:
                reasons.append(f"{subject} waits for {format_list(unmet)}")
        return _Advice("; ".join(reasons) or None, is_stuck)

    def _awaiting_answer(self, goal: Goal, request: str) -> _Advice:
        """The store learns of an answer only at the next command, so the mail is read for it."""
        resolution, answer = self._answer_to(request)
        if resolution is None:
            reason = goal.blocked or f"it waits for {goal.repo} to answer {request}"
            return _Advice(reason, bool(goal.blocked))
        reason = f"{request} was resolved as {resolution}: {one_line(answer, _MAX_QUOTED)}"
        if goal.request and resolution not in ("done", "unaffected"):
            return _Advice(reason, True, self._act(goal, "Send the request again", "unblock"))
        return _Advice(reason, True, self._act(goal, "Apply the answer", "show"))

    def _answer_to(self, request: str) -> tuple[str | None, str]:
        with suppress(WsctlError):  # The audit reports a request that has gone.
            repo = self._context.scan.one(parse_id(request).origin)
            if repo.path not in self._mail:
                self._mail[repo.path] = Health(self._context.with_repo(repo))
            mail = self._mail[repo.path]
            thread = mail.ids.find(request).thread
            answers = [each.body for each in mail.threads.messages(thread) if each.resolution]
            return mail.threads.verdict(thread), "".join(answers[-1:])
        return None, ""

    def _lineage(self, goal: Goal) -> Iterator[Goal]:
        yield goal
        if goal.parent in self._goals:
            yield from self._lineage(self._goals[goal.parent])

    def _act(self, goal: Goal, label: str, verb: str, *options: str) -> Action:
        return action(label, self._folder_of(goal), "goals", verb, goal.id, *options)

    def _folder_of(self, goal: Goal) -> str:
        asker = parse_id(goal.request_id).origin if goal.request_id else None
        for name in (asker, self._plan_repos.get(goal.plan), goal.repo):
            if name in self._folders:
                return str(self._folders[name])
        return self._context.repo.path
