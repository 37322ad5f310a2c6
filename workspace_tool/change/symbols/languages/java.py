"""Java."""

import re
from collections.abc import Mapping

import tree_sitter_java
from tree_sitter import Node

from workspace_tool.change.symbols.files import Files
from workspace_tool.change.symbols.language import EntryPoint, Language, Place
from workspace_tool.change.symbols.outline import (
    ELEMENT,
    LIST_OF,
    NAME,
    PACKAGE_OR_NAME,
    WILDCARD,
    Definition,
    Outline,
    Parameter,
    Visibility,
    ability,
)
from workspace_tool.change.symbols.reader import (
    ELEMENT_VISITORS,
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

_INTERFACES = ("interface_declaration", "annotation_type_declaration")
_SUPERTYPES = ("superclass", "super_interfaces", "extends_interfaces")
_COLLECTIONS = {
    *("List", "ArrayList", "Set", "HashSet", "Collection", "Iterable", "Optional"),
    *("Iterator", "Stream", "Supplier", "Map", "HashMap", "LinkedHashMap", "ConcurrentMap"),
}
_OBJECT_METHODS = {"toString", "equals", "hashCode", "clone", "finalize"}
_CAN_BE_EXTENDED = ability("can be extended")
_LOMBOK_ANNOTATION = re.compile(r"@(?:lombok\.)?(Getter|Setter|Data|Value)\b(?!\()")
_DEFAULT_PACKAGE = "(default)"
_REWORDINGS = {
    rb"@\w+ *(?=\.\.\.)": b"",  # `String @Nullable ... names`
    rb"(?<=\w\.)@\w+ +": b"",  # `Map.@Nullable Entry`
    rb"(?<=\bcase )final ": b"",
}


class _JavaReader(Reader):
    layout_query = """
        [(line_comment) (block_comment)] @comment
        [(string_literal) (character_literal)] @literal
    """

    def __init__(self, source: bytes) -> None:
        super().__init__(source, tree_sitter_java.language)
        self._uses_lombok = b"lombok." in source
        self._types: dict[str, Definition] = {}
        self._constructors: dict[str, list[Definition]] = {}

    def visit_package_declaration(self, node: Node, scope: Scope) -> None:
        name = first(parts(node, "identifier", "scoped_identifier"))
        self.outline.package = "".join(self.text(name).split())

    def visit_import_declaration(self, node: Node, scope: Scope) -> Visit:
        path = first(parts(node, "identifier", "scoped_identifier"))
        target = yield from self._qualifier(path, scope)
        name = WILDCARD if parts(node, "asterisk") else self.text(child(path, "name") or path)
        self.declare(scope, name, node, "alias", target, "file")
        return None

    # Declarations.

    def visit_class_declaration(self, node: Node, scope: Scope) -> Visit:
        name_node = child(node, "name") or node
        name = self.text(name_node)
        is_local = scope.prefix is None
        full_name = f"{scope.namespace}{name}" + (f"@{node.start_byte}" if is_local else "")
        definition = self.add(Definition(full_name, "type", line_of(name_node)))
        definition.visibility = "hidden" if is_local else self._visibility(node, scope)
        definition.contract = "interface" if node.type in _INTERFACES else "class"
        if is_local:
            self.bind(scope, name_node, self.path_to(full_name))
        yield first(parts(node, "modifiers")), scope
        yield first(parts(node, "permits")), scope
        for clause in parts(node, *_SUPERTYPES):
            for supertype in parts(first(parts(clause, "type_list")) or clause):
                base = yield supertype, scope
                definition.bases += [] if base is None else [base]
                name = self.text(supertype).partition("<")[0].rpartition(".")[2]
                definition.named.append(ability(name))
        if not has_token(first(parts(node, "modifiers")), "final", "sealed"):
            definition.named.append(_CAN_BE_EXTENDED)
        if (
            has_token(first(parts(node, "modifiers")), "abstract")
            and definition.contract == "class"
        ):
            definition.named.append(Parameter("a subclass", is_duty=True))
        if child(node, "type_parameters") is not None:
            count = len(parts(child(node, "type_parameters")))
            definition.named.append(ability(f"takes {count} types"))
        yield from self._read_members(node, definition, scope)
        return None

    visit_interface_declaration = visit_enum_declaration = visit_class_declaration
    visit_record_declaration = visit_annotation_type_declaration = visit_class_declaration

    def _read_members(self, node: Node, definition: Definition, scope: Scope) -> Visit:
        prefix = f"{definition.name}."
        self._types[prefix] = definition
        inner = scope.inner(prefix, namespace=prefix, this=self.path_to(definition.name))
        inner.base = definition.bases[0] if definition.bases else None
        yield child(node, "type_parameters"), inner
        components = child(node, "parameters")
        for component in parts(components, "formal_parameter"):
            value = self.instance((yield child(component, "type"), inner))
            for role in ("function", "value"):
                name = self.text(child(component, "name"))
                accessor = self.declare(inner, name, component, role, value)
                accessor.contract = self.digest(child(component, "type"))
        yield child(node, "body") or first(parts(node, "class_body")), inner
        # A class is its constructors, so that a change in one shows where the class is named.
        implicit = Definition("", "type", definition.line, contract="constructor")
        implicit.positional = self._parameter_types(components)
        for constructor in self._constructors.get(prefix, [implicit]):
            if constructor.visibility != "hidden":
                constructor.name, constructor.role = definition.name, "type"
                constructor.visibility = definition.visibility
                self.add(constructor)
        return None

    def visit_method_declaration(self, node: Node, scope: Scope) -> Visit:
        name_node = child(node, "name") or node
        name = self.text(name_node)
        modifiers, parameters = first(parts(node, "modifiers")), child(node, "parameters")
        owner = self._types.get(scope.prefix or "")
        definition = Definition((scope.prefix or "") + name, "function", line_of(name_node))
        definition.visibility = self._visibility(node, scope)
        definition.positional = self._parameter_types(parameters)
        body = child(node, "body")
        inner = scope.inner()
        yield child(node, "type_parameters"), inner
        definition.target = self.instance((yield child(node, "type"), inner))
        yield from self.children(node, inner, name_node, child(node, "type"))
        result = None if self.text(child(node, "type")) == "void" else child(node, "type")
        definition.contract = self.digest(result, first(parts(node, "throws")))
        definition.contract += "static" * has_token(modifiers, "static")
        definition.body = self.digest(parameters, body)
        if has_token(modifiers, "protected"):
            definition.named.append(Parameter("a subclass", is_duty=True))
        can_override = owner is not None and _CAN_BE_EXTENDED in owner.named
        if can_override and has_token(modifiers, "final") and not has_token(modifiers, "static"):
            definition.named.append(Parameter("no override", is_duty=True))
        if "constructor" in node.type:
            definition.contract += "constructor"
            self._constructors.setdefault(scope.prefix or "", []).append(definition)
        elif owner is not None:
            self.add(definition)
            definition.is_override = name in _OBJECT_METHODS or "@Override" in self.text(modifiers)
            for base in owner.bases:
                self.member(base, name_node, len(definition.positional))
            is_abstract = body is None and not has_token(modifiers, "native")
            if is_abstract and not definition.is_override and child(node, "value") is None:
                owner.named.append(Parameter(f"{name}({len(definition.positional)})", is_duty=True))
        return None

    visit_constructor_declaration = visit_method_declaration
    visit_annotation_type_element_declaration = visit_method_declaration

    def visit_compact_constructor_declaration(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "body"), scope.inner()
        return None

    def _parameter_types(self, parameters: Node | None) -> list[Parameter]:
        found = []
        for parameter in parts(parameters, "formal_parameter", "spread_parameter"):
            is_variadic = parameter.type == "spread_parameter"
            found.append(Parameter(self.digest(_type_of(parameter)), is_variadic=is_variadic))
        return found

    def _visibility(self, node: Node, scope: Scope) -> Visibility:
        modifiers = first(parts(node, "modifiers"))
        owner = self._types.get(scope.prefix or "")
        in_interface = owner is not None and owner.contract == "interface"
        if has_token(modifiers, "public", "protected"):
            return "public"
        return "public" if in_interface and not has_token(modifiers, "private") else "hidden"

    def visit_field_declaration(self, node: Node, scope: Scope) -> Visit:
        yield first(parts(node, "modifiers")), scope
        type_node = child(node, "type")
        declared = self.instance((yield type_node, scope))
        for declarator in node.children_by_field_name("declarator"):
            value = yield child(declarator, "value"), scope.inner()
            target = value if self.text(type_node) == "var" else declared
            name = self.text(child(declarator, "name"))
            definition = self.declare(scope, name, declarator, "value", target)
            if scope.prefix is not None:
                definition.visibility = self._visibility(node, scope)
                definition.contract = self.digest(type_node)
                definition.body = self.digest(child(declarator, "value"))
                modifiers = first(parts(node, "modifiers"))
                if has_token(modifiers, "static") or node.type == "constant_declaration":
                    definition.named.append(ability("can be read on the class"))
                if not has_token(modifiers, "final") and node.type != "constant_declaration":
                    definition.named.append(ability("can be set"))
                if self._uses_lombok:
                    self._define_accessors(node, name, definition, scope)
        return None

    def _define_accessors(self, field: Node, name: str, value: Definition, scope: Scope) -> None:
        """Define the methods that Lombok generates for a field."""
        owner = field.parent.parent if field.parent else None
        modifiers = [first(parts(each, "modifiers")) for each in (field, owner)]
        marks = set(_LOMBOK_ANNOTATION.findall(" ".join(map(self.text, modifiers))))
        name, type_node = name[:1].upper() + name[1:], child(field, "type")
        if marks - {"Setter"}:
            verb = "is" if self.text(type_node) == "boolean" else "get"
            getter = self.declare(scope, verb + name, field, "function", value.target)
            getter.positional, getter.contract = [], value.contract
        if marks & {"Setter", "Data"} and not has_token(modifiers[0], "final"):
            setter = self.declare(scope, f"set{name}", field, "function")
            setter.positional = [Parameter(value.contract)]

    visit_constant_declaration = visit_local_variable_declaration = visit_field_declaration

    def visit_enum_constant(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name")
        definition = self.declare(scope, self.text(name), node, "value", self.instance(scope.this))
        definition.body = self.digest(child(node, "arguments"), child(node, "body"))
        return self.children(node, scope.inner(), name)

    def visit_formal_parameter(self, node: Node, scope: Scope) -> Visit:
        """Bind anything that has a type and a name, such as a resource or a pattern."""
        yield first(parts(node, "modifiers")), scope
        type_node = _type_of(node)
        declared = self.instance((yield type_node, scope))
        value = yield child(node, "value"), scope
        declarator = first(parts(node, "variable_declarator"))
        name = child(declarator or node, "name") or first(parts(node, "identifier"))
        if declarator is not None:
            declared = self.step(declared, LIST_OF)
        if type_node != name:
            self.bind(scope, name, value if self.text(type_node) == "var" else declared)
        return None

    visit_spread_parameter = visit_catch_formal_parameter = visit_formal_parameter
    visit_resource = visit_type_pattern = visit_formal_parameter

    def visit_type_parameter(self, node: Node, scope: Scope) -> Visit:
        name = first(parts(node, "type_identifier"))
        self.bind(scope, name)
        self.bind(scope, name, (yield first(parts(node, "type_bound")), scope))
        return None

    def visit_enhanced_for_statement(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        declared = self.instance((yield child(node, "type"), scope))
        element = self.step((yield child(node, "value"), scope), ELEMENT)
        is_inferred = self.text(child(node, "type")) == "var"
        self.bind(inner, child(node, "name"), element if is_inferred else declared)
        yield child(node, "body"), inner
        return None

    def visit_lambda_expression(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        parameters = child(node, "parameters") or node
        if parameters.type == "formal_parameters":
            yield parameters, inner
        for name in parts(parameters, "identifier") or [parameters]:
            self.bind(inner, name, self.passed.get(node.start_byte))
        yield child(node, "body"), inner
        return None

    def visit_instanceof_expression(self, node: Node, scope: Scope) -> Visit:
        name, type_node = child(node, "name"), child(node, "right")
        yield from self.children(node, scope, name, type_node)
        self.bind(scope, name, self.instance((yield type_node, scope)))
        return None

    def visit_switch_expression(self, node: Node, scope: Scope) -> Visit:
        """The labels of a switch on an enum are its constants, unqualified."""
        subject = yield child(node, "condition"), scope
        inner = scope.inner()
        for case in parts(child(node, "body")):
            for label in parts(case, "switch_label"):
                for name in parts(label, "identifier"):
                    self.member(subject, name)
            yield case, inner
        return None

    visit_block = visit_constructor_body = visit_for_statement = Reader.block
    visit_catch_clause = visit_try_with_resources_statement = Reader.block
    visit_module_declaration = visit_break_statement = visit_continue_statement = Reader.ignore

    # Expressions and types.

    visit_identifier = visit_type_identifier = Reader.identifier

    def _qualifier(self, node: Node | None, scope: Scope) -> Visit:
        """Evaluate what precedes a dot. It may be the start of a package's name."""
        if node is not None and node.type in ("identifier", "type_identifier"):
            return self.identifier(node, scope, PACKAGE_OR_NAME)
        return (yield node, scope)

    def visit_field_access(self, node: Node, scope: Scope) -> Visit:
        names = parts(node)
        owner = yield from self._qualifier(names[0], scope)
        return self.instance(owner) if names[-1].type == "this" else self.member(owner, names[-1])

    visit_scoped_identifier = visit_scoped_type_identifier = visit_field_access

    def visit_method_reference(self, node: Node, scope: Scope) -> Visit:
        owner = yield parts(node)[0], scope
        self.member(owner, first(each for each in parts(node)[1:] if each.type == "identifier"))
        return None

    def visit_method_invocation(self, node: Node, scope: Scope) -> Visit:
        receiver, name = child(node, "object"), child(node, "name") or node
        count = len(parts(child(node, "arguments")))
        if receiver is None:
            method = self.refer(self.step(NAME, scope.namespace + self.text(name), count), name)
        else:
            owner = yield receiver, scope
            method = self.member(owner, name, count)
            for callback in parts(child(node, "arguments"), "lambda_expression"):
                if (
                    self.text(name) in ELEMENT_VISITORS
                    and not parts(child(callback, "parameters"))[1:]
                ):
                    self.passed[callback.start_byte] = self.step(owner, ELEMENT)
        yield child(node, "type_arguments"), scope
        yield child(node, "arguments"), scope
        return self.call(method)

    def visit_object_creation_expression(self, node: Node, scope: Scope) -> Visit:
        type_node, body = child(node, "type"), first(parts(node, "class_body"))
        created = yield type_node, scope
        yield from self.children(node, scope, type_node, body)
        if body is not None:
            name = f"{scope.namespace}@{node.start_byte}"
            anonymous = self.add(Definition(name, "type", line_of(node), "hidden"))
            anonymous.bases = [] if created is None else [created]
            yield from self._read_members(node, anonymous, scope)
        return self.instance(created)

    def visit_annotation(self, node: Node, scope: Scope) -> Visit:
        annotation = yield child(node, "name"), scope
        for argument in parts(child(node, "arguments")):
            key = self.text(child(argument, "key")) or "value"
            self.refer(self.step(annotation, key), argument)
            yield child(argument, "value") or argument, scope
        return None

    def visit_this(self, node: Node, scope: Scope) -> int | None:
        return self.instance(scope.this)

    def visit_super(self, node: Node, scope: Scope) -> int | None:
        return self.instance(scope.base)

    def visit_cast_expression(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "value"), scope
        return self.instance((yield child(node, "type"), scope))

    def visit_generic_type(self, node: Node, scope: Scope) -> Visit:
        raw = yield parts(node)[0], scope
        element = yield from self.last_part(parts(node)[-1], scope)
        is_collection = self.text(parts(node)[0]).rpartition(".")[2] in _COLLECTIONS
        return self.step(element, LIST_OF) if is_collection else raw

    def visit_array_type(self, node: Node, scope: Scope) -> Visit:
        return self.step((yield child(node, "element"), scope), LIST_OF)

    def visit_array_access(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "index"), scope
        return self.step((yield child(node, "array"), scope), ELEMENT)

    visit_parenthesized_expression = visit_type_arguments = Reader.first_known
    visit_type_bound = visit_catch_type = visit_wildcard = Reader.first_known


def _type_of(declaration: Node) -> Node | None:
    others = (each for each in parts(declaration) if each.type != "modifiers")
    return child(declaration, "type") or first(others)


class _JavaLayout:
    """A module is a package, whatever the folders are called."""

    def __init__(self, files: Files, outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._known = set()
        for outline in outlines.values():
            package = outline.package
            while package:
                self._known.add(package)
                package = package.rpartition(".")[0]

    def module_of(self, path: str) -> str:
        return self._outlines[path].package or _DEFAULT_PACKAGE

    def find_own(self, path: str, imported: str) -> list[Place]:
        return self.find_exported(imported)

    def external_name(self, path: str, imported: str) -> str:
        return imported

    def find_exported(self, imported: str) -> list[Place]:
        return [Place(imported)] if imported in self._known else []

    def entry_points(self) -> list[EntryPoint]:
        packages = sorted({outline.package for outline in self._outlines.values()} - {""})
        return [EntryPoint(name, [Place(name)], "internal" in name.split(".")) for name in packages]

    def qualified_name(self, place: Place) -> str:
        return ".".join(filter(None, place))


def _read(source: bytes) -> Outline:
    return _JavaReader(source).read()


LANGUAGE = Language(
    name="java",
    suffixes=(".java",),
    related_suffixes=(".kt", ".scala", ".groovy", ".clj", ".jsp"),
    package_files=(),
    read=lambda source, _: read_rewording(_read, source, _REWORDINGS),
    is_importable=lambda path: "/src/test/" not in f"/{path}",
    layout=_JavaLayout,
    has_dotted_modules=True,
)
