import pytest

from wsctl_manifests.repo.owners import folder_owners

GITHUB, GITLAB = ".github/CODEOWNERS", ".gitlab/CODEOWNERS"


@pytest.mark.parametrize(
    ("file", "rules", "owners"),
    [
        (GITHUB, "* @all\n/apps/ @a b@example.test # not @c", ["@a", "b@example.test"]),
        (GITHUB, "* @all\nweb @a", ["@a"]),
        (GITHUB, "* @all\n/apps/web", []),
        (GITHUB, "* @all\napps/* @a\n/web/ @b\n/Apps/ @c\n*.js @d", ["@all"]),
        (GITHUB, "* @all\n!apps/ @a\n[a]pps/ @b\napps/ nobody\n[unclosed @c", ["@all"]),
        (GITHUB, "* @all\n[Review]\n* @review", ["@review"]),
        (GITLAB, "[Core] @acme/core\n*", ["@acme/core"]),
        (GITLAB, "* @all\n[Team Docs] @docs\ndocs/", ["@all"]),
        (
            GITLAB,
            "* @all\n^[Review][2] @x\n* @g/sub/team @@maintainer",
            ["@all", "@g/sub/team", "@@maintainer"],
        ),
        (GITLAB, "[A]\n* @first\n[B]\n* @b\n[a]\napps/web/ @last", ["@last", "@b"]),
        (GITLAB, "* @all\n[A]\n!/apps/\n* @a", ["@all"]),
        (GITLAB, "* @all\n/apps/web @file-only", ["@all"]),
        ("CODEOWNERS", "\ufeff* @all\r\n[Review] @review\r\n*\r\n", ["@all", "@review"]),
        ("docs/CODEOWNERS", b"# J\xf8rn\n* @all", ["@all"]),
        ("apps/web/catalog-info.yaml", "kind: Component\nspec: {owner: team-a}", ["team-a"]),
        ("apps/web/catalog-info.yaml", "spec: [", []),
    ],
)
def test_owners_are_read_as_their_host_reads_them(tree, file, rules, owners):
    tree.write(f"mono/{file}", rules)
    assert folder_owners(str(tree / "mono/apps/web"), str(tree.root)) == owners


def test_a_repo_on_github_has_no_sections(tree):
    tree.write("lib/.git/config", '[remote "origin"]\n\turl = https://github.com/acme/lib\n')
    tree.write("lib/CODEOWNERS", "* @all\n[Review]\n* @review")
    assert folder_owners(str(tree / "lib"), str(tree.root)) == ["@review"]
