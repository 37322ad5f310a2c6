"""The public formats of a plan and a goal, and their limits."""

from typing import Literal

from msgspec import Struct

MAX_PLAN_BYTES = 8 * 1024 * 1024
MAX_TASKS = 20_000
MAX_LEVELS = 30
MAX_DEPENDENCIES = 200_000
LIMITS = (
    f"A plan may have {MAX_TASKS:,} tasks, {MAX_LEVELS} levels of them, "
    f"{MAX_DEPENDENCIES:,} dependencies and {MAX_PLAN_BYTES // 2**20} MiB."
)

Kind = Literal["workspace", "repo", "task"]
State = Literal[
    "waiting",
    "ready",
    "open",
    "claimed",
    "expired",
    "release_requested",
    "blocked",
    "paused",
    "unsent",
    "requested",
    "in-review",
    "done",
    "cancelled",
    "retired",
]


class PlanOptions(Struct):
    """With `review`, a completed task waits for `goals accept`. Tasks below inherit it."""

    review: bool = False


class TaskOptions(PlanOptions):
    """With `request`, a task is sent as a request to its `repo`, outside the workspace."""

    request: bool = False


class Task(Struct):
    """A task of a plan. Its own `tasks` inherit its `repo` and `depends_on`."""

    id: str
    title: str = ""
    description: str = ""
    repo: str | None = None
    depends_on: list[str] = []
    validations: list[str] = []
    evidence: list[str] = []
    tasks: "list[Task]" = []
    wsctl: TaskOptions | None = None


class Plan(Struct, kw_only=True):
    """A plan in JSON or TOML. It compiles only if its `status` is `approved`."""

    id: str
    title: str = ""
    description: str = ""
    status: str
    repo: str | None = None
    tasks: list[Task]
    wsctl: PlanOptions | None = None


class GoalSpec(Struct, kw_only=True):
    """A goal as the plan defines it. `depends_on` excludes inherited dependencies."""

    id: str
    plan: str
    kind: Kind
    parent: str | None
    title: str
    description: str = ""
    repo: str | None = None
    depends_on: tuple[str, ...] = ()
    validations: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    review: bool = False
    request: bool = False


class Goal(GoalSpec, kw_only=True):
    """A goal and its current state. It also waits for the dependencies of its parents.

    `progress` ranges from 0 to 1. Only a `leaf` can be claimed. A goal that is not `planned` was
    added by hand. `blocked` is the reason for a block, and `note` is the latest note from a holder.
    `request_id` is the request that it waits for, and `request_from` sends a request task.
    `reopened_upstream` lists the tasks that were sent back after this one had started on them.
    """

    state: State
    progress: float
    leaf: bool
    planned: bool
    holder: str | None
    attempt: int
    expires_at: str | None
    assignee: str | None
    blocked: str | None
    note: str | None
    request_from: str | None = None
    request_id: str | None = None
    reopened_upstream: tuple[str, ...] = ()


class EvidenceEntry(Struct, frozen=True):
    """One piece of evidence, or the result of one validation. The latest for a name counts."""

    name: str
    ref: str
    by: str
    attempt: int
    at: str
    failed: bool = False
