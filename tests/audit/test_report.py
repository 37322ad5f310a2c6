import pytest

from tests.support import codes
from workspace_tool.audit.rule import GROUPS
from workspace_tool.audit.rules import SECTIONS

# Mail is ignored by git, and the rest needs a path of this machine, permissions or a failed fix.
NOT_IN_GIT = {
    *("runtime-orphaned", "message-misfiled", "merge-driver-missing", "delivery-vanished"),
    *("record-without-package", "journal-damaged", "journal-unwritable", "consumer-unreachable"),
    *("delivery-held", "delivery-unacknowledged", "package-invalid", "resolution-unsent"),
    *("mailbox-orphaned", "reply-uncollected", "peer-path-absolute", "folder-unreadable"),
    *("tree-empty", "edit-skipped", "edit-failed", "repo-unadopted"),
    *("dependency-unconfirmed", "package-file-absent"),
}


def ignore(code, repo="", reason="meant"):
    return f'[[audit.ignore]]\ncode = "{code}"\nrepo = "{repo}"\nreason = "{reason}"\n'


@pytest.mark.parametrize("group", [*GROUPS, None])
def test_the_faults_fixture_shows_each_rule_with_its_severity(faults, group):
    files = faults.snapshot()
    result = faults.run("caller", "audit", *filter(None, [group]), "--json").json
    sections = [group or "", "any"] if group else [*GROUPS, "any"]
    expected = {(rule.code, rule.severity) for name in sections for rule in SECTIONS[name]}
    left_out = NOT_IN_GIT | ({"ignore-unused"} if group in ("identity", "transport") else set())
    found = {(finding["code"], finding["severity"]) for finding in result["findings"]}
    assert found == {(code, severity) for code, severity in expected if code not in left_out}
    assert all(finding["hint"] for finding in result["findings"])
    assert faults.snapshot() == files


def test_warnings_fail_only_when_strict_and_one_sided_only_when_required(company):
    result = company.json(".", "audit")
    assert result["summary"] == {"repos": 8, "errors": 0, "warnings": 1, "infos": 3, "ignored": 1}
    assert result["ignored"][0]["reason"] == "analytics only listens"
    company.json(".", "audit", "--strict", code=1)
    company.json(".", "audit", "routing", "--strict")
    [finding] = company.json(".", "audit", "routing", "--require-mutual", code=1)["findings"]
    assert (finding["code"], finding["repo"]) == ("declaration-one-sided", "reports")


def test_the_command_in_the_one_sided_hint_fixes_it(company):
    [finding] = company.json(".", "audit", "routing")["findings"]
    company.json("hub", *finding["hint"].split("`")[1].split()[1:])
    assert company.json(".", "audit", "routing")["findings"] == []


def test_filters_narrow_the_findings_and_the_exit_code(tree):
    tree.repo("a", "auto", workspace="shop", owners=["@acme/web"])
    tree.repo("b", workspace="bank", consumes=["ghost"])
    tree.write("b/CODEOWNERS", "* @acme/pay\n")

    def repos(*flags, code=0):
        return [f["repo"] for f in tree.json(".", "audit", *flags, code=code)["findings"]]

    assert repos("--id", "A") == repos("--workspace", "Shop") == repos("--owner", "acme/web")
    assert repos("--code", "identity-auto") == repos("--id", "a") == ["a"]
    assert repos("--owner", "@acme/pay", code=1) == ["b"]
    assert repos("--owner", "@acme/pay", "--workspace", "shop") == []


@pytest.mark.parametrize(
    ("arguments", "exit_code", "offered"),
    [
        (["routng"], 2, "'routing'"),
        (["--id", "biling"], 4, "'billing'"),
        (["--workspace", "shopp"], 4, "'shop'"),
        (["--code", "identity-aut"], 4, "'identity-auto'"),
        (["routing", "--code", "identity-auto"], 2, "explain"),
    ],
)
def test_a_typo_in_a_filter_is_an_error_and_not_a_clean_report(
    company, arguments, exit_code, offered
):
    assert offered in company.json(".", "audit", *arguments, code=exit_code)["error"]["hint"]


def test_an_ignore_names_one_of_two_duplicates_by_path_or_any_repo_of_a_cycle(tree):
    tree.repo("foo/api", "auto")
    tree.repo("bar/api", "auto")
    tree.repo("a", consumes=["b"])
    tree.repo("b", consumes=["a"])
    entries = [ignore("identity-auto", "foo/api/"), ignore("dependency-cycle", "B")]
    tree.write("wsctl.toml", "".join([*entries, ignore("identity-duplicate")]))
    [finding] = tree.json(".", "audit")["findings"]
    assert finding["file"].startswith(str(tree / "bar"))


def test_an_unused_ignore_is_reported_with_its_line_and_cause(tree):
    tree.repo("a", "auto")
    entries = [
        ignore("identity-aut"),
        ignore("identity-auto", reason=" "),
        ignore("peer-path-stale"),
    ]
    tree.write("wsctl.toml", "".join(entries))
    found = tree.json(".", "audit")["findings"]
    assert [finding["line"] for finding in found[1:]] == [1, 5, 9]
    assert "'identity-auto'" in found[1]["hint"]
    assert "no reason" in found[2]["message"]
    assert codes(tree.json(".", "audit", "identity")).count("ignore-unused") == 2


def test_held_mail_is_reported_on_the_sender(tree):
    tree.repo("a", consumes=["ghost"])
    tree.json("a", "messages", "send", "--to", "ghost", "-s", "s", "--body", "b")
    [finding] = tree.json(".", "audit", "transport")["findings"]
    assert (finding["code"], finding["repo"]) == ("delivery-held", "a")


def test_an_empty_tree_says_so(tree):
    assert codes(tree.json(".", "audit")) == ["tree-empty"]


def test_hundreds_of_findings_fit_on_a_screen(tree):
    for number in range(150):
        tree.repo(f"repo-{number}", "auto", consumes=[f"ghost-{number}"])
    lines = tree.run(".", "audit").out.splitlines()
    assert len(lines) < 45
    assert max(map(len, lines[1:])) <= 80
    assert {"error [target-unresolved] (150)", "  ... and 145 more"} <= set(lines)
    everything = tree.run(".", "audit", "--limit", "0").out
    assert all(f"'ghost-{number}'" in everything for number in range(150))


def test_github_annotations_keep_untrusted_text_inside_one_command(tree):
    tree.repo("x, y", "a", consumes=["100%\n::error::\x1b[31m"])
    outcome = tree.run(".", "audit", "routing", "--format", "github")
    annotation, summary = outcome.out.splitlines()
    start = "::error file=x%2C y/.prd_plugin/services.json,line=8,title=target-unresolved::a: "
    assert annotation.startswith(start)
    assert "'100%25 ::error::\\x1b[31m'" in annotation
    assert (outcome.code, summary) == (1, "1 error, 0 warnings, 0 info.")


@pytest.mark.parametrize("workspace", ["shop", "new"])
def test_a_repo_that_is_assigned_is_audited_with_its_new_workspace(tree, workspace):
    tree.repo("a", workspace="shop")
    tree.repo("b", consumes=["ghost"])
    flags = "--assign", f"b={workspace}", "--workspace", workspace
    assert codes(tree.json(".", "audit", "routing", *flags, code=1)) == ["target-unresolved"]


def test_a_repo_outside_the_tree_is_not_reported_as_clean(tree):
    tree.repo("inside/a")
    tree.repo("outside", consumes=["ghost"])
    result = tree.json(".", "audit", "--root", "inside", "--id", "outside", code=2)
    assert result["error"]["code"] == "folder-outside"


def test_the_audit_names_the_cycles_of_the_graph(tree):
    tree.repo("x/api", peers={"web": "../../web"}, consumes=["web"], provides=["web"])
    tree.repo("y/api")
    tree.repo("web")
    outcome = tree.run(".", "audit", "--code", "dependency-cycle", "--json")
    [chain] = tree.json(".", "graph", "cycles", code=1)["cycles"]
    assert chain == ["api@x/api", "web", "api@x/api"]
    assert outcome.json["findings"][0]["message"].endswith(" -> ".join(chain))


def audit_with_summary(tree, summary):
    env = {"GITHUB_STEP_SUMMARY": str(summary)}
    return tree.run(".", "audit", "routing", "--format", "github", env=env)


def test_the_step_summary_lists_every_finding_as_plain_text(tree):
    tree.repo("a", consumes=[*(f"ghost-{n}" for n in range(20)), "x|\n<img src=y> [a](b)"])
    summary = tree.write("summary.md", "An earlier command's text.\n")
    assert audit_with_summary(tree, summary).code == 1
    text = summary.read_text(encoding="utf-8")
    rows = [line for line in text.splitlines() if line.startswith("| error | target-unresolved")]
    assert text.startswith("An earlier command's text.\n")
    assert len(rows) == 21
    assert r"x\| \<img src=y\> \[a\](b)" in text


def test_the_step_summary_stays_within_the_size_that_github_accepts(tree):
    tree.repo("a", consumes=[f"ghost-{n}" for n in range(50)])
    summary = tree.write("summary.md", "x" * (2**20 - 2000))
    audit_with_summary(tree, summary)
    text = summary.read_text(encoding="utf-8")
    assert summary.stat().st_size <= 2**20
    assert f"\n{50 - text.count('| error |')} more do not fit" in text


def test_a_step_summary_that_cannot_be_written_does_not_fail_the_audit(tree):
    tree.repo("a")
    outcome = audit_with_summary(tree, tree / "missing/summary.md")
    assert (outcome.code, "was not written" in outcome.err) == (0, True)
