"""The formats by name and by ending, and how to tell them by their content."""

import re
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from cheeger.core.errors import InputError
from cheeger.io.source import WORKBOOK_START, Source


class Format(NamedTuple):
    """A file format, whose code is in ``cheeger.io.formats``."""

    name: str
    module_name: str
    endings: tuple[str, ...]
    start: bytes | None = None
    """A pattern that the start of such a file matches, and that of no other."""

    @property
    def module(self) -> ModuleType:
        """The module, imported now."""
        return import_module(f"cheeger.io.formats.{self.module_name}")


def _below_comments(marks: bytes, pattern: bytes) -> bytes:
    return rb"(?i)\s*(?:[" + marks + rb"][^\r\n]*[\r\n]\s*)*" + pattern


def _xml(root: bytes) -> bytes:
    return rb"(?s)\s*(?=<)(?:.*?<(?:\w+:)?" + root + rb"[\s>]|.*?<!DOCTYPE\s+" + root + b")"


_GML = rb'(?:[a-z]\w*\s+(?:"[^"]*"|[\d.]+)\s+){0,50}graph\s*\[\s*(?:\w+\s|\]|#)'
_TITLED_PAJEK = rb"|(?s:.){0,2000}?[\r\n][ \t]{0,80}\*vertices\s+\d"
_TABLE = Format("table", "table", ())
FORMATS = (
    Format("parquet", "parquet", (".parquet", ".pq"), rb"PAR1\x15"),
    Format("excel", "table", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), WORKBOOK_START),
    Format("npz", "npz", (".npz",), rb"PK\x03\x04"),
    Format("h5ad", "h5ad", (".h5ad",), rb"\x89HDF\r\n"),
    Format("mtx", "mtx", (".mtx", ".mm"), rb"(?i)\s*%+ ?MatrixMarket"),
    Format("graphml", "graphml", (".graphml",), _xml(b"graphml")),
    Format("gexf", "gexf", (".gexf",), _xml(b"gexf")),
    Format("json", "nodelink", (".json", ".cyjs"), rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    Format(
        "dimacs",
        "dimacs",
        (".col", ".clq", ".dimacs"),
        _below_comments(b"c", rb"p[ \t]+[a-z]\w+[ \t]+\d+[ \t]+\d"),
    ),
    Format("gml", "gml", (".gml",), _below_comments(b"#", _GML)),
    Format(
        "pajek",
        "pajek",
        (".paj",),
        _below_comments(b"%#", rb"\*(?:vertices\s+\d|network\b)") + _TITLED_PAJEK,
    ),
    Format("sif", "sif", (".sif",)),
    Format("metis", "metis", (".graph", ".metis", ".mgraph", ".chaco")),
    Format("graph6", "graph6", (".g6", ".graph6")),
    Format("sparse6", "graph6", (".s6", ".sparse6")),
    Format("csv", "table", (".csv",)),
    Format("tsv", "table", (".tsv", ".tab")),
    Format("edgelist", "edgelist", (".txt", ".edges", ".edgelist", ".el")),
    Format("matrix", "adjacency", ()),
)
_ALIASES = {"matrixmarket": "mtx", "nodelink": "json", "net": "pajek", "adjacency": "matrix"}
_UNREADABLE = {
    rb"(?s).{257}ustar": "this is a tar archive; unpack it first",
    rb"\x28\xb5\x2f\xfd": "this is compressed with zstd; decompress it first",
    rb"(?i)\s*<(?:!DOCTYPE html|html)": "this is a web page, and not a graph",
    rb"""(?i)\s*(?:(?:(?:#|//)[^\r\n]*[\r\n]|/\*[^*]*(?:\*+[^*/][^*]*)*\*+/)\s*)*"""
    rb"""(?:strict\s+)?(?:di)?graph\s*(?:(?:"[^"]*"|\b\w+)\s*)?\{(?![}'])""": (
        "this is Graphviz DOT, which is not read; Graphviz's gv2gml converts it to GML"
    ),
    rb"(?is)\s*dl[\s,]+(?:(?:n[rcm]?|format)\s*=|n\b.{0,10000}?\sdata\s*:)": (
        "this is UCINET DL, which is not read; export it as a Pajek network"
    ),
    _below_comments(b"%", rb"function\s+(?:mpc\s*=|\[\s*baseMVA)"): (
        "this is a MATPOWER case, which is not read; save its branches as a table of edges"
    ),
    rb"MATLAB \d\.\d MAT-file|\x93NUMPY": (
        "this is a MATLAB or NumPy file, which is not read; load its matrix in Python"
    ),
    rb"version https://git-lfs": "this is a Git LFS pointer, and not the graph itself",
}


def named_format(name: str) -> Format:
    """Return the format with this name or ending."""
    plain = re.sub(r"[\W_]", "", str(name).lower())
    for format in FORMATS:
        if _ALIASES.get(plain, plain) == format.name or f".{plain}" in format.endings:
            return format
    raise InputError(f"format must be one of {', '.join(f.name for f in FORMATS)}, not {name!r}")


def format_by_ending(ending: str) -> Format | None:
    """Return the format that files with this ending have."""
    return next((format for format in FORMATS if ending in format.endings), None)


def find_format(source: Source) -> Format:
    """Tell the format of an input from its content, and else from its ending."""
    hinted = format_by_ending(source.ending) or _TABLE
    if hinted.module_name == "graph6":
        return hinted
    graph6 = named_format("sparse6" if source.head.startswith((b":", b">>s")) else "graph6")
    if hinted.name not in ("csv", "tsv") and graph6.module.recognises(source.head):
        return graph6
    head = source.look_ahead()
    for pattern, message in _UNREADABLE.items():
        if re.match(pattern, head):
            raise InputError(message)
    for format in FORMATS:
        if format.start is not None and re.match(format.start, head):
            return format
    return _TABLE if hinted.module_name in ("table", "edgelist") else hinted
