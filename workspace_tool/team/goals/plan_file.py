"""Parse a plan file into goal definitions. Any error rejects the whole plan."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from workspace_tool.team.goal_state import model, validation
from workspace_tool.team.goal_state.model import LIMITS, GoalSpec
from workspace_tool.team.goals.plan_options import Sender, read_options
from workspace_tool.team.model.contract import Contract
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.hints import Hint
from wsctl_manifests.base.text import format_list, normalize_name, one_line
from wsctl_manifests.documents.document import Document, read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError, TooLarge
from wsctl_manifests.documents.fields import Field, ParseContext, homes_of, normalize_key

_SHARED_KEYS = (
    "id",
    "title|name",
    "description",
    "repo|repository",
    "tasks|task|subtasks",
    "wsctl",
)
_WORK_KEYS = ("depends_on|dependencies|depends", "validations|validation", "evidence")
_TASK_KEYS = (*_SHARED_KEYS, *_WORK_KEYS)
_OPTIONS = homes_of("the `wsctl` table of the plan or of a task", "review", "request")
_NOT_ON_PLAN = homes_of("a task", *"|".join(_WORK_KEYS).split("|"))
_SEPARATORS = re.compile(r"[\s,;]+")
_MAX_WARNINGS = 10


class ParsedPlan(NamedTuple):
    """A plan's goals, each after its parent, and the warnings about its file."""

    goals: list[GoalSpec]
    findings: list[Finding]
    sender: str | None
    """The id of the repo that sends its requests."""

    @property
    def digest(self) -> str:
        """A hash that is equal for any two files that define the same goals."""
        # Omitting unused options keeps the digests in stored receipts valid. Quotes in a string
        # are escaped, so this cannot match a plan's text.
        encoded = msgspec.json.encode(self.goals).replace(b',"review":false,"request":false', b"")
        return "sha256:" + hashlib.sha256(encoded).hexdigest()


def read_plan(path: str, contract: Contract, sender: Sender) -> ParsedPlan:
    """Parse an approved plan, or raise `BadInput`. This does not check for cycles."""
    try:
        document = Document(path, text_of(read_bytes(path, model.MAX_PLAN_BYTES)))
    except (FileNotFoundError, ValueError):  # A path that contains NUL raises ValueError.
        raise BadInput("file-missing", f"{path} does not exist.", "Check the path.") from None
    except ParseError as error:
        location = f"{path}:{error.line}" if error.line else path
        if isinstance(error, TooLarge):
            raise BadInput("plan-too-large", f"{location}: {error.cause}.", LIMITS) from None
        is_known_kind = path.lower().endswith((".json", ".toml"))
        hint = error.hint if is_known_kind else "A plan is JSON, or TOML in a `.toml` file."
        raise BadInput("plan-invalid", f"{location}: {error.cause}.", hint) from None
    return _PlanParser(document, contract, sender).read()


class _PlanParser:
    def __init__(self, document: Document, contract: Contract, sender: Sender) -> None:
        self.document = document
        self.contract = contract
        self.sender = sender
        self.parsing = ParseContext("plan-invalid")
        self.tasks: dict[str, GoalSpec] = {}
        self.repos: dict[str, GoalSpec] = {}
        self.needs: list[tuple[GoalSpec, Field, list[str]]] = []
        self.unread: list[tuple[str, Field]] = []
        self.typos: set[str] = set()
        self.task_count = self.dependency_count = 0

    def read(self) -> ParsedPlan:
        top = self.parsing.top(self.document)
        with self._locating_errors("the plan", top):
            id, title, description, repo, tasks, options, status = top.pick(*_SHARED_KEYS, "status")
            self._collect_unread(top, [id, title, description, repo, tasks, options, status])
            top.report_misplaced_keys(_NOT_ON_PLAN)
            name = self._id(id)
            root = GoalSpec(id=name, plan=name, kind="workspace", parent=None, title=name)
            self._describe(root, title, description)
            root.review = read_options(options, "review").get("review", False)
            default = self._repo(repo)
        with self._locating_errors(name, status):
            _require_approved(status.text())
        with self._locating_errors(name, tasks):
            if not (children := self._tasks_in(tasks)):
                raise BadInput("plan-invalid", "It has no tasks.", "See `wsctl schema plan`.")
        for task in children:
            self._task(task, root, default, level=1)
        self._link(root.id)
        self._report_misplaced()
        self._report_unread(root.id)
        goals = [root, *self.repos.values(), *self.tasks.values()]
        sender = self.sender.repo.id if self.sender.repo else None
        return ParsedPlan(goals, self.parsing.findings, sender)

    def _task(self, field: Field, parent: GoalSpec, inherited: str | None, level: int) -> None:
        with self._locating_errors(f"a task of {parent.id}", field):
            id, title, description, repo, tasks, options, needs, validations, evidence = self._pick(
                field
            )
            name = self._id(id)
        goal = GoalSpec(
            id=f"{parent.plan}/{name}", plan=parent.plan, kind="task", parent=parent.id, title=name
        )
        if level > model.MAX_LEVELS:
            message = f"{self.document.path}: task {name} is {level} levels deep."
            raise BadInput("plan-too-large", message, LIMITS)
        with self._locating_errors(f"task {name}", field):
            if self.tasks.setdefault(normalize_name(goal.id), goal) is not goal:
                message = "An earlier task has the same id."
                raise BadInput("task-repeated", message, "Use a unique id for each task.")
            self._describe(goal, title, description)
            stated = read_options(options, "review", "request")
            goal.review, goal.request = (
                stated.get("review", parent.review),
                stated.get("request", False),
            )
            children = self._tasks_in(tasks)
            goal.repo = (
                self._target(repo, children) if goal.request else self._repo(repo) or inherited
            )
            goal.validations, goal.evidence = _names(validations), _names(evidence)
            self._collect_needs(goal, needs)
            if goal.repo is None and not children:
                hint = "Set `repo` on it, on a task above it, or on the plan."
                raise BadInput("plan-invalid", "It has no repo.", hint)
        if level == 1 and goal.repo and not goal.request:
            goal.parent = self._repo_goal(parent, goal.repo).id
        if (children or goal.request) and (goal.validations or goal.evidence):
            self._warn_of_unchecked(goal)
        if goal.request:
            goal.validations = goal.evidence = ()
        for child in children:
            self._task(child, goal, goal.repo, level + 1)

    def _tasks_in(self, field: Field) -> list[Field]:
        """Return a list's tasks. Count them first, so that an oversized plan fails quickly."""
        self.task_count += _length(field)
        if self.task_count > model.MAX_TASKS:
            message = f"With its tasks, there are more than {model.MAX_TASKS:,}."
            raise BadInput("plan-too-large", message, LIMITS)
        return field.items()

    def _pick(self, field: Field) -> list[Field]:
        """Return a task's fields. Report a repeated typo once, because finding a line is slow."""
        if not isinstance(field.value, dict):
            field.mismatch("an object with an id and a title")
            field.value = {}
        if self.typos:
            field.value = {k: v for k, v in field.value.items() if k not in self.typos}
        known = len(self.parsing.findings)
        picked = field.pick(*_TASK_KEYS)
        unread = self._collect_unread(field, picked)
        if len(self.parsing.findings) > known:
            self.typos |= unread
        return picked

    def _collect_unread(self, owner: Field, picked: list[Field]) -> set[str]:
        keys: set[str] = owner.value.keys() - {found.keys[-1] for found in picked}
        self.unread += [(key, owner) for key in sorted(keys)]
        return keys

    def _report_misplaced(self) -> None:
        """Warn about an option outside `wsctl`, and about a task's key in an unknown table."""
        for key, owner in self.unread:
            if normalize_key(key) in _OPTIONS:
                owner.report_misplaced_keys({normalize_key(key): _OPTIONS[normalize_key(key)]})
            elif isinstance(owner.value[key], dict):
                owner.child(key).report_misplaced_keys(_OPTIONS | _NOT_ON_PLAN)

    def _report_unread(self, plan: str) -> None:
        """Warn about ignored keys that hold a list or a task id, as they may be meant for wsctl."""
        suspects = [
            (key, owner)
            for key, owner in self.unread
            if normalize_key(key) not in _NOT_ON_PLAN and (value := owner.value[key])
            if isinstance(value, list) or normalize_name(f"{plan}/{value}") in self.tasks
        ]
        if suspects:
            keys = dict.fromkeys(f'"{one_line(key, 40)}"' for key, _ in suspects)
            message = f"not read: {format_list(list(keys))}"
            hint = "Tasks go in `tasks` and dependencies in `depends_on`. See `wsctl schema plan`."
            file, line = self.document.path, suspects[0][1].line
            self.parsing.findings.append(
                Finding("key-unread", "warning", None, message, hint, file=file, line=line)
            )

    def _id(self, field: Field) -> str:
        if not field.text():
            raise BadInput("plan-invalid", "It has no id.", "See `wsctl schema plan`.")
        return validation.validate_id(field.text())

    def _describe(self, goal: GoalSpec, title: Field, description: Field) -> None:
        goal.title = validation.validate_title(title.text() or goal.title)
        goal.description = validation.validate_text("\n".join(_texts(description)), "description")

    def _repo(self, field: Field) -> str | None:
        name = field.text()
        return validation.validate_repo(self.contract, name) if name else None

    def _target(self, field: Field, children: list[Field]) -> str:
        if children:
            hint = "Put `request` on a task that has none."
            raise BadInput("plan-invalid", "It is a request, so it cannot have tasks.", hint)
        return self.sender.validate_target(self.contract, field.text())

    def _repo_goal(self, root: GoalSpec, repo: str) -> GoalSpec:
        if repo not in self.repos:
            plan = root.id
            self.repos[repo] = GoalSpec(
                id=f"{plan}/@{repo}",
                plan=plan,
                kind="repo",
                parent=plan,
                title=repo,
                repo=repo,
                review=root.review,
            )
        return self.repos[repo]

    def _collect_needs(self, goal: GoalSpec, field: Field) -> None:
        if _length(field) > model.MAX_DEPENDENCIES:
            raise BadInput("plan-too-large", "It has too many dependencies.", LIMITS)
        names = [name for text in _texts(field) for name in _SEPARATORS.split(text) if name]
        self.needs.append((goal, field, names))
        self.dependency_count += len(names)
        if self.dependency_count > model.MAX_DEPENDENCIES:
            raise BadInput("plan-too-large", "With it, there are too many dependencies.", LIMITS)

    def _link(self, plan: str) -> None:
        known = self.tasks | {normalize_name(goal.id): goal for goal in self.repos.values()}
        for goal, field, names in self.needs:
            found = [
                known.get(normalize_name(f"{plan}/{name}")) or known.get(normalize_name(name))
                for name in names
            ]
            if None in found:
                name = one_line(names[found.index(None)], 60)
                suggestion = did_you_mean(name, (t.id.partition("/")[2] for t in known.values()))
                with self._locating_errors(f"task {goal.id.partition('/')[2]}", field):
                    message = f"It depends on '{name}', which is not in this plan."
                    raise BadInput(
                        "dependency-unknown", message, f"{suggestion}Correct `depends_on`."
                    )
            goal.depends_on = tuple(sorted({needed.id for needed in found if needed}))

    def _warn_of_unchecked(self, goal: GoalSpec) -> None:
        if len(self.parsing.findings) < _MAX_WARNINGS:
            when = "it is answered" if goal.request else "its tasks do"
            message = (
                f"{goal.id} finishes when {when}, so its own validations and evidence "
                "are never checked"
            )
            hint = f"Move them to a task {'that depends on' if goal.request else 'below'} it."
            file = self.document.path
            self.parsing.findings.append(
                Finding("requirement-unchecked", "warning", goal.repo, message, hint, file)
            )

    @contextmanager
    def _locating_errors(self, subject: str, field: Field) -> Iterator[None]:
        """Prefix the first error inside the block with its file, line and task."""
        known, failure = len(self.parsing.findings), None
        try:
            yield
        except BadInput as raised:
            failure = raised
        if error := first_error(self.parsing.findings[known:]):
            raise BadInput(error.code, f"{error.place}: {subject}: {error.message}.", error.hint)
        if failure:
            cause = failure.message[:1].lower() + failure.message[1:]
            typos = "".join(f"{typo.message}. " for typo in self.parsing.findings[known:][:1])
            line = "" if failure.code == "plan-too-large" else f":{field.line}"  # slow to find
            message = f"{self.document.path}{line}: {subject}: {cause}"
            raise BadInput(failure.code, message, Hint(typos, failure.full_hint))


def _require_approved(status: str) -> None:
    if normalize_name(status) != "approved":
        stated = f"Its status is '{one_line(status, 60)}'" if status else "It has no status"
        hint = 'Set `status` to "approved" once the plan has been approved.'
        raise BadInput("plan-not-approved", f"{stated}, and only an approved plan compiles.", hint)


def _length(field: Field) -> int:
    return len(field.value) if isinstance(field.value, list) else field.value is not None


def _texts(field: Field) -> Iterator[str]:
    """Yield the strings in a list, stopping at the first invalid item."""
    known = len(field.reading.findings)
    for item in field.items():
        if text := item.text():
            yield text
        if len(field.reading.findings) > known:
            return


def _names(field: Field) -> tuple[str, ...]:
    return validation.validate_names(_texts(field))
