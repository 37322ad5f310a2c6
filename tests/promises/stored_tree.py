"""Write a tree with everything that wsctl stores, for later versions to open.

Run `python -m tests.promises.stored_tree NAME` once for each new format version, then
`git add --force` the result. A tree that was released is never written again.
"""

import json
import re
import shlex
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

from tests.support import Clock, Sandbox
from workspace_tool.core.context import Context

STORED = Path(__file__).with_name("stored")
PLAN = {
    "id": "P",
    "title": "Refunds",
    "status": "approved",
    "repo": "b",
    "tasks": [
        {"id": "done", "title": "Done", "evidence": ["commit"]},
        {"id": "held", "title": "Held", "validations": ["tests"], "evidence": ["commit"]},
        {"id": "waits", "title": "Waits", "repo": "a", "depends_on": ["held"]},
        *({"id": word, "title": word} for word in ("blocked", "paused", "cancelled", "dropped")),
    ],
}

CHECKED_PLAN = {
    "id": "Q",
    "status": "approved",
    "repo": "b",
    "tasks": [
        {"id": "submitted", "wsctl": {"review": True}},
        {"id": "reopened"},
        {"id": "flagged", "depends_on": ["reopened"]},
        *({"id": word} for word in ("failing", "asking")),
        {"id": "requested", "repo": "away", "wsctl": {"request": True}},
        {"id": "unsent", "repo": "away", "depends_on": ["submitted"], "wsctl": {"request": True}},
    ],
}

# Each step is `WHO COMMAND`. WHO is a repo, for the operator there, or an agent.
MAIL = [
    *(
        f"a messages send --to b -s {state} --body 'Größe: \"{state}\"' --key {state}"
        for state in ("unread", "read", "imported", "archived", "done", "withdrawn", "parked")
    ),
    "a messages send --to away -s held --body 'It has no inbox yet.' --priority high",
    "a messages send --scope local -s local --body 'For ourselves.' --ref wsctl.toml",
    "b messages show a:REQ-002",
    "b messages import a:REQ-003",
    "b messages reply a:REQ-003 --local --body 'A remark.'",
    "b messages status a:REQ-004 --set archived",
    "b messages reply a:REQ-005 --resolve done --body 'It is live.'",
    "a messages reply a:REQ-006 --resolve withdrawn --body 'Never mind.'",
    "b messages reply a:REQ-007 --resolve declined --body 'Not collected yet.'",
    "a notes post --from dev --to qa -s Answered --body 'Is it safe?'",
    "a notes reply answered --from qa --body 'It is.'",
    "a notes post --from dev --to qa -s Open --body 'And this?'",
]
RUNTIME = [
    "a agents set muted --no-reply --reason noisy",
    "a agents set muted --channel decisions --no-listening",
    "a agents suspend stopped --reason looping",
    "gone agents leave",
    "boss chat post --body '@worker read' --key one",
    "worker chat read",
    "boss chat post --kind decision --body unread",
    "boss agents send worker --body queued",
    "boss goals compile ../before.json",
    "boss goals compile ../plan.json",
    "worker goals claim done",
    "worker goals evidence done --name commit --ref 4e1f0c2",
    "worker goals complete done",
    "worker goals claim held",
    "worker goals evidence held --name tests --ref '41 passed'",
    "worker goals claim blocked",
    "worker goals block blocked --reason 'no account'",
    "boss goals pause paused",
    "boss goals cancel cancelled",
    "boss goals add --parent P/waits --title Added",
    "boss goals compile ../checked.json",
    *(
        f"worker goals {verb} {id}"
        for id in ("submitted", "reopened", "flagged")
        for verb in ("claim", "complete")
    ),
    "boss goals reopen reopened --reason 'Once more.'",
    "b goals claim failing",
    "b goals evidence failing --name tests --ref '2 failed' --failed",
    "boss goals block asking --on a:REQ-001",
    "b goals receipts --apply",
]
QUESTIONS = [
    *(f"{repo} messages check --no-sync --archived" for repo in "ab"),
    *(f"{repo} requests list" for repo in "ab"),
    "a messages sent",
    *(f"a messages show a:REQ-00{number}" for number in range(1, 10)),
    "b messages show a:REQ-003",
    "a notes list",
    "a notes show answered",
    "a agents list",
    *(f"a agents {verb} {name}" for verb in ("policy", "history") for name in ("muted", "stopped")),
    "a contract export",
    "a chat log --limit 100",
    "a goals tree --retired",
    "a goals show held",
    "a goals show failing",
    "a goals receipts",
    "worker chat read",
]


class StoredTree(Sandbox):
    """Runs steps at the time at which the tree was written."""

    def __init__(self, root, agents):
        super().__init__(root)
        self.agents, self.clock = agents, Clock()

    def step(self, step, code=0):
        who, *words = shlex.split(step)
        at, env = self.agents.get(who, (who, {"WSCTL_OPERATOR": "1"}))
        self.clock.advance(1)
        with mock.patch("workspace_tool.cli.command.Context", partial(Context, clock=self.clock)):
            result = self.json(at, *words, env=env, code=code)
        path = re.escape(json.dumps(str(self.root))[1:-1]) + r'([^"\s]*)'
        text = re.sub(path, lambda m: "ROOT" + m[1].replace("\\\\", "/"), json.dumps(result))
        return json.loads(text)

    def answers(self):
        self.clock = Clock()
        self.clock.advance(600)
        return {question: self.step(question) for question in QUESTIONS}


def write(folder):
    tree = StoredTree(folder / "tree", {})
    tree.write("wsctl.toml", '[workspaces.w]\nsubstrate = "embedded"\n')
    live = {"workspace": "w", "config": {"agents": {"messaging": True}}}
    tree.repo("a", consumes=["b", "away"], **live)
    quiet = {"channels": {"facts": {"reply": False}}}
    policy = {"messaging": True, "defaults": quiet, "profiles": {"muted": quiet}}
    tree.repo("b", workspace="w", config={"agents": policy})
    tree.repo("away", inbox=False)
    tree.write("before.json", PLAN)
    tree.write("plan.json", PLAN | {"tasks": PLAN["tasks"][:-1]})
    tree.write("checked.json", CHECKED_PLAN)
    for step in MAIL:
        tree.step(step)
    for name in ("boss", "worker", "muted", "stopped", "gone"):
        at, role = ("a", "orchestrator") if name == "boss" else ("b", "reviewer")
        token = tree.step(f"{at} agents join {name} --role {role}")["token"]
        tree.agents[name] = at, {"WSCTL_AGENT_TOKEN": token}
    for step in RUNTIME:
        tree.step(step)
    return tree


def store(name):
    with tempfile.TemporaryDirectory() as folder:
        tree = write(Path(folder))
        throwaway = shutil.ignore_patterns("local", "*.lock", "before.json")
        shutil.copytree(tree.root, STORED / name / "tree", ignore=throwaway)
        moved = StoredTree(shutil.copytree(STORED / name / "tree", f"{folder}/moved"), tree.agents)
        known = {"agents": tree.agents, "answers": moved.answers()}
    text = json.dumps(known, indent=1, ensure_ascii=False) + "\n"
    (STORED / name / "known.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    store(sys.argv[1])
