"""TypeScript. It is JavaScript with types, and shares its packages."""

from dataclasses import replace

import tree_sitter_typescript
from tree_sitter import Node

from workspace_tool.change.symbols.languages import javascript
from workspace_tool.change.symbols.languages.javascript import JavaScriptReader
from workspace_tool.change.symbols.outline import LIST_OF, Definition, Outline, Parameter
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

_SUFFIXES = (".ts", ".mts", ".cts", ".tsx")
_WRAPPERS = {"Promise", "Awaited", "Partial", "Required", "Readonly", "NonNullable", "Pick", "Omit"}
_COLLECTIONS = {"Array", "ReadonlyArray", "Set", "Iterable", "Map", "ReadonlyMap", "Record"}
_TYPE_IMPORT = rb"""import\(["'][^"'\n]+["']\)"""
_REWORDINGS = {
    rb"(?<=export )type(?=\s+\*)": b"",
    rb"(?<=import )defer(?= \*)": b"",
    rb"(?<=[<, ])(?:in out|in|out)(?= [A-Z]\w*(?:[,>]| =| extends))": b"",  # As in `<in out T>`.
    rb"""(?<=from )(["'][^"'\n]+["']) +(?:assert|with) *\{[^{}\n]*\}""": rb"\1",
    rb"(?<=\w<)(?=<\w)": b" ",  # `f<<T>(value: T) => T>()`
    rb"(?<=<)typeof " + _TYPE_IMPORT + rb"(?=>)": b"any",
    # `import("a").B` can be a type, but not part of a larger one.
    rb"(" + _TYPE_IMPORT + rb"[\w.]+)(?=\[\])": rb"Array<\1>",
    rb"(" + _TYPE_IMPORT + rb"[\w.]+)(?=<)": rb"Pick<\1, 0> & _",
}


class _TypeScriptReader(JavaScriptReader):
    def visit_program(self, node: Node, scope: Scope) -> Visit:
        self._is_script = not parts(node, "import_statement", "export_statement")
        return super().visit_program(node, scope)

    def read_parameter(self, node: Node, function: Definition, inner: Scope) -> Visit:
        pattern, default = child(node, "pattern") or node, child(node, "value")
        for decorator in parts(node, "decorator"):
            yield decorator, inner
        declared = self.instance((yield child(node, "type"), inner))
        yield default, inner
        if pattern.type == "this":
            return None
        is_variadic = pattern.type == "rest_pattern"
        is_optional = is_variadic or default is not None or node.type == "optional_parameter"
        if function.positional is not None:
            text = self.digest(child(node, "type")) if function.name else ""
            function.positional.append(Parameter(text, is_optional, is_variadic))
            function.takes.append(declared)
        if has_token(node, "accessibility_modifier", "readonly") and inner.parent is not None:
            field = self.declare_member(node, pattern, inner.parent)
            field.target, field.contract = declared, self.digest(child(node, "type"))
        value = self.untyped(node) if declared is None else declared
        return (yield from self.read_pattern(pattern, value, inner))

    def visit_interface_declaration(self, node: Node, scope: Scope) -> Visit:
        definition, inner = self._declare_type(node, scope)
        yield child(node, "type_parameters"), inner
        for supertype in parts(first(parts(node, "extends_type_clause"))):
            base = yield supertype, inner.inner()
            definition.bases += [] if base is None else [base]
            definition.named.append(Parameter(self.digest(supertype)))
        return (yield from self._read_type_members(child(node, "body"), definition, inner))

    def visit_type_alias_declaration(self, node: Node, scope: Scope) -> Visit:
        value = child(node, "value") or node
        is_plain = value.type in ("type_identifier", "nested_type_identifier")
        if is_plain and child(node, "type_parameters") is None:
            target = yield value, scope
            alias = self.declare(scope, self.text(child(node, "name")), node, "alias", target)
            alias.hints = self.digest(value)
            return None
        definition, inner = self._declare_type(node, scope)
        yield child(node, "type_parameters"), inner
        if value.type == "object_type":
            return (yield from self._read_type_members(value, definition, inner))
        definition.contract = self.digest(value)
        stack = [value]
        while stack:
            part = stack.pop()
            if part.type in ("intersection_type", "union_type"):
                stack += reversed(parts(part))
            else:
                base = yield part, inner.inner()
                definition.bases += [] if base is None else [base]
        return None

    def _declare_type(self, node: Node, scope: Scope) -> tuple[Definition, Scope]:
        name = child(node, "name") or node
        if scope.prefix is None:
            definition = self.add(
                Definition(f"@{node.start_byte}", "type", line_of(node), "hidden")
            )
            self.bind(scope, name, self.path_to(definition.name))
        else:
            definition = self.declare(scope, self.text(name), name, "type")
        definition.hints = self.digest(child(node, "type_parameters"))
        definition.positional = [
            Parameter("", is_optional=child(each, "value") is not None)
            for each in parts(child(node, "type_parameters"))
        ]
        this = self.path_to(definition.name)
        return definition, scope.inner(f"{definition.name}.", this=this, base=None)

    def _read_type_members(self, body: Node | None, definition: Definition, inner: Scope) -> Visit:
        for member in parts(body):
            name = child(member, "name")
            if name is None or member.type == "index_signature":
                definition.named.append(Parameter(self.digest(member)))
                yield member, inner.inner()
                continue
            # Whoever builds such an object must give each member that is not optional.
            if not has_token(member, "?"):
                definition.named.append(Parameter(self.text(name)))
            yield member, inner
        return None

    def visit_enum_declaration(self, node: Node, scope: Scope) -> Visit:
        _, inner = self._declare_type(node, scope)
        for member in parts(child(node, "body")):
            constant = self.declare_member(member, child(member, "name") or member, inner)
            constant.body = self.digest(child(member, "value"))
            yield child(member, "value"), inner
        return None

    def visit_internal_module(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name") or node
        if name.type == "string" and scope.prefix == "" and self._is_script:
            # The typings of a whole package may be wrapped in `declare module "name"`.
            return (yield from self.children(child(node, "body"), scope))
        if name.type != "identifier" or scope.prefix is None:
            return (yield from self.children(child(node, "body"), scope.inner()))
        prefix = self.declare(scope, self.text(name), name, "module").name + "."
        return (
            yield from self.children(child(node, "body"), scope.inner(prefix, namespace=prefix))
        )

    visit_module = visit_internal_module

    def visit_type_parameter(self, node: Node, scope: Scope) -> Visit:
        self.bind(scope, child(node, "name"))
        constraint = yield child(node, "constraint"), scope.inner()
        self.bind(scope, child(node, "name"), constraint)
        yield child(node, "value"), scope.inner()
        return None

    def visit_generic_type(self, node: Node, scope: Scope) -> Visit:
        raw = yield child(node, "name"), scope
        name, arguments = self.text(child(node, "name")), child(node, "type_arguments")
        if name in _COLLECTIONS:
            return self.step((yield from self.last_part(arguments, scope)), LIST_OF)
        argument = yield arguments, scope
        if name == "ReturnType":
            return self.call(argument)
        return argument if name in _WRAPPERS else raw

    def visit_array_type(self, node: Node, scope: Scope) -> Visit:
        return self.step((yield first(parts(node)), scope), LIST_OF)

    def visit_lookup_type(self, node: Node, scope: Scope) -> Visit:
        owner, key = (yield parts(node)[0], scope), parts(node)[-1]
        yield key, scope
        return self.member(owner, first(parts(first(parts(key, "string")))))

    def visit_as_expression(self, node: Node, scope: Scope) -> Visit:
        value = yield parts(node)[0], scope
        declared = self.instance((yield first(parts(node)[1:]), scope))
        self.refer_to_keys(declared, parts(node)[0])
        return value if declared is None else declared

    visit_satisfies_expression = visit_as_expression
    visit_type_identifier = Reader.identifier
    visit_this_type = JavaScriptReader.visit_this
    visit_nested_type_identifier = JavaScriptReader.visit_member_expression
    visit_nested_identifier = JavaScriptReader.visit_member_expression
    visit_abstract_class_declaration = JavaScriptReader.visit_class_declaration
    visit_function_signature = JavaScriptReader.visit_function_declaration
    visit_function_type = visit_constructor_type = JavaScriptReader.visit_arrow_function
    visit_call_signature = visit_construct_signature = JavaScriptReader.visit_arrow_function
    visit_method_signature = JavaScriptReader.visit_method_definition
    visit_abstract_method_signature = JavaScriptReader.visit_method_definition
    visit_public_field_definition = JavaScriptReader.visit_field_definition
    visit_property_signature = JavaScriptReader.visit_field_definition
    visit_object_type = Reader.block
    visit_type_annotation = visit_type_arguments = visit_constraint = Reader.first_known
    visit_union_type = visit_intersection_type = visit_parenthesized_type = Reader.first_known
    visit_non_null_expression = visit_type_query = visit_readonly_type = Reader.first_known


def _read(source: bytes, file_name: str) -> Outline:
    if file_name.endswith(_SUFFIXES):
        read = _read_tsx if file_name.endswith(".tsx") else _read_typescript
        return read_rewording(read, source, _REWORDINGS)
    outline = javascript.LANGUAGE.read(source, file_name)
    if outline.problem_line is None:
        return outline
    typed = read_rewording(_read_tsx, source, _REWORDINGS)  # That grammar also knows Flow's types.
    return outline if typed.problem else typed


def _read_tsx(source: bytes) -> Outline:
    return _TypeScriptReader(source, tree_sitter_typescript.language_tsx).read()


def _read_typescript(source: bytes) -> Outline:
    grammar = tree_sitter_typescript.language_typescript
    outline = _TypeScriptReader(source, grammar).read()
    separated = source if outline.problem_line is None else _separate_call_signatures(source)
    return outline if separated == source else _TypeScriptReader(separated, grammar).read()


def _separate_call_signatures(source: bytes) -> bytes:
    """The grammar needs a semicolon between one member of an interface and `<T>(value: T): T`."""
    lines = source.split(b"\n")
    follows_type = False
    for number, line in enumerate(lines):
        code = line.partition(b"//")[0].strip()
        if code.startswith(b"<") and follows_type:
            lines[number] = b";" + line
        if code and not code.startswith((b"/*", b"*")):
            follows_type = not code.endswith(b"=>") and code[-1] not in b"=:,;({[|&?<"
    return b"\n".join(lines)


LANGUAGE = replace(
    javascript.LANGUAGE, suffixes=(*javascript.LANGUAGE.suffixes, *_SUFFIXES), read=_read
)
