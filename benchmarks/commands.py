"""Time `exec` against xargs."""

from benchmarks import trees
from benchmarks.measure import Run, in_turn, row, wsctl

COUNT = 200


def rows(folder):
    root = trees.with_git_and_settings(trees.repos(folder / "exec", COUNT))
    ours = wsctl(
        root,
        "exec --all -j 2 --json -- true",
        expect=lambda o: [each["status"] for each in o["results"]] == ["ok"] * COUNT,
    )
    names = "\n".join(trees.providers(COUNT)).encode()
    xargs = Run(["xargs", "-P", "2", "-n", "1", "true"], root, stdin=names)
    export = wsctl(root, "graph export --format json", expect=lambda o: len(o["nodes"]) == COUNT)
    seconds, spawning, exporting = in_turn(ours, xargs, export, rounds=7)
    work = f"`exec -j 2 -- true`, {COUNT} repos"
    yield row(f"{work}, less one export", (seconds - exporting) / spawning, "× `xargs -P 2`", 3)
