"""The search for package files, and the addresses of repos, agree with git."""

import os
import random
from pathlib import Path

import pytest

from tests.manifests.packages.support import checkout, read_all
from wsctl_manifests.repo.remotes import Remote, parse_url

NEEDS_LIB = {"dependencies": {"lib": "1"}}
PATTERNS = [
    *("a", "/a", "a/", "a/*", "/a/**", "**/b", "a/b/", "*", "/*", "[a-b]", "\\b", "?", "a  "),
    *("*.json", "package.json", "/a/package.json", "b/*.json", "[[:alpha:]]"),
    *("!a", "!a/b", "!*/", "!package.json", "!/a/package.json", "!a/b/**"),
]
FOLDERS = ["", "a", "b", "a/a", "a/b", "b/a", "a/b/a"]


def files_read(tree):
    return {Path(file.path).relative_to(tree / "app").as_posix() for file in read_all(tree).files}


def test_the_files_that_are_read_are_those_that_git_lists(tree):
    paths = [f"{folder}/package.json".lstrip("/") for folder in FOLDERS]
    for path in paths:
        tree.write(f"app/{path}", {})
    tree.git("app", "init")
    chance = random.Random(1)
    for _ in range(int(os.environ.get("EXAMPLES", "40"))):
        for source in (".gitignore", "a/.gitignore", ".git/info/exclude"):
            tree.write(f"app/{source}", "\n".join(chance.sample(PATTERNS, chance.randrange(3))))
        tree.git("app", "read-tree", "--empty")
        tree.git("app", "add", "--force", "--", *chance.sample(paths, chance.randrange(2)))
        listed = tree.git("app", "ls-files", "--cached", "--others", "--exclude-standard")
        assert files_read(tree) == set(listed.split()) & set(paths)


def test_a_large_ignore_file_and_the_users_own_apply(tree):
    tree.write("app/.gitignore", "# A comment.\n" * 20_000 + "/out\n")
    tree.write(Path.home() / ".config/git/ignore", "scratch\n")
    for folder in ("out", "scratch", "src"):
        tree.write(f"app/{folder}/package.json", {})
    tree.commit("app")
    assert files_read(tree) == {"src/package.json"}
    tree.write("app/.gitignore", "")
    assert files_read(tree) == {"src/package.json", "out/package.json"}


@pytest.mark.parametrize(
    ("folder", "is_blocking"), [("pk/app", True), ("examples/app", False), ("vendor/app", False)]
)
def test_a_package_file_that_a_sparse_checkout_left_out_blocks(tree, folder, is_blocking):
    tree.write(f"app/{folder}/package.json", NEEDS_LIB)
    tree.write("app/src/a.js", "")
    tree.commit("app")
    tree.git("app", "sparse-checkout", "set", "--sparse-index", "src")
    expected = [("package-file-absent", str(tree / f"app/{folder}/package.json"))] * is_blocking
    assert [(finding.code, finding.file) for finding in read_all(tree).blocking] == expected
    tree.git("app", "sparse-checkout", "disable")
    assert not read_all(tree).findings


def test_a_clone_that_was_never_checked_out_blocks(tree):
    tree.write("../origin/package.json", NEEDS_LIB)
    tree.commit("../origin")
    tree.git(".", "clone", "-q", "--no-checkout", "../origin", "app")
    assert [finding.code for finding in read_all(tree).blocking] == ["package-file-absent"]


ALIAS = '[url "git@example.test:acme/"]\ninsteadOf = work:\n'
FULL = "https://example.test/acme/lib.git"


@pytest.mark.parametrize("defined_in", ["home", "repo", "included"])
@pytest.mark.parametrize(
    ("remote", "wanted"), [("work:lib", FULL), (FULL, "work:lib"), ("work:lib", "../lib")]
)
def test_an_alias_is_expanded_at_either_end(tree, defined_in, remote, wanted):
    tree.write("app/.gitmodules", f'[submodule "lib"]\nurl = {wanted}')
    tree.write("lib/a", "")
    tree.write(".aliases", ALIAS)
    included = (
        f'[includeIf "gitdir:{tree.root.as_posix()}/"]\npath = {tree.root.as_posix()}/.aliases'
    )
    with (Path.home() / ".gitconfig").open("a") as config:
        config.write({"home": ALIAS, "included": included, "repo": ""}[defined_in])
    for name, url in (("app", "work:app"), ("lib", remote)):
        tree.git(name, "init")
        tree.git(name, "remote", "add", "origin", url)
        if defined_in == "repo":
            tree.git(name, "config", "url.git@example.test:acme/.insteadOf", "work:")
    assert [found.provider for found in read_all(tree).found] == [str(tree / "lib")]


def test_a_remote_that_is_redirected_to_a_mirror_keeps_its_own_address(tree):
    checkout(tree, "lib", remote=FULL + '\n[url "/mirror/"]\ninsteadOf = https://example.test/')
    checkout(tree, "app", {"requirements.txt": f"git+{FULL}"})
    assert len(read_all(tree).found) == 1


@pytest.mark.parametrize(
    "url",
    [
        "https://acme@dev.azure.com/acme/lib/_git/lib",
        "https://dev.azure.com/acme/_git/lib",
        "https://dev.azure.com/acme/lib/_git/_optimized/lib",
        "git@ssh.dev.azure.com:v3/acme/lib/lib",
        "https://acme.visualstudio.com/lib/_git/lib",
        "https://acme.visualstudio.com/DefaultCollection/_git/lib",
        "acme@vs-ssh.visualstudio.com:v3/acme/lib/lib",
        "ssh://acme@vs-ssh.visualstudio.com:22/DefaultCollection/lib/_ssh/lib",
    ],
)
def test_azures_addresses_name_one_repo(url):
    assert parse_url(url)[0] == Remote("dev.azure.com", "acme/lib/lib")
