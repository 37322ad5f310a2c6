"""A key in the wrong place, and a file that cannot be parsed, never go unmentioned."""

import json

import pytest

from tests.support import codes
from tests.team.support import TREE_FILE, Shop

MANIFEST, CONFIG = "web/.prd_plugin/services.json", "web/.prd_plugin/config.json"
IDENTITY = {"id": "web", "workspace": "shop"}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def ignored(result):
    found = [finding for finding in result["findings"] if finding["code"] == "key-near-miss"]
    return [finding["message"].partition(" is not read")[0] for finding in found]


@pytest.mark.parametrize(
    ("file", "content", "key"),
    [
        ("wsctl.toml", "max_between_prompts = 0", "max_between_prompts"),
        ("wsctl.toml", "[routing]\nignore = []", "routing.ignore"),
        ("wsctl.toml", "[policy]\nrequire-mutual = true", "policy.require-mutual"),
        ("wsctl.toml", "[scan.routing]\nrequire_mutual = true", "scan.routing"),
        ("wsctl.toml", TREE_FILE + "listening = false", "workspaces.shop.listening"),
        ("wsctl.toml", '[requests]\naccept = "mutual"', "requests"),
        (MANIFEST, {"repository": {"id": "web"}, "workspace": "shop"}, "workspace"),
        (MANIFEST, {"repository": IDENTITY, "Owners": "@me"}, "Owners"),
        (MANIFEST, {"repository": IDENTITY, "peers": ["billing"]}, "peers"),
        (MANIFEST, {"repository": IDENTITY | {"provider": "billing"}}, "repository.provider"),
        (MANIFEST, {"consumes": [{"provider": "billing", "paths": "a"}]}, "consumes[0].paths"),
        (MANIFEST, {"consumes": [{"provider": "billing", "owners": "a"}]}, "consumes[0].owners"),
        (CONFIG, {"dispatch": False}, "dispatch"),
        (CONFIG, {"consumes": ["billing"]}, "consumes"),
        (CONFIG, {"profiles": {"observer": {"reply": False}}}, "profiles"),
        (CONFIG, {"agents": {"enabled": False}}, "agents.enabled"),
        (CONFIG, {"agents": {"accept": "mutual"}}, "agents.accept"),
        (CONFIG, {"requests": {"require_mutual": True}}, "requests.require_mutual"),
    ],
)
def test_a_known_key_in_the_wrong_place_is_reported(shop, file, content, key):
    shop.write(file, content)
    assert ignored(shop.json(".", "repos")) == [key]


def test_the_keys_of_other_tools_are_left_alone(shop):
    theirs = {"enabled": True, "defaults": {"enabled": True}, "dispatch": {"queue": "fast"}}
    shop.write(CONFIG, theirs | {"lint": {"accept": "all"}, "requests": {"enabled": True}})
    entry = {"provider": "billing", "id": "invoices", "workspace": "shop"}
    shop.write(MANIFEST, {"id": "schema-1", "repository": IDENTITY, "consumes": [entry]})
    assert codes(shop.json(".", "repos")) == []


@pytest.mark.parametrize(
    ("on_plan", "on_task", "key"),
    [
        ("", "review = true", "tasks[0].review"),
        ("", "Request = true", "tasks[0].Request"),
        ("", "[tasks.options]\nreview = true", "tasks[0].options.review"),
        ("", '[tasks.checks]\nevidence = "commit"', "tasks[0].checks.evidence"),
        ("review = true", "", "review"),
        ('validations = "tests"', "", "validations"),
    ],
)
def test_a_plans_key_in_the_wrong_place_is_reported(shop, on_plan, on_task, key):
    plan = f'id = "P"\nstatus = "approved"\n{on_plan}\n[[tasks]]\nid = "t"\nrepo = "web"\n{on_task}'
    shop.write("plan.toml", plan)
    assert ignored(shop.operator("goals", "compile", str(shop / "plan.toml"))) == [key]


@pytest.mark.parametrize(
    "command", ["status", "config show", "messages check", "agents list", "contract export"]
)
@pytest.mark.parametrize("content", ['{"requests', {"accept": "mutual"}])
def test_each_command_reports_the_files_that_it_read_once(shop, command, content):
    shop.write(CONFIG, content)
    findings = json.loads(shop.run("web", *command.split(), "--json").out)["findings"]
    assert [finding["file"] for finding in findings] == [str(shop / CONFIG)]


def test_a_tool_reports_the_files_that_it_read(shop):
    shop.write(CONFIG, {"accept": "mutual"})
    with shop.server("web", {}) as call:
        assert ignored(call("status")) == ignored(call("messages_check")) == ["accept"]


def test_a_workspace_reports_an_invalid_manifest_that_may_be_a_members(shop):
    shop.write("billing/.prd_plugin/services.json", '{"repository": {"workspace": "sh')
    assert codes(shop.anonymous("agents", "list")) == ["manifest-invalid"]


def test_a_refused_send_names_the_declaration_that_was_ignored(shop):
    shop.repo("vendor")
    shop.write(MANIFEST, {"repository": IDENTITY | {"consumes": ["vendor"]}})
    send = ("messages", "send", "--to", "vendor", "-s", "s", "--body", "b")
    assert "repository.consumes is not read" in shop.json("web", *send, code=3)["error"]["hint"]
