"""On random graphs, `affected` and `exec` agree with brute force that shares no code with them."""

import itertools
import random

import pytest

from tests.change.support import posix_only

pytestmark = pytest.mark.slow

NAMES = "abcdefg"
SERVICE_FILES = {"x": "x/file", "y": "y/file", "untied": "other"}


def random_tree(tree, rng):
    """Write a tree, and return its (consumer, provider, service) triples."""
    pairs = rng.sample(list(itertools.permutations(NAMES, 2)), rng.randint(4, 12))
    uses = [(*pair, rng.choice(["x", "x", "y", "untied", ""])) for pair in pairs]
    tied = [{"service": name, "paths": [f"/{name}/"]} for name in "xy"]
    manifests = {n: {"repository": {"id": n}, "consumes": [], "provides": [*tied]} for n in NAMES}
    for consumer, provider, service in uses:
        if rng.random() < 0.5:
            manifests[consumer]["consumes"].append({"provider": provider, "service": service})
        else:
            manifests[provider]["provides"].append({"consumer": consumer, "service": service})
    for name, manifest in manifests.items():
        tree.write(f"{name}/.prd_plugin/services.json", manifest)
    return uses


@pytest.mark.parametrize("seed", range(12))
def test_affected_agrees_with_a_fixed_point(tree, seed):
    rng = random.Random(seed)
    uses = random_tree(tree, rng)
    tree.commit(".")
    touched = {name: rng.choice(list(SERVICE_FILES)) for name in rng.sample(NAMES, 2)}
    for name, service in touched.items():
        tree.write(f"{name}/{SERVICE_FILES[service]}", "new\n")

    expected = {c: 1 for c, p, s in uses if p in touched and s in (touched[p], "untied", "")}
    for distance in range(1, len(NAMES)):
        further = [c for c, p, _ in uses if expected.get(p) == distance]
        expected = dict.fromkeys(further, distance + 1) | expected

    found = tree.json(".", "graph", "affected", "--since", "HEAD")["affected"]
    assert {repo["id"]: repo["distance"] for repo in found} == expected
    for repo in found:
        assert (repo["id"], repo["via"]) in [use[:2] for use in uses]
        is_direct = repo["distance"] == 1 and repo["via"] in touched
        assert is_direct or expected[repo["via"]] == repo["distance"] - 1


@posix_only
@pytest.mark.parametrize("seed", range(25))
def test_exec_starts_a_repo_only_after_all_that_precede_it(tree, seed):
    rng = random.Random(seed)
    needs = {use[:2] for use in random_tree(tree, rng)}
    for middle, start, end in itertools.product(NAMES, repeat=3):
        if {(start, middle), (middle, end)} <= needs:
            needs.add((start, end))
    chosen, failing = rng.sample(NAMES, 5), rng.choice(NAMES)
    before = {
        (first, then)
        for first, then in itertools.permutations(chosen, 2)
        if (then, first) in needs and ((first, then) not in needs or first < then)
    }

    log = 'n=${PWD##*/}; echo "+$n" >>../log; sleep 0.01; echo "-$n" >>../log; [ $n != "$0" ]'
    only = [f"--only={name}" for name in chosen]
    outcome = tree.run(
        ".", "exec", "--json", "-j4", "--keep-going", *only, "--", "sh", "-c", log, failing
    )

    skipped = {then for first, then in before if first == failing}
    expected = {
        n: "skipped" if n in skipped else "failed" if n == failing else "ok" for n in chosen
    }
    assert {each["repo"]: each["status"] for each in outcome.json["results"]} == expected
    events = (tree / "log").read_text().split()
    assert sorted(events) == sorted(sign + n for sign in "+-" for n in set(chosen) - skipped)
    for first, then in before:
        assert then in skipped or events.index(f"-{first}") < events.index(f"+{then}")
