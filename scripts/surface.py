"""List all that programs may rely on. `make docs` adds what is new to the list of promises."""

import ast
import inspect
import typing
from pathlib import Path

import msgspec.inspect as shapes

import workspace_tool
from workspace_tool.audit.rules import RULES
from workspace_tool.cli.app import every_command
from workspace_tool.hosts.mcp.toolbox import EVERY_TOOL
from workspace_tool.overview.schemas import FORMATS

PROJECT = Path(__file__).parent.parent
PROMISES = PROJECT / "tests" / "promises" / "surface.txt"


def surface():
    """One line for each promise."""
    findings = (f"finding {code}" for code in RULES)
    formats = (line for name, shape in FORMATS.items() for line in _keys(f"format {name}", shape))
    return {*_commands(), *_errors(), *findings, *formats, *_tools(), *_python()}


def _commands():
    yield from _keys("json findings", workspace_tool.Finding)
    for name, command in every_command():
        for position, parameter in enumerate(command.params):
            is_option = parameter.param_type_name == "option"
            choices = getattr(parameter.type, "choices", ())
            for spelling in parameter.opts + parameter.secondary_opts if is_option else [position]:
                need = "required" if parameter.required else "optional"
                yield f"command {name}: {spelling} {need}"
                yield from (f"command {name}: {spelling} = {choice}" for choice in choices)
        for result in _results(inspect.signature(command.spec.run).return_annotation):
            yield from _keys(f"json {name}", result)


def _results(annotation):
    """The structs that a function returns or yields."""
    if inspect.isclass(annotation) and hasattr(annotation, "__struct_fields__"):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _results(argument)


def _keys(prefix, shape):
    return (f"{prefix}: {key}" for key in _leaves(shapes.type_info(shape), "", ()))


def _leaves(info, path, above):
    """The path to each key in a type, through lists, tables and unions."""
    if hasattr(info, "fields") and info.cls not in above:
        for field in info.fields:
            yield f"{path}.{field.encode_name}"
            if field.name != "findings":  # They are the same everywhere, and listed once.
                yield from _leaves(field.type, f"{path}.{field.encode_name}", (*above, info.cls))
    inner = (getattr(info, name, None) for name in ("item_type", "value_type", "type"))
    for part in (*filter(None, inner), *getattr(info, "types", ())):
        yield from _leaves(part, path, above)


def _errors():
    """Each error code that the source spells out, with its exit code."""
    classes = {name: getattr(workspace_tool, name) for name in workspace_tool.__all__}
    for folder in ("workspace_tool", "graph", "manifests"):
        for file in (PROJECT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                match node:
                    case ast.Call(ast.Name(name), [ast.Constant(code), *_]) if name in classes:
                        if exit_code := getattr(classes[name], "exit_code", None):
                            yield f"error {code}: exit {exit_code}"


def _tools():
    for name, tool in EVERY_TOOL.items():
        yield f"tool {name}"
        for argument, schema in tool.schema["properties"].items():
            need = "required" if argument in tool.schema.get("required", ()) else "optional"
            yield f"tool {name}: {argument} {need}"
            yield from (f"tool {name}: {argument} = {word}" for word in schema.get("enum", ()))


def _python():
    classes = {name: getattr(workspace_tool, name) for name in workspace_tool.__all__}
    for name, cls in classes.items():
        yield f"python {name}"
        members = {key: value for key, value in vars(cls).items() if not key.startswith("_")}
        for key in members:
            yield f"python {name}.{key}"
            if inspect.isroutine(method := getattr(cls, key)):
                yield from _parameters(f"python {name}.{key}", method)


def _parameters(prefix, method):
    parameters = [p for p in inspect.signature(method).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        need = "required" if parameter.default is parameter.empty else "optional"
        yield f"{prefix}: {parameter.name} {place} {need}"


def promised():
    return set(PROMISES.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    PROMISES.write_text("\n".join(sorted(promised() | surface())) + "\n", encoding="utf-8")
