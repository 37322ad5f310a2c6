"""List everything that programs may rely on. `make docs` adds new lines to `surface.txt`."""

import ast
import functools
import importlib
import inspect
import re
import typing

import msgspec
import msgspec.inspect as shapes
import networkx

import workspace_tool
from scripts.error_codes import PROJECT, SOURCE_FOLDERS, error_codes
from workspace_tool.audit.rules import RULES
from workspace_tool.cli.app import every_command
from workspace_tool.core.config import known_settings
from workspace_tool.mcp_server.registry import EVERY_TOOL, REPOS_TOOL
from workspace_tool.reports.schemas import FORMATS
from wsctl_graph.model import Edge, Node

PROMISES = PROJECT / "tests" / "promises" / "surface.txt"
_API = "workspace_tool.api."
_ERROR = workspace_tool.BadInput("usage", "An example.")


def surface():
    """Return one line for each promise."""
    lines = {
        *_commands(),
        *(f"error {code}: exit {exit_code}" for code, exit_code in error_codes()),
        *(f"finding {code}" for code in RULES),
        *(line for name, shape in FORMATS.items() for line in _keys(f"format {name}", shape)),
        *(f"setting {'.'.join(setting.keys)}" for setting in known_settings()),
        *_variables(),
        *_tools(),
        *_python(),
        *_graph_attributes(),
    }
    # An argument that has become optional still serves the callers that were required to pass it.
    relaxed = {re.sub(" optional$", " required", line) for line in lines}
    return lines | (relaxed & promised())


def promised():
    return set(PROMISES.read_text(encoding="utf-8").splitlines())


def _commands():
    yield from _keys("json findings", workspace_tool.Finding)
    yield from (f"json error: .{key}" for key in _ERROR.as_json()["error"])
    for name, command in every_command():
        for position, parameter in enumerate(command.params):
            is_option = parameter.param_type_name == "option"
            choices = getattr(parameter.type, "choices", ())
            for spelling in parameter.opts + parameter.secondary_opts if is_option else [position]:
                need = "required" if parameter.required else "optional"
                yield f"command {name}: {spelling} {need}"
                yield from (f"command {name}: {spelling} = {choice}" for choice in choices)
        for result in filter(_is_struct, _classes_in(_return_type(command.spec.run))):
            yield from _keys(f"json {name}", result)


def _variables():
    for folder in SOURCE_FOLDERS:
        for file in (PROJECT / folder).rglob("*.py"):
            names = re.findall(r'"((?:WSCTL|PRD)_[A-Z_]+)"', file.read_text(encoding="utf-8"))
            yield from (f"variable {name}" for name in names)


def _tools():
    for tool in (*EVERY_TOOL.values(), REPOS_TOOL):
        yield f"tool {tool.name}"
        for argument, schema in tool.schema["properties"].items():
            need = "required" if argument in tool.schema.get("required", ()) else "optional"
            yield f"tool {tool.name}: {argument} {need}"
            yield from (f"tool {tool.name}: {argument} = {word}" for word in schema.get("enum", ()))


def _python():
    """List the exported classes, and the classes that their methods and properties return."""
    for name in workspace_tool.__all__:
        cls = getattr(workspace_tool, name)
        yield f"python {name}"
        if issubclass(cls, Exception):
            yield f"python {name}: extends {cls.__base__.__name__}"
            yield from (f"python {name}.{attribute}" for attribute in vars(_ERROR))
            yield from _parameters(f"python {name}()", cls.__init__)
        elif _is_struct(cls):
            yield from _parameters(f"python {name}()", cls)
        yield from _members(name, cls)


def _members(prefix, cls):
    for name in (name for name in vars(cls) if not name.startswith("_")):
        member, path = getattr(cls, name), f"{prefix}.{name}"
        yield f"python {path}"
        if inspect.isroutine(member):
            yield from _parameters(f"python {path}", member)
        elif not isinstance(member, property):
            continue
        for result in _classes_in(_return_type(getattr(member, "fget", member))):
            if result.__name__ in workspace_tool.__all__ and result.__module__.startswith(_API):
                yield f"python {path} -> {result.__name__}"
            elif result.__module__.startswith(_API):
                yield from _members(path, result)
            elif _is_struct(result):
                yield from (f"python {path} -> {key}" for key in _walk(result, _attributes))


def _parameters(prefix, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        need = "required" if parameter.default is parameter.empty else "optional"
        yield f"{prefix}: {parameter.name} {place} {need}"


def _graph_attributes():
    graph = workspace_tool.Tree.open(PROJECT / "fixtures" / "company").graph
    assert isinstance(graph, networkx.DiGraph)
    yield from (f"python Tree.graph: node {key}" for _, data in graph.nodes.data() for key in data)
    yield from (f"python Tree.graph: edge {key}" for *_, data in graph.edges.data() for key in data)
    # The list has these attributes under the name of the drawing that first exposed them.
    routes = msgspec.defstruct("Routes", [("nodes", list[Node]), ("edges", list[Edge])])
    yield from _keys("json destinations", msgspec.defstruct("Drawn", [("routes", routes)]))


def _return_type(function):
    """Evaluate a return annotation, with the names that are imported only for type checking."""
    return typing.get_type_hints(function, _names_for_type_checking(function.__module__))["return"]


@functools.cache
def _names_for_type_checking(module_name):
    module = importlib.import_module(module_name)
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            for statement in (s for s in node.body if isinstance(s, ast.ImportFrom)):
                source = _names_for_type_checking(statement.module)
                names |= {alias.name: source.get(alias.name) for alias in statement.names}
    return names


def _classes_in(annotation):
    if inspect.isclass(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes_in(argument)


def _is_struct(cls):
    return hasattr(cls, "__struct_fields__")


def _keys(prefix, shape):
    return (f"{prefix}: {key}" for key in _walk(shape, _json_keys))


def _json_keys(info):
    return [(field.encode_name, field.type) for field in info.fields]


def _attributes(info):
    """Return a struct's fields as Python sees them, with its public properties and methods."""
    fields = {field.name: field.type for field in info.fields}
    return [(name, fields.get(name)) for name in dir(info.cls) if not name.startswith("_")]


def _walk(shape, fields_of):
    """Yield the path to each field of a type, and each value that a `Literal` field can have."""

    def visit(info, path, above):
        if hasattr(info, "fields") and info.cls not in above:
            for name, inner in fields_of(info):
                yield f"{path}.{name}"
                if name != "findings":  # They are the same everywhere, and listed once.
                    yield from visit(inner, f"{path}.{name}", (*above, info.cls))
        if isinstance(info, shapes.LiteralType):
            yield from (f"{path} = {value}" for value in info.values if value != "")
        inner = (getattr(info, name, None) for name in ("item_type", "value_type", "type"))
        for part in (*filter(None, inner), *getattr(info, "types", ())):
            yield from visit(part, path, above)

    return visit(shapes.type_info(shape), "", ())


if __name__ == "__main__":
    PROMISES.write_text("\n".join(sorted(promised() | surface())) + "\n", encoding="utf-8")
