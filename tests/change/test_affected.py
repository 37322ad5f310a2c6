import pytest

from tests.support import codes
from workspace_tool import Tree
from workspace_tool.hosts.registry import HOSTS

SERVICES = [
    {"service": "invoices", "paths": ["api/invoices/**"]},
    {"service": "refunds", "paths": ["api/refunds/", "!*.md"], "consumer": "support"},
]


def build_shop(tree):
    """`web` uses invoices, `support` refunds, `audit` no named service, and `app` uses `web`."""
    manifest = {"repository": {"id": "billing"}, "provides": SERVICES}
    tree.write("billing/.prd_plugin/services.json", manifest)
    for name, entry in {"web": {"service": "Invoices"}, "audit": {}, "support": None}.items():
        consumes = [] if entry is None else [{"provider": "billing", **entry}]
        manifest = {"repository": {"id": name}, "consumes": consumes}
        tree.write(f"{name}/.prd_plugin/services.json", manifest)
    tree.repo("app", consumes=["web"], owners=["@mobile"])
    tree.write("billing/api/invoices/list.py", "one\n")
    tree.commit("billing")


@pytest.fixture
def shop(copy_of):
    return copy_of(build_shop)


def affected(tree, at="billing", *arguments, **options):
    return tree.json(at, "graph", "affected", *arguments, **options)


def ids(result):
    return [repo["id"] for repo in result["affected"]]


@pytest.mark.parametrize(
    ("file", "services", "expected"),
    [
        ("api/invoices/new é.py", ["invoices"], ["audit", "web", "app"]),
        ("api/refunds/deep/new.py", ["refunds"], ["audit", "support"]),
        ("README.md", [], ["audit"]),
    ],
)
def test_a_consumer_is_affected_only_by_the_paths_of_its_service(shop, file, services, expected):
    shop.write(f"billing/{file}", "new\n")
    result = affected(shop)
    [change] = result["changed"]
    assert (change["files"], change["services"], change["dirty"]) == ([file], services, True)
    assert ids(result) == expected


def test_changes_are_those_since_the_merge_base_and_a_move_counts_twice(shop):
    base = shop.git("billing", "rev-parse", "HEAD").strip()
    shop.git("billing", "branch", "topic")
    shop.write("billing/api/refunds/later.py", "only on main\n")
    shop.commit("billing")
    shop.git("billing", "switch", "-q", "topic")
    shop.git("billing", "mv", "api/invoices/list.py", "list.py")
    staged = affected(shop)
    shop.commit("billing")
    for result in (staged, affected(shop)):
        [change] = result["changed"]
        assert (change["base"], change["files"]) == (base, ["api/invoices/list.py", "list.py"])
    app = {"id": "app", "via": "web", "distance": 2, "services": ["s"], "owners": ["@mobile"]}
    assert staged["affected"][-1] == app | {"reach": "unknown", "uses": []}
    assert "This affects 3 repos" in shop.run("billing", "graph", "affected").out
    assert len(Tree.open(shop.root).repo("billing").affected().affected) == 3


def test_the_default_base_is_the_remote_branch(shop, tmp_path):
    shop.git(".", "clone", "-q", "--bare", "billing", tmp_path / "origin")
    shop.git("billing", "remote", "add", "origin", tmp_path / "origin")
    shop.git("billing", "fetch", "-q")
    shop.write("billing/unpushed.txt", "new\n")
    shop.commit("billing")
    assert affected(shop)["changed"][0]["files"] == ["unpushed.txt"]


def test_with_nothing_to_compare_it_says_so(shop):
    assert codes(affected(shop)) == ["base-is-head"]
    assert codes(affected(shop, "billing", "--since", "HEAD")) == []


def test_the_files_that_wsctl_writes_never_count(shop):
    for name in (name for name, host in HOSTS.items() if not host.is_per_user):
        shop.json("billing", "install", name)
    shop.json("billing", "peers", "add", "app")
    assert affected(shop)["changed"] == []
    shop.write("billing/AGENTS.md", "The user's own rules.\n")
    assert affected(shop)["changed"][0]["files"] == ["AGENTS.md"]


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", ""])
def test_an_unknown_ref_is_an_error(shop, ref):
    error = affected(shop, "billing", f"--since={ref}", code=2)["error"]
    assert (error["code"], f"'{ref}'" in error["message"]) == ("change-unknown", True)


def test_a_shallow_clone_is_an_error(shop):
    shop.commit("billing")
    (shop / "billing").rename(shop.root.parent / "origin")
    shop.git(".", "clone", "-q", "--depth=1", (shop.root.parent / "origin").as_uri(), "billing")
    error = affected(shop, "billing", "--since", "HEAD~1", code=2)["error"]
    assert "shallow" in error["message"]


def test_at_the_root_a_repo_that_git_cannot_read_is_a_finding(shop):
    shop.write("billing/README.md", "new\n")
    shop.git("web", "init", "-q")
    shop.write("web/first.txt", "before any commit\n")
    shop.commit("audit")
    shop.write("audit/.git/index", "broken")
    result = affected(shop, ".", code=1)
    assert [change["repo"] for change in result["changed"]] == ["billing", "web"]
    unknown = [f["repo"] for f in result["findings"] if f["code"] == "change-unknown"]
    assert unknown == ["app", "audit", "support"]
    assert set(codes(result)) == {"change-unknown", "source-unreadable"}
    from_web = affected(shop, "web", "--all", code=1)
    for each in (result, from_web):  # A hint's command depends on the reader's folder.
        each["findings"] = [(f["code"], f["repo"], f["message"]) for f in each["findings"]]
    assert from_web == result


def test_an_inherited_git_dir_is_ignored(shop):
    shop.commit("web")
    shop.write("billing/README.md", "new\n")
    result = affected(shop, env={"GIT_DIR": str(shop / "web/.git")})
    assert result["changed"][0]["files"] == ["README.md"]


def test_repos_in_one_git_repo_each_see_their_own_files(pair):
    pair.commit(".")
    pair.write("b/committed.txt", "new\n")
    pair.commit(".")
    pair.write("b/untracked.txt", "new\n")
    result = affected(pair, ".", "--since", "HEAD~1")
    assert [(c["repo"], c["files"]) for c in result["changed"]] == [
        ("b", ["committed.txt", "untracked.txt"])
    ]
    assert ids(result) == ["a"]


def test_a_worktree_answers_for_its_own_changes(shop, tmp_path):
    shop.git("billing", "worktree", "add", "-q", tmp_path / "topic")
    (tmp_path / "topic/api/invoices/list.py").unlink()
    assert ids(affected(shop, tmp_path / "topic")) == ["audit", "web", "app"]


def test_exec_says_that_it_leaves_out_a_worktree_outside_the_root(shop, tmp_path):
    shop.git("billing", "worktree", "add", "-q", tmp_path / "topic")
    result = shop.run(tmp_path / "topic", "exec", "--only", "billing", "--json", "--", "git", "log")
    assert codes(result.json) == ["worktree-outside-root"]


@pytest.mark.parametrize("paths", [[{"glob": "x"}], ["!"], True])
def test_with_invalid_paths_any_change_counts(shop, paths):
    provides = [{"service": "invoices", "paths": paths}]
    manifest = {"repository": {"id": "billing"}, "provides": provides}
    shop.write("billing/.prd_plugin/services.json", manifest)
    shop.write("billing/README.md", "new\n")
    result = affected(shop)
    assert (codes(result), "web" in ids(result)) == (["service-paths-invalid"], True)
