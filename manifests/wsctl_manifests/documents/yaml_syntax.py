"""Read YAML as nodes, which have line numbers and accept any tag. Nothing is constructed."""

from collections.abc import Iterator

import yaml

from wsctl_manifests.documents.document import read_bytes, text_of
from wsctl_manifests.documents.errors import MAX_DEPTH, ParseError, TooDeep, TooLarge

MAX_VALUES = 500_000
"""The maximum number of values in a file, counting each alias as the value that it stands for."""

_CHARACTERS_PER_VALUE = 100  # A long text counts as several values.
_SIZED_EVENTS = (yaml.AliasEvent, yaml.ScalarEvent)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULL = "tag:yaml.org,2002:null"


class YamlValue:
    """A value and its line. A value that is missing, or has another shape, reads as empty."""

    __slots__ = ("_node",)

    def __init__(self, node: yaml.Node | None = None) -> None:
        self._node = node

    def __getitem__(self, key: str) -> "YamlValue":
        return self.entries.get(key) or YamlValue()

    @property
    def exists(self) -> bool:
        """Whether there is a value other than null."""
        return self._node is not None and self._node.tag not in (_NULL, "!reset")

    @property
    def line(self) -> int | None:
        """The line on which the value starts."""
        return self._node.start_mark.line + 1 if self._node else None

    @property
    def text(self) -> str:
        """The text of a scalar."""
        is_text = isinstance(self._node, yaml.ScalarNode) and self.exists
        return str(self._node.value).strip() if self._node and is_text else ""

    @property
    def items(self) -> list["YamlValue"]:
        """The items of a list. Any other value counts as a list of one."""
        if isinstance(self._node, yaml.SequenceNode):
            return list(map(YamlValue, self._node.value))
        return [self] if self.exists else []

    @property
    def entries(self) -> dict[str, "YamlValue"]:
        """The entries of a mapping, including those that `<<` merges in."""
        own: dict[str, YamlValue] = {}
        merged: dict[str, YamlValue] = {}
        for key, value in self._node.value if isinstance(self._node, yaml.MappingNode) else ():
            if key.value == "<<":
                for other in reversed(YamlValue(value).items):
                    merged |= other.entries
            elif isinstance(key.value, str):
                own[key.value] = YamlValue(value)
        return merged | own


def read_yaml(path: str) -> list[YamlValue]:
    """Return the documents of a file. Raise `ParseError` if it is invalid or exceeds a limit."""
    text = text_of(read_bytes(path))
    try:
        _check_limits(yaml.parse(text, _LOADER))
        return list(map(YamlValue, yaml.compose_all(text, _LOADER)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise ParseError(f"not valid YAML: {error.problem}", line) from None
    except yaml.YAMLError:
        raise ParseError("not valid YAML: it has control characters") from None


def _check_limits(events: Iterator[yaml.Event]) -> None:
    """Check the depth, because libyaml's composer would overflow the C stack, and the size."""
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _CHARACTERS_PER_VALUE
        count += sizes.get(event.anchor, 1) if isinstance(event, _SIZED_EVENTS) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if len(opened) > MAX_DEPTH or count > MAX_VALUES:
            line = event.start_mark.line + 1 if event.start_mark else None
            cause = f"it has more than {MAX_VALUES:,} values, with its aliases expanded"
            raise TooLarge(cause, line) if count > MAX_VALUES else TooDeep(line)
