import shlex
import shutil

import jsonschema
import msgspec
import pytest

from tests.support import Sandbox, codes
from tests.team.support import TREE_FILE
from workspace_tool.team.model.contract import Contract

CHECK = ("contract", "check", "../saved.json")


def test_contract_matches_its_schema_and_is_reproducible(shop, tmp_path):
    shop.write("wsctl.toml", '[workspaces.Shop]\nchannels = {work_log = "Done", loby = "x"}\n')
    shop.configure(messaging=True, profiles={"observer": {"reply": False}})
    shop.configure("billing", messaging="true")
    shop.repo("outsider")
    contract = shop.json("web", "contract", "export")
    jsonschema.validate(contract, msgspec.json.schema(Contract))
    assert [member["id"] for member in contract["members"]] == ["billing", "web"]
    assert [policy["messaging"] for policy in contract["policy"]["repos"].values()] == [False, True]
    assert contract["channels"][1]["title"] == "Done"
    assert codes(contract) == ["channel-unknown"]
    copy = Sandbox(shutil.copytree(shop.root, tmp_path / "copy"))
    for at in ("billing", "."):
        assert copy.json(at, "contract", "export")["digest"] == contract["digest"]
    assert not (shop / ".wsctl").exists()


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_check_shows_what_changed(shop, options):
    shop.write("saved.json", shop.anonymous.text("contract", "export", *options))
    assert shop.anonymous(*CHECK)["matches"]
    shop.configure(defaults={"reply": False})
    assert shop.anonymous(*CHECK, code=1)["differences"] == [
        {"key": "policy.repos.web.defaults.reply", "file": None, "current": False}
    ]


def test_check_reports_an_invalid_file(shop):
    assert shop.anonymous.error(*CHECK, code=2) == "file-missing"
    contract = shop.anonymous("contract", "export")
    shop.write("saved.json", contract | {"workspace": "other"})
    assert codes(shop.anonymous(*CHECK, code=1)) == ["contract-altered"]
    shop.write("saved.json", contract | {"contract_version": 2})
    assert shop.anonymous.error(*CHECK, code=2) == "contract-too-new"
    for content in ("{", [], contract | {"members": [7]}):
        shop.write("saved.json", content)
        assert shop.anonymous.error(*CHECK, code=2) == "contract-invalid"


def test_invalid_member_is_exported_with_its_last_valid_policy(shop):
    shop.configure(defaults={"reply": False})
    good = shop.join()("contract", "export")
    shop.write("web/.prd_plugin/config.json", "{")
    assert shop.anonymous("contract", "export", code=1)["digest"] == good["digest"]


def test_the_runtime_reconciles_once_for_each_new_digest(shop):
    digests = []
    for defaults in ({}, {}, {"reply": False}):
        shop.configure(defaults=defaults)
        shop.anonymous("agents", "list")
        digests.append(shop.anonymous("contract", "export")["digest"])
    events = shop.anonymous("chat", "log", "--channel", "system")["events"]
    assert [event["data"] for event in events] == [
        {"digest": digests[0], "previous": None},
        {"digest": digests[2], "previous": digests[0]},
    ]


def test_without_the_embedded_substrate_commands_refuse(shop):
    shop.write("wsctl.toml", TREE_FILE.replace("embedded", "external") + 'chat_hint = "Use IRC"\n')
    error = shop.operator.post("hi", code=3)["error"]
    assert (error["code"], error["hint"]) == ("unsupported-on-this-substrate", "Use IRC")
    assert "do not retry" in error["message"]
    (shop / "wsctl.toml").unlink()
    error = shop.anonymous("agents", "join", code=3)["error"]
    assert error["code"] == "no-substrate"
    assert not (shop / ".wsctl").exists()
    shop.anonymous(*shlex.split(error["hint"].split("`")[1])[1:])
    assert shop.join().handle == "web-alpha"
