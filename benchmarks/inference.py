"""Time `--infer` on 1,000 repos, with and without 100,000 ignored files."""

from benchmarks import trees
from benchmarks.measure import in_turn, row, wsctl

_IGNORED = "node_modules/\n*.log\n/cache/\n"


def _package_file(number, name, needs):
    """Return a package file with 20 outside requirements. The repos take turns in four formats."""
    names = [f"outside{(number + step) % 300}" for step in range(20)] + needs
    if number % 4 == 0:
        return "package.json", {"name": name, "dependencies": dict.fromkeys(names, "^1.0.0")}
    if number % 4 == 1:
        listed = "".join(f'  "{other}>=1.0",\n' for other in names)
        return "pyproject.toml", f'[project]\nname = "{name}"\ndependencies = [\n{listed}]\n'
    if number % 4 == 2:
        listed = "".join(f'{other} = "1"\n' for other in names)
        return "Cargo.toml", f'[package]\nname = "{name}"\n\n[dependencies]\n{listed}'
    listed = "".join(f"\texample.test/{other} v1.0.0\n" for other in names)
    return "go.mod", f"module example.test/{name}\n\nrequire (\n{listed})\n"


def package_tree(root):
    """Write the tree, and return it with the number of dependencies that its files state."""
    trees.with_settings(trees.repos(root, 1000))
    count = 0
    for number in range(1000):
        needs = [f"r{other}" for other in range(number - 4, -1, -4)[:4]]
        file, content = _package_file(number, f"r{number}", needs)
        trees.write(root / f"r{number}" / file, content)
        trees.write(root / f"r{number}/.gitignore", _IGNORED)
        trees.write(root / f"r{number}/.git/config", "")
        trees.write(root / f"r{number}/src/main.txt", "")
        count += len(needs)
    return root, count


def export_inferred(root, count):
    arguments = "graph export --format json --infer"
    return wsctl(root, arguments, expect=lambda o: sum(e["inferred"] for e in o["edges"]) == count)


def rows(folder):
    clean, count = package_tree(folder / "clean")
    littered, _ = package_tree(folder / "littered")
    for number in range(100_000):
        ignored = "node_modules" if number % 2 else "cache"
        trees.write(littered / f"r0/{ignored}/p{number // 100}/{number}.js", "")

    plain = wsctl(clean, "graph export --format json", expect=lambda o: len(o["nodes"]) == 1000)
    inferring = export_inferred(clean, count), export_inferred(littered, count)
    exported, inferred, with_ignored = in_turn(plain, *inferring, rounds=7)
    yield row("`graph export --infer`, 1,000 repos", inferred / exported, "× a plain export", 3)
    yield row("with 100,000 ignored files in one repo", with_ignored / inferred, "× without", 1.1)
