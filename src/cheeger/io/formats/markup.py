"""What GraphML and GEXF share: reading XML safely, and writing values in it."""

import re
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import excerpt
from cheeger.io.limits import MAX_DEPTH, check_size
from cheeger.io.source import Source

_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({character: f"&#{ord(character)};" for character in '&<>"\t\n\r'})


class Element(NamedTuple):
    """An XML element, with those that it stands in. `values` is for its children to fill."""

    tag: str
    attributes: dict[str, str]
    line: int
    parent: "Element | None"
    text: list[str]
    values: dict[str, Any]

    def inherited(self, attribute: str) -> str | None:
        """Return an attribute of the nearest element around this one that has it."""
        around = self.parent
        while around is not None and attribute not in around.attributes:
            around = around.parent
        return None if around is None else around.attributes[attribute]


def elements(source: Source) -> Iterator[Element]:
    """Yield each element as it closes, so that no tree is ever held."""
    parser = expat.ParserCreate("utf-8" if source.encoding else None)
    stack: list[Element] = []
    closed: list[Element] = []

    def refuse(problem: str) -> None:
        raise InputError(f"{source.name}, line {parser.CurrentLineNumber}: {problem}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) == MAX_DEPTH:
            refuse(f"elements are nested deeper than the limit of {MAX_DEPTH}")
        parent = stack[-1] if stack else None
        stack.append(
            Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber, parent, [], {})
        )

    def text(piece: str) -> None:
        if stack[-1].tag in ("data", "default", "NodeLabel"):
            stack[-1].text.append(piece)

    def declaration(*_: Any) -> None:
        refuse("XML entities and attribute declarations are not allowed")

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EndElementHandler = lambda _: closed.append(stack.pop())
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = declaration
    parser.buffer_text = True
    for piece in _pieces(source, parser):
        try:
            parser.Parse(piece, not piece)
        except InputError:
            raise
        except (expat.ExpatError, LookupError, ValueError) as error:
            problem = (
                expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
            )
            hint = (
                "the file may be cut short" if not piece else "if it is not UTF-8, give --encoding"
            )
            refuse(f"the XML is malformed ({problem}); {hint}")
        yield from closed
        closed.clear()


def _pieces(source: Source, parser: Any) -> Iterator[bytes]:
    """Yield the content, and then nothing to end it.

    Expat scans an unfinished tag anew with each piece, so a piece is as long as what is unfinished.
    """
    piece, size = bytearray(), 0
    for chunk in source.chunks():
        piece += chunk if size else chunk.lstrip()
        check_size(size + len(piece))
        if len(piece) > size - parser.CurrentByteIndex:
            size += len(piece)
            yield bytes(piece)
            piece.clear()
    yield from filter(None, [bytes(piece)])
    yield b""


def escaped(value: Any) -> str:
    """Return a value as XML text, fit for an attribute too."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    text = str(
        float(value) if isinstance(value, Real) and not isinstance(value, Integral) else value
    )
    if _FORBIDDEN.search(text):
        raise InputError(f"XML cannot hold the control character in {excerpt(text)}")
    return text.translate(_ESCAPES)


def type_of(values: Iterable[Any]) -> str:
    """Return the name that GraphML and GEXF give to the type of some values."""
    values = list(values)
    kinds = set(map(type, values))
    if any(issubclass(kind, bool | np.bool_) for kind in kinds):
        return "boolean" if kinds <= {bool, np.bool_} else "string"
    if all(issubclass(kind, Integral) for kind in kinds):
        return "long" if max(map(abs, values), default=0) < 2**63 else "double"
    return "double" if all(issubclass(kind, Real) for kind in kinds) else "string"
