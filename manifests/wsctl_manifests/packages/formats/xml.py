"""Read XML into elements that know their line. Entity declarations are refused."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import ParseError as XmlError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from wsctl_manifests.documents.errors import MAX_DEPTH, ParseError, TooDeep
from wsctl_manifests.documents.source import read_source

# Maven accepts HTML's entities, as in a developer's name.
_NAMED_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z]\w{0,30};")
_MAX_EXPANDED = 1000


class Element:
    """An element. Its tag and attribute names are in lower case, with no namespace."""

    __slots__ = ("attributes", "children", "line", "parts", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag = tag
        self.attributes = attributes
        self.line = line
        self.children: list[Element] = []
        self.parts: list[str] = []

    def all(self, path: str) -> list["Element"]:
        """Return the elements at a path such as `modules/module`. `*` stands for any tag."""
        found = [self]
        for tag in path.lower().split("/"):
            found = [
                inner for outer in found for inner in outer.children if tag in (inner.tag, "*")
            ]
        return found

    def text(self, path: str = "") -> str:
        """Return the text of this element, or of the first one at a path."""
        found = self.all(path) if path else [self]
        return "".join(found[0].parts).strip() if found else ""


class _Builder:
    def __init__(self) -> None:
        self.parser = DefusedXMLParser(target=self)
        self.open = [Element("", {}, 0)]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self.parser.parser.CurrentLineNumber
        if len(self.open) > MAX_DEPTH:
            raise TooDeep(line)
        lowered = {name.lower(): value.strip() for name, value in attributes.items()}
        element = Element(tag.rpartition("}")[2].lower(), lowered, line)
        self.open[-1].children.append(element)
        self.open.append(element)

    def data(self, text: str) -> None:
        self.open[-1].parts.append(text)

    def end(self, _tag: str) -> None:
        self.open.pop()


def read_xml(path: str) -> Element:
    """Return a file's root element. Raise `ParseError` if it is invalid or exceeds a limit."""
    builder = _Builder()
    try:
        builder.parser.feed(_NAMED_ENTITY.sub("", read_source(path)))
        builder.parser.close()
    except XmlError as error:
        raise ParseError(f"not valid XML: {ErrorString(error.code)}", error.position[0]) from None
    except DefusedXmlException:
        line = builder.parser.parser.CurrentLineNumber
        raise ParseError("it declares XML entities", line, "Remove the declarations.") from None
    return builder.open[0].children[0]


def expand_properties(text: str, reference: re.Pattern[str], values: Mapping[str, str]) -> str:
    """Replace references to properties, which may refer to others. Unknown ones stay."""
    for _ in range(8):
        if "$" not in text or len(text) > _MAX_EXPANDED:
            break
        text = reference.sub(lambda m: values.get(m[1].lower(), m[0])[:_MAX_EXPANDED], text)
    return text
