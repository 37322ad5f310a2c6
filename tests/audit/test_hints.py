"""Following a finding's hint removes the finding."""

import re
import shlex
import shutil

from tests.support import FIXTURES, Sandbox, codes


def only(tree, code, exit_code=0):
    [finding] = tree.json(".", "audit", "--code", code, code=exit_code)["findings"]
    return finding


def follow(tree, hint):
    tree.run(".", *shlex.split(hint.split("`")[1])[1:])


def test_a_declared_git_repo_that_is_not_adopted(tree):
    tree.repo("app", consumes=["My-Lib"])
    tree.git(".", "init", "-q", "my lib")
    hint = only(tree, "target-unresolved", 1)["hint"]
    assert tree.json(".", "-C", "app", "peers", "add", "my-lib", code=4)["error"]["hint"] == hint
    follow(tree, hint)
    assert codes(tree.json(".", "audit")) == ["declaration-one-sided"]


def test_a_lookalike_workspace_in_a_repo_that_shares_its_id(tree):
    tree.repo("x/api", workspace="plat-form")
    tree.repo("y/api", workspace="platform")
    tree.repo("web", workspace="platform")
    follow(tree, only(tree, "workspace-lookalike")["hint"])
    assert "workspace-lookalike" not in codes(tree.json(".", "audit", code=1))


def test_a_package_that_two_repos_publish(tree):
    for folder in ("app", "ours/lib", "fork/lib"):
        tree.repo(folder)
        package = {"dependencies": {"lib": "1"}} if folder == "app" else {"name": "lib"}
        tree.write(f"{folder}/package.json", package)
    assert only(tree, "dependency-ambiguous")["message"].endswith("fork/lib, ours/lib")
    tree.json("app", "peers", "add", "lib", "../ours/lib")
    found = codes(tree.json(".", "audit", "routing"))
    assert found == ["dependency-undeclared", "declaration-one-sided"]
    assert tree.json(".", "graph", "path", "app", "ours/lib", "--infer")["path"]


def test_an_ignore_with_a_misspelled_repo_suggests_the_closest(tree):
    tree.repo("billing", "auto")
    entry = '[[audit.ignore]]\ncode = "identity-auto"\nrepo = "biling"\nreason = "meant"\n'
    tree.write("wsctl.toml", entry)
    assert "'billing'" in only(tree, "ignore-unused")["hint"]


def identity_of(finding):
    return finding["code"], finding["repo"], finding["message"]


def test_each_complete_command_for_the_faults_removes_its_finding(faults, tmp_path):
    offered = {}
    for finding in faults.json(".", "audit", code=1)["findings"]:
        commands = finding.get("commands", [])
        in_text = re.findall(r"`(wsctl (?!explain|schema)[^`]*)`", finding["hint"])
        assert in_text == [command["line"] for command in commands]
        for command in commands:
            if command["complete"]:
                offered.setdefault(command["line"], []).append(identity_of(finding))
    assert len(offered) > 10
    for number, (line, findings) in enumerate(offered.items()):
        tree = Sandbox(shutil.copytree(FIXTURES / "faults", tmp_path / str(number)))
        outcome = tree.run(".", *shlex.split(line)[1:])
        left = map(identity_of, tree.json(".", "audit", code=1)["findings"])
        assert set(findings).isdisjoint(left), (line, outcome)


def test_a_fix_that_would_be_refused_is_not_offered(tree):
    for folder in ("x/api", "y/api", "web"):
        tree.repo(folder, "auto")
    found = tree.json(".", "audit", "--code", "identity-auto")["findings"]
    commands = [finding["commands"][0] for finding in found]
    assert [(each["folder"], " ".join(each["arguments"])) for each in commands] == [
        (str(tree / "x/api"), "init --id ID"),
        (str(tree / "y/api"), "init --id ID"),
        (str(tree.root), "audit identity --fix"),
    ]


def test_a_command_works_from_wherever_it_is_shown(tree):
    tree.repo("all/my app", "app")
    tree.repo("all/lib")
    tree.write("all/wsctl.toml", "")
    send = ("messages", "send", "--to", "lib", "-s", "Hello", "--body", "text")
    error = tree.json(".", "-C", "all/my app", *send, code=3)["error"]
    [command] = error["commands"]
    assert command["folder"] == str(tree / "all/my app")
    assert command["arguments"] == ["peers", "add", "lib"]
    assert command["line"] in tree.run(".", "-C", "all/my app", *send).err
    follow(tree, error["hint"])
    tree.json("all/my app", *send)


def test_a_fix_is_offered_for_the_root_that_was_given(tree):
    tree.repo("one/api", "auto")
    tree.repo("two/web", "auto")
    [finding] = tree.json(".", "audit", "--root", "one")["findings"]
    follow(tree, finding["hint"])
    assert only(tree, "identity-auto")["repo"] == "web"


def test_an_export_has_commands_for_a_reader_at_the_root(tree):
    tree.repo("my app", "app", consumes=["lib"])
    tree.repo("my lib", "lib")
    tree.write("my lib/CMakeLists.txt", "")
    tree.write("wsctl.toml", "")
    exported = tree.run("my app", "graph", "export", "--infer", "--format", "json")
    [command] = exported.json["findings"][0]["commands"]
    assert (command["folder"], shlex.split(command["line"])) == (
        "my lib",
        ["wsctl", "-C", "my lib", "deps", "add", "PROVIDER"],
    )
    assert str(tree.root) not in exported.out
