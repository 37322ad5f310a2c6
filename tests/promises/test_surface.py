import msgspec

from scripts.surface import promised, surface
from workspace_tool.api.goals import Goals
from workspace_tool.runtime.direct.outcomes import OUTCOMES


def test_every_promise_is_kept_and_everything_public_is_promised():
    current = surface()
    assert sorted(promised() - current) == [], "A release keeps these. Put them back."
    assert sorted(current - promised()) == [], "These will be promises. `make docs` lists them."


def test_renaming_a_method_a_parameter_a_field_or_a_code_breaks_a_promise(monkeypatch):
    class Renamed(msgspec.Struct):
        goal_id: str

    def show(self, goal: str) -> Renamed: ...

    monkeypatch.setattr(Goals, "show", show)
    monkeypatch.setattr(Goals, "take", Goals.claim, raising=False)
    monkeypatch.delattr(Goals, "claim")
    renamed = {code.replace("rate-limited", "throttled"): info for code, info in OUTCOMES.items()}
    monkeypatch.setattr("scripts.error_codes.OUTCOMES", renamed)
    assert promised() - surface() >= {
        "python Workspace.goals.claim",
        "python Workspace.goals.show: id 0 required",
        "python Workspace.goals.show -> .id",
        "error rate-limited: exit 5",
    }
