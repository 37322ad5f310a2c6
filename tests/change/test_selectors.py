import pytest

from tests.support import WSCTL


@pytest.fixture
def chain(tree):
    """`app` uses `web`, which uses `lib`. `solo` stands alone, and `far` is outside the root."""
    tree.repo("lib", workspace="core", owners=["@platform"])
    tree.repo("web", consumes=["lib"], workspace="shop", owners=["@platform"])
    tree.repo("app", consumes=["web"], workspace="shop", peers={"far": "../../far"})
    tree.repo("solo")
    tree.repo("../far")
    return tree


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ("--only app --only lib", ["lib", "app"]),
        ("--workspace shop", ["web", "app"]),
        ("--owner platform", ["lib", "web"]),
        ("--dependents-of web", ["web", "app"]),
        ("--dependencies-of web", ["lib", "web"]),
        ("--dependents-of lib --workspace shop --owner @platform", ["web"]),
        ("--only solo --workspace shop", []),
    ],
)
def test_every_command_selects_the_same_repos(chain, selectors, expected):
    assert chain.json("solo", "graph", "order", *selectors.split())["order"] == expected
    planned = chain.run("solo", "exec", *selectors.split(), "--dry-run", "--json", "--", *WSCTL)
    assert [result["repo"] for result in planned.json["results"]] == expected


@pytest.mark.parametrize(
    ("selectors", "exit_code", "code"),
    [
        ("--only wbe", 4, "repo-unknown"),
        ("--only far", 2, "repo-outside-root"),
        ("--workspace sohp", 4, "workspace-unknown"),
        ("--since main", 2, "usage"),
    ],
)
def test_a_mistaken_selector_is_an_error(chain, selectors, exit_code, code):
    result = chain.json(".", "graph", "order", *selectors.split(), code=exit_code)
    assert result["error"]["code"] == code


def test_affected_includes_the_changed_repo(chain):
    chain.commit(".")
    chain.write("web/page.html", "new\n")
    assert chain.json("web", "graph", "order", "--affected")["order"] == ["web", "app"]
    assert chain.json("lib", "graph", "order", "--affected")["order"] == []
    assert chain.json("lib", "graph", "order", "--affected", "--all")["order"] == ["web", "app"]
