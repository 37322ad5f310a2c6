import itertools
from collections import Counter

from hypothesis import given

from tests.audit.support import (
    dependencies,
    expected_findings,
    in_cycles,
    routes_of,
    tree_from,
    trees,
)
from workspace_tool.audit.run import run_audit

APART = {"workspace-lookalike", "substrate-unstated", "dependency-cycle"}


@given(trees())
def test_the_audit_agrees_with_a_brute_force_oracle(specs):
    with tree_from(specs) as tree:
        findings = run_audit(tree.context()).findings

    def folder(finding):
        return finding.file.replace("\\", "/")[len(str(tree.root)) + 1 :].partition("/.prd")[0]

    found = [(f.code, folder(f)) for f in findings if f.code not in APART]
    assert sorted(found) == expected_findings(specs)

    counts = Counter(finding.code for finding in findings)
    sizes = Counter(spec.workspace for spec in specs if spec.workspace)
    assert counts["substrate-unstated"] == sum(size > 1 for size in sizes.values())
    assert counts["workspace-lookalike"] == min(sizes["shop"], sizes["sh-op"])

    pairs, named = dependencies(specs), set()
    folders = {spec.id: spec.folder for spec in specs}
    for cycle in (finding for finding in findings if finding.code == "dependency-cycle"):
        keys = cycle.message.partition(": ")[2].split(" -> ")
        chain = [key.partition("@")[2] or folders[key] for key in keys]
        assert chain[0] == chain[-1]
        assert set(itertools.pairwise(chain)) <= pairs
        named.update(chain)
    assert named == in_cycles(pairs)


@given(trees())
def test_pinning_changes_no_route_and_is_idempotent(specs):
    with tree_from(specs) as tree:
        before = routes_of(tree)
        result = run_audit(tree.context(), "identity", fix=True)
        assert routes_of(tree) == before
        counts = Counter(finding.code for finding in result.findings)
        assert len(result.fixed) + counts["identity-auto"] == sum(not s.pinned for s in specs)
        assert bool(counts["identity-auto"]) == bool(counts["edit-skipped"])
        assert run_audit(tree.context(), "identity", fix=True).changes == []


@given(trees())
def test_a_full_fix_matches_its_dry_run_and_is_idempotent(specs):
    with tree_from(specs) as tree:
        before, untouched = routes_of(tree), tree.snapshot()
        planned = run_audit(tree.context(), fix=True, dry_run=True)
        assert tree.snapshot() == untouched
        done = run_audit(tree.context(), fix=True)
        assert (done.fixed, done.changes) == (planned.fixed, planned.changes)
        after = routes_of(tree)
        ids = {repo.path: repo.id for repo in tree.context().scan.repos}
        for (source, name), (status, target, _) in before.items():
            if target == source:
                assert (source, name) not in after
            elif target:
                now = after.get((source, name)) or after[source, ids[target]]
                assert now[1] == target
                assert status != "ok" or now[0] == "ok"
        again = run_audit(tree.context(), fix=True)
        assert (again.fixed, again.changes) == ([], [])
