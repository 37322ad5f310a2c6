import json

import pytest

from tests.support import codes
from workspace_tool import Tree
from workspace_tool.mcp_server.registry import EVERY_TOOL
from workspace_tool.mcp_server.tool import Call


def manifest(tree, repo):
    return json.loads((tree / repo / ".prd_plugin/services.json").read_text())


@pytest.fixture
def chain(tree):
    """`web` declares `app`, and `app` only requires `lib`."""
    tree.repo("web", consumes=["app"])
    tree.repo("app")
    tree.repo("lib", description="Money")
    tree.write("lib/package.json", {"name": "money"})
    tree.write("app/package.json", {"dependencies": {"money": "1"}})
    return tree


def test_the_list_has_both_directions_and_their_sources(chain):
    result = chain.json("app", "deps", "list")
    [provider], [consumer] = result["depends_on"], result["used_by"]
    assert (provider["repo"], provider["services"], provider["declared"]) == (
        "lib",
        ["money"],
        False,
    )
    file = str(chain / "app/package.json")
    assert provider["sources"] == [
        {"file": file, "line": 3, "scope": "runtime", "requirement": "money@1"}
        | {"ecosystem": "npm", "package": "money", "constraint": "1"}
    ]
    assert (consumer["repo"], consumer["declared"], consumer["sources"]) == ("web", True, [])
    assert "package.json:3" in chain.run("app", "deps", "list").out


def test_agents_and_programs_see_indirect_dependencies_and_the_audit(chain):
    dependencies, audit = (EVERY_TOOL[name] for name in ("dependencies", "audit"))
    result = dependencies(Call(chain.context("lib")), {})
    assert [(d.repo, d.distance, d.via) for d in result.used_by] == [
        ("app", 1, None),
        ("web", 2, "app"),
    ]
    assert Tree.open(chain.root).repo("lib").dependencies(indirect=True) == result
    assert [f.code for f in audit(Call(chain.context("app")), {}).findings] == [
        "dependency-undeclared"
    ]
    assert len(audit(Call(chain.context("app")), {"all": True}).findings) == 2


def test_a_peer_does_not_hide_a_dependency_or_its_direction(chain):
    chain.json(".", "peers", "connect", "app", "lib")
    [found] = chain.json(".", "deps", "suggest", "--apply")["suggestions"]
    assert (found["repo"], found["provider"], found["line"]) == ("app", "lib", 3)
    assert "in our peers, depends on us" in chain.run("lib", "destinations", "--graph").out
    assert "<─> used by app" in chain.run(".", "destinations", "--graph").out


def test_add_and_remove_undo_each_other(chain):
    before = manifest(chain, "web"), manifest(chain, "lib")
    add = "deps", "add", "LIB", "--service", "rates", "--mutual"
    assert len(chain.json("web", *add, "--dry-run")["changes"]) == 2
    assert (manifest(chain, "web"), manifest(chain, "lib")) == before
    chain.json("web", *add)
    assert manifest(chain, "lib")["provides"] == [{"service": "rates", "consumer": "web"}]
    assert chain.json("web", *add)["changes"] == []
    assert chain.json("web", "deps", "remove", "lib")["still_provided"]
    assert "--mutual" in chain.json("web", "deps", "remove", "lib", code=4)["error"]["hint"]
    chain.json("web", "deps", "remove", "lib", "--mutual")
    assert (manifest(chain, "web"), manifest(chain, "lib")) == before


@pytest.mark.parametrize(("provider", "exit_code"), [("web", 2), ("libb", 4), ("", 4)])
def test_a_bad_provider_changes_nothing(chain, provider, exit_code):
    files = chain.snapshot()
    chain.json("web", "deps", "add", provider, code=exit_code)
    assert chain.snapshot() == files


def test_a_retired_repo_is_removed_in_every_form(tree):
    tree.repo("a", peers={"old": "../old"})
    entries = {
        "consumes": [
            "old",
            {"providers": ["Old", "b"]},
            {"providers": ["old"]},
            {"provider": "old"},
        ],
        "provides": [{"service": "api", "consumer": "old", "paths": ["api/"]}],
    }
    tree.write("a/.prd_plugin/services.json", entries)
    tree.write("b/.prd_plugin/services.toml", '[[consumes]]\nprovider = "old"\n')
    assert len(tree.json(".", "deps", "remove", "old", "--all")["removed"]) == 7
    assert manifest(tree, "a") == {
        "consumes": [{"providers": ["b"]}],
        "provides": [{"service": "api", "paths": ["api/"]}],
    }
    assert codes(tree.json("b", "destinations")) == []
    tree.json(".", "deps", "remove", "old", "--all", code=4)


def test_a_lone_clone_knows_its_consumers(tree):
    tree.repo("lib", provides=["app"], consumes=["db"])
    assert [found["id"] for found in tree.json("lib", "graph", "impact", "lib")["impacted"]] == [
        "app"
    ]


def test_a_long_list_of_services_fits_the_terminal(tree):
    services = [f"@acme/package-number-{n}" for n in range(6)]
    tree.repo("lib")
    tree.repo("app")
    for name in services:
        tree.json("app", "deps", "add", "lib", "--service", name)
    assert "lib   yes       @acme/package-number-0 +5  -" in tree.run("app", "deps", "list").out
    assert tree.json("app", "deps", "list")["depends_on"][0]["services"] == services


def test_a_second_service_is_refused_and_not_dropped(chain):
    arguments = "deps", "add", "lib", "--service", "a", "--service", "b"
    assert chain.json("app", *arguments, code=2)["error"]["code"] == "usage"
