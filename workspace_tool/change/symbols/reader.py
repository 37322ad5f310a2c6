"""Walk a syntax tree and collect its outline. Each language's reader extends `Reader`.

A method `visit_TYPE` handles the nodes of that type, and returns the step that the node evaluates
to, if it is known. To visit a child it yields the child and a scope, and is sent the child's step.
That reads like recursion, but uses no stack, so a sum of ten thousand terms is no problem.
"""

import hashlib
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from types import GeneratorType
from typing import Any, ClassVar

from tree_sitter import Language, Node, Parser, Query, QueryCursor, Range

from workspace_tool.change.symbols.outline import (
    CALL,
    INSTANCE,
    NAME,
    UNTYPED,
    Definition,
    Outline,
    Role,
    Step,
    Visibility,
)

MAX_SCOPES = 200
MAX_DEPTH = 20_000
MAX_PARSE_SECONDS = 10
ELEMENT_VISITORS = {"forEach", "map", "flatMap", "filter", "find", "some", "every", "anyMatch"}
"""The methods of a collection that pass each element to a callback."""
_CHUNK_BYTES = 4096
_TRAILING_COMMA = re.compile(rb",(?=[)\]}>])")
_ONE_KIND_OF_QUOTE = bytes.maketrans(b"'", b'"')

Visit = Generator[tuple[Node | None, "Scope"], int | None, int | None]


class Unreadable(Exception):
    """The file is past a limit. The argument is the cause, as a clause: "it is ..."."""


@dataclass(slots=True)
class Scope:
    """The names in one block, and what encloses it."""

    parent: "Scope | None" = None
    names: dict[str, tuple[int | None, bool]] = field(default_factory=dict)
    """Each local's step, and whether the local is merely another name for that step."""
    prefix: str | None = ""
    """What precedes the name of a definition here. In a function it is None: names are local."""
    namespace: str = ""
    """What precedes a name that is looked up from here."""
    this: int | None = None
    """The enclosing type."""
    base: int | None = None
    """The type that it extends."""
    this_prefix: str | None = None
    """What precedes the name of a field that is defined by assigning to it."""
    function: Definition | None = None
    depth: int = 0

    def inner(self, prefix: str | None = None, **changes: Any) -> "Scope":
        """Return a scope inside this one."""
        if self.depth >= MAX_SCOPES:
            raise Unreadable(f"it is nested more than {MAX_SCOPES} blocks deep")
        return replace(self, parent=self, names={}, prefix=prefix, depth=self.depth + 1, **changes)

    def find(self, name: str) -> tuple[int | None, bool] | None:
        """Return the binding of a local name."""
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return None


class Reader:
    """Reads one file."""

    layout_query: ClassVar[str]
    """Captures each `@comment`, each `@literal` whose spaces matter, and each indented `@block`."""

    _handlers: ClassVar[dict[str, Callable[..., Any]]]

    def __init_subclass__(cls) -> None:
        names = [name for name in dir(cls) if name.startswith("visit_")]
        cls._handlers = {name.removeprefix("visit_"): getattr(cls, name) for name in names}

    def __init__(self, source: bytes, grammar: Callable[[], object]) -> None:
        self.source = source
        self.outline = Outline()
        self._grammar = grammar
        self._steps: dict[Step, int] = {}
        self._paths: set[int] = set()
        self._guesses = {UNTYPED}
        self.passed: dict[int, int | None] = {}
        """What a callback's parameter is given, by its offset, or in Java the lambda's."""
        self._references: dict[tuple[int, int], None] = {}
        self._defined: dict[str, Definition] = {}
        self._marks: list[tuple[int, int, str]] = []
        self._deadline = time.thread_time() + MAX_PARSE_SECONDS

    def read(self) -> Outline:
        """Return the file's outline."""
        try:
            root = self.parse()
            self._marks = _find_marks(root, _query(self._grammar, self.layout_query))
            self._walk(root)
            self.finish()
        except Unreadable as problem:
            return Outline(problem=str(problem))
        if root.has_error:
            self.outline.problem = "it has a syntax error, or syntax that wsctl does not know"
            self.outline.problem_line = _first_error_line(root)
        self.outline.references = list(self._references)
        return self.outline

    def finish(self) -> None:
        """Add whatever is known only once the whole file has been visited."""

    def parse(self, part: Range | None = None) -> Node:
        """Parse the file, or a part of it."""

        def read_chunk(offset: int, _: object) -> bytes:
            # Recovery from errors can take quadratic time, so the input ends at the deadline.
            is_late = time.thread_time() > self._deadline
            return b"" if is_late else self.source[offset : offset + _CHUNK_BYTES]

        parser = Parser(_language(self._grammar), included_ranges=[part] if part else [])
        root = parser.parse(read_chunk).root_node
        if time.thread_time() > self._deadline:
            raise Unreadable(f"it takes more than {MAX_PARSE_SECONDS} seconds to parse")
        return root

    def _walk(self, root: Node) -> None:
        stack = [_visit_root(root)]
        result: int | None = None
        while stack:
            try:
                node, scope = stack[-1].send(result)
            except StopIteration as finished:
                stack.pop()
                result = finished.value
                continue
            result = None
            if node is None:
                continue
            handler = self._handlers.get(node.type)
            if handler is not None:
                outcome = handler(self, node, scope)
                if isinstance(outcome, GeneratorType):
                    stack.append(outcome)
                else:
                    result = outcome
            elif node.named_child_count:
                stack.append(self.children(node, scope))
            if len(stack) > MAX_DEPTH:
                raise Unreadable(f"it is nested more than {MAX_DEPTH:,} levels deep")

    # Handlers that several languages share.

    def children(self, node: Node | None, scope: Scope, *skipped: Node | None) -> Visit:
        """Visit the children."""
        for part in parts(node):
            if not skipped or part not in skipped:
                yield part, scope
        return None

    def first_known(self, node: Node, scope: Scope) -> Visit:
        """Visit the children, and evaluate to the first that is known, as for parentheses."""
        known = None
        for part in node.named_children:
            known = self.either(known, (yield part, scope))
        return known

    def last_part(self, node: Node | None, scope: Scope) -> Visit:
        """Visit the children, and evaluate to the last, which is the value in `Map<Key, Value>`."""
        step = None
        for part in parts(node):
            step = yield part, scope
        return step

    def return_statement(self, node: Node, scope: Scope) -> Visit:
        """Note what the function returns, unless that is known."""
        value = yield from self.first_known(node, scope)
        if scope.function is not None:
            scope.function.target = self.either(scope.function.target, value)
        return None

    def block(self, node: Node, scope: Scope) -> Visit:
        """Visit the children in a scope of their own."""
        return self.children(node, scope.inner())

    def ignore(self, node: Node, scope: Scope) -> None:
        """Skip a node."""

    def identifier(self, node: Node, scope: Scope, root: int = NAME) -> int | None:
        """Refer to a name."""
        name = self.text(node)
        step, is_alias = scope.find(name) or (self.step(root, scope.namespace + name), True)
        return self.refer(step, node) if is_alias else step

    # Expressions.

    def step(self, parent: int | None, name: str, arguments: int | None = None) -> int | None:
        """Return the index of a step. Nothing is known of a step from something unknown."""
        if parent is None:
            return None
        step = Step(parent, name, arguments)
        index = self._steps.setdefault(step, len(self._steps))
        if index == len(self.outline.steps):
            self.outline.steps.append(step)
            if (parent < 0 or parent in self._paths) and not name.startswith("("):
                self._paths.add(index)
            if parent in self._guesses:
                self._guesses.add(index)
        return index

    def untyped(self, parameter: Node) -> int | None:
        """Return the value of a parameter whose type is not written."""
        if self.passed.get(parameter.start_byte) is not None:
            return self.passed[parameter.start_byte]
        return self.instance(self.step(UNTYPED, str(parameter.start_byte)))

    def either(self, preferred: int | None, fallback: int | None) -> int | None:
        """Return `preferred`, unless more is known of `fallback`."""
        is_weak = preferred is None or (preferred in self._guesses and fallback is not None)
        return fallback if is_weak else preferred

    def parent_of(self, index: int) -> int | None:
        """Return the step that a member is selected from."""
        parent = self.outline.steps[index].parent
        return parent if parent >= 0 else None

    def is_path(self, step: int | None) -> bool:
        """Return whether a step is a plain dotted name, with no call or instance in it."""
        return step in self._paths

    def refer(self, step: int | None, node: Node) -> int | None:
        """Record that a step is written at `node`, and return the step."""
        if step is not None:
            self._references[step, line_of(node)] = None
        return step

    def member(self, parent: int | None, name: Node | None, count: int | None = None) -> int | None:
        """Refer to a member."""
        return self.refer(self.step(parent, self.text(name), count), name) if name else None

    def call(self, function: int | None) -> int | None:
        """Return the result of calling something."""
        return self.step(function, CALL)

    def instance(self, declared_type: int | None) -> int | None:
        """Return a value of a type."""
        return self.step(declared_type, INSTANCE)

    # Declarations.

    def declare(
        self,
        scope: Scope,
        name: str,
        node: Node,
        role: Role,
        target: int | None = None,
        visibility: Visibility = "public",
    ) -> Definition:
        """Define a name, or bind it if it is local. The caller fills in the details."""
        definition = Definition(
            (scope.prefix or "") + name, role, line_of(node), visibility, target
        )
        if scope.prefix is None:
            scope.names[name] = (target, role == "alias")
        else:
            self.add(definition)
        return definition

    def add(self, definition: Definition) -> Definition:
        """Add a definition to the outline."""
        self.outline.definitions.append(definition)
        self._defined.setdefault(definition.name, definition)
        return definition

    def is_defined(self, name: str) -> bool:
        """Return whether the file has defined a name so far."""
        return name in self._defined

    def definition_of(self, name: str) -> Definition | None:
        """Return the file's first definition of a name."""
        return self._defined.get(name)

    def bind(self, scope: Scope, name: Node | None, value: int | None = None) -> None:
        """Bind a local variable."""
        if name is not None:
            scope.names[self.text(name)] = (value, False)

    def path_to(self, name: str) -> int | None:
        """Return the step for one of the file's own definitions."""
        first, *rest = name.split(".")
        step = self.step(NAME, first)
        for part in rest:
            step = self.step(step, part)
        return step

    # Text.

    def text(self, node: Node | None) -> str:
        """Return a node's text as it is written."""
        if node is None:
            return ""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def digest(self, *nodes: Node | None) -> str:
        """Return a digest of some code that ignores comments, spacing and the style of quotes."""
        code = b"\0".join(self._without_layout(node) for node in nodes if node is not None)
        return hashlib.blake2b(code, digest_size=8).hexdigest() if code else ""

    def _without_layout(self, node: Node) -> bytes:
        position, end = node.start_byte, node.end_byte
        pieces = []
        for index in range(bisect_left(self._marks, (position,)), len(self._marks)):
            start, stop, kind = self._marks[index]
            if start >= end:
                break
            if start < position or (kind == "block" and start == node.start_byte):
                continue
            pieces.append(self.source[position:start])
            if kind == "literal":
                pieces.append(self.source[start:stop].hex().encode())
            elif kind == "block":
                pieces.append(b"}")
            position = stop
        pieces.append(self.source[position:end])
        code = b"".join(pieces).translate(_ONE_KIND_OF_QUOTE, delete=b" \t\n;")
        return _TRAILING_COMMA.sub(b"", code)


def read_rewording(
    read: Callable[[bytes], Outline], source: bytes, rewordings: Mapping[bytes, bytes]
) -> Outline:
    """Read a file. If it does not parse, replace the syntax that the grammar lacks, and try again.

    `rewordings` maps patterns to their replacements, which must keep every line's number.
    """
    outline = read(source)
    if outline.problem_line is None:
        return outline
    reworded = source
    for pattern, replacement in rewordings.items():
        reworded = re.sub(pattern, replacement, reworded)
    return outline if reworded == source else read(reworded)


def child(node: Node | None, field_name: str) -> Node | None:
    """Return the child in a field."""
    return node.child_by_field_name(field_name) if node is not None else None


def parts(node: Node | None, *types: str) -> list[Node]:
    """Return the named children that are not comments, or only those of some types."""
    if node is None:
        return []
    if types:
        return [each for each in node.named_children if each.type in types]
    return [each for each in node.named_children if not each.is_extra or each.is_error]


def first(nodes: Iterable[Node]) -> Node | None:
    """Return the first node, if there is one."""
    return next(iter(nodes), None)


def has_token(node: Node | None, *tokens: str) -> bool:
    """Return whether a node has one of these keywords or marks as a child."""
    return node is not None and any(each.type in tokens for each in node.children)


def line_of(node: Node) -> int:
    """Return the line on which a node starts."""
    return node.start_point[0] + 1


def _visit_root(root: Node) -> Visit:
    return (yield root, Scope())


@cache
def _language(grammar: Callable[[], object]) -> Language:
    return Language(grammar())


@cache
def _query(grammar: Callable[[], object], text: str) -> Query:
    return Query(_language(grammar), text)


def _find_marks(root: Node, query: Query) -> list[tuple[int, int, str]]:
    """Return the ranges that `digest` treats specially. A block is marked by its end."""
    return sorted(
        (node.end_byte if kind == "block" else node.start_byte, node.end_byte, kind)
        for kind, nodes in QueryCursor(query).captures(root).items()
        for node in nodes
    )


def _first_error_line(root: Node) -> int:
    node = root
    while True:
        inner = first(each for each in node.children if each.has_error)
        if inner is None:
            return line_of(node)
        node = inner
