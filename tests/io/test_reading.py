"""What holds for every format: compression, pipes, limits, damage and public files."""

import bz2
import csv
import gzip
import io
import lzma
import random
import zipfile
from contextlib import suppress

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import cheeger
from cheeger import InputError
from cheeger.io import limits
from cheeger.io.registry import FORMATS
from tests.io.test_formats import FILES, MM
from tests.oracles.io import edges_of

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.fixture(scope="module")
def written(folder):
    """The bytes of one graph in each format that shows where it ends."""
    graph, files = nx.petersen_graph(), {}
    for ending in (
        "graphml",
        "gexf",
        "parquet",
        "g6",
        "mtx",
        "graph",
        "csv.gz",
        "txt.bz2",
        "tsv.xz",
    ):
        cheeger.write(graph, folder / f"whole.{ending}")
        files[ending] = (folder / f"whole.{ending}").read_bytes()
    sparse.save_npz(archive := io.BytesIO(), nx.to_scipy_sparse_array(graph))
    return files | {"npz": archive.getvalue(), "gml": "\n".join(nx.generate_gml(graph)).encode()}


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_every_format_comes_compressed_through_a_pipe(written, compress, monkeypatch):
    expected = edges_of(cheeger.as_graph(nx.petersen_graph()))
    for ending, content in written.items():
        piped = content if "." in ending else compress(content)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert edges_of(cheeger.read("-")) == expected


def test_a_file_that_is_cut_short_is_refused(written, read):
    for ending, content in written.items():
        for size in range(0, len(content.rstrip()) - 1, 1 + len(content) // 40):
            with pytest.raises(InputError, match=r"cut\."):
                read(content[:size], f"cut.{ending}")


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_path_that_is_no_file_is_refused(folder, name):
    with pytest.raises(InputError, match="cannot read"):
        cheeger.read(folder / name)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "doc"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"encoding": "utf-32"},
        {"parallel": "mean"},
        {"min_weight": float("nan")},
        {"separator": "::"},
        {"decimal": ";"},
        {"source": 1, "target": 1},
        {"weight": "cost"},
    ],
)
def test_bad_options_are_refused(read, options):
    with pytest.raises(InputError):
        read("a b\nb c\n", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MM + "coordinate pattern general\n2000000000 2000000000 0\n", "limit"),
        (MM + "coordinate pattern general\n3 3 99999999999999999999\n", "cut short"),
        (MM + "array real general\n900000 900000\n1\n", "cut short"),
        ("p edge 99999999 0\n", "limit"),
        ("*Vertices 99999999\n*Edges\n", "limit"),
        ("*Vertices 900000\n*Matrix\n1\n", "cut short"),
        (":~~?@????\n", "limit"),
        (">>graph6<<~~~~~~~~\n", "characters of edges"),
        ("graph [ " + "a [ " * 5000, "nested"),
        ("<graphml>" + "<a>" * 5000, "nested"),
        ('{"nodes": ' + "[" * 100_000, "nested"),
        ('<!DOCTYPE graphml [<!ENTITY a "b">]><graphml>&a;</graphml>', "entities"),
        ('<!DOCTYPE gexf [<!ENTITY a SYSTEM "other.txt">]><gexf>&a;</gexf>', "entities"),
    ],
    ids=lambda text: text[:20],
)
def test_absurd_input_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_absurd_sizes_in_other_formats_are_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read("99999999999 1\n2\n1\n", "a.graph")
    sparse.save_npz(archive := io.BytesIO(), sparse.coo_array((10**9, 10**9)))
    with pytest.raises(InputError, match="limit"):
        read(archive.getvalue())


def test_data_that_swells_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "FREE_SWELLING_BYTES", 100_000)
    rows = b"1 1\n" * 200_000
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("format.npy", rows)
    pq.write_table(pa.table({"a": np.ones(10**6), "b": np.ones(10**6)}), parquet := io.BytesIO())
    for content in [pack(rows) for pack in COMPRESSORS] + [archive.getvalue(), parquet.getvalue()]:
        with pytest.raises(InputError, match="swells past the limit"):
            read(content)


def test_a_file_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read("a b\n" * 30)


PIECES = [*(bytes([byte]) for byte in b' \t\n\r,;|"#%*[]{}<>:~-.01a\xff\0'), b"99", b"1e999", b""]
TABLES = [
    'Title\n\nsource,target,weight\n"a ""x""",b,"1,5"\n#b,c,2\n',
    "# FromNodeId ToNodeId\n1 2 # x\n% bip \n2 3\n",
    ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n",
    "a b {'weight': 2}\nb c {}\n",
    "name;interaction\na (p) b;p\n",
    "0 1 0 0\n1 0 2 0\n0 2 0 0\n0 0 0 0",
    ":Fa@x^\nIheA@GUAo\n",
]


def read_or_refuse(content, **options):
    with suppress(InputError):
        for graph in cheeger.read_all(io.BytesIO(content), **options):
            assert len(set(graph.labels)) == graph.n_vertices
            assert (graph.csr.weights > 0).all()


def test_damaged_files_give_a_graph_or_our_error(written):
    rounds = settings().max_examples // 3
    chance = random.Random(0)
    samples = [text.encode() for text in TABLES * 4 + [text for text, _ in FILES]]
    for sample in (samples + list(written.values())) * rounds:
        content = bytearray(sample)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 1, 5, 40])] = chance.choice(PIECES)
        read_or_refuse(content, weight=chance.random() < 0.8)


@given(st.binary(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join))
def test_any_bytes_give_a_graph_or_our_error(content):
    for name in [None, *(format.name for format in FORMATS)]:
        read_or_refuse(content, format=name)


def test_public_files_give_their_counts(data):
    with (data / "files" / "manifest.tsv").open() as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            weight = "negative" not in row["quirk"]
            graphs = cheeger.read_all(data / "files" / row["file"], weight=weight)
            counts = np.sum([(g.n_vertices, g.n_edges, g.components[0]) for g in graphs], axis=0)
            expected = [int(row[key]) for key in ("vertices", "edges", "components")]
            assert counts.tolist() == expected, row["file"]


@pytest.mark.parametrize(
    ("name", "n_vertices", "weights"),
    [
        ("leading-zeros.csv", 4, [1, 1]),
        ("named-na.csv", 4, [1, 1]),
        ("byte-order-mark.txt", 3, [1, 1, 1]),
        ("one-based.txt", 3, [1, 1, 1]),
        ("weighted-barbell.txt", 6, [1, 5, 5, 5, 5, 5, 5]),
        ("mirrored.txt", 3, [1, 1]),
        ("unequal-directions.txt", 2, [13]),
        ("parallel-edges.gml", 2, [2]),
        ("single-percent.mtx", 3, [1, 1]),
        ("key-case.gml", 3, [1, 1]),
        ("source-attribute.gml", 3, [1, 1]),
        ("gephi-export.json", 3, [5, 7]),
        ("dynamic-weight.gexf", 2, [5]),
        ("titled.net", 3, [1, 1]),
        ("mixed-ab.graphml", 2, [2]),
        ("mixed-ba.graphml", 2, [2]),
        ("nested-directed.gexf", 3, [1, 1]),
        ("parallel-edges.net", 3, [1, 6]),
        ("parallel-edges.cyjs", 2, [2]),
        ("duplicate-entries.npz", 3, [1]),
        ("path.sif", 4, [1, 1, 1]),
        ("commented-size.mtx", 4, [1, 1, 1]),
        ("adjacency.json", 3, [1, 1]),
        ("flat-elements.json", 2, [1]),
    ],
)
def test_files_that_others_get_wrong(data, name, n_vertices, weights):
    graph = cheeger.read(data / "cases" / name)
    assert (graph.n_vertices, sorted(edges_of(graph).values())) == (n_vertices, weights)


def test_a_sparse_matrix_whose_rows_start_out_of_order_is_refused(tmp_path):
    arrays = {"data": [1.0], "indices": [1], "indptr": [0, 9, 0], "shape": [2, 2]}
    np.savez(tmp_path / "bad.npz", format="csr", **arrays)
    with pytest.raises(cheeger.InputError, match="out of order"):
        cheeger.read(tmp_path / "bad.npz")
