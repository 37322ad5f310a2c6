"""Find every error code that the source can raise, with its exit code."""

import ast
from pathlib import Path

import workspace_tool
from workspace_tool.audit.rules import RULES
from workspace_tool.runtime.direct.outcomes import OUTCOMES
from workspace_tool.runtime.goals.state.transitions import REFUSALS

PROJECT = Path(__file__).parent.parent
SOURCE_FOLDERS = ("workspace_tool", "graph", "manifests")
EXIT_CODES = {
    name: cls.exit_code
    for name in workspace_tool.__all__
    if hasattr(cls := getattr(workspace_tool, name), "exit_code")
}

# Findings that some command raises as an error. No call spells these codes out, so they are
# listed here, and `tests/conftest.py` fails any test that raises an error that is not promised.
RAISED_FINDINGS = {
    "BadInput": ["config-invalid", "manifest-invalid", "package-invalid", "policy-invalid"],
    "Refused": [
        "config-invalid",
        "declaration-self",
        "identity-invalid",
        "manifest-invalid",
        "mutual-required",
        "requests-invalid",
        "target-undeclared",
    ],
}


def error_codes():
    """Yield pairs of an error code and its exit code."""
    files = (file for folder in SOURCE_FOLDERS for file in (PROJECT / folder).rglob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    for call in calls:
        match call:
            case ast.Call(ast.Name(name), [ast.Constant(code), *_]) if name in EXIT_CODES:
                yield code, EXIT_CODES[name]
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        yield from _templated_codes(function, calls)
    yield from ((code, EXIT_CODES["Refused"]) for code, *_ in REFUSALS.values())
    yield from ((code, info.error.exit_code) for code, info in OUTCOMES.items() if info.error)
    for name, codes in RAISED_FINDINGS.items():
        yield from ((code, EXIT_CODES[name]) for code in codes if code in RULES)


def _templated_codes(function, calls):
    """Expand a code such as `f"{what}-invalid"` with each value that callers pass for `what`."""
    for node in ast.walk(function):
        match node:
            case ast.Call(
                ast.Name(name),
                [ast.JoinedStr([ast.FormattedValue(ast.Name(parameter)), ast.Constant(end)]), *_],
            ) if name in EXIT_CODES:
                for value in _argument_values(function, parameter, calls):
                    yield value + end, EXIT_CODES[name]


def _argument_values(function, parameter, calls):
    names = [argument.arg for argument in function.args.args]
    defaults = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
    for call in calls:
        if getattr(call.func, "id", getattr(call.func, "attr", None)) == function.name:
            keywords = {keyword.arg: keyword.value for keyword in call.keywords}
            passed = defaults | dict(zip(names, call.args, strict=False)) | keywords
            yield ast.literal_eval(passed[parameter])
