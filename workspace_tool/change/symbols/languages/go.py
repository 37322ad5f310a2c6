"""Go."""

import re
from collections import Counter
from collections.abc import Mapping

import tree_sitter_go
from tree_sitter import Node

from workspace_tool.change.symbols.files import Files, folders_above
from workspace_tool.change.symbols.language import EntryPoint, Language, Place
from workspace_tool.change.symbols.outline import (
    ELEMENT,
    IMPORT,
    LIST_OF,
    WILDCARD,
    Definition,
    Outline,
    Parameter,
    Role,
    Visibility,
    ability,
)
from workspace_tool.change.symbols.reader import (
    Reader,
    Scope,
    Visit,
    child,
    first,
    has_token,
    line_of,
    parts,
    read_rewording,
)

_MODULE_LINE = re.compile(r'^\s*module\s*\(?\s*"?([^\s"]+)', re.MULTILINE)
_MAJOR_VERSION = re.compile(r"[/.]v\d+(?=/|$)")
_TYPE_NAME = re.compile(r"(?:\w+\.)?(\w+)")
_NOT_IMPORTABLE = {"testdata", "vendor"}
_REWORDINGS = {rb"\bnew\(": b"append("}  # In the grammar, `new` takes only a type.


class _GoReader(Reader):
    layout_query = """
        (comment) @comment
        [(interpreted_string_literal) (raw_string_literal) (rune_literal)] @literal
    """

    def visit_package_clause(self, node: Node, scope: Scope) -> None:
        self.outline.package = self.text(first(parts(node)))

    def visit_import_spec(self, node: Node, scope: Scope) -> None:
        package = self.refer(self.step(IMPORT, self.text(child(node, "path"))[1:-1]), node)
        name = self.text(child(node, "name"))
        if name:
            self.declare(scope, WILDCARD if name == "." else name, node, "alias", package, "file")
        elif package is not None:
            self.outline.unnamed_imports.append(package)

    # Declarations.

    def visit_function_declaration(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name")
        receiver = first(parts(child(node, "receiver")))
        inner = scope.inner()
        definition = Definition("", "function", line_of(name or node))
        if name is not None:
            owner = self._type_name(child(receiver, "type")) + "." if receiver else scope.prefix
            definition.name = (owner or "") + self.text(name)
            definition.visibility = _visibility(self.text(name))
            if scope.prefix is not None:
                self.add(definition)
        yield from self._read_parameters(child(node, "type_parameters"), inner)
        yield from self._read_parameters(child(node, "receiver"), inner)
        parameters, result = child(node, "parameters"), child(node, "result")
        yield from self._read_parameters(parameters, inner)
        if result is not None and result.type == "parameter_list":
            definition.target = yield from self._read_parameters(result, inner)
            results = [each.text for each in self._parameter_types(result)]
        else:
            definition.target = self.instance((yield result, inner))
            results = [self.digest(result)] if result else []
        definition.positional = self._parameter_types(parameters)
        definition.contract = ",".join([self.digest(child(node, "type_parameters")), *results])
        if receiver is not None and "*" not in self.text(child(receiver, "type")):
            definition.named.append(ability("can be called on a value"))
        if name is not None:
            definition.body = self.digest(parameters, child(node, "body"))
        yield child(node, "body"), inner
        return None

    visit_method_declaration = visit_method_elem = visit_function_declaration
    visit_func_literal = visit_function_type = visit_function_declaration

    def _read_parameters(self, parameters: Node | None, inner: Scope) -> Visit:
        """Bind the names, and evaluate to the first parameter."""
        values = []
        for parameter in parts(parameters):
            value = self.instance((yield child(parameter, "type"), inner.parent or inner))
            if parameter.type == "variadic_parameter_declaration":
                value = self.step(value, LIST_OF)
            values.append(value)
            for name in parameter.children_by_field_name("name"):
                self.bind(inner, name, value)
        return values[0] if values else None

    def _parameter_types(self, parameters: Node | None) -> list[Parameter]:
        # Even a new variadic parameter breaks code that passes the function as a value.
        return [
            Parameter(self.digest(child(each, "type")), is_variadic=has_token(each, "..."))
            for each in parts(parameters)
            for _ in parts(each, "identifier") or [each]
        ]

    def _type_name(self, node: Node | None) -> str:
        match = _TYPE_NAME.search(self.text(node))
        return match[1] if match else ""

    def visit_type_spec(self, node: Node, scope: Scope) -> Visit:
        name_node, body = child(node, "name") or node, child(node, "type") or node
        name = self.text(name_node)
        if scope.prefix is None:
            self.bind(scope, name_node, self.path_to(f"{name}@{node.start_byte}"))
            name = f"{name}@{node.start_byte}"
        visibility = "hidden" if scope.prefix is None else _visibility(name)
        definition = self.add(Definition(name, "type", line_of(name_node), visibility))
        definition.contract = body.type + self.digest(child(node, "type_parameters"))
        inner = scope.inner(f"{name}.")
        yield from self._read_parameters(child(node, "type_parameters"), inner)
        if body.type == "struct_type":
            yield from self._read_fields(first(parts(body)), definition, inner)
        elif body.type == "interface_type":
            for element in parts(body):
                embedded = yield element, inner
                definition.bases += [] if embedded is None else [embedded]
                # Whoever implements an interface depends on every method of it.
                types = [child(element, "result")] if child(element, "name") else [element]
                texts = [each.text for each in self._parameter_types(child(element, "parameters"))]
                text = self.text(child(element, "name")) + "".join(texts) + self.digest(*types)
                definition.named.append(Parameter(text))
        else:
            yield body, inner
            definition.contract += self.digest(body)
        return None

    def _read_fields(self, fields: Node | None, struct: Definition, inner: Scope) -> Visit:
        for field in parts(fields, "field_declaration"):
            type_node = child(field, "type")
            declared = yield type_node, inner.inner()
            names = [self.text(name) for name in parts(field, "field_identifier")]
            if not names:
                names = [self._type_name(type_node)]
                struct.bases += [] if declared is None else [declared]
            for name in names:
                value = self.instance(declared)
                definition = self.declare(inner, name, field, "value", value, _visibility(name))
                definition.contract = self.digest(type_node)
                definition.body = self.digest(child(field, "tag"))
        return None

    def visit_type_alias(self, node: Node, scope: Scope) -> Visit:
        name = self.text(child(node, "name"))
        target = yield child(node, "type"), scope
        role: Role = "alias" if self.is_path(target) else "value"
        definition = self.declare(scope, name, node, role, target, _visibility(name))
        definition.hints = self.digest(child(node, "type"))
        return None

    def visit_const_declaration(self, node: Node, scope: Scope) -> Visit:
        """A constant without a value repeats the one before, with the next `iota`."""
        model = node
        for index, spec in enumerate(parts(node, "const_spec")):
            start = len(self.outline.definitions)
            yield from self.visit_var_spec(spec, scope)
            model = spec if child(spec, "value") else model
            for definition in self.outline.definitions[start:]:
                value = child(model, "value")
                definition.contract = self.digest(child(model, "type"))
                definition.body = self.digest(value) + str(index) * ("iota" in self.text(value))
                if model != spec and child(model, "type") is not None:
                    definition.target = self.outline.definitions[start - 1].target
        return None

    def visit_var_spec(self, node: Node, scope: Scope) -> Visit:
        declared = self.instance((yield child(node, "type"), scope))
        values = []
        for value in parts(child(node, "value")):
            values.append((yield value, scope.inner()))
        for index, name_node in enumerate(parts(node, "identifier")):
            name = self.text(name_node)
            step = values[index] if declared is None and index < len(values) else declared
            definition = self.declare(scope, name, name_node, "value", step, _visibility(name))
            if scope.prefix is not None:
                definition.contract = self.digest(child(node, "type"))
                definition.body = self.digest(child(node, "value"))
        return None

    def visit_short_var_declaration(self, node: Node, scope: Scope) -> Visit:
        values = []
        for value in parts(child(node, "right")):
            values.append((yield value, scope))
        for index, name in enumerate(parts(child(node, "left"))):
            self.bind(scope, name, values[index] if index < len(values) else None)
        return None

    def visit_range_clause(self, node: Node, scope: Scope) -> Visit:
        element = self.step((yield child(node, "right"), scope), ELEMENT)
        for index, name in enumerate(parts(child(node, "left"), "identifier")):
            self.bind(scope, name, element if index == 1 else None)
        return None

    def visit_receive_statement(self, node: Node, scope: Scope) -> Visit:
        value = yield child(node, "right"), scope
        self.bind(scope, first(parts(child(node, "left"), "identifier")), value)
        return None

    def visit_type_switch_statement(self, node: Node, scope: Scope) -> Visit:
        outer = scope.inner()
        alias = child(node, "alias")
        for part in parts(node):
            if part.type not in ("type_case", "default_case"):
                yield (None if part == alias else part), outer
                continue
            inner = outer.inner()
            types = [each for each in part.children_by_field_name("type") if each.is_named]
            step = None
            for each in types:
                step = yield each, outer
            self.bind(inner, first(parts(alias)), self.instance(step) if len(types) == 1 else None)
            yield from self.children(part, inner, *types)
        return None

    visit_block = visit_if_statement = visit_for_statement = Reader.block
    visit_expression_switch_statement = visit_expression_case = Reader.block
    visit_communication_case = Reader.block

    # Expressions and types.

    visit_identifier = visit_type_identifier = visit_package_identifier = Reader.identifier

    def visit_selector_expression(self, node: Node, scope: Scope) -> Visit:
        return self.member((yield child(node, "operand"), scope), child(node, "field"))

    def visit_qualified_type(self, node: Node, scope: Scope) -> Visit:
        return self.member((yield child(node, "package"), scope), child(node, "name"))

    def visit_call_expression(self, node: Node, scope: Scope) -> Visit:
        function, arguments = child(node, "function"), child(node, "arguments")
        callee = yield function, scope
        yield child(node, "type_arguments"), scope
        values = []
        for argument in parts(arguments):
            values.append((yield argument, scope))
        is_builtin = function is not None and function.type == "identifier"
        if is_builtin and values and self.text(function) in ("new", "make", "append"):
            return self.instance(values[0])
        return self.call(callee)

    def visit_composite_literal(self, node: Node, scope: Scope) -> Visit:
        type_node = child(node, "type")
        value = self.instance((yield type_node, scope))
        has_fields = type_node is not None and type_node.type != "map_type"
        stack = [(child(node, "body"), value, has_fields)]
        while stack:
            literal, owner, has_fields = stack.pop()
            for element in parts(literal):
                key = first(parts(child(element, "key")))
                if has_fields and key is not None and key.type == "identifier":
                    self.member(owner, key)
                else:
                    yield key, scope
                inner = first(parts(child(element, "value") or element))
                if inner is not None and inner.type == "literal_value":
                    stack.append((inner, self.step(owner, ELEMENT), True))
                else:
                    yield inner, scope
        return value

    def visit_slice_type(self, node: Node, scope: Scope) -> Visit:
        element = child(node, "element") or child(node, "value")
        yield from self.children(node, scope, element)
        return self.step((yield element, scope), LIST_OF)

    visit_array_type = visit_implicit_length_array_type = visit_map_type = visit_slice_type

    def visit_index_expression(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "index"), scope
        return self.step((yield child(node, "operand"), scope), ELEMENT)

    def visit_type_assertion_expression(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "operand"), scope
        return self.instance((yield child(node, "type"), scope))

    visit_type_conversion_expression = visit_type_assertion_expression

    def visit_interface_type(self, node: Node, scope: Scope) -> Visit:
        return self.block(node, scope)  # It has no name, so its methods define nothing.

    visit_pointer_type = visit_generic_type = visit_parenthesized_type = Reader.first_known
    visit_parenthesized_expression = visit_unary_expression = Reader.first_known
    visit_type_elem = visit_channel_type = Reader.first_known


def _visibility(name: str) -> Visibility:
    return "public" if name[:1].isupper() else "hidden"


class _GoLayout:
    """A package's key is its import path without the major version, which a release may raise."""

    def __init__(self, files: Files, outlines: Mapping[str, Outline]) -> None:
        module_paths = {}
        for path, content in files.read(files.named("go.mod")):
            match = _MODULE_LINE.search((content or b"").decode("utf-8-sig", errors="replace"))
            if match:
                module_paths[folders_above(path)[0]] = match[1]
        self._import_paths: dict[str, str] = {}
        self._modules = {}
        # A repo may keep two major versions side by side, and then their keys must differ.
        versions = Counter(_MAJOR_VERSION.sub("", each, count=1) for each in module_paths.values())
        for path, outline in outlines.items():
            folders = folders_above(path)
            root = next((folder for folder in folders if folder in module_paths), "")
            below = folders[0].removeprefix(root).lstrip("/")
            import_path = "/".join(filter(None, [module_paths.get(root, "."), below]))
            key = import_path
            unversioned, is_versioned = _MAJOR_VERSION.subn("", module_paths.get(root, ""), count=1)
            if is_versioned and versions[unversioned] == 1:
                key = _MAJOR_VERSION.sub("", import_path, count=1)
            if outline.package == "main" or outline.package.endswith("_test"):
                key += f" {outline.package}"
            else:
                self._import_paths[key] = import_path
            self._modules[path] = key

    def module_of(self, path: str) -> str:
        return self._modules[path]

    def find_own(self, path: str, imported: str) -> list[Place]:
        return self.find_exported(imported)

    def external_name(self, path: str, imported: str) -> str:
        return imported

    def find_exported(self, imported: str) -> list[Place]:
        keys = [imported, _MAJOR_VERSION.sub("", imported, count=1)]
        return [Place(key) for key in keys if key in self._import_paths][:1]

    def entry_points(self) -> list[EntryPoint]:
        return [
            EntryPoint(import_path, [Place(key)])
            for key, import_path in self._import_paths.items()
            if "internal" not in key.split("/")
        ]

    def qualified_name(self, place: Place) -> str:
        import_path = self._import_paths.get(place.module, place.module)
        return ".".join(filter(None, [import_path, place.name]))


def _read(source: bytes) -> Outline:
    return _GoReader(source, tree_sitter_go.language).read()


def _is_importable(path: str) -> bool:
    names = path.split("/")
    is_ignored = any(name.startswith(("_", ".")) or name in _NOT_IMPORTABLE for name in names)
    return not is_ignored and not path.endswith("_test.go")


LANGUAGE = Language(
    name="go",
    suffixes=(".go",),
    related_suffixes=(".templ",),
    package_files=("go.mod",),
    read=lambda source, _: read_rewording(_read, source, _REWORDINGS),
    is_importable=_is_importable,
    layout=_GoLayout,
    needs_package_file=True,
    vendor_folder="vendor",
)
