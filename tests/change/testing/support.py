"""Small libraries and dependants. The registry has `lib` 1.0.0, with `greet` and `old`."""

import json
import sys
from pathlib import Path

BACKEND = Path(__file__).with_name("backend.py").read_text(encoding="utf-8")

PY_LIB = "def greet():\n    return 'hello'\n\n\ndef old():\n    return 1\n"
PY_LIB_WITHOUT_OLD = "def greet():\n    return 'hello'\n"
PY_USES_GREET = "import lib\n\n\ndef test_greet():\n    assert lib.greet() == 'hello'\n"
PY_USES_OLD = PY_USES_GREET + "\n\ndef test_old():\n    assert lib.old() == 1\n"
PY_MID = "from lib import old\n\n\ndef value():\n    return old()\n"
PY_USES_MID = "import mid\n\n\ndef test_value():\n    assert mid.value() == 1\n"

JS_LIB = "exports.greet = () => 'hello'\nexports.old = () => 1\n"
JS_LIB_WITHOUT_OLD = "exports.greet = () => 'hello'\n"
JS_MID = "exports.value = () => require('lib').old()\n"


def python_repo(tree, name, files, requires=(), *, version="1.0.0", toml="", **settings):
    """Make a committed package whose code is in `src/`. `settings` are its `test.*` settings."""
    tree.write(
        f"{name}/pyproject.toml",
        f'[project]\nname = "{name}"\nversion = "{version}"\n'
        f'requires-python = ">={sys.version_info.major}.{sys.version_info.minor}"\n'
        f"dependencies = {json.dumps(list(requires))}\n\n"
        '[dependency-groups]\ntests = ["pytest"]\n\n'
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n\n' + toml,
    )
    return plain_repo(tree, name, {"backend.py": BACKEND, **files}, **settings)


def python_lib(tree, **options):
    return python_repo(tree, "lib", {"src/lib/__init__.py": PY_LIB}, **options)


def python_app(tree, name="app", test=PY_USES_OLD, requires=("lib",), files=None, **options):
    """Make a dependant with only a requirements file, which is the quickest to install."""
    listed = "".join(f"{each}\n" for each in (*requires, "pytest"))
    files = {"requirements.txt": listed, "test_app.py": test, **(files or {})}
    return plain_repo(tree, name, files, **options)


def npm_repo(tree, name, files, *, settings=None, **manifest):
    manifest = {"name": name, "version": "1.0.0", **manifest}
    files = {"package.json": manifest, ".gitignore": "node_modules\ndist\n", **files}
    return plain_repo(tree, name, files, **(settings or {}))


def npm_app(tree, name="app", call="require('lib').old()", files=None, **manifest):
    """Make a dependant whose one test evaluates `call`."""
    test = f"require('node:test')('calls it', async () => {{ {call} }})\n"
    manifest = {"dependencies": {"lib": "^1.0.0"}, "scripts": {"test": "node test.js"}} | manifest
    return npm_repo(tree, name, {"test.js": test, **(files or {})}, **manifest)


def plain_repo(tree, name, files, **settings):
    """Make a committed repo. It is adopted only if it has settings."""
    for path, content in files.items():
        tree.write(f"{name}/{path}", content)
    if settings:
        tree.repo(name, config={"test": settings})
    tree.commit(name)
    return tree / name


def run_test(tree, *arguments, at="lib", code=None, **options):
    """Run `wsctl test`, and return each repo's result by its name."""
    outcome = tree.run(at, "test", "--yes", "--json", *arguments, **options)
    assert "results" in outcome.json, outcome
    assert outcome.code == (0 if outcome.json["ok"] else 1), outcome
    assert code in (None, outcome.code), outcome
    return {result["repo"]: result for result in outcome.json["results"]}


def assert_verdicts(results, **expected):
    """Compare the verdicts, and show the reasons and logs if they differ."""
    found = {name: result["verdict"] for name, result in results.items()}
    wrong = [result for name, result in results.items() if found[name] != expected.get(name)]
    logs = [Path(result["log"]).read_text()[-2500:] for result in wrong if result["log"]]
    assert found == expected, "\n".join([*map(str, wrong), *logs])
