"""Time `destinations`, the export and the audit, from 10 to 10,000 repos."""

from benchmarks import peers, trees
from benchmarks.measure import bare, in_turn, row, wsctl


def rows(folder):
    roots = {
        count: trees.with_git_and_settings(trees.repos(folder / f"repos-{count}", count))
        for count in (10, 1000, 10_000)
    }
    edges = {count: sum(map(len, trees.providers(count).values())) for count in roots}
    for count, root in roots.items():
        run = wsctl(
            root / "r9", "destinations --json", expect=lambda o: len(o["destinations"]) >= 4
        )
        base, seconds = in_turn(bare, run, rounds=7)
        yield row(f"`destinations`, {count:,} repos", seconds / base, "× bare")

    def export(count):
        arguments = "graph export --format json"
        return wsctl(roots[count], arguments, expect=lambda o: len(o["edges"]) == edges[count])

    def audit(count):
        return wsctl(roots[count], "audit --json", expect=lambda o: o["summary"]["repos"] == count)

    runs = export(1000), audit(1000), export(10_000), audit(10_000)
    base, *seconds = in_turn(bare, *runs, rounds=7)
    yield row("`graph export --format json`, 1,000 repos", seconds[0] / base, "× bare")
    yield from _against_peers(folder, runs[0], edges[1000])
    yield row("its peak memory", runs[0].peak_mib(), "MiB", 100)
    yield row("`audit`, 1,000 repos", seconds[1] / seconds[0], "× that export", 1.5)
    for at, name in enumerate(["`graph export`", "`audit`"]):
        yield row(f"{name}, 10,000 repos", seconds[at + 2] / seconds[at], "× its time at 1,000", 10)
        yield row("its peak memory", runs[at + 2].peak_mib(), "MiB", 400)
    if peer := peers.turbo(peers.npm_workspace(folder / "npm-large", 10_000), edges[10_000]):
        ours, theirs = in_turn(runs[2], peer, rounds=3)
        yield row("`graph export`, 10,000 repos", ours / theirs, "× `turbo query`")
    manifest = {"repository": {"id": "r0"}, "consumes": [{"provider": "r999"}]}
    trees.write(roots[1000] / "r0/.prd_plugin/services.json", manifest)
    edges[1000] += 1
    exported, audited = in_turn(*runs[:2], rounds=7)
    assert "dependency-cycle" in (finding["code"] for finding in runs[1].output["findings"])
    yield row("`audit`, 1,000 repos with a cycle", audited / exported, "× their export", 1.5)


def _against_peers(folder, export, edges):
    workspace = peers.npm_workspace(folder / "npm", 1000)
    for name, make, budget in [("`turbo query`", peers.turbo, None), ("`nx graph`", peers.nx, 0.4)]:
        if peer := make(workspace, edges):
            ours, theirs = in_turn(export, peer, rounds=7)
            yield row("the same", ours / theirs, f"× {name}", budget)
