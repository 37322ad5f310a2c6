"""Each command that a message or a page of the docs suggests exists, and has those options."""

import ast
import re

from tests.support import PROJECT
from workspace_tool.cli.app import every_command

PACKAGES = ("workspace_tool", "graph/wsctl_graph", "manifests/wsctl_manifests")
SUGGESTION = re.compile(r"(?:`|^\$? ?|: )wsctl((?: [^\s`]+)+)", re.MULTILINE)
SHARED = {"--help", "--version", "--debug"}


def texts():
    """Yield each page, and each string in the source. `X` stands for an interpolated value."""
    pages = {*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")}
    for path in pages - {PROJECT / "docs/architecture.md"}:  # It invents one, as an example.
        text = path.read_text(encoding="utf-8")
        yield from ((path, code) for code in re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL))
    for path in (path for package in PACKAGES for path in (PROJECT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "wsctl":
                words = [
                    word.value if isinstance(word, ast.Constant) else "X" for word in node.args
                ]
                yield path, f"`wsctl {' '.join(words)}`"
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "X" for p in parts)
            yield from ((path, code) for code in re.findall(r"`[^`]*`", text))


def problem_with(words, options):
    """Return the first word that is not a command or an option."""
    words = words[2:] if words[0] == "-C" else words
    name = next((n for n in (" ".join(words[:2]), *words[:1]) if n in options), None)
    if name is None:
        named = [word for word in words[:2] if re.fullmatch("[a-z-]+", word) and word not in SHARED]
        is_prefix = any(f"{known} ".startswith(" ".join([*named, ""])) for known in options)
        return None if is_prefix else " ".join(named)
    own = re.split(r" (?:--|#|\|) ", " ".join(words))[0]
    flags = re.findall(r"(?<= )--[a-z-]+(?![\w-])", own)
    return next((flag for flag in flags if flag not in options[name] | SHARED), None)


def test_every_suggested_command_exists():
    options = {
        name: {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
        for name, command in every_command()
    }
    suggested = [(path.name, s) for path, text in texts() for s in SUGGESTION.findall(text)]
    assert len(suggested) > 500
    assert problem_with(["agents", "enable", "X"], options) == "agents enable"
    assert problem_with(["audit", "--repair"], options) == "--repair"
    assert [(file, s) for file, s in suggested if problem_with(s.split(), options)] == []
