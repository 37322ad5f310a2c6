"""Stand-ins for agents. Each blocks in `wait`, and acts only on what that returns.

Run `python stand_in.py ROLE REPO` in the tree, with the session's token in the environment.
"""

import sys

from workspace_tool import Refused, Tree

TIMEOUT = 120


def worker(repo):
    goals = repo.workspace().goals
    while True:
        try:
            for ready in goals.wait(timeout=TIMEOUT).goals:
                task = goals.claim(ready.id)
                for name in task.missing:
                    goals.evidence(task.id, name, "passed")
                inputs = [result.note for result in task.upstream] + [task.note] * bool(task.note)
                goals.complete(task.id, note=f"{task.repo}({', '.join(inputs)})")
        except Refused as error:
            if error.code == "unverified":  # The orchestrator has ended this session.
                return
            raise


def orchestrator(repo):
    workspace = repo.workspace()
    workspace.goals.compile("plan.json")
    while True:
        for event in workspace.goals.wait(timeout=TIMEOUT).events:
            if event.kind == "goal-submitted" and event.data["attempt"] == 1:
                workspace.goals.reopen(event.data["goal"], "sent back")
            elif event.kind == "goal-submitted":
                workspace.goals.accept(event.data["goal"])
            elif event.kind == "goal-finished":
                for session in workspace.sessions().sessions:
                    if not session.roles:
                        workspace.leave(session.handle)
                return


def outsider(repo):
    [request] = repo.wait(timeout=TIMEOUT).messages
    repo.reply(request.id, "vendor's answer", resolve="done")


if __name__ == "__main__":
    role = {"worker": worker, "orchestrator": orchestrator, "outsider": outsider}[sys.argv[1]]
    role(Tree.open(".").repo(sys.argv[2]))
