"""What a source file defines and refers to, in the same form for every language.

An outline depends only on the file's content, so it is cached by blob id.
"""

from typing import Literal

from msgspec import Struct

# The roots of expressions, in `Step.parent`.
IMPORT = -1
"""The module that an import names."""
NAME = -2
"""A name that is not local. It is prefixed with the enclosing scopes: `Outer.Inner.name`."""
PACKAGE_OR_NAME = -3
"""The start of a qualified name, which may be a package that was never imported."""
UNTYPED = -4
"""A parameter whose type is not written. Its name is unique in the file."""

# The operations, in `Step.name`. Any other name selects a member.
CALL = "()"
INSTANCE = "(new)"
LIST_OF = "(list)"
ELEMENT = "(element)"
ENTERED = "(entered)"  # What Python's `with` binds.
ARGUMENT = "(argument)"  # The declared type of the parameter whose index is `Step.arguments`.

WILDCARD = "*"
"""The name of a definition that takes in every member of its target."""
WILDCARD_NAMES = "(all)"
"""The name of a definition whose `named` are all that a wildcard takes from its module."""
PLAIN_OBJECT = "(object)"
"""The `body` of an object literal, which cannot be called."""

Role = Literal["module", "type", "function", "value", "alias"]
Visibility = Literal[
    "public",
    "private",  # Private by convention only, so consumers can and do use it.
    "incidental",  # Reachable, but not meant as an export, such as a Python module's imports.
    "borrowed",  # An import that its module uses. It is an export only if it is the repo's own.
    "hidden",  # The language keeps other packages out.
    "file",  # An import that the other files of the package do not see.
]


class Step(Struct, frozen=True, array_like=True, gc=False):
    """One step of an expression such as `lib.Client().send`. Others refer to it by its index."""

    parent: int
    name: str
    arguments: int | None = None
    """The number of arguments, where that chooses between overloads."""


class Parameter(Struct, frozen=True, array_like=True, gc=False):
    """The part of a parameter that callers rely on: its name, its type, or neither."""

    text: str
    is_optional: bool = False
    is_variadic: bool = False
    is_duty: bool = False
    """Whether it is something that a subtype must supply, which can be waived but not added."""


def ability(text: str) -> Parameter:
    """Return something that users may do with a symbol, which can be added but not taken away."""
    return Parameter(text, is_optional=True)


class Definition(Struct, array_like=True, gc=False):
    """One declaration. A name has several if it is overloaded, or is defined conditionally."""

    name: str
    """The name within the file, such as `Client.send`."""
    role: Role
    line: int
    visibility: Visibility = "public"
    target: int | None = None
    """The step that an alias stands for, a value holds, or a function returns."""
    bases: list[int] = []
    """The steps whose members it inherits."""
    owner: int | None = None
    """The step that it is a member of, if that is defined elsewhere, as for Rust's `impl`."""
    is_override: bool = False
    """Whether it replaces an inherited member, which would remain if this one were removed."""
    positional: list[Parameter] | None = None
    named: list[Parameter] = []
    """What has no order: keyword parameters, base types, and the methods of an interface."""
    contract: str = ""
    """Whatever else cannot change without breaking a user, such as the return type."""
    hints: str = ""
    """The part of the signature that can, such as Python's annotations."""
    body: str = ""
    """A digest of the code, without comments and layout."""
    takes: list[int | None] = []
    """The step of each parameter's type, where an object literal can be passed for it."""


class Outline(Struct, array_like=True, gc=False):
    """One file. If it has a `problem`, the rest is whatever could still be read."""

    steps: list[Step] = []
    references: list[tuple[int, int]] = []
    """Pairs of a step and a line on which it is written."""
    definitions: list[Definition] = []
    package: str = ""
    """The package that the file declares, in Go and Java."""
    unnamed_imports: list[int] = []
    """Imports that are known by whatever name their package declares, as in Go."""
    problem: str | None = None
    problem_line: int | None = None
