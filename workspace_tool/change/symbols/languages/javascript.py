"""JavaScript, with ES modules and CommonJS. What a file exports is defined under `exports`."""

import re
from collections.abc import Callable

import tree_sitter_javascript
from tree_sitter import Node

from workspace_tool.change.symbols.language import Language
from workspace_tool.change.symbols.languages.npm_layout import EXPORTS, NpmLayout, is_importable
from workspace_tool.change.symbols.outline import (
    ARGUMENT,
    ELEMENT,
    IMPORT,
    PLAIN_OBJECT,
    WILDCARD,
    Definition,
    Parameter,
    Role,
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
)

_FUNCTIONS = ("function_expression", "arrow_function", "generator_function")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
_DOTTED_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_MAX_NAME_BYTES = 200
_LOADERS = {"require", "import", "jest.requireActual", "vi.importActual"}
_PASS_THROUGH = {"__importDefault", "__importStar", "_interopRequireDefault", "Object.freeze"}
_INHERITING = {"inherits", "util.inherits", "Object.setPrototypeOf"}
_SPIES = {"jest.spyOn", "vi.spyOn", "sinon.stub", "sinon.spy"}


class JavaScriptReader(Reader):
    """Reads a JavaScript file. TypeScript's reader extends it."""

    layout_query = """
        (comment) @comment
        [(string_fragment) (regex_pattern)] @literal
    """

    def __init__(self, source: bytes, grammar: Callable[[], object]) -> None:
        super().__init__(source, grammar)
        self._is_es_module = False
        self._hoisted: set[str] = set()
        self._same_as = {EXPORTS: EXPORTS}
        """The variables through which members are added, as after `var app = module.exports`."""

    def visit_program(self, node: Node, scope: Scope) -> Visit:
        self._hoisted |= {self.text(child(f, "name")) for f in parts(node, "function_declaration")}
        for statement in parts(node):
            call = _immediate_call(statement)
            if call is not None and re.search(r"\bexports\b", self.text(call)):
                yield from self._read_wrapper(call, scope)
            else:
                yield statement, scope
        return None

    def _read_wrapper(self, call: Node, scope: Scope) -> Visit:
        """Read a module that is wrapped in a function, as UMD's are, as if it were not."""
        for part in [_called_function(call), *parts(child(call, "arguments"))]:
            function = _unwrapped(part)
            body = child(function, "body") if function and function.type in _FUNCTIONS else None
            if body is None or body.type != "statement_block":
                yield part, scope.inner()
                continue
            yield from self._read_wrapped(body, scope)
        return None

    def _read_wrapped(self, body: Node, scope: Scope) -> Visit:
        self._hoisted |= {self.text(child(f, "name")) for f in parts(body, "function_declaration")}
        for statement in parts(body):
            if statement.type == "return_statement":
                yield from self._define(EXPORTS, statement, first(parts(statement)), scope)
            else:
                yield statement, scope
        return None

    def finish(self) -> None:
        if not self.is_defined(EXPORTS):
            self.add(Definition(EXPORTS, "module", 1))
        if not self._is_es_module and not self.is_defined(f"{EXPORTS}.default"):
            whole = self.path_to(EXPORTS)
            self.add(Definition(f"{EXPORTS}.default", "alias", 1, "incidental", whole))

    # ES modules.

    def _load(self, string: Node | None) -> int | None:
        if string is None or len(parts(string)) != 1:
            return None
        return self.refer(self.step(IMPORT, self.text(string)[1:-1]), string)

    def visit_import_statement(self, node: Node, scope: Scope) -> None:
        required = first(parts(node, "import_require_clause"))
        module = self._load(child(required or node, "source"))
        for name in parts(required, "identifier"):
            self.declare(scope, self.text(name), name, "alias", module)
        for part in parts(first(parts(node, "import_clause"))):
            if part.type == "identifier":
                default = self.refer(self.step(module, "default"), part)
                self.declare(scope, self.text(part), part, "alias", default)
            elif part.type == "namespace_import":
                self.declare(scope, self.text(first(parts(part))), part, "alias", module)
            for specifier in parts(part, "import_specifier"):
                original = child(specifier, "name")
                name_text = self.text(child(specifier, "alias") or original)
                self.declare(scope, name_text, specifier, "alias", self.member(module, original))

    def visit_export_statement(self, node: Node, scope: Scope) -> Visit:
        declaration, source = child(node, "declaration"), child(node, "source")
        if scope.prefix != "":  # In a namespace, the declaration is already a member.
            return (yield from self.children(node, scope))
        if has_token(node, "="):
            return (yield from self._define(EXPORTS, node, parts(node)[-1], scope))
        self._is_es_module = True
        module = self._load(source)
        for decorator in parts(node, "decorator"):
            yield decorator, scope
        if declaration is not None:
            start = len(self.outline.definitions)
            yield declaration, scope
            self._export_declared(node, self.outline.definitions[start:])
        elif child(node, "value") is not None:
            yield from self._define(f"{EXPORTS}.default", node, child(node, "value"), scope)
        elif parts(node, "namespace_export"):
            self._export(self.text(first(parts(parts(node)[0]))) or "default", node, module)
        elif has_token(node, "*"):
            self._export(WILDCARD, node, module)
        for specifier in parts(first(parts(node, "export_clause")), "export_specifier"):
            original = child(specifier, "name") or specifier
            target = self.member(module, original) if source else self.identifier(original, scope)
            self._export(self._key(child(specifier, "alias") or original), specifier, target)
        return None

    def _export_declared(self, statement: Node, definitions: list[Definition]) -> None:
        for name in dict.fromkeys(each.name for each in definitions):
            if "." not in name and "@" not in name:
                exported = "default" if has_token(statement, "default") else name
                self._export(exported, statement, self.path_to(name))

    def _export(self, name: str, node: Node, target: int | None) -> None:
        self.add(Definition(f"{EXPORTS}.{name}", "alias", line_of(node), target=target))

    # Declarations.

    def _define(self, name: str, node: Node, value: Node | None, scope: Scope) -> Visit:
        """Define `name` as whatever `value` is, and evaluate to it."""
        while value is not None and value.type in _WRAPPERS:
            yield from self.children(value, scope, parts(value)[0])
            value = parts(value)[0]
        definition = self.add(Definition(name, "value", line_of(node), _visibility(name)))
        if value is None:
            return self.path_to(name)
        if value.type in _FUNCTIONS:
            yield from self.read_function(value, definition, scope)
        elif value.type == "class":
            yield from self.read_class(value, definition, scope)
        elif value.type == "object":
            definition.body = PLAIN_OBJECT
            yield value, scope.inner(f"{name}.", this=self.path_to(name))
        else:
            definition.target = yield value, scope.inner()
            definition.role = "alias" if self.is_path(definition.target) else "value"
            definition.body = self.digest(value)
        return self.path_to(name)

    def visit_object(self, node: Node, scope: Scope) -> Visit:
        prefix = scope.prefix or None
        for member in parts(node):
            key = child(member, "key")
            if member.type == "pair" and prefix and self._key(key):
                yield from self._define(
                    prefix + self._key(key), member, child(member, "value"), scope
                )
            elif member.type == "shorthand_property_identifier":
                target = self.identifier(member, scope)
                if prefix:
                    self.declare(scope, self.text(member), member, "alias", target)
            elif member.type == "spread_element" and prefix:
                self.declare(scope, WILDCARD, member, "alias", (yield parts(member)[0], scope))
            elif member.type == "method_definition" and prefix:
                yield member, scope
            else:
                yield member, scope.inner(this=None, base=None, this_prefix=None)
        return None

    def visit_variable_declaration(self, node: Node, scope: Scope) -> Visit:
        """A `var` belongs to the whole function."""
        home = scope
        while home.prefix is None and home.parent and home.parent.function is scope.function:
            home = home.parent
        for declarator in parts(node, "variable_declarator"):
            yield from self.visit_variable_declarator(declarator, scope, home)
        return None

    def visit_variable_declarator(
        self, node: Node, scope: Scope, home: Scope | None = None
    ) -> Visit:
        home = home or scope
        pattern, value = child(node, "name") or node, child(node, "value")
        declared = self.instance((yield child(node, "type"), scope))
        if pattern.type != "identifier" or home.prefix is None:
            step = yield value, scope.inner()
            if declared is not None:
                self.refer_to_keys(declared, value)
            return (yield from self.read_pattern(pattern, self.either(declared, step), home))
        name = home.prefix + self.text(pattern)
        start = len(self.outline.definitions)
        yield from self._define(name, pattern, value, scope)
        definition = self.outline.definitions[start]
        if declared is not None and definition.role != "function":
            definition.role, definition.target = "value", declared
            self.refer_to_keys(declared, value)
        definition.contract += self.digest(child(node, "type"))
        assigned = (
            child(value, "left") if value and value.type == "assignment_expression" else value
        )
        dotted = self._dotted(assigned)
        if dotted in (EXPORTS, "module.exports") or dotted.endswith(".prototype"):
            self._same_as[name] = self._assigned_name(assigned, scope) or name
        return None

    def refer_to_keys(self, declared_type: int | None, value: Node | None) -> None:
        """Refer to the members that an object literal of a declared type sets."""
        for member in parts(value) if value is not None and value.type == "object" else []:
            is_shorthand = member.type == "shorthand_property_identifier"
            key = member if is_shorthand else child(member, "key") or child(member, "name")
            self.member(declared_type, key)

    def read_pattern(self, pattern: Node | None, value: int | None, scope: Scope) -> Visit:
        """Declare the names that take a value, or parts of it."""
        stack = [(pattern, value)]
        while stack:
            node, value = stack.pop()
            if node is None:
                continue
            if node.type == "shorthand_property_identifier_pattern":
                value = self.member(value, node)
            if node.type in ("identifier", "shorthand_property_identifier_pattern"):
                role: Role = "alias" if self.is_path(value) else "value"
                self.declare(scope, self.text(node), node, role, value)
            elif node.type == "pair_pattern":
                stack.append((child(node, "value"), self.member(value, child(node, "key"))))
            elif node.type in ("assignment_pattern", "object_assignment_pattern"):
                default = self.instance((yield child(node, "right"), scope.inner()))
                stack.append((child(node, "left"), self.either(value, default)))
            elif node.type == "array_pattern":
                stack += [(each, self.step(value, ELEMENT)) for each in parts(node)]
            elif node.type in ("object_pattern", "rest_pattern"):
                inner = value if node.type == "object_pattern" else None
                stack += [(each, inner) for each in reversed(parts(node))]
            else:
                yield node, scope
        return None

    def visit_function_declaration(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name")
        definition = self.declare(scope, self.text(name), name or node, "function")
        return self.read_function(node, definition, scope)

    visit_generator_function_declaration = visit_function_declaration

    def visit_arrow_function(self, node: Node, scope: Scope) -> Visit:
        return self.read_function(node, Definition("", "function", 0), scope)

    visit_function_expression = visit_generator_function = visit_arrow_function

    def read_function(self, node: Node, definition: Definition, scope: Scope) -> Visit:
        """Fill in a function's definition, and visit its body."""
        inner = scope.inner(function=definition)
        if node.type != "arrow_function" and "method" not in node.type:
            # `this` is the object that has the function, or what a constructor function builds.
            owner, _, name = definition.name.rpartition(".")
            is_constructor = name[:1].isupper() and scope.prefix is not None
            this_name = definition.name if is_constructor else owner
            inner.this = self.path_to(this_name) if this_name else None
            inner.this_prefix = f"{this_name}." if is_constructor else None
        definition.role, definition.positional = "function", []
        yield child(node, "type_parameters"), inner
        single = child(node, "parameter")
        for parameter in [single] if single else parts(child(node, "parameters")):
            yield from self.read_parameter(parameter, definition, inner)
        result, body = child(node, "return_type"), child(node, "body")
        definition.target = self.instance((yield result, inner))
        value = yield body, inner
        definition.target = self.either(definition.target, value)
        if definition.name:
            definition.contract = self.digest(result) or "async" * has_token(node, "async")
            definition.hints = self.digest(child(node, "type_parameters"))
            definition.body = self.digest(child(node, "parameters"), body)
        return None

    def read_parameter(self, node: Node, function: Definition, inner: Scope) -> Visit:
        """Bind a parameter, and add it to the function's."""
        is_variadic = node.type == "rest_pattern"
        is_optional = is_variadic or node.type == "assignment_pattern"
        if function.positional is not None:
            function.positional.append(Parameter("", is_optional, is_variadic))
        return self.read_pattern(node, self.untyped(node), inner)

    visit_return_statement = Reader.return_statement

    def visit_class_declaration(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name")
        if scope.prefix is not None and node.type != "class":
            definition = self.declare(scope, self.text(name), name or node, "type")
        else:
            definition = self.add(
                Definition(f"@{node.start_byte}", "type", line_of(node), "hidden")
            )
            self.bind(scope, name, self.path_to(definition.name))
        yield from self.read_class(node, definition, scope)
        return self.instance(self.path_to(definition.name))

    visit_class = visit_class_declaration

    def read_class(self, node: Node, definition: Definition, scope: Scope) -> Visit:
        """Fill in a class's definition, and define its members."""
        definition.role = "type"
        prefix = f"{definition.name}."
        inner = scope.inner(prefix, this=self.path_to(definition.name), this_prefix=prefix)
        for part in [*parts(node, "decorator"), child(node, "type_parameters")]:
            yield part, inner
        for clause in parts(first(parts(node, "class_heritage"))):
            is_clause = clause.type in ("extends_clause", "implements_clause")
            for supertype in parts(clause) if is_clause else [clause]:
                base = yield supertype, scope.inner()
                definition.bases += [] if base is None else [base]
                name = self.text(supertype).partition("<")[0].rpartition(".")[2]
                definition.named += [ability(f"class {name}")] if name.isidentifier() else []
        inner.base = definition.bases[0] if definition.bases else None
        definition.positional = None if definition.bases else []
        if has_token(node, "abstract"):
            definition.named.append(Parameter("a subclass", is_duty=True))
        for member in parts(child(node, "body")):
            if has_token(member, "abstract"):
                name = self.text(child(member, "name"))
                definition.named.append(Parameter(f"abstract {name}", is_duty=True))
            if self.text(child(member, "name")) == "constructor":
                constructor = Definition("constructor", "function", line_of(member))
                yield from self.read_function(member, constructor, inner)
                definition.positional, definition.body = constructor.positional, constructor.body
                definition.takes = constructor.takes
            else:
                yield member, inner
        return None

    def visit_method_definition(self, node: Node, scope: Scope) -> Visit:
        definition = self.declare_member(node, child(node, "name"), scope)
        yield from self.read_function(node, definition, scope)
        if has_token(node, "get", "set"):
            definition.role, definition.positional = "value", None
            definition.contract = definition.contract or "getter" * has_token(node, "get")
        return None

    def visit_field_definition(self, node: Node, scope: Scope) -> Visit:
        value = child(node, "value")
        definition = self.declare_member(
            node, child(node, "property") or child(node, "name"), scope
        )
        for decorator in parts(node, "decorator"):
            yield decorator, scope
        declared = self.instance((yield child(node, "type"), scope))
        if value is not None and value.type in _FUNCTIONS:
            return (yield from self.read_function(value, definition, scope))
        definition.target = self.either(declared, (yield value, scope.inner()))
        definition.contract = self.digest(child(node, "type"))
        definition.body = self.digest(value)
        return None

    def declare_member(self, node: Node, name_node: Node | None, scope: Scope) -> Definition:
        """Define a member of a class or an object, unless its name is computed."""
        name = self._key(name_node)
        if not name or not scope.prefix or name_node is None:
            return Definition("", "value", line_of(node))
        self.member(scope.base, name_node)
        access = self.text(first(parts(node, "accessibility_modifier")))
        visibility = "hidden" if access == "private" else _visibility(name)
        definition = self.declare(scope, name, name_node, "value", None, visibility)
        if has_token(node, "static"):
            definition.named.append(Parameter("the class"))
        if access == "protected":
            definition.named.append(Parameter("a subclass", is_duty=True))
        is_marked = bool(parts(node, "override_modifier")) or f"super.{name}(" in self.text(node)
        definition.is_override = name == "toString" or is_marked
        return definition

    def _key(self, node: Node | None) -> str:
        if node is None or node.type == "computed_property_name":
            return ""
        name = self.text(node).strip("'\"")
        return "" if "." in name or name.startswith(("(", WILDCARD)) else name

    # CommonJS, and classes that are built by assignment.

    def visit_assignment_expression(self, node: Node, scope: Scope) -> Visit:
        left, right = child(node, "left") or node, child(node, "right")
        name = self._assigned_name(left, scope)
        if name is None:
            yield (None if self._dotted(left) == EXPORTS else left), scope
            value = yield right, scope.inner()
            if left.type == "identifier" and self._dotted(left) != EXPORTS:
                self._reassign(left, value, scope)
            return value
        if name.endswith(".__proto__") or self._dotted(left).endswith(".prototype"):
            owner = name.removesuffix(".__proto__")
            base = yield right, scope.inner(f"{owner}.", this=self.path_to(owner))
            self.add(Definition(f"{owner}.{WILDCARD}", "alias", line_of(node), target=base))
            return None
        if not name.startswith(EXPORTS):
            yield left, scope  # It may be setting a member of the library's.
        return (yield from self._define(name, left, right, scope))

    def _assigned_name(self, left: Node | None, scope: Scope) -> str | None:
        """Return the name that assigning to `left` defines, if it defines one."""
        dotted = self._dotted(left)
        if dotted == "module.exports" or dotted.startswith("module.exports."):
            return dotted.removeprefix("module.").replace(".prototype", "")
        head, _, rest = dotted.replace(".prototype", "").partition(".")
        if head == "this":
            is_constructor = scope.function is not None and scope.function.name == "constructor"
            if not scope.this_prefix or not rest or "." in rest:
                return None
            is_new = not self.is_defined(scope.this_prefix + rest)
            return (
                scope.this_prefix + rest if is_new and (is_constructor or not scope.base) else None
            )
        if dotted == head or (head != EXPORTS and (scope.function or scope.find(head))):
            return None
        if head in self._same_as or self._is_own_object(head):
            return ".".join(filter(None, [self._same_as.get(head, head), rest]))
        return None

    def _is_own_object(self, name: str) -> bool:
        """Return whether a name is defined here, and is not merely imported."""
        definition = self.definition_of(name)
        return name in self._hoisted or (definition is not None and definition.role != "alias")

    def _reassign(self, name: Node, value: int | None, scope: Scope) -> None:
        """Follow `let lib` with `lib = require("lib")`, which may be in a `try` or a hook."""
        if value is None:
            return
        home: Scope | None = scope
        while home is not None and self.text(name) not in home.names:
            home = home.parent
        if home is not None:
            home.names[self.text(name)] = (value, self.is_path(value))
            return
        definition = self.definition_of(self.text(name))
        if definition is not None and definition.role == "value" and definition.target is None:
            definition.role = "alias" if self.is_path(value) else "value"
            definition.target = value

    def _dotted(self, node: Node | None) -> str:
        if node is None or node.end_byte - node.start_byte > _MAX_NAME_BYTES:
            return ""
        text = re.sub(r"""\[["'](\w+)["']\]""", r".\1", self.text(node))
        return text if _DOTTED_NAME.fullmatch(text) else ""

    def visit_call_expression(self, node: Node, scope: Scope) -> Visit:
        function, arguments = child(node, "function"), parts(child(node, "arguments"))
        name = self._dotted(function)
        if name in _LOADERS and arguments and "string" in arguments[0].type:
            return self._load(arguments[0])
        if name in _PASS_THROUGH and arguments:
            return (yield arguments[0], scope)
        if name.endswith("__exportStar") and arguments:
            self._export(WILDCARD, node, (yield arguments[0], scope))
            return None
        owner = self._extended_name(arguments[0], scope) if len(arguments) > 1 else None
        if owner and name == "Object.defineProperty" and arguments[1].type == "string":
            member = f"{owner}.{self._key(arguments[1])}"
            if not member.endswith((".", ".__esModule")):
                definition = self.add(
                    Definition(member, "value", line_of(node), _visibility(member))
                )
                definition.body = self.digest(*arguments[2:])
        elif owner and (name in _INHERITING or name == "Object.assign"):
            for argument in arguments[1:]:
                base = yield argument, scope.inner(f"{owner}.", this=self.path_to(owner))
                self.add(Definition(f"{owner}.{WILDCARD}", "alias", line_of(node), target=base))
            return self.path_to(owner)
        return (yield from self._read_call(node, name, scope))

    def _read_call(self, node: Node, name: str, scope: Scope) -> Visit:
        function, arguments = child(node, "function"), parts(child(node, "arguments"))
        inner = scope if scope.prefix is None else scope.inner()
        callee = yield function, inner
        self._refer_to_options(callee, arguments)
        if callee is not None and arguments:
            self._pass_to_callback(function, self.parent_of(callee), arguments[0])
        if name in _SPIES and len(arguments) > 1 and self._dotted(arguments[0]):
            self.member((yield arguments[0], inner), first(parts(arguments[1], "string_fragment")))
        yield child(node, "type_arguments"), inner
        if name == "Object.create" and arguments:
            return self.instance((yield arguments[0], inner))
        yield child(node, "arguments"), inner
        return self.call(callee)

    def _refer_to_options(self, function: int | None, arguments: list[Node]) -> None:
        """Refer to the members that are set in `connect({ retries: 3 })`."""
        for index, argument in enumerate(arguments):
            if argument.type == "object":
                self.refer_to_keys(self.step(function, ARGUMENT, index), argument)

    def _pass_to_callback(self, method: Node | None, receiver: int | None, callback: Node) -> None:
        """Note what is passed by `import("lib").then((lib) => ...)` and `all.map((one) => ...)`."""
        parameter = child(callback, "parameter") or first(parts(child(callback, "parameters")))
        if parameter is None:
            return
        name = self.text(child(method, "property"))
        loader = child(child(method, "object"), "function")
        if name == "then" and loader is not None and loader.type == "import":
            self.passed[parameter.start_byte] = receiver
        elif name in ELEMENT_VISITORS:
            self.passed[parameter.start_byte] = self.step(receiver, ELEMENT)

    def _extended_name(self, node: Node, scope: Scope) -> str | None:
        name = self._dotted(node).removeprefix("module.").removesuffix(".prototype")
        if scope.function is not None and name != EXPORTS:
            return None
        return self._same_as.get(name) or (name if self._is_own_object(name) else None)

    # Expressions.

    visit_identifier = visit_shorthand_property_identifier = Reader.identifier

    def visit_member_expression(self, node: Node, scope: Scope) -> Visit:
        if self._dotted(node) == "module.exports":
            return self.path_to(EXPORTS)
        owner, name = (yield parts(node)[0], scope), parts(node)[-1]
        return self.instance(owner) if self.text(name) == "prototype" else self.member(owner, name)

    def visit_subscript_expression(self, node: Node, scope: Scope) -> Visit:
        owner, index = (yield child(node, "object"), scope), child(node, "index")
        if index is not None and index.type == "string":
            return self.member(owner, first(parts(index)))
        yield index, scope
        return self.step(owner, ELEMENT)

    def visit_new_expression(self, node: Node, scope: Scope) -> Visit:
        constructor = child(node, "constructor")
        created = yield constructor, scope
        self._refer_to_options(created, parts(child(node, "arguments")))
        yield from self.children(node, scope.inner(), constructor)
        return self.instance(created)

    def visit_binary_expression(self, node: Node, scope: Scope) -> Visit:
        value = yield from self.first_known(node, scope)
        return self.instance(value) if has_token(node, "||", "??") else None

    def visit_ternary_expression(self, node: Node, scope: Scope) -> Visit:
        yield child(node, "condition"), scope
        value = yield child(node, "consequence"), scope
        return self.instance(self.either(value, (yield child(node, "alternative"), scope)))

    def visit_this(self, node: Node, scope: Scope) -> int | None:
        return self.instance(scope.this)

    def visit_super(self, node: Node, scope: Scope) -> int | None:
        return self.instance(scope.base)

    def visit_for_in_statement(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        element = self.step((yield child(node, "right"), inner), ELEMENT)
        yield from self.read_pattern(child(node, "left"), element, inner)
        yield child(node, "body"), inner
        return None

    def visit_catch_clause(self, node: Node, scope: Scope) -> Visit:
        inner = scope.inner()
        yield from self.read_pattern(child(node, "parameter"), None, inner)
        yield child(node, "body"), inner
        return None

    def visit_jsx_opening_element(self, node: Node, scope: Scope) -> Visit:
        name = child(node, "name")
        is_html = name is not None and name.type == "identifier" and self.text(name).islower()
        component = yield (None if is_html else name), scope
        for attribute in parts(node, "jsx_attribute"):
            self.member(self.step(component, ARGUMENT, 0), first(parts(attribute)))
        return (yield from self.children(node, scope, name))

    visit_jsx_self_closing_element = visit_jsx_closing_element = visit_jsx_opening_element
    visit_statement_block = visit_for_statement = visit_switch_body = Reader.block
    visit_parenthesized_expression = visit_await_expression = Reader.first_known


def _unwrapped(node: Node | None) -> Node | None:
    while node is not None and node.type in ("parenthesized_expression", "unary_expression"):
        node = first(parts(node))
    return node


def _called_function(call: Node) -> Node | None:
    """Return `f` for `(f)()` and `(f).call(this)`."""
    function = child(call, "function")
    return _unwrapped(child(function, "object") or function)


def _immediate_call(statement: Node) -> Node | None:
    """Return the call, if a statement defines a function and calls it at once."""
    call = _unwrapped(first(parts(statement))) if statement.type == "expression_statement" else None
    function = _called_function(call) if call and call.type == "call_expression" else None
    return call if function is not None and function.type in _FUNCTIONS else None


def _visibility(name: str) -> Visibility:
    short_name = name.rpartition(".")[2]
    if short_name.startswith("#"):
        return "hidden"
    return "private" if short_name.startswith("_") else "public"


LANGUAGE = Language(
    name="javascript",
    suffixes=(".js", ".mjs", ".cjs", ".jsx"),
    related_suffixes=(".vue", ".svelte", ".astro", ".coffee"),
    package_files=("package.json",),
    read=lambda source, _: JavaScriptReader(source, tree_sitter_javascript.language).read(),
    is_importable=is_importable,
    layout=NpmLayout,
    needs_package_file=True,
    is_typings=lambda module: module.endswith((".d.ts", ".d.mts", ".d.cts")),
)
