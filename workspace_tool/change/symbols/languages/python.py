"""Python."""

import builtins
import re
import sys
from collections.abc import Mapping
from functools import cached_property

import tree_sitter_python
from tree_sitter import Node

from workspace_tool.change.symbols.files import Files, folders_above
from workspace_tool.change.symbols.language import EntryPoint, Language, Place
from workspace_tool.change.symbols.outline import (
    ELEMENT,
    ENTERED,
    IMPORT,
    LIST_OF,
    NAME,
    WILDCARD,
    WILDCARD_NAMES,
    Definition,
    Outline,
    Parameter,
    Role,
    Visibility,
    ability,
)
from workspace_tool.change.symbols.reader import (
    MAX_SCOPES,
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

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "lib", "python")
_NOT_LIBRARIES = {"test", "tests", "doc", "docs", "example", "examples", "benchmarks", "scripts"}
_TOOL_MODULES = {"setup", "conftest", "noxfile"}
_WRAPPERS = {"Optional", "Union", "Annotated", "Final", "ClassVar", "Type", "type", "Awaitable"}
_COLLECTIONS = {"list", "List", "set", "Set", "Sequence", "Iterable", "Iterator", "Collection"}
_MAPPINGS = {"dict", "Dict", "Mapping", "MutableMapping", "defaultdict"}
_PROPERTIES = ("property", "setter", "deleter")
_ORDERED_RECORDS = {"dataclass", "define", "frozen", "NamedTuple", "Struct"}
_RECORDS = {*_ORDERED_RECORDS, "TypedDict", "BaseModel"}
_FIELD_WITHOUT_DEFAULT = re.compile(
    r"(?s)(?:\w+\.)?[fF]ield\(\s*(?=\.{3}|\w+=|\))(?!.*(?:default|factory|init=))"
)
_CAN_BE_SET = ability("can be set")
_LITERAL_LISTS = ("list", "tuple", "expression_list")
_TAKE_DOTTED_NAMES = {"patch", "import_module", "importorskip"}
_TAKE_MEMBER_NAMES = {"getattr", "setattr", "object"}  # The last is `patch.object`.
_MARKER_BASES = {"Generic", "Protocol", "ABC"}
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "tuple", "list")
_YIELDS_ONCE = {"fixture", "contextmanager", "asynccontextmanager"}
_INITIALIZERS = re.compile(r"_*(?:init|post_init|enter|(?:async)?set_?up\w*)_*", re.IGNORECASE)
_FIXTURE = "fixture "  # The start of an import that is a test's parameter. Its name follows.
# The grammar lacks the default of a type parameter, as in `class Box[T = int]`.
_REWORDINGS = {rb"(?<=[\[ ])([A-Z]\w*(?:: [\w.]+)?) ?= ?[\w.]+(?=[\w., =:]*\](?:[(:]| =))": rb"\1"}
_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
# Settings name classes and functions in this way: "lib.auth.Backend", "lib.cli:main".
_IMPORT_PATH = re.compile(rb"""["']([a-z]\w*(?:\.[a-z_]\w*)+(?:\.[A-Z]|:[A-Za-z_])\w*)["']""")
# The grammar's scanner has room for only so many levels of indentation.
_TOO_DEEP = re.compile(rb"^[ \t]{%d}" % (2 * MAX_SCOPES), re.MULTILINE)


class _PythonReader(Reader):
    layout_query = """
        (comment) @comment
        (expression_statement (string) @comment)
        (string_content) @literal
        (block) @block
    """

    def __init__(self, source: bytes) -> None:
        super().__init__(source, tree_sitter_python.language)
        self._module_values: dict[str, list[Node]] = {}
        self._module_getattr: Node | None = None
        self._in_annotation = 0
        self._yielded: dict[str, int | None] = {}
        self._constructors: dict[str, Definition] = {}

    def finish(self) -> None:
        listed = {name for name, _ in self._strings(self._module_values.get("__all__", []))}
        for definition in self.outline.definitions:
            if definition.name in listed:
                definition.visibility = "public"
        lists = self._module_values.get("__all__", [])
        if lists and all(map(_is_list_of_strings, lists)) and b"__all__." not in self.source:
            names = [Parameter(name) for name in sorted(listed)]
            self.add(Definition(WILDCARD_NAMES, "value", 1, "incidental", named=names))
        if self._module_getattr is not None:
            self._define_served_names(self._module_getattr)

    def _define_served_names(self, function: Node) -> None:
        """Define the names that a module's `__getattr__` compares with, or finds in a table."""
        argument = self.text(first(parts(child(function, "parameters")))).partition(":")[0].strip()
        tables = dict(self._module_values)
        tested = list(tables.get("__all__", []))
        stack = parts(child(function, "body"))[::-1]
        while stack:
            node = stack.pop()
            inner = parts(node)
            stack += reversed(inner)
            if node.type == "assignment":
                tables[self.text(inner[0])] = inner[-1:]
            elif node.type == "case_pattern":
                tested.append(node)
            elif node.type in ("comparison_operator", "subscript"):
                if any(self.text(each) == argument for each in inner):
                    tested += inner
            elif node.type == "call" and self.text(child(inner[0], "attribute")) == "get":
                tested += parts(inner[0])[:1]
        values = [value for node in tested for value in tables.get(self.text(node), [node])]
        for name, node in self._strings(values):
            if name.isidentifier() and not self.is_defined(name):
                self.add(Definition(name, "value", line_of(node), _visibility(name)))

    def _strings(self, nodes: list[Node]) -> list[tuple[str, Node]]:
        """Return the strings in some literals. Of a dictionary, only the keys count."""
        found = []
        stack = nodes[::-1]
        while stack:
            node = stack.pop()
            if node.type == "string_content":
                found.append((self.text(node), node))
            stack += parts(node)[:1] if node.type == "pair" else reversed(parts(node))
        return found

    # Imports.

    def visit_import_statement(self, node: Node, scope: Scope) -> None:
        for imported in node.children_by_field_name("name"):
            module = self.text(child(imported, "name") or imported)
            step = self.refer(self.step(IMPORT, module), imported)
            name = self.text(child(imported, "alias"))
            if not name:
                name = module.partition(".")[0]
                step = self.step(IMPORT, name)
            self.declare(scope, name, imported, "alias", step, "incidental").body = module

    def visit_import_from_statement(self, node: Node, scope: Scope) -> None:
        module_name = "".join(self.text(child(node, "module_name")).split())
        module = self.refer(self.step(IMPORT, module_name), node)
        if parts(node, "wildcard_import"):
            self.add(Definition(WILDCARD, "alias", line_of(node), target=module))
        for imported in node.children_by_field_name("name"):
            original, alias = child(imported, "name") or imported, child(imported, "alias")
            name = self.text(alias or original)
            is_export = alias is not None and name == self.text(original)
            visibility = _visibility(name) if is_export else "incidental"
            step = self.member(module, original)
            self.declare(scope, name, imported, "alias", step, visibility).body = module_name

    # Definitions.

    def visit_decorated_definition(self, node: Node, scope: Scope) -> Visit:
        decorators = parts(node, "decorator")
        definition = child(node, "definition")
        yield from self.children(node, scope, definition)
        if definition is not None and definition.type == "class_definition":
            yield from self.visit_class_definition(definition, scope, decorators)
        elif definition is not None:
            yield from self.visit_function_definition(definition, scope, decorators)
        return None

    def visit_class_definition(
        self, node: Node, scope: Scope, decorators: list[Node] | None = None
    ) -> Visit:
        name_node = child(node, "name") or node
        name = self.text(name_node)
        bases, base_names = [], []
        for base in parts(child(node, "superclasses")):
            step = yield base, scope
            if base.type != "keyword_argument" and self.text(base) != "object":
                base_names.append(self._last_name(base))
                if base.type == "subscript":
                    step = yield child(base, "value"), scope
                bases += [] if step is None else [step]
        # A class in a function gets a name that nothing else can spell.
        full_name = f"{name}@{node.start_byte}" if scope.prefix is None else scope.prefix + name
        visibility = "hidden" if scope.prefix is None else _visibility(name)
        definition = self.add(Definition(full_name, "type", line_of(name_node), visibility))
        this = self.path_to(full_name)
        if scope.prefix is None:
            self.bind(scope, name_node, this)
        definition.bases = bases
        definition.hints = ",".join(base_names)
        definition.positional = None if bases else []
        definition.body = self.digest(*decorators or [])
        self._constructors[f"{full_name}."] = definition
        inner = scope.inner(f"{full_name}.", this=this, this_prefix=f"{full_name}.")
        inner.base = bases[0] if bases else None
        yield child(node, "body"), inner
        marks = {*base_names, *map(self._last_name, decorators or [])}
        if marks & _RECORDS and not definition.positional:
            self._read_record_fields(node, definition, is_ordered=bool(marks & _ORDERED_RECORDS))
        for method in parts(child(node, "body"), "decorated_definition"):
            if "abstractmethod" in map(self._last_name, parts(method, "decorator")):
                name = self.text(child(child(method, "definition"), "name"))
                definition.named.append(Parameter(f"abstract {name}", is_duty=True))
        # Callers may catch or test for a base class, so it can be added but not taken away.
        supertypes = [name for name in base_names if name not in _MARKER_BASES]
        definition.named += [ability(f"class {name}") for name in supertypes]
        return None

    def _read_record_fields(self, node: Node, record: Definition, *, is_ordered: bool) -> None:
        """The fields of a dataclass or the like are its constructor's parameters."""
        whole = node.parent if node.parent and parts(node.parent, "decorator") else node
        options = self.text(child(node, "superclasses"))
        options += "".join(map(self.text, parts(whole, "decorator")))
        group = record.named
        if is_ordered and "kw_only=True" not in options:
            group = record.positional = []
        for statement in parts(child(node, "body"), "expression_statement"):
            for field in parts(statement, "assignment"):
                hint, default = self.text(child(field, "type")), self.text(child(field, "right"))
                if hint.endswith("KW_ONLY"):
                    group = record.named
                elif hint and "ClassVar" not in hint:
                    has_default = bool(default) and not _FIELD_WITHOUT_DEFAULT.match(default)
                    is_optional = has_default or "NotRequired" in hint or "total=False" in options
                    parameter = Parameter(self.text(child(field, "left")), is_optional)
                    (record.named if "kw_only=True" in default else group).append(parameter)

    def visit_function_definition(
        self, node: Node, scope: Scope, decorators: list[Node] | None = None
    ) -> Visit:
        name_node = child(node, "name") or node
        name = self.text(name_node)
        marks = {self._last_name(each) for each in decorators or []}
        owner = self._constructors.get(scope.prefix or "")
        if owner is not None and name == "__init__":
            definition = Definition(name, "function", line_of(node))
        else:
            definition = self.declare(scope, name, name_node, "function", None, _visibility(name))
        if name == "__getattr__" and scope.prefix == "":
            self._module_getattr = node
        inner = scope.inner(function=definition)
        if owner is not None:
            inner.parent = scope.parent  # A method does not see the names of its class.
            calls_super = f"super().{name}(" in self.text(node)
            definition.is_override = calls_super or self._is_builtin_member(owner, name)
            for base in owner.bases if name != "__init__" else []:
                self.member(base, name_node)
        has_self = owner is not None and "staticmethod" not in marks
        parameters, result = child(node, "parameters"), child(node, "return_type")
        takes_fixtures = "fixture" in marks or name.startswith("test")
        yield from self._read_parameters(parameters, definition, inner, has_self, takes_fixtures)
        declared = definition.target = self.instance((yield result, scope))
        self_type = self.text(child(first(parts(parameters)), "type"))
        if has_self and self_type and self_type == self.text(result):
            definition.target = self.instance(scope.this)
        definition.hints += self.digest(result)
        definition.contract = "async" if has_token(node, "async") else ""
        definition.body = self.digest(*decorators or [], child(node, "body"))
        yield child(node, "body"), inner
        if definition.name in self._yielded and not _YIELDS_ONCE.isdisjoint(marks):
            element = self.step(declared, ELEMENT)
            definition.target = self.either(element, self._yielded[definition.name])
        self._apply_decorators(definition, marks)
        if owner is not None and name == "__init__":
            owner.positional, owner.named = definition.positional, definition.named
            owner.hints += definition.hints
            owner.body += definition.body
        return None

    def _apply_decorators(self, definition: Definition, marks: set[str]) -> None:
        if any(mark.endswith(_PROPERTIES) for mark in marks):
            definition.role, definition.contract = "value", "attribute"
            definition.positional, definition.named = None, []
            getter = self.definition_of(definition.name) or definition
            if "property" not in marks:
                definition.named = getter.named = [_CAN_BE_SET]
        elif marks & {"classmethod", "staticmethod"}:
            definition.named.append(ability("can be called on the class"))
        elif "fixture" in marks:
            definition.contract = "fixture"

    def _is_builtin_member(self, owner: Definition, name: str) -> bool:
        base_names = re.findall(r"\w+", owner.hints)
        return any(hasattr(getattr(builtins, base, object), name) for base in ["", *base_names])

    def _read_parameters(
        self,
        parameters: Node | None,
        definition: Definition,
        inner: Scope,
        has_self: bool = False,
        takes_fixtures: bool = False,
    ) -> Visit:
        outer = inner.parent or inner
        definition.positional = []
        group = definition.positional
        details = []
        for index, node in enumerate(parts(parameters)):
            default, annotation = child(node, "value"), child(node, "type")
            name = child(node, "name") or (parts(node)[0] if annotation else node)
            yield default, outer
            declared = self.instance((yield annotation, outer))
            if name.type == "positional_separator":
                group[:] = [Parameter("", each.is_optional) for each in group]
                continue
            if name.type in ("keyword_separator", "list_splat_pattern", "dictionary_splat_pattern"):
                group = definition.named
                self.bind(inner, first(parts(name)))
                if parts(name):
                    group.append(Parameter(self.text(name.children[0]), True))
            elif index == 0 and has_self:
                self.bind(inner, name, self.instance(inner.this))
            else:
                if annotation is None and takes_fixtures:
                    declared = self.call(self.step(IMPORT, _FIXTURE + self.text(name)))
                self.bind(inner, name, self.untyped(name) if declared is None else declared)
                group.append(Parameter(self.text(name), default is not None))
            details += [annotation, default]
        definition.hints = self.digest(*details)
        return None

    def visit_lambda(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        unused = Definition("", "function", 0)
        yield from self._read_parameters(child(node, "parameters"), unused, inner)
        yield child(node, "body"), inner
        return None

    visit_return_statement = Reader.return_statement

    def visit_yield(self, node: Node, scope: Scope) -> Visit:
        value = yield from self.first_known(node, scope)
        if scope.function is not None:
            self._yielded[scope.function.name] = value
        return None

    def visit_assignment(self, node: Node, scope: Scope) -> Visit:
        left, right, annotation = child(node, "left"), child(node, "right"), child(node, "type")
        value = yield right, scope
        declared = self.instance((yield annotation, scope))
        if left is not None and right is not None and scope.prefix == "":
            self._module_values.setdefault(self.text(left), []).append(right)
        yield from self._assign(left, value if declared is None else declared, scope, node)
        return value

    def visit_augmented_assignment(self, node: Node, scope: Scope) -> Visit:
        if scope.prefix == "":
            values = self._module_values.setdefault(self.text(child(node, "left")), [])
            values.append(child(node, "right") or node)
        return self.children(node, scope)

    def visit_named_expression(self, node: Node, scope: Scope) -> Visit:
        value = yield child(node, "value"), scope
        yield from self._assign(child(node, "name"), value, scope)
        return value

    def visit_type_alias_statement(self, node: Node, scope: Scope) -> Visit:
        value = yield child(node, "right"), scope
        name = self.text(child(node, "left")).partition("[")[0]
        self.declare(scope, name, node, "value", value, _visibility(name)).body = self.digest(node)
        return None

    def _assign(
        self, target: Node | None, value: int | None, scope: Scope, statement: Node | None = None
    ) -> Visit:
        stack = [] if target is None else [target]
        while stack:
            node = stack.pop()
            if node.type in _PATTERNS:
                stack += parts(node)
                value = None
            elif node.type == "identifier":
                self._assign_name(node, value, scope, statement)
            else:
                yield node, scope
                self._assign_field(node, value, scope)
        return None

    def _assign_name(
        self, node: Node, value: int | None, scope: Scope, statement: Node | None
    ) -> None:
        name = self.text(node)
        if value is None and scope.names.get(name, (None, False))[1]:
            return  # It is the fallback for an import that failed.
        # The variable of a loop or a `with` is not part of a module's interface.
        is_listed = statement is not None and name not in ("__all__", "__slots__")
        visibility = _visibility(name) if is_listed else "incidental"
        is_alias = self.is_path(value) and not scope.prefix
        role: Role = "alias" if is_alias else "value"
        definition = self.declare(scope, name, node, role, value, visibility)
        if scope.prefix is not None:
            definition.body = self.digest(child(statement, "right"))
            definition.hints = self.digest(child(statement, "type"))
        if scope.prefix:
            definition.contract = "" if self.is_path(value) else "attribute"
            definition.named = [_CAN_BE_SET]
            self.member(scope.base, node)

    def _assign_field(self, node: Node, value: int | None, scope: Scope) -> None:
        if scope.this_prefix is None or self.text(child(node, "object")) not in ("self", "cls"):
            return
        name = self.text(child(node, "attribute"))
        is_constructor = scope.function and _INITIALIZERS.fullmatch(
            scope.function.name.rpartition(".")[2]
        )
        # Elsewhere, a subclass is more likely to be setting a field that it inherits.
        if (is_constructor or scope.base is None) and not self.is_defined(scope.this_prefix + name):
            field = Definition(scope.this_prefix + name, "value", line_of(node), _visibility(name))
            field.target, field.contract, field.named = value, "attribute", [_CAN_BE_SET]
            self.add(field)

    def visit_if_statement(self, node: Node, scope: Scope) -> Visit:
        """Under `if isinstance(value, Type):`, a local has that type."""
        condition, body = child(node, "condition"), child(node, "consequence")
        yield condition, scope
        tested = parts(child(condition, "arguments"))
        is_test = self.text(child(condition, "function")) == "isinstance" and len(tested) == 2
        name = self.text(tested[0]) if is_test else ""
        before = narrowed = scope.names.get(name)
        if before is not None and _DOTTED_NAME.fullmatch(self.text(tested[1])):
            narrowed = scope.names[name] = self.instance((yield tested[1], scope)), False
        yield body, scope
        if before is not None and scope.names[name] is narrowed:
            scope.names[name] = before
        return (yield from self.children(node, scope, condition, body))

    visit_elif_clause = visit_if_statement

    def visit_for_statement(self, node: Node, scope: Scope) -> Visit:
        left, right = child(node, "left"), child(node, "right")
        element = self.step((yield right, scope), ELEMENT)
        yield from self._assign(left, element, scope)
        return (yield from self.children(node, scope, left, right))

    visit_for_in_clause = visit_for_statement

    def visit_list_comprehension(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        body = child(node, "body")
        yield from self.children(node, inner, body)
        return self.step((yield body, inner), LIST_OF)

    visit_set_comprehension = visit_dictionary_comprehension = visit_list_comprehension
    visit_generator_expression = visit_list_comprehension

    def visit_as_pattern(self, node: Node, scope: Scope) -> Visit:
        value = yield first(parts(node)), scope
        is_with = node.parent is not None and node.parent.type == "with_item"
        value = self.step(value, ENTERED) if is_with else self.instance(value)
        yield from self._assign(first(parts(child(node, "alias"))), value, scope)
        return None

    # Expressions.

    def visit_identifier(self, node: Node, scope: Scope) -> int | None:
        if scope.prefix and self.is_defined(scope.prefix + self.text(node)):
            return self.path_to(scope.prefix + self.text(node))
        if self._in_annotation and self.text(node) == "Self":
            return scope.this
        return self.identifier(node, scope)

    def visit_attribute(self, node: Node, scope: Scope) -> Visit:
        return self.member((yield child(node, "object"), scope), child(node, "attribute"))

    def visit_dotted_name(self, node: Node, scope: Scope) -> int | None:
        head, *rest = parts(node)
        step = self.identifier(head, scope)
        for name in rest:
            step = self.member(step, name)
        return step

    def visit_call(self, node: Node, scope: Scope) -> Visit:
        function, arguments = child(node, "function"), child(node, "arguments")
        callee = yield function, scope
        yield arguments, scope
        name = self._last_name(function) if function and function.type != "call" else ""
        if name == "super":
            return self.instance(scope.base)
        if name == "cast" and len(parts(arguments)) == 2:
            declared_type = parts(arguments)[0]
            if declared_type.type in ("identifier", "attribute"):
                return self.instance((yield declared_type, scope))
        if name in _TAKE_DOTTED_NAMES:
            return self._refer_by_string(first(parts(arguments, "string")))
        if name in _TAKE_MEMBER_NAMES and len(parts(arguments)) >= 2:
            owner, attribute, *others = parts(arguments)
            if owner.type == "string":  # As in `monkeypatch.setattr("lib.name", 1)`.
                return self._refer_by_string(owner)
            has_fallback = name == "getattr" and others
            if _DOTTED_NAME.fullmatch(self.text(owner)) and not has_fallback:
                return self.member((yield owner, scope), first(parts(attribute, "string_content")))
        return self.call(callee)

    def _refer_by_string(self, string: Node | None) -> int | None:
        """Refer to a dotted name in a string, as in `patch("lib.module.name")`."""
        content = first(parts(string, "string_content"))
        if content is None or not _DOTTED_NAME.fullmatch(self.text(content)):
            return None
        return self._refer_to_dotted(IMPORT, self.text(content), content)

    def _refer_to_dotted(self, root: int, dotted: str, node: Node) -> int | None:
        step: int | None = root
        for name in dotted.split("."):
            step = self.refer(self.step(step, name), node)
        return step

    def visit_keyword_argument(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "value"), scope
        return None

    def visit_type(self, node: Node, scope: Scope) -> Visit:
        self._in_annotation += 1
        step = yield from self.first_known(node, scope)
        self._in_annotation -= 1
        return step

    def visit_string(self, node: Node, scope: Scope) -> Visit:
        """Visit the fields of an f-string, the names in a quoted annotation, or an import path."""
        yield from self.children(node, scope)
        path = _IMPORT_PATH.fullmatch(self.source, node.start_byte, node.end_byte)
        if path and not self._in_annotation:
            self._refer_to_dotted(IMPORT, path[1].decode().replace(":", "."), node)
        known = None
        for content in parts(node, "string_content") if self._in_annotation else []:
            for dotted in _DOTTED_NAME.findall(self.text(content)):
                step = self._refer_to_dotted(NAME, dotted, content)
                if known is None and dotted.rpartition(".")[2] not in _WRAPPERS:
                    known = step
        return known

    def visit_subscript(self, node: Node, scope: Scope) -> Visit:
        head, *arguments = parts(node)
        step = yield head, scope
        name = self._last_name(head) if head.type in ("identifier", "attribute") else ""
        if name == "Literal":
            return None
        if name in _MAPPINGS and self._in_annotation:
            types = arguments[0] if node.type == "generic_type" else node
            return self.step((yield from self.last_part(types, scope)), LIST_OF)
        inner = None
        for argument in arguments:
            inner = self.either(inner, (yield argument, scope))
        if not self._in_annotation:
            return self.step(step, ELEMENT)
        if name in _COLLECTIONS:
            return self.step(inner, LIST_OF)
        return inner if name in _WRAPPERS else step

    visit_generic_type = visit_subscript

    def visit_list(self, node: Node, scope: Scope) -> Visit:
        return self.step(self.instance((yield from self.first_known(node, scope))), LIST_OF)

    def visit_binary_operator(self, node: Node, scope: Scope) -> Visit:
        step = yield from self.first_known(node, scope)
        return step if self._in_annotation else None

    def visit_boolean_operator(self, node: Node, scope: Scope) -> Visit:
        return self.instance((yield from self.first_known(node, scope)))

    def visit_conditional_expression(self, node: Node, scope: Scope) -> Visit:
        chosen, *others = parts(node)
        value, other = (yield chosen, scope), None
        for part in others:
            other = yield part, scope
        return self.instance(self.either(value, other))

    visit_parenthesized_expression = visit_await = Reader.first_known
    visit_type_parameter = visit_union_type = Reader.first_known
    visit_global_statement = visit_nonlocal_statement = Reader.ignore
    visit_future_import_statement = Reader.ignore

    def _last_name(self, node: Node | None) -> str:
        """Return `c` for `c`, `a.b.c`, `@a.c(...)` and `c[...]`."""
        while node is not None and node.type in ("decorator", "call", "subscript"):
            node = first(parts(node))
        node = child(node, "attribute") or node
        return self.text(node) if node is not None and node.type == "identifier" else ""


def _is_list_of_strings(node: Node) -> bool:
    return node.type in _LITERAL_LISTS and all(each.type == "string" for each in parts(node))


def _visibility(name: str) -> Visibility:
    is_special = name.endswith("__") and name not in ("__getattr__", "__dir__")
    return "private" if name.startswith("_") and not is_special else "public"


class _PythonLayout:
    """A module's key is its dotted name, counted from the nearest project or its `src` folder."""

    def __init__(self, files: Files, outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._packages = {folders_above(path)[0] for path in files.named("__init__.py")}
        self._projects = {folders_above(path)[0] for path in files.named(*_PROJECT_FILES)}
        self._root_name = files.folder.name
        self._modules = {path: self._dotted_name(path) for path in outlines}
        self._known: dict[str, str] = {}
        for module in self._modules.values():
            while module:
                self._known[module] = module
                module = module.rpartition(".")[0]
        # A folder without `__init__.py` is either a namespace package or one more source folder.
        for path, module in self._modules.items():
            names = module.split(".")
            top = max(
                (n for n, folder in enumerate(folders_above(path)) if folder in self._packages),
                default=None,
            )
            if top is not None:
                length = top + (1 if _is_package_file(path) else 2)
                if names[-length:][0] not in sys.stdlib_module_names:
                    self._known.setdefault(".".join(names[-length:]), module)

    def _dotted_name(self, path: str) -> str:
        roots = self._projects - self._packages
        root = next((folder for folder in folders_above(path) if folder in roots), "")
        names = path.removeprefix(root).lstrip("/").rpartition(".")[0].split("/")
        is_package = f"{root}/{names[0]}".lstrip("/") in self._packages
        if names[0] in _SOURCE_FOLDERS and len(names) > 1 and not is_package:
            del names[0]
        if root in self._packages:
            names.insert(0, self._root_name)
        return ".".join(names[:-1] if names[-1] == "__init__" else names)

    def module_of(self, path: str) -> str:
        return self._modules[path]

    def find_own(self, path: str, imported: str) -> list[Place]:
        if imported.startswith(_FIXTURE):
            return self._find_fixture(path, imported.removeprefix(_FIXTURE))
        package = self._modules[path].split(".")
        if not _is_package_file(path):
            package.pop()
        name = imported.lstrip(".")
        if name != imported:
            kept = max(len(package) - (len(imported) - len(name) - 1), 0)
            return self.find_exported(".".join(filter(None, [*package[:kept], name])))
        is_script = folders_above(path)[0] not in self._packages
        sibling = ".".join([*package, name])
        has_sibling = sibling in self._known and sibling != self._modules[path]
        # Outside tests and scripts, such a folder is more likely to be a namespace package.
        if is_script and has_sibling and not _NOT_LIBRARIES.isdisjoint(package[:1]):
            return [Place(self._known[sibling])]
        return [Place(name)] if self._known.get(name) == name else self._find_in_source_folder(name)

    def _find_fixture(self, path: str, name: str) -> list[Place]:
        """Return the pytest fixture that a file defines, or gets from the nearest `conftest.py`."""
        shared = (f"{folder}/conftest.py".lstrip("/") for folder in folders_above(path))
        homes = (home for home in (path, *shared) if (home, name) in self._fixtures)
        return [Place(self._modules[home], name) for home in homes][:1]

    @cached_property
    def _fixtures(self) -> set[tuple[str, str]]:
        return {
            (path, definition.name)
            for path, outline in self._outlines.items()
            for definition in outline.definitions
            if definition.contract == "fixture"
        }

    def _find_in_source_folder(self, name: str) -> list[Place]:
        # `app/ext/flask/` does not stand in for the library `flask`, but `backend/app/` is `app`.
        module = self._known.get(name, "")
        return [Place(module)] if module.count(".") == name.count(".") + 1 else []

    def external_name(self, path: str, imported: str) -> str:
        return imported

    def find_exported(self, imported: str) -> list[Place]:
        return [Place(self._known[imported])] if imported in self._known else []

    def entry_points(self) -> list[EntryPoint]:
        entries = {}
        for module in self._modules.values():
            names = module.split(".")
            is_tool = names[0] in _NOT_LIBRARIES or module in _TOOL_MODULES
            if is_tool or names[0].startswith("test_") or not all(map(str.isidentifier, names)):
                continue
            is_private = any(name.startswith("_") or name == "tests" for name in names)
            entries[module] = EntryPoint(module, [Place(module)], is_private)
        return list(entries.values())

    def qualified_name(self, place: Place) -> str:
        return ".".join(filter(None, place))


def _is_package_file(path: str) -> bool:
    return path.rpartition("/")[2] in ("__init__.py", "__init__.pyi")


def _read(source: bytes, file_name: str) -> Outline:
    if _TOO_DEEP.search(source):
        return Outline(problem=f"it is indented by more than {2 * MAX_SCOPES} columns")
    outline = read_rewording(lambda text: _PythonReader(text).read(), source, _REWORDINGS)
    if _is_package_file(file_name):
        _export_imports(outline)
    return outline


def _export_imports(outline: Outline) -> None:
    """Make public what an `__init__.py` takes from other modules, unless they are standard ones.

    What it takes from another package is no export if it uses that itself, or has an `__all__`.
    """
    used = {step.name for step in outline.steps if step.parent == NAME}
    has_list = any(each.name == "__all__" for each in outline.definitions)
    for definition in outline.definitions:
        if definition.visibility == "incidental" and definition.target is not None:
            is_from_import = outline.steps[definition.target].parent >= 0
            is_standard = definition.body.partition(".")[0] in sys.stdlib_module_names
            if definition.role == "alias" and is_from_import and not is_standard:
                definition.visibility = _visibility(definition.name)
                if definition.visibility == "public" and (has_list or definition.name in used):
                    definition.visibility = "borrowed"


LANGUAGE = Language(
    name="python",
    suffixes=(".py", ".pyi"),
    related_suffixes=(".ipynb", ".pyx"),
    package_files=_PROJECT_FILES,
    read=_read,
    is_importable=lambda path: path.partition("/")[0] not in _NOT_LIBRARIES,
    layout=_PythonLayout,
    has_dotted_modules=True,
)
