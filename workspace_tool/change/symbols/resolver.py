"""Follow names through imports, aliases, re-exports, base classes and declared types.

A type and its instances are one symbol here, because they have the same members.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from workspace_tool.change.symbols.language import Place
from workspace_tool.change.symbols.outline import (
    ARGUMENT,
    CALL,
    ELEMENT,
    ENTERED,
    IMPORT,
    INSTANCE,
    LIST_OF,
    NAME,
    PACKAGE_OR_NAME,
    UNTYPED,
    WILDCARD,
    WILDCARD_NAMES,
    Definition,
    Parameter,
    Step,
)
from workspace_tool.change.symbols.project import Declared, Project, file_scope

_MAX_CANDIDATES = 40
# Methods of the languages' own collections, and how many layers of collection each takes off.
_COLLECTION_METHODS = {
    **dict.fromkeys(("get", "get_mut", "at", "first", "last", "getFirst", "find", "findFirst"), 1),
    **dict.fromkeys(("pop", "shift", "next", "orElse", "orElseThrow", "getOrDefault"), 1),
    **dict.fromkeys(("values", "stream", "iterator", "filter", "slice", "copy"), 0),
}


class Symbol(NamedTuple):
    """A module, or something that is defined in one."""

    in_library: bool
    module: str
    name: str = ""
    arguments: int | None = None
    """If set, it stands only for the overloads that take this many."""
    lists: int = 0
    """How many collections are wrapped around it."""

    @property
    def place(self) -> Place:
        """Where it is within its repo."""
        return Place(self.module, self.name)

    @property
    def short_name(self) -> str:
        """The last part of its name."""
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> "Symbol":
        """The type or module that it is a member of."""
        return Symbol(self.in_library, self.module, self.name.rpartition(".")[0])

    def member(self, name: str, arguments: int | None = None) -> "Symbol":
        """Return the symbol that one of its members would have."""
        full_name = f"{self.name}.{name}" if self.name else name
        return Symbol(self.in_library, self.module, full_name, arguments)


Symbols = tuple[Symbol, ...]
"""What an expression may mean, likeliest first. It is empty for whatever is in neither repo."""


class Resolver:
    """Resolves names in one side of a library, and in one consumer of it."""

    def __init__(
        self,
        library: Project,
        consumer: Project | None = None,
        guess_type: Callable[[str, str], Symbols] = lambda path, parameter: (),
    ) -> None:
        self.library = library
        self._guess_type = guess_type
        self._consumer = consumer
        self._has_dotted_modules = library.language.has_dotted_modules
        self._values: dict[tuple[bool, str, int], Symbols] = {}
        self._extensions: dict[tuple[bool, Place], dict[str, list[Declared]]] = {}
        self._declarations: dict[Symbol, list[Declared]] = {}
        self._finals: dict[Symbols, Symbols] = {}
        self._holders: dict[tuple[Symbols, bool], list[Symbol]] = {}
        self._attach_extensions()

    def _attach_extensions(self) -> None:
        attached: dict[tuple[bool, Place], dict[str, list[Declared]]] = defaultdict(dict)
        for in_library in (True, False) if self._consumer else (True,):
            project = self._project(in_library)
            for declared in project.extensions:
                owners = self.evaluate(in_library, declared.path, declared.definition.owner)
                for owner in self.follow_aliases(owners)[:1]:
                    if owner.in_library == in_library and not owner.lists:
                        key = in_library, owner.place
                        if key not in attached:
                            own = project.members.get(owner.place, {})
                            attached[key] = {name: list(each) for name, each in own.items()}
                        attached[key].setdefault(declared.definition.name, []).append(declared)
        self._extensions = dict(attached)
        for known in (self._values, self._declarations, self._finals):
            known.clear()  # They were worked out without the extensions.

    def _project(self, in_library: bool) -> Project:
        return self.library if in_library or self._consumer is None else self._consumer

    def own_members(self, symbol: Symbol) -> dict[str, list[Declared]]:
        """Return what is defined directly in a symbol, by name."""
        place = symbol.place
        extended = self._extensions.get((symbol.in_library, place))
        return extended or self._project(symbol.in_library).members.get(place, {})

    def declarations(self, symbol: Symbol) -> list[Declared]:
        """Return the definitions of a symbol. A module that is a file or a folder has none."""
        found = self._declarations.get(symbol)
        if found is None:
            found = self.own_members(symbol.owner).get(symbol.short_name, [])
            if symbol.arguments is not None:
                found = [each for each in found if _accepts(each.definition, symbol.arguments)]
            self._declarations[symbol] = found
        return found

    def evaluate(self, in_library: bool, path: str, index: int | None) -> Symbols:
        """Return what a step of one file means."""
        if index is None:
            return ()
        steps = self._project(in_library).outlines[path].steps
        pending = []
        current = index
        while current >= 0 and (in_library, path, current) not in self._values:
            pending.append(current)
            current = steps[current].parent
        for current in reversed(pending):
            key = in_library, path, current
            self._values[key] = ()  # A definition that leads back to itself means nothing.
            self._values[key] = self._evaluate_step(in_library, path, steps[current])
        return self._values[in_library, path, index]

    def _evaluate_step(self, in_library: bool, path: str, step: Step) -> Symbols:
        if step.parent == IMPORT:
            return self._find_module(in_library, path, step.name)
        if step.parent == NAME:
            return self._find_name(in_library, path, step)
        if step.parent == PACKAGE_OR_NAME:
            package = self._find_module(in_library, path, step.name.rpartition(".")[2])
            return package or self._find_name(in_library, path, step)
        if step.parent == UNTYPED:
            return () if in_library else self._guess_type(path, step.name)
        parents = self._values[in_library, path, step.parent]
        if step.name == CALL:
            return self._evaluate_call(in_library, path, step.parent)
        if not parents or step.name == INSTANCE:
            return parents
        return self._apply(step, parents, from_outside=not in_library)

    def _apply(self, step: Step, parents: Symbols, *, from_outside: bool) -> Symbols:
        if step.name == ENTERED:
            methods = self.find_member(parents, "__enter__") or self.find_member(
                parents, "__aenter__"
            )
            results = _unique(self._results(methods))
            return results if results and methods[0].owner not in results else parents
        if step.name == ARGUMENT:
            return _unique(self._parameter_types(parents, step.arguments or 0))
        if step.name == LIST_OF:
            return tuple(each._replace(lists=each.lists + 1) for each in parents)
        if step.name == ELEMENT:
            return self._unwrap(parents, 1)
        return self.find_member(parents, step.name, step.arguments, from_outside=from_outside)

    def _evaluate_call(self, in_library: bool, path: str, index: int) -> Symbols:
        functions = self._values[in_library, path, index]
        callee = self._project(in_library).outlines[path].steps[index]
        receivers = self._values.get((in_library, path, callee.parent), ())
        if not functions:
            layers = _COLLECTION_METHODS.get(callee.name)
            return () if layers is None else self._unwrap(receivers, layers)
        results = _unique(self._results(functions))
        # A method that returns its own type, as a builder's does, keeps a subtype's members.
        return _unique([*receivers, *results]) if functions[0].owner in results else results

    def _unwrap(self, symbols: Symbols, layers: int) -> Symbols:
        collections = [each for each in self._reach(symbols, inherited=False) if each.lists]
        return _unique(each._replace(lists=each.lists - layers) for each in collections)

    def _find_module(self, in_library: bool, path: str, imported: str) -> Symbols:
        layout = self._project(in_library).layout
        own = layout.find_own(path, imported)
        symbols = tuple(Symbol(in_library, *place) for place in own)
        # A folder such as `tests/shop` or `stubs/shop` only might be what `import shop` means.
        is_guess = self._has_dotted_modules and Place(imported) not in own
        if in_library or (own and not is_guess):
            return symbols
        exported = self.library.layout.find_exported(layout.external_name(path, imported))
        return (*(Symbol(True, *place) for place in exported), *symbols)

    def _find_name(self, in_library: bool, path: str, step: Step) -> Symbols:
        """Look in the enclosing types, the file's imports, its module, and its wildcard imports."""
        project = self._project(in_library)
        *owners, name = step.name.split(".")
        module = project.modules[path]
        imports = Symbol(in_library, file_scope(path))
        scopes = [
            Symbol(in_library, module, ".".join(owners[:length]))
            for length in range(len(owners), 0, -1)
        ]
        if name in self.own_members(imports):
            scopes.append(imports)
        scopes += [Symbol(in_library, module), imports]
        for scope in scopes:
            found = self._find_defined((scope,), name, step.arguments, not in_library)
            if found:
                return found
        for index in project.outlines[path].unnamed_imports:
            for package in self.evaluate(in_library, path, index):
                if self._project(package.in_library).package_names.get(package.module) == name:
                    return (package,)
        return ()

    def find_member(
        self, owners: Symbols, name: str, arguments: int | None = None, *, from_outside: bool = True
    ) -> Symbols:
        """Return a member, which may be inherited, re-exported or a submodule."""
        typings = tuple(each for each in owners if self.library.language.is_typings(each.module))
        code = tuple(each for each in owners if each not in typings) if typings else owners
        found = self._find_defined(code, name, arguments, from_outside)
        if typings:
            found = _unique([*found, *self._find_defined(typings, name, arguments, from_outside)])
        if self._has_dotted_modules:
            for owner in self._reach(owners, inherited=False):
                if not owner.name:
                    found += self._find_dotted_module(f"{owner.module}.{name}", owner.in_library)
        return found

    def _find_dotted_module(self, module: str, in_library: bool) -> Symbols:
        for side in (True,) if in_library else (False, True):
            if Place(module) in self._project(side).layout.find_exported(module):
                return (Symbol(side, module),)
        return ()

    def _find_defined(
        self, owners: Symbols, name: str, arguments: int | None, from_outside: bool
    ) -> Symbols:
        for holder in self._reach(owners, inherited=True, from_outside=from_outside, name=name):
            if holder.lists or name not in self.own_members(holder):
                continue
            symbol = holder.member(name, arguments)
            sees_hidden = not (from_outside and holder.in_library)
            for _, definition in self.declarations(symbol):
                if sees_hidden or definition.visibility != "hidden":
                    return (symbol,)
        return ()

    def holders(self, symbols: Symbols, *, inherited: bool) -> list[Symbol]:
        """Return the symbols whose own members another repo can reach through `symbols`."""
        if (symbols, inherited) not in self._holders:
            reached = self._reach(symbols, inherited=inherited, from_outside=True)
            self._holders[symbols, inherited] = [each for each in reached if not each.lists]
        return self._holders[symbols, inherited]

    def knows_members_of(self, symbols: Symbols) -> bool:
        """Return whether enough is known of some symbols to say that a member is missing."""
        for holder in self.holders(symbols, inherited=True):
            roles = {each.definition.role for each in self.declarations(holder)}
            is_container = not holder.name or not roles.isdisjoint(("type", "module"))
            if holder.in_library and (is_container or self.own_members(holder)):
                return True
        return False

    def foreign_sources(self, symbols: Symbols) -> set[str]:
        """Return the names of what the symbols stand for, or re-export, in other packages."""
        names = set()
        for holder in self.holders(symbols, inherited=True):
            declared = self.declarations(holder)
            if all(each.definition.role != "type" for each in declared):
                declared = [*declared, *self.own_members(holder).get(WILDCARD, ())]
            for path, alias in declared if holder.in_library else ():
                if alias.role != "alias" or alias.target is None or alias.visibility == "hidden":
                    continue
                if not self.evaluate(True, path, alias.target):
                    names.add(self.library.outlines[path].steps[alias.target].name)
        return names

    def _reach(
        self, symbols: Symbols, *, inherited: bool, from_outside: bool = False, name: str = ""
    ) -> Iterator[Symbol]:
        """Yield each symbol, and then what it stands for or takes members from, such as `name`."""
        seen = set()
        stack = list(reversed(symbols))
        while stack:
            symbol = stack.pop()
            if symbol in seen:
                continue
            seen.add(symbol)
            yield symbol
            if not symbol.lists:
                stack += reversed(self._sources(symbol, inherited, from_outside, name))

    def _sources(
        self, symbol: Symbol, inherited: bool, from_outside: bool, name: str
    ) -> list[Symbol]:
        sources: list[Symbol] = []
        for path, definition in self.declarations(symbol):
            if definition.role in ("alias", "value"):
                sources += self.evaluate(symbol.in_library, path, definition.target)
            for base in definition.bases if inherited else ():
                sources += self.evaluate(symbol.in_library, path, base)
        if inherited:
            for path, definition in self.own_members(symbol).get(WILDCARD, ()):
                if not (from_outside and symbol.in_library and definition.visibility == "hidden"):
                    modules = self.evaluate(symbol.in_library, path, definition.target)
                    sources += (each for each in modules if not self._withholds(each, name))
            if self._has_dotted_modules and not symbol.in_library and not symbol.name:
                sources.append(symbol._replace(in_library=True))
        return sources

    def _withholds(self, module: Symbol, name: str) -> bool:
        """Return whether a module keeps a name out of a wildcard import."""
        lists = self.own_members(module).get(WILDCARD_NAMES, ()) if name else ()
        return bool(lists) and all(Parameter(name) not in each.definition.named for each in lists)

    def _results(self, functions: Symbols) -> Iterator[Symbol]:
        for symbol in self._reach(functions, inherited=False):
            for path, definition in self.declarations(symbol):
                if definition.role == "type":
                    yield symbol._replace(arguments=None)
                elif definition.role == "function":
                    yield from self.evaluate(symbol.in_library, path, definition.target)

    def _parameter_types(self, functions: Symbols, index: int) -> Iterator[Symbol]:
        for symbol in self._reach(functions, inherited=False):
            for path, definition in self.declarations(symbol):
                for step in definition.takes[index : index + 1]:
                    yield from self.evaluate(symbol.in_library, path, step)

    def follow_aliases(self, symbols: Symbols) -> Symbols:
        """Return what the symbols finally name. An alias of something in neither repo is final."""
        if symbols not in self._finals:
            final = tuple(symbol for symbol, is_final in self._walk_aliases(symbols) if is_final)
            self._finals[symbols] = final or symbols
        return self._finals[symbols]

    def aliases_and_targets(self, symbols: Symbols) -> list[Symbol]:
        """Return the symbols, and every other one on the way to what they finally name."""
        return [symbol for symbol, _ in self._walk_aliases(symbols)]

    def _walk_aliases(self, symbols: Symbols) -> Iterator[tuple[Symbol, bool]]:
        seen = set()
        stack = list(reversed(symbols))
        while stack:
            symbol = stack.pop()
            if symbol in seen:
                continue
            seen.add(symbol)
            declared = self.declarations(symbol)
            aliases = [each for each in declared if each.definition.role == "alias"]
            targets = [
                target._replace(arguments=symbol.arguments)
                for path, definition in aliases
                for target in self.evaluate(symbol.in_library, path, definition.target)
            ]
            yield symbol, not targets or len(aliases) < len(declared)
            stack += reversed(targets)


def _accepts(definition: Definition, arguments: int) -> bool:
    parameters = definition.positional
    if parameters is None:
        return definition.role != "value"
    if parameters and parameters[-1].is_variadic:
        return arguments >= len(parameters) - 1
    return arguments == len(parameters)


def _unique(symbols: Iterable[Symbol]) -> Symbols:
    return tuple(dict.fromkeys(symbols))[:_MAX_CANDIDATES]
