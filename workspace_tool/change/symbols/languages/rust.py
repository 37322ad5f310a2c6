"""Rust."""

import posixpath
import re
import tomllib
from collections.abc import Generator, Mapping
from typing import Any

import tree_sitter_rust
from tree_sitter import Node, Range

from workspace_tool.change.symbols.files import Files, table_at
from workspace_tool.change.symbols.language import EntryPoint, Language, Place
from workspace_tool.change.symbols.outline import (
    ELEMENT,
    IMPORT,
    LIST_OF,
    PACKAGE_OR_NAME,
    WILDCARD,
    Definition,
    Outline,
    Parameter,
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

_MOD = "mod "  # The start of an import that is a `mod` declaration. The file's path follows.
_WRAPPERS = {"Option", "Result", "Box", "Rc", "Arc", "RefCell", "Mutex", "RwLock", "Cow", "Pin"}
_COLLECTIONS = {"Vec", "VecDeque", "HashSet", "BTreeSet"}
_KEEPS_TYPE = {
    *("unwrap", "expect", "unwrap_or", "unwrap_or_else", "unwrap_or_default", "map_err", "ok"),
    *("clone", "to_owned", "as_ref", "as_mut", "borrow", "borrow_mut", "lock", "context"),
    *("iter", "iter_mut", "into_iter"),
}
_CONSTRUCTORS = {"Some", "Ok", "Box::new", "Rc::new", "Arc::new", "Mutex::new", "RefCell::new"}
_QUOTING_MACROS = {"quote", "quote_spanned", "parse_quote", "stringify"}
_MACROS = "(macros)"  # A crate's alias for the crates that it takes with `#[macro_use]`.
_DERIVED_METHODS = {"Clone": "clone", "Default": "default"}
# These methods of the standard traits have no default, so they go when their `impl` does.
_REQUIRED_METHODS = {"clone", "default", "from", "from_str", "try_from", "into_iter", "next"}
_DERIVE_MACRO = re.compile(r"proc_macro_derive\(\s*(\w+)")
_TYPE_NAME = re.compile(r"(?:\w+::)*(\w+)")
_PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"([^"]+)"')
_DERIVE_ATTRIBUTE = re.compile(r"\bderive\(([^)]*)\)")
# The grammar lacks the old `try!`, and a lone `~` or `$` in a macro's input.
_UNKNOWN_SYNTAX = re.compile(rb"(?<=\btry)(?=!|::)|(?<=[\[ ])[~$](?=[\])])")
_REWORDINGS = {
    rb"#\[cfg\([^\[\]\n]*\)\]": b"",  # In the grammar, a pattern or a bound cannot have one.
    rb"\bsafe (?=fn |static )": b"",
    rb"(?<=<)raw(?=>)": b"r#raw",
    rb"(\bstruct \w+\s+where\b[^;{]{0,200});": rb"\1 {}",
}
_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")

_FieldsVisit = Generator[tuple[Node | None, Scope], int | None, list[Definition]]


class _RustReader(Reader):
    layout_query = """
        [(line_comment) (block_comment)] @comment
        [(string_literal) (raw_string_literal) (char_literal)] @literal
    """

    def __init__(self, source: bytes) -> None:
        super().__init__(source, tree_sitter_rust.language)
        self._attributes = ""
        """Those of the item that is being visited."""

    def visit_source_file(self, node: Node | None, scope: Scope) -> Visit:
        attributes = ""
        for item in parts(node):
            if item.type == "attribute_item":
                attributes += self.text(item)
                yield item, scope
            else:
                self._attributes, attributes = attributes, ""
                yield item, scope
        return None

    visit_declaration_list = visit_ERROR = visit_source_file  # noqa: N815

    def visit_attribute(self, node: Node, scope: Scope) -> Visit:
        name = first(parts(node))
        if self.text(name) == "derive":
            yield self._reparse(child(node, "arguments")), scope.inner()
        elif name is not None and name.type == "scoped_identifier":
            yield name, scope
        return None

    def _declare_item(self, node: Node, scope: Scope, target: int | None = None) -> Definition:
        name = child(node, "name") or node
        definition = self.declare(scope, self.text(name), name, "value", target)
        definition.visibility = self._visibility(node)
        return definition

    def _visibility(self, node: Node) -> Visibility:
        if self.text(first(parts(node, "visibility_modifier"))) != "pub":
            return "hidden"
        return "private" if "doc(hidden)" in self._attributes else "public"

    # Modules and imports.

    def visit_mod_item(self, node: Node, scope: Scope) -> Visit:
        name, body = self.text(child(node, "name")), child(node, "body")
        definition = self._declare_item(node, scope)
        if body is None:
            explicit = _PATH_ATTRIBUTE.search(self._attributes)
            path = scope.namespace.replace(".", "/") + (explicit[1] if explicit else name)
            definition.role, definition.target = "alias", self.step(IMPORT, _MOD + path)
        elif scope.prefix is None:
            yield body, scope.inner()
        else:
            definition.role = "module"
            yield body, scope.inner(f"{definition.name}.", namespace=f"{definition.name}.")
        return None

    def visit_extern_crate_declaration(self, node: Node, scope: Scope) -> None:
        crate = self.refer(self.step(IMPORT, self.text(child(node, "name"))), node)
        name = self.text(child(node, "alias") or child(node, "name"))
        self.declare(scope, name, node, "alias", crate, self._visibility(node))
        if "macro_use" in self._attributes:
            self.add(Definition(_MACROS, "alias", line_of(node), "hidden", crate))

    def visit_use_declaration(self, node: Node, scope: Scope) -> None:
        stack: list[tuple[Node | None, int | None, str]] = [(child(node, "argument"), None, "")]
        while stack:
            tree, parent, parent_name = stack.pop()
            if tree is None:
                continue
            if tree.type == "use_list":
                stack += [(each, parent, parent_name) for each in reversed(parts(tree))]
                continue
            path = first(parts(tree)) if tree.type == "use_wildcard" else child(tree, "path")
            if tree.type not in ("use_wildcard", "use_as_clause", "scoped_use_list"):
                path = tree
            target, name = self._use_path(path, parent, parent_name, scope)
            if tree.type == "scoped_use_list":
                stack.append((child(tree, "list"), target, name))
                continue
            name = self.text(child(tree, "alias")) or name
            if tree.type == "use_wildcard":
                # One in a function counts for the whole module, which is rarely wrong.
                name = scope.namespace + WILDCARD
                self.add(Definition(name, "alias", line_of(tree), self._visibility(node), target))
            elif name != "_":
                alias = self.declare(scope, name, tree, "alias", target, self._visibility(node))
                alias.body = self.digest(path)

    def _use_path(
        self, path: Node | None, parent: int | None, parent_name: str, scope: Scope
    ) -> tuple[int | None, str]:
        """Return the step and the last name of a path, which may continue an outer one."""
        segments: list[Node] = []
        while path is not None:
            is_scoped = path.type == "scoped_identifier"
            segments.append((child(path, "name") or path) if is_scoped else path)
            path = child(path, "path") if is_scoped else None
        step, name = parent, parent_name
        for segment in reversed(segments):
            if not name:
                step = self._path_start(segment, scope)
            elif segment.type == "self":
                self.refer(step, segment)
                continue
            else:
                step = self._path_member(step, segment)
            name = self.text(segment)
        return step, name

    def _path_start(self, node: Node, scope: Scope) -> int | None:
        modules = scope.namespace.split(".")[:-1]
        if node.type == "crate" or self.text(node) == "$crate":
            return self.step(IMPORT, "crate")
        if node.type == "super" and not modules:
            return self.step(IMPORT, "super")
        if node.type in ("self", "super"):
            step = self.step(IMPORT, "self")
            for name in modules if node.type == "self" else modules[:-1]:
                step = self.step(step, name)
            return step
        if self.text(node) == "Self":
            return scope.this
        return self.identifier(node, scope, PACKAGE_OR_NAME)

    def _path_member(self, parent: int | None, name: Node | None) -> int | None:
        if name is not None and name.type == "super":
            return self.step(IMPORT, "super::super")
        return self.member(parent, name)

    # Items.

    def visit_function_item(self, node: Node, scope: Scope) -> Visit:
        definition = self._declare_item(node, scope)
        definition.role, definition.positional = "function", []
        derived = _DERIVE_MACRO.search(self._attributes)
        definition.name = derived[1] if derived else definition.name
        inner = scope.inner()
        generics, result = child(node, "type_parameters"), child(node, "return_type")
        bounds = first(parts(node, "where_clause"))
        yield generics, inner
        yield bounds, inner
        for parameter in parts(child(node, "parameters"), "parameter", "self_parameter"):
            yield parameter, inner
            text = self.digest(child(parameter, "type")) or self.text(parameter).removeprefix(
                "mut "
            )
            definition.positional.append(Parameter(text))
        definition.target = self.instance((yield result, inner))
        modifiers = first(parts(node, "function_modifiers"))
        definition.contract = self.digest(generics, bounds, result)
        definition.contract += "".join(w for w in ("async", "unsafe") if has_token(modifiers, w))
        definition.named = [ability("can be constant")] if has_token(modifiers, "const") else []
        definition.body = self.digest(child(node, "parameters"), child(node, "body"))
        yield child(node, "body"), inner
        return None

    visit_function_signature_item = visit_function_item

    def visit_const_item(self, node: Node, scope: Scope) -> Visit:
        definition = self._declare_item(node, scope)
        definition.target = self.instance((yield child(node, "type"), scope))
        definition.contract = self.digest(child(node, "type"))
        definition.body = self.digest(child(node, "value"))
        if scope.prefix is None:
            self.bind(scope, child(node, "name"), definition.target)
        yield child(node, "value"), scope.inner()
        return None

    visit_static_item = visit_associated_type = visit_const_item

    def visit_type_item(self, node: Node, scope: Scope) -> Visit:
        definition = self._declare_item(node, scope)
        inner = scope.inner()
        yield child(node, "type_parameters"), inner
        definition.target = yield child(node, "type"), inner
        definition.contract = self.digest(child(node, "type_parameters"), child(node, "type"))
        if child(node, "type_parameters") is None and self.is_path(definition.target):
            definition.role = "alias"
        return None

    def _declare_type(self, node: Node, scope: Scope) -> tuple[Definition, Scope]:
        if scope.prefix is None:
            definition = self.add(
                Definition(f"@{node.start_byte}", "type", line_of(node), "hidden")
            )
            self.bind(scope, child(node, "name"), self.path_to(definition.name))
        else:
            definition = self._declare_item(node, scope)
        definition.role, definition.contract = "type", node.type
        definition.positional = [
            Parameter("", is_optional=child(each, "default_type") is not None)
            for each in parts(child(node, "type_parameters"))
        ]
        inner = scope.inner(f"{definition.name}.", this=self.path_to(definition.name))
        for derived in _DERIVE_ATTRIBUTE.findall(self._attributes):
            for trait in _TYPE_NAME.findall(derived):
                self.declare(inner, trait, node, "value")
                if trait in _DERIVED_METHODS:
                    self.declare(inner, _DERIVED_METHODS[trait], node, "value", None, "incidental")
        return definition, inner

    def visit_struct_item(self, node: Node, scope: Scope) -> Visit:
        is_exhaustive = "non_exhaustive" not in self._attributes
        definition, inner = self._declare_type(node, scope)
        yield child(node, "type_parameters"), inner
        fields = yield from self._read_fields(child(node, "body"), inner, in_enum=False)
        # If another crate can write a literal of it, a new field breaks that literal.
        if is_exhaustive and all(field.visibility != "hidden" for field in fields):
            definition.named = [Parameter(field.name.rpartition(".")[2]) for field in fields]
        return None

    visit_union_item = visit_struct_item

    def _read_fields(self, body: Node | None, inner: Scope, *, in_enum: bool) -> _FieldsVisit:
        fields: list[Definition] = []
        is_public = False
        for part in parts(body):
            if part.type in ("visibility_modifier", "attribute_item"):
                is_public = is_public or self.text(part) == "pub"
                continue
            is_named = part.type == "field_declaration"
            type_node = child(part, "type") if is_named else part
            name = self.text(child(part, "name")) if is_named else str(len(fields))
            field = self.declare(
                inner, name, part, "value", self.instance((yield type_node, inner))
            )
            field.contract = self.digest(type_node)
            if not (in_enum or is_public):
                field.visibility = self._visibility(part)
            fields.append(field)
            is_public = False
        return fields

    def visit_enum_item(self, node: Node, scope: Scope) -> Visit:
        is_open = "non_exhaustive" in self._attributes
        definition, inner = self._declare_type(node, scope)
        yield child(node, "type_parameters"), inner
        for node_of_variant in parts(child(node, "body"), "enum_variant"):
            name = self.text(child(node_of_variant, "name"))
            variant = self.declare(inner, name, node_of_variant, "value", self.instance(inner.this))
            body = child(node_of_variant, "body")
            variant.contract = self.digest(body) or "unit"
            variant.body = self.digest(child(node_of_variant, "value"))
            fields = yield from self._read_fields(
                body, inner.inner(f"{variant.name}."), in_enum=True
            )
            for field in fields:
                field.visibility = "incidental"  # The variant's own signature covers them.
            if not is_open:  # A new variant breaks an exhaustive `match`.
                definition.named.append(Parameter(name))
        return None

    def visit_trait_item(self, node: Node, scope: Scope) -> Visit:
        definition, inner = self._declare_type(node, scope)
        yield child(node, "type_parameters"), inner
        for bound in parts(child(node, "bounds")):
            base = yield bound, inner
            definition.bases += [] if base is None else [base]
            definition.named.append(Parameter(self.digest(bound)))
        start = len(self.outline.definitions)
        yield child(node, "body"), inner
        for member in self._members_since(start, f"{definition.name}."):
            member.visibility = "public"
        for required in parts(child(node, "body"), "function_signature_item", "associated_type"):
            definition.named.append(Parameter(self.text(child(required, "name")), is_duty=True))
        return None

    def visit_impl_item(self, node: Node, scope: Scope) -> Visit:
        prefix = f"@impl{node.start_byte}."
        inner = scope.inner(prefix)
        yield child(node, "type_parameters"), inner
        yield first(parts(node, "where_clause")), inner
        inner.this = yield child(node, "type"), inner
        trait_node, body = child(node, "trait"), child(node, "body")
        trait = yield trait_node, inner
        start = len(self.outline.definitions)
        yield body, inner
        if trait_node is not None:
            for item in parts(body):
                self.member(trait, child(item, "name") if item.type.endswith("_item") else None)
            for member in self._members_since(start, prefix):
                member.visibility = "incidental"
                member.is_override = member.name.removeprefix(prefix) not in _REQUIRED_METHODS
                if member.name == f"{prefix}Target":  # `Deref` lends the target's members.
                    self.declare(inner, WILDCARD, node, "alias", member.target)
            self.declare(inner, WILDCARD, node, "alias", trait)
            match = _TYPE_NAME.search(self.text(trait_node))
            implemented = self.declare(inner, match[1] if match else "impl", node, "value")
            implemented.contract = self.digest(child(trait_node, "type_arguments"))
            implemented.body = self.digest(body)
        for member in self._members_since(start, prefix) if inner.this is not None else []:
            member.name, member.owner = member.name.removeprefix(prefix), inner.this
        return None

    def _members_since(self, start: int, prefix: str) -> list[Definition]:
        return [each for each in self.outline.definitions[start:] if each.name.startswith(prefix)]

    # Macros.

    def visit_macro_definition(self, node: Node, scope: Scope) -> None:
        definition = self._declare_item(node, scope)
        definition.contract = self.digest(*(child(rule, "left") for rule in parts(node)))
        definition.body = self.digest(node)
        if "macro_export" in self._attributes and scope.prefix is not None:
            definition.name = self.text(child(node, "name"))
            definition.visibility = "private" if "doc(hidden)" in self._attributes else "public"
            definition.owner = self.step(IMPORT, "crate")

    def visit_macro_invocation(self, node: Node, scope: Scope) -> Visit:
        """The grammar leaves a macro's input as tokens. Most is plain code, so parse it again."""
        name, tokens = child(node, "macro"), first(parts(node, "token_tree"))
        yield name, scope
        if name is not None and name.type == "identifier":
            self.member(self.step(self.step(IMPORT, "crate"), _MACROS), name)
        if tokens is None or self.text(name).rpartition("::")[2] in _QUOTING_MACROS:
            return None
        if scope.prefix is not None:  # It declares items, as `cfg_if!` does.
            yield self._reparse(tokens, trim=1), scope.inner(scope.prefix)
        else:
            yield self._reparse(tokens), scope.inner()
        return None

    def _reparse(self, tokens: Node | None, trim: int = 0) -> Node | None:
        if tokens is None or not tokens.named_child_count:
            return None
        (top, left), (bottom, right) = tokens.start_point, tokens.end_point
        start, end = tokens.start_byte + trim, tokens.end_byte - trim
        return self.parse(Range((top, left + trim), (bottom, max(right - trim, 0)), start, end))

    def visit_block(self, node: Node, scope: Scope) -> Visit:
        if scope.prefix is not None:  # A branch of `cfg_if!`.
            return self.visit_source_file(node, scope)
        return self.visit_source_file(node, scope.inner())

    # Local names.

    def visit_let_declaration(self, node: Node, scope: Scope) -> Visit:
        value = yield child(node, "value"), scope
        declared = self.instance((yield child(node, "type"), scope))
        yield child(node, "alternative"), scope
        pattern = child(node, "pattern")
        return (
            yield from self._read_pattern(pattern, value if declared is None else declared, scope)
        )

    visit_let_condition = visit_parameter = visit_let_declaration

    def visit_for_expression(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        element = self.step((yield child(node, "value"), scope), ELEMENT)
        yield from self._read_pattern(child(node, "pattern"), element, inner)
        yield child(node, "body"), inner
        return None

    def visit_match_expression(self, node: Node, scope: Scope) -> Visit:
        subject = yield child(node, "value"), scope
        for arm in parts(child(node, "body"), "match_arm"):
            inner, pattern = scope.inner(), child(arm, "pattern")
            yield from self._read_pattern(first(parts(pattern)), subject, inner)
            yield child(pattern, "condition"), inner
            yield child(arm, "value"), inner
        return None

    def visit_closure_expression(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        for parameter in parts(child(node, "parameters")):
            yield from self._read_pattern(parameter, None, inner)
        return (yield from self.children(node, inner, child(node, "parameters")))

    def _read_pattern(self, pattern: Node | None, value: int | None, scope: Scope) -> Visit:
        stack = [] if pattern is None else [(pattern, value)]
        while stack:
            node, value = stack.pop()
            if node.type == "identifier" and not self.text(node)[:1].isupper():
                self.bind(scope, node, self.instance(value))
            elif node.type in ("tuple_struct_pattern", "struct_pattern"):
                head, *fields = parts(node)
                owner = yield head, scope
                for index, field in enumerate(fields):
                    if field.type == "field_pattern":
                        name = child(field, "name") or field
                        stack.append((child(field, "pattern") or name, self.member(owner, name)))
                    elif self.text(head) in _CONSTRUCTORS:
                        stack.append((field, value))
                    else:
                        stack.append((field, self.step(owner, str(index))))
            elif node.type == "shorthand_field_identifier":
                self.bind(scope, node, value)
            elif node.type.endswith("_pattern"):
                is_whole = node.type not in ("tuple_pattern", "slice_pattern")
                stack += [(each, value if is_whole else None) for each in parts(node)]
            else:
                yield node, scope
        return None

    def visit_type_parameter(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name") or child(node, "left")
        bound = yield child(node, "bounds"), scope
        yield child(node, "default_type"), scope
        if node.type == "type_parameter" or scope.find(self.text(name)):
            self.bind(scope, name, bound)
        return None

    visit_where_predicate = visit_type_parameter
    visit_if_expression = visit_while_expression = visit_function_type = Reader.block
    visit_lifetime = visit_label = visit_visibility_modifier = Reader.ignore
    visit_token_tree = Reader.ignore

    # Expressions and types.

    def visit_identifier(self, node: Node, scope: Scope) -> int | None:
        return scope.this if self.text(node) == "Self" else self.identifier(node, scope)

    visit_type_identifier = visit_identifier

    def visit_self(self, node: Node, scope: Scope) -> int | None:
        return self.instance(scope.this)

    def visit_scoped_identifier(self, node: Node, scope: Scope) -> Visit:
        path, name = child(node, "path"), child(node, "name") or node
        if path is None:
            return self._path_start(name, scope)
        parent = (yield path, scope) if parts(path) else self._path_start(path, scope)
        return self._path_member(parent, name)

    visit_scoped_type_identifier = visit_scoped_identifier

    def visit_field_expression(self, node: Node, scope: Scope) -> Visit:
        return self.member((yield child(node, "value"), scope), child(node, "field"))

    def visit_call_expression(self, node: Node, scope: Scope) -> Visit:
        function = child(node, "function") or node
        callee = yield function, scope
        argument = yield from self.first_known(child(node, "arguments") or node, scope)
        if function.type.endswith("identifier") and self.text(function) in _CONSTRUCTORS:
            return self.instance(argument)
        name = self.text(child(function, "field") or child(function, "name"))
        if callee is not None and (name in _KEEPS_TYPE or name in ("default", "from")):
            return self.instance(self.parent_of(callee))
        return self.call(callee)

    def visit_struct_expression(self, node: Node, scope: Scope) -> Visit:
        created = yield child(node, "name"), scope
        for field in parts(child(node, "body")):
            is_shorthand = field.type == "shorthand_field_initializer"
            self.member(created, first(parts(field)) if is_shorthand else child(field, "field"))
            yield field, scope
        return self.instance(created)

    def visit_generic_type(self, node: Node, scope: Scope) -> Visit:
        head = parts(node)[0]
        raw = yield head, scope
        argument = yield child(node, "type_arguments"), scope
        name = self.text(child(head, "name") or head) if head.type.endswith("identifier") else ""
        if name in _COLLECTIONS:
            return self.step(argument, LIST_OF)
        return self.instance(argument) if name in _WRAPPERS else raw

    visit_generic_type_with_turbofish = visit_generic_function = visit_generic_type

    def visit_type_arguments(self, node: Node, scope: Scope) -> Visit:
        """Evaluate to the first type, which is the one that a `Result` holds."""
        steps = []
        for argument in parts(node):
            if argument.type != "lifetime":
                steps.append((yield argument, scope))
        return steps[0] if steps else None

    def visit_type_binding(self, node: Node, scope: Scope) -> Visit:
        return (yield child(node, "type"), scope)

    def visit_array_type(self, node: Node, scope: Scope) -> Visit:
        return self.step((yield from self.first_known(node, scope)), LIST_OF)

    def visit_index_expression(self, node: Node, scope: Scope) -> Visit:
        yield parts(node)[-1], scope
        return self.step((yield parts(node)[0], scope), ELEMENT)

    visit_reference_type = visit_pointer_type = visit_dynamic_type = Reader.first_known
    visit_abstract_type = visit_bounded_type = visit_trait_bounds = Reader.first_known
    visit_reference_expression = visit_unary_expression = visit_try_expression = Reader.first_known
    visit_await_expression = visit_parenthesized_expression = Reader.first_known


class _RustLayout:
    """A module is a file. `mod` declarations join the files into crates."""

    def __init__(self, files: Files, outlines: Mapping[str, Outline]) -> None:
        self._files = outlines.keys()
        self._crates: dict[str, str] = {}
        self._renamed: dict[str, str] = {}
        for folder, manifest in files.read_tables("Cargo.toml", tomllib.loads).items():
            self._read_manifest(folder, manifest)
        self._parents: dict[str, tuple[str, str]] = {}
        for path, outline in outlines.items():
            for definition in outline.definitions:
                if definition.role == "alias" and definition.target is not None:
                    imported = outline.steps[definition.target].name
                    for place in self._find_declared(path, imported):
                        self._parents.setdefault(place.module, (path, definition.name))

    def _read_manifest(self, folder: str, manifest: dict[str, Any]) -> None:
        library, package = table_at(manifest, "lib"), table_at(manifest, "package")
        root = posixpath.join(folder, str(library.get("path", "src/lib.rs")))
        for name in library.get("name"), package.get("name"):
            if isinstance(name, str) and posixpath.normpath(root) in self._files:
                self._crates.setdefault(name.replace("-", "_"), posixpath.normpath(root))
        for owner in manifest, table_at(manifest, "workspace"):
            for section in _DEPENDENCY_TABLES:
                for name, requirement in table_at(owner, section).items():
                    real_name = str(table_at(requirement).get("package", ""))
                    if real_name:
                        self._renamed[name.replace("-", "_")] = real_name.replace("-", "_")

    def _find_declared(self, path: str, imported: str) -> list[Place]:
        if not imported.startswith(_MOD):
            return []
        name = imported.removeprefix(_MOD)
        for folder in path.removesuffix(".rs"), posixpath.dirname(path):
            for ending in ".rs", "/mod.rs", "":
                candidate = posixpath.normpath(posixpath.join(folder, name + ending))
                if candidate in self._files and candidate != path:
                    return [Place(candidate)]
        return []

    def _ancestry(self, path: str) -> list[str]:
        """Return a file, the file that declares it, and so on up to the crate's root."""
        files = {path: None}
        while path in self._parents and self._parents[path][0] not in files:
            path = self._parents[path][0]
            files[path] = None
        return list(files)

    def module_of(self, path: str) -> str:
        return path

    def find_own(self, path: str, imported: str) -> list[Place]:
        levels = {"self": 0, "super": 1, "super::super": 2, "crate": -1}
        if imported in levels:
            return [Place(each) for each in self._ancestry(path)[levels[imported] :][:1]]
        return self._find_declared(path, imported) or self.find_exported(imported)

    def external_name(self, path: str, imported: str) -> str:
        return self._renamed.get(imported, imported)

    def find_exported(self, imported: str) -> list[Place]:
        return [Place(self._crates[imported])] if imported in self._crates else []

    def entry_points(self) -> list[EntryPoint]:
        return [EntryPoint(name, [Place(root)]) for name, root in self._crates.items()]

    def qualified_name(self, place: Place) -> str:
        *files, root = self._ancestry(place.module)
        crate = next((name for name, each in self._crates.items() if each == root), "crate")
        modules = [self._parents[path][1] for path in reversed(files)]
        return ".".join(filter(None, [crate, *modules, place.name]))


def _read(source: bytes, file_name: str) -> Outline:
    known = _UNKNOWN_SYNTAX.sub(b"_", source)
    return read_rewording(lambda text: _RustReader(text).read(), known, _REWORDINGS)


def _is_importable(path: str) -> bool:
    return "/src/" in f"/{path}" or {"tests", "benches", "examples"}.isdisjoint(path.split("/"))


LANGUAGE = Language(
    name="rust",
    suffixes=(".rs",),
    related_suffixes=(),
    package_files=("Cargo.toml",),
    read=_read,
    is_importable=_is_importable,
    layout=_RustLayout,
    needs_package_file=True,
    vendor_folder="vendor",
)
