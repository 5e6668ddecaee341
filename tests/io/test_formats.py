"""Each format against its specification, and against the files that other libraries write."""

import io
import json
from itertools import islice

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import cheeger
from cheeger import InputError
from cheeger.io.formats import graph6
from cheeger.io.source import opened
from tests.oracles.io import edges_of, edges_of_networkx
from tests.strategies import INTEGERS, REALS, UNIT, graphs

PATH = {("1", "2"): 1, ("2", "3"): 1}
WEIGHTED = {("1", "2"): 5, ("2", "3"): 7}
MM = "%%MatrixMarket matrix "
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
NODES = '<node id="1"/><node id="2"/><node id="3"/><node id="4"/>'
GEXF = (
    '<gexf version="1.3"><graph {}>{}<nodes>' + NODES + "</nodes><edges>{}</edges></graph></gexf>"
)

# Each has the vertices 1 to 4, of which the last has no edge.
FILES = [
    (MM + "coordinate pattern symmetric\n% a remark\n4 4 2\n2 1\n3 2\n", PATH),
    (MM + "coordinate pattern general\n4 4 4\n2 1\n1 2\n3 2\n2 3\n", PATH),
    ("%matrixmarket MATRIX Coordinate Integer General\n4 4 3\n2 1 2\n1 2 3\n2 3 7\n", WEIGHTED),
    (MM + "coordinate real symmetric\n4 4 3\n2 1 5.0\n3 2 7e0\n4 1 0\n", WEIGHTED),
    (MM + "coordinate complex hermitian\n4 4 2\n2 1 5 0\n3 2 7 0\n", WEIGHTED),
    (MM + "coordinate pattern symmetric\n4 4 2\n2 1 5\n3 2 7\n", WEIGHTED),
    (MM + "array real symmetric\n4 4\n" + "\n".join("0500070000"), WEIGHTED),
    (MM + "array integer general\n4 4\n" + "\n".join("0500507007000000"), WEIGHTED),
    (MM + "coordinate pattern general\n% 4 4 2\n2 1\n3 2\n", PATH),
    (MM + "coordinate real symmetric\n%4 4 3\n1 1 0\n2 1 5\n3 2 7\n", WEIGHTED),
    (MM + "coordinate real symmetric\n% 9 9 3\n4 4 2\n2 1 5\n3 2 7\n", WEIGHTED),
    ("4 2\n2\n1 3\n2\n\n", PATH),
    ("% a remark\n4 2 1\n2 5\n1 5 3 7\n2 7\n\n", WEIGHTED),
    ("4 2 10\n9 2\n% a remark\n9 1 3\n9 2\n9\n", PATH),
    ("4 2 011 2\n9 8 2 5\n9 8 1 5 3 7\n9 8 2 7\n9 8\n", WEIGHTED),
    ("4 2 100\r\n9 2\r\n9 1 3\r\n9 2\r\n9\r\n", PATH),
    ("4 2 101\n9 2 5\n9 1 5 3 7\n9 2 7\n9\n", WEIGHTED),
    ("4 2 110\n9 8 2\n9 8 1 3\n9 8 2\n9 8\n", PATH),
    ("4 2 111 1\n9 8 2 5\n9 8 1 5 3 7\n9 8 2 7\n9 8\n\n\n", WEIGHTED),
    ("c a remark\np edge 4 2\nn 1 9\ne 1 2\ne 2 3\n", PATH),
    ("p sp 4 4\na 1 2 5\na 2 1 5\nc\na 2 3 7\na 3 2 7\n", WEIGHTED),
    ("p max 4 2\nn 1 s\nn 3 t\na 1 2 5\na 2 3 7\n", WEIGHTED),
    ("p min 4 2\na 1 2 0 5 99\na 2 3 0 7 99\n", WEIGHTED),
    ("p tw 4 2\n1 2\n2 3\n", PATH),
    ("*Network roads\n*Vertices 4\n*Edges\n1 2\n2 3 c Blue\n", PATH),
    (
        '% a remark\n*vertices 4\n2 "2" 0.1 0.2\n*Arcs :1 "x"\n1 2 5 c Red\n*Edges\n2: 2 3 7\n',
        WEIGHTED,
    ),
    ("Friends 2020\r\rby me\r*Vertices 4\r*Edges 2\r1 2\r2 3\r", PATH),
    ("*Vertices 4\n*Edges\n1 2 2.5\n2 1 2.5\n2 3 1\n*Arcs\n2 3 6\n3 2 6\n", WEIGHTED),
    ("*Vertices 4\n*Arcslist\n1 2\n*Edgeslist\n3 -2\n4\n", PATH),
    ("*Vertices 4\n*Matrix\n0 5 0 0\n5 0 7 0\n0 7 0 0\n0 0 0 0\n", WEIGHTED),
    ("*Vertices 4 1\n*Matrix\n5 7 0\n", {("1", "2"): 5, ("1", "3"): 7}),
    ("*Network a\n*Vertices 4\n*Edges\n1 2\n2 3\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n", PATH),
    (
        'Creator "me" graph [ # note\n node [ id 1 graphics [ x 1 ] ] node [ id 2 ] node [ id 3 ]'
        " node [ id 4 ] edge [ source 1 target 2 value 2 ] edge [ source 2 target 1 value 3 ]"
        ' edge [ source 2 target 3 value 7 note "a ] b" ] ]',
        WEIGHTED,
    ),
    (
        "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] node [ id 4 ] edge [ source 1 target 2 ]"
        " edge [ source 2 target 1 ] edge [ source 2 target 3 ] directed 1 ]",
        PATH,
    ),
    (
        GRAPHML.format(
            '<key id="w" for="edge" attr.name="weight"><default>5</default></key>'
            f'<graph edgedefault="undirected"><edge source="1" target="2"/>{NODES}'
            '<edge source="2" target="3"><data key="w"> 7 </data></edge></graph>'
        ),
        WEIGHTED,
    ),
    (
        GRAPHML.format(
            '<graph edgedefault="directed"><node id="1"><graph><node id="2"/></graph></node>'
            '<node id="3"/><node id="4"/><edge source="1" target="2"/><edge source="2" target="1"/>'
            '<edge source="2" target="3" directed="false"/>'
            '<edge source="3" target="2" directed="false"/></graph>'
        ),
        {("1", "2"): 1, ("2", "3"): 2},
    ),
    (
        GEXF.format(
            'defaultedgetype="undirected"',
            "",
            '<edge source="1" target="2" weight="2"/><edge source="2" target="1" weight="3"/>'
            '<edge source="2" target="3" weight="7"/>',
        ),
        WEIGHTED,
    ),
    (
        GEXF.format(
            'defaultedgetype="directed"',
            '<attributes class="edge"><attribute id="0" title="Capacity"><default>5</default>'
            "</attribute></attributes>",
            '<edge source="1" target="2"/><edge source="2" target="1"/><edge source="2" target="3">'
            '<attvalues><attvalue for="0" value="7"/></attvalues></edge>',
        ),
        WEIGHTED,
    ),
    (
        '{"nodes": [{"name": "1"}, {"name": "2"}, {"name": "3"}, {"name": "4"}], "links": ['
        '{"source": 0, "target": 1, "value": 5}, {"source": 1, "target": 2, "value": 7}]}',
        WEIGHTED,
    ),
    (
        '{"elements": {"nodes": [{"data": {"id": "4"}}], "edges": [{"data": '
        '{"source": "1", "target": "2"}}, {"data": {"source": "2", "target": "3"}}]}}',
        PATH,
    ),
    (
        "graph [ node [ ID 2 id 1 ] node [ id 2 ID 1 ] Node [ Id 3 ] node [ id 4 ]"
        ' edge [ source 1 target 2 Source "PubMed" ] edge [ Target 4 source 2 target 3 ] ]',
        PATH,
    ),
    (
        GRAPHML.format(
            '<graph edgedefault="undirected">'
            + "".join(
                f'<node id="{key}"><data key="d6"><y:ShapeNode><y:NodeLabel/>'
                f"<y:NodeLabel>{name}<y:LabelModel/>\n</y:NodeLabel></y:ShapeNode></data></node>"
                for name, key in enumerate(["n0", "n1", "n2::n0", "n2"], 1)
            )
            + '<edge source="n0" target="n1"/><edge source="n1" target="n2::n0"/></graph>'
        ),
        PATH,
    ),
    (
        GEXF.format(
            'mode="dynamic"',
            '<attributes class="edge" mode="dynamic"><attribute id="weight" title="Weight"/>'
            "</attributes>",
            '<edge source="1" target="2" weight="1"><attvalues><attvalue for="weight" value="5"/>'
            '</attvalues></edge><edge source="2" target="3" weight="7"/>',
        ),
        WEIGHTED,
    ),
    (
        '<gexf><graph defaultedgetype="directed"><nodes><node id="4"><nodes><node id="1"/>'
        '<node id="2"/></nodes><edges><edge source="1" target="2"/><edge source="2" target="1"/>'
        '</edges></node><node id="3"/></nodes><edges><edge source="2" target="3"/></edges>'
        "</graph></gexf>",
        PATH,
    ),
    (
        '{"options": {"type": "undirected"}, "nodes": [{"key": "0", "attributes": {"label": "4"}},'
        '{"key": "1", "attributes": {"label": "1", "id": "x"}}, {"key": "2", "attributes": '
        '{"label": "2"}}, {"key": "3", "attributes": {"label": "3"}}], "edges": [{"key": "0", '
        '"source": "1", "target": "2", "attributes": {"weight": 5, "source": "PubMed"}},'
        '{"source": "2", "target": "3", "attributes": {"weight": 7}}]}',
        WEIGHTED,
    ),
    (
        '[{"data": {"id": "4", "source": "PubMed"}}, {"data": {"source": "1", "target": "2"}},'
        '{"data": {"source": "2", "target": "3"}}, {"data": {"source": "2", "target": "3"}}]',
        {("1", "2"): 1, ("2", "3"): 2},
    ),
    (
        '{"graph": {"nodes": {"4": {}}, "edges": [{"source": "1", "target": "2", "metadata": '
        '{"weight": 5}}, {"source": {"id": "2"}, "target": "3", "metadata": {"weight": 7}}]}}',
        WEIGHTED,
    ),
    ('{"nodes": [{"id": 4}], "edges": [{"from": 1, "to": 2}, {"from": 2, "to": 3}]}', PATH),
]


@pytest.mark.parametrize(("text", "expected"), FILES)
def test_each_form_is_known_by_its_content(read, text, expected):
    graph = read(text)
    assert edges_of(graph) == expected
    assert sorted(graph.labels) == ["1", "2", "3", "4"]
    assert set(edges_of(read(text, weight=None))) == set(expected)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.mtx", MM + "coordinate real general\n2 2 1\n1 2 1,5\n", "line 3: '1,5'"),
        ("a.mtx", MM + "coordinate real general\n2 2 1\n1 2 1,500\n", "line 3: '1,500'"),
        ("a.mtx", MM + "coordinate real general\n2 2 1\n1 2 -1\n", "line 3: the weight -1"),
        ("a.mtx", MM + "coordinate real general\n2 2 1\n0 1 1\n", "line 3: expected a vertex"),
        ("a.mtx", MM + "coordinate real general\n2 2 1\n1 2\n", "line 3: expected 3 numbers"),
        ("a.mtx", MM + "coordinate real general\n2 3 1\n1 2 1\n", "square"),
        ("a.mtx", MM + "coordinate pattern general\n2 2 2\n1 2\n", "cut short"),
        ("a.mtx", MM + "coordinate complex general\n2 2 1\n1 2 0 1\n", "not a real number"),
        ("a.mtx", MM + "array real skew-symmetric\n2 2\n1\n", "negative.*--unweighted"),
        ("a.mtx", "%%MatrixMarket vector array real\n2\n", "line 1"),
        ("a.graph", "3 2\n2\n1 3\n", "cut short"),
        ("a.graph", "3 2\n2\n3 3\n2\n", "line 2: vertex 1 lists 2, which does not"),
        ("a.graph", "2 1 1\n2 5\n1\n", "line 3: a weight or a neighbour is missing"),
        ("a.graph", "2 1\n2\n1\n1\n", "line 4: there are more lines"),
        ("a.graph", "2 1 2\n2\n1\n", "line 1: expected a METIS header"),
        ("a.col", "p edge 3 2\ne 1 2\n", "cut short"),
        ("a.col", "p edge 3 1\ne 1 4\n", "line 2: expected a vertex from 1 to 3"),
        ("a.net", '*Vertices 3\n1 "a"\n', "cut short"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1\n", "cut short"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 nan\n", "line 3: 'nan'"),
        ("a.net", "*Vertices 2\n*Edges\n1 2\n*Arcs\n2 1 -1\n", "line 5: the weight -1"),
        ("a.net", "*Vertices 2\n*Triples\n", "line 2: unknown section"),
        ("a.gml", "graph [\nnode [ id 1 ]\n", "cut short"),
        ("a.gml", "graph [\nnode [ id 1 ]\nnode [ id 1 ] ]", "line 3: two vertices have the id"),
        ("a.gml", "graph [\nedge [ source 1 target 2 weight -1 ] ]", "line 2: the weight -1"),
        ("a.graphml", GRAPHML.format("<graph><hyperedge/></graph>"), "hyperedges"),
        ("a.graphml", GRAPHML.format('<graph>\n<edge source="a"/></graph>'), "line 2: an edge"),
        ("a.graphml", GRAPHML.format(""), "no graph"),
        ("a.json", '{"nodes": [1], "links": []}', "list of objects"),
        ("a.g6", "Bw\nBw\n", "several graphs"),
        ("a.g6", "\nIheA@GU\n", "line 2: graph6 for 10 vertices has 8 characters"),
        ("a.g6", "&B?o\n", "digraph6"),
        ("a.txt", "<!DOCTYPE html>\n<html lang=en>", "web page"),
        ("a.hgr", "p hs 5 2\n1 2 3\n4 5\n", "'hs' does not list the edges"),
        ("a.cnf", "p cnf 2 1\n1 2 0\n", "'cnf' does not list the edges"),
        ("a.gml", "graph [ edge [ source 1 source 2 target 3 ] ]", "line 1: an edge"),
        ("a.sif", "a pp b\nc d\n", "line 2: expected a name"),
        ("a.mtx", "% 4 4 3\n2 1\n3 2\n", "cut short"),
        ("a.mtx", MM + "array real symmetric\n2 2\n1\n-1\n1\n", "Laplacian"),
        ("a.json", '{"nodes": [{"id": 1}], "adjacency": []}', "for each node"),
        (
            "a.json",
            '{"nodes": [{"name": 1}, {"name": 0}], "edges": [{"source": 0, "target": 0}]}',
            "names of the nodes or their positions",
        ),
        ("a.dot", '// x\n/* y * z */ strict digraph "a b" {\n a -> b;\n}', "Graphviz DOT"),
        ("a.txt", "graph{a--b}", "Graphviz DOT"),
        ("a.dl", "DL N=3\nformat = edgelist1\ndata:\n1 2\n", "UCINET DL"),
        ("a.txt", "dl n 2\ndata:\n0 1\n1 0\n", "UCINET DL"),
        ("a.m", "% x\nfunction mpc = case9\nmpc.version = '2';\n", "MATPOWER"),
        ("a.mat", b"MATLAB 5.0 MAT-file, \xff\0", "MATLAB"),
        ("a.tar", "a" * 257 + "ustar\0", "tar archive"),
    ],
)
def test_faults_are_refused(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(text, name)


def test_names_that_are_other_formats_keywords(read):
    for text in ("graph a {}\na b {}\n", "dl n 5\nn b 2\n", "function mpc\nmpc b\n"):
        assert read(text).n_edges == 2


def test_the_advice_on_a_negative_weight_gives_the_graph(read):
    text = MM + "coordinate real symmetric\n3 3 3\n2 1 5\n3 1 -1\n3 2 7\n"
    with pytest.raises(InputError, match=r"line 4.*--min-weight 0") as refusal:
        read(text)
    assert "--unweighted" not in str(refusal.value)
    assert edges_of(read(text, min_weight=0)) == WEIGHTED


def test_sif(read):
    for text in ("1 pp 2\n2 pd 1 3\n4\n", "2\tbinds to\t1\t3\r\n4\t\r\n"):
        assert (edges_of(read(text, "a.sif")), read(text, "a.sif").n_vertices) == (PATH, 4)
    assert read("a b\tpp\tc\n", format="sif").labels == ("a b", "c")


def test_a_matrix_of_pairs_needs_no_banner(read):
    graph = read("% 4 4 2\n2 1\n3 2\n", "a.mtx")
    assert (graph.n_vertices, edges_of(graph), graph.notices) == (4, PATH, ())


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        (MM + "coordinate pattern general\n2 2 1\n2 1\n", True),
        (MM + "coordinate pattern general\n2 2 3\n2 1\n1 2\n1 1\n", False),
        (MM + "coordinate pattern symmetric\n2 2 1\n2 1\n", False),
        ("p sp 2 1\na 1 2 5\n", True),
        ("p edge 2 1\ne 1 2\n", False),
        ("*Vertices 2\n*Arcs\n1 2\n", True),
        ("*Vertices 2\n*Arcs\n*Edges\n1 2\n", False),
        ("*Vertices 2\n*Matrix\n0 1\n0 0\n", True),
        ("*Vertices 2 1\n*Matrix\n1\n", False),
    ],
)
def test_a_directed_file_gets_a_notice(read, text, directed):
    for options in ({}, {"weight": None}, {"parallel": "max"}):
        assert ("is directed" in "".join(read(text, **options).notices)) == directed


@pytest.mark.parametrize("first", "ab")
def test_a_mixed_graph_does_not_depend_on_the_order_of_its_vertices(read, first):
    edges = '<edge source="a" target="b"/><edge source="b" target="a" directed="true"/>'
    graph = read(GRAPHML.format(f'<graph><node id="{first}"/>{edges}</graph>'))
    assert edges_of(graph) == {("a", "b"): 2}


def test_a_weight_that_changes_over_time_is_refused(read):
    values = '<attvalue for="weight" value="1" end="5"/><attvalue for="weight" value="2"/>'
    text = GEXF.format(
        "", "", f'<edge source="1" target="2"><attvalues>{values}</attvalues></edge>'
    )
    with pytest.raises(InputError, match="changes over time"):
        read(text)
    assert read(text, weight=None).n_edges == 1


def test_labels_name_the_vertices_unless_they_repeat(read):
    gml = 'graph [ node [ id 0 label "{}" ] node [ id 1 label "Z&#252;rich &amp; R&D" ] ]'
    assert read(gml.format("007")).labels == ("007", "Zürich & R&D")
    assert read(gml.format("Zürich & R&D")).labels == ("0", "1")
    assert read('*Vertices 3\n1 "New York"\n3 c\n*Edges\n').labels == ("New York", "2", "c")
    assert read('*Vertices 2\n1 "a"\n2 "a"\n*Edges\n').labels == ("1", "2")


WRITERS = {
    "gml": nx.generate_gml,
    "graphml": nx.generate_graphml,
    "gexf": nx.generate_gexf,
    "pajek": nx.generate_pajek,
    "json": lambda graph: [json.dumps(nx.node_link_data(graph, edges="links"))],
    "adjacency": lambda graph: [json.dumps(nx.adjacency_data(graph))],
    "cytoscape": lambda graph: [json.dumps(nx.cytoscape_data(graph))],
}


@given(graphs(max_size=6, weights=[UNIT, INTEGERS, REALS]), st.sampled_from(list(WRITERS)))
def test_what_networkx_writes_is_read(read, graph, kind):
    graph = nx.relabel_nodes(graph, dict(enumerate(["007", "7", "NA", "a b", "<é>", "#"])))
    graph = nx.MultiGraph(graph)
    graph.add_edges_from(list(islice(graph.edges(data=True), 1)))
    found = read("\n".join(WRITERS[kind](graph)))
    assert edges_of(found) == edges_of_networkx(graph)
    assert found.labels == tuple(graph)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_directed_graph_from_networkx_gets_a_notice(read, kind):
    found = read("\n".join(WRITERS[kind](nx.DiGraph(["12", "21", "23"]))))
    assert edges_of(found) == PATH
    assert "is directed" in found.notices[-1]


def test_json_ids_that_were_tuples(read):
    grid = nx.grid_2d_graph(2, 2)
    assert edges_of(read(WRITERS["json"](grid)[0])) == edges_of_networkx(grid)


@given(graphs(max_size=6), st.sampled_from(["csr", "csc", "coo", "dia", "bsr"]))
def test_what_scipy_writes_is_read(read, graph, layout):
    matrix = sparse.coo_array(nx.to_numpy_array(graph))
    archive = io.BytesIO()
    sparse.save_npz(archive, matrix.asformat(layout))
    assert edges_of(read(archive.getvalue())) == edges_of_networkx(graph)
    for form in (matrix, matrix.toarray()):
        scipy.io.mmwrite(text := io.BytesIO(), form)
        assert (read(text.getvalue()).to_scipy() != matrix).nnz == 0


def test_an_archive_with_indices_out_of_range_is_refused(read):
    parts = {"data": [1.0], "indices": [10**6], "indptr": [0, 1, 1], "shape": [2, 2]}
    np.savez(archive := io.BytesIO(), format=b"csr", **parts)
    with pytest.raises(InputError, match="damaged"):
        read(archive.getvalue())


def test_parquet_names_are_text(read):
    table = pa.table({"Score": [5.0, 7.0], "dst": ["2", "3"], "src": [1, 2]})
    pq.write_table(table, file := io.BytesIO(), row_group_size=1)
    assert read(file.getvalue()).labels == ("1", "2", "3")
    assert edges_of(read(file.getvalue())) == WEIGHTED


@given(st.sampled_from([2, 3, 4, 7, 8, 16, 17, 62, 63, 64]), st.integers(0, 99), st.booleans())
def test_graph6_and_sparse6_agree_with_networkx(read, n, seed, header):
    simple = nx.gnm_random_graph(n, seed, seed=seed)
    multi = nx.MultiGraph(simple)
    multi.add_edges_from([(0, n - 1), (n - 1, 0), (n // 2, n // 2)][: seed % 4])
    for graph, encode in ((simple, nx.to_graph6_bytes), (multi, nx.to_sparse6_bytes)):
        found = read(encode(graph, header=header))
        assert found.fingerprint == cheeger.as_graph(graph).fingerprint
    once = read(nx.to_sparse6_bytes(multi), parallel="once")
    assert edges_of(once) == edges_of_networkx(nx.Graph(multi))


class EndlessPipe:
    """Gives one line each time that it is read."""

    reads = 0

    def read(self, size):
        self.reads += 1
        return b"Bw\n"


def test_graph6_is_read_no_further_than_needed():
    pipe = EndlessPipe()
    assert [graph.n_edges for graph in islice(cheeger.read_all(pipe), 5)] == [3] * 5
    assert pipe.reads == 5


def test_a_batch_can_go_on_after_a_bad_line():
    with opened(io.BytesIO(b">>graph6<<Bw\r\n\nB\n:An")) as source:
        lines = list(graph6.numbered_lines(source))
    assert lines == [(1, b"Bw"), (3, b"B"), (4, b":An")]
    with pytest.raises(InputError, match="this line has 0"):
        graph6.line_graph(lines[1][1])
    assert graph6.line_graph(lines[2][1]).n_edges == 1


def test_files_that_hold_several_graphs(saved):
    texts = ["graph [ node [ id 1 ] ] graph [ ]", "*Vertices 1\n*Edges\n*Vertices 0\n*Edges\n"]
    for text in [*texts, GRAPHML.format('<graph><node id="a"/></graph><graph/>')]:
        assert [graph.n_vertices for graph in cheeger.read_all(saved(text))] == [1, 0]


def test_lines_are_decoded_together():
    graphs = [nx.gnp_random_graph(n, 0.4, seed) for seed in range(3) for n in (0, 1, 2, 7, 62, 63)]
    lines = [nx.to_graph6_bytes(graph, header=False).strip() for graph in graphs]
    padded, sparse, bad, *found = graph6.line_graphs([b"B~", b":Fa@x^", b"C~~", *lines])
    assert [g.fingerprint for g in found] == [cheeger.as_graph(g).fingerprint for g in graphs]
    assert (padded.n_edges, sparse.n_edges, type(bad)) == (3, 4, InputError)


@pytest.mark.parametrize("n", [0, 1, 2, 7, 62, 63, 70])
def test_graphs_are_encoded_together(n):
    graphs = [nx.gnp_random_graph(n, 0.4, seed) for seed in range(3)]
    edges = np.triu([nx.to_numpy_array(graph) for graph in graphs]).nonzero()
    assert graph6.encode(3, n, *edges) == [nx.to_graph6_bytes(g, header=False)[:-1] for g in graphs]
