"""Edge lists and adjacency matrices, as people and their programs save them."""

import csv
import io

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError
from cheeger.core.text import label_key
from tests.oracles.io import edges_of, edges_of_networkx, merged

WEIGHTED = {("a", "b"): 1.5, ("b", "c"): 2}
PATH = {("a", "b"): 1, ("b", "c"): 1}
NUMBERED = {("1", "2"): 1, ("2", "3"): 1}


@pytest.mark.parametrize(
    "text",
    [
        "a b 1.5\nb c 2",
        "  a   b\t1.5  \r\n\r\nb c 2e0\r\n",
        "a b 1.5\rb c 2\r",
        "a\t\tb\t1.5\nb\t\tc\t2\n",
        "a b 1,5\nb c 2,0\n",
        "a,b,1.5\nb,c,2\n",
        "a | b | 1.5\nb | c | 2\n",
        "a;b;1,5\nb;c;2\n",
        "sep=;\na;b;1,5\nb;c;2\n",
        '"a" "b" 1.5\n"b" "c" 2\n',
        "% sym weighted\n% 2 3 3\na b 1.5 1082008561\nb c 2 1082008562\n",
        '# a remark\na b 1.5 # another\n# and, a "third\nb c 2\n',
        "\ufeffsource,target,weight\na,b,1.5\nb,c,2\n",
        "WEIGHT\tTo\tFrom\n1.5\tb\ta\n2\tc\tb\n",
        '"Source","Target","Weight (kg)"\n"a","b","1,5"\n,,\n"b" , "c","2"\n',
        "Roads, 2020;;\nExported today\n\nFrom;To;Capacity;;\na;b;1,5;;\nb;c;2;;\n;;;;\n",
        "Roads of the north\n\nfrom to value\na b 1.5\nb c 2\n",
        "Roads\n,,\n,source,target,weight\n,a,b,1.5\n,b,c,2\n",
        ",source,target,weight\n0,a,b,1.5\n1,b,c,2\n",
        '"from" "to" "weight"\n"a" "b" 1.5\n"b" "c" 2\n',
        'source,target,note,weight\na,b,,1.5\nb,c,"two\nlines",2\n',
        "source,target,weight\na,b,1.5\nsource,target,weight\nb,c,2\n",
        "#node1\tnode2\thomology\tcombined_score\na\tb\t0\t1.5\nb\tc\t0\t2\n",
        "STRING\n\n#node1\tnode2\thomology\tcombined_score\na\tb\t0\t1.5\nb\tc\t0\t2\n",
        "# weight source target\n1.5 a b\n2 b c\n",
        "protein1 protein2 combined_score\na b 1.5\nb c 2\n",
        "Source,Target,Type,Id,Label,Weight\na,b,Undirected,0,,1.5\nb,c,Undirected,1,,2\n",
        "People,,Ties\nWho,Whom,Strength\na,b,1.5\nb,c,2\n",
        "Who,Whom,Strength,Remark\na,b,1.5,old\nb,c,2,new\n",
        "SUID,interaction,name,weight\n7,pp,a (pp) b,1.5\n8,p d,b (p d) c,2\n",
        "a b {'weight': 1.5}\nb c {'colour': 'dark red', 'weight': np.int64(2)}\n",
        " ,a,b,c\na,0,1.5,0\nb,1.5,0,2\nc,0,2,0\n",
        "Name;A;B;C\na;;1,5;\nb;1,5;;2\nc;;2;\n",
        "c,b,a,\n0,1.5,0,a\n2,0,1.5,b\n0,2,0,c\n",
        "a b c\na 0 1.5 0\nb 1.5 0 2\nc 0 2 0\n",
        "a,b,c\n0,1.5,0\n1.5,0,2\n0,2,0\n",
    ],
)
def test_the_same_graph_saved_in_many_ways(read, text):
    graph = read(text)
    assert edges_of(graph) == WEIGHTED
    assert graph.n_vertices == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("007,1\n7,2", {("007", "1"): 1, ("2", "7"): 1}),
        ("1.0 1\n1e0 +1", {("1", "1.0"): 1, ("+1", "1e0"): 1}),
        ("source,target\nNA,nan\nnull,None", {("NA", "nan"): 1, ("None", "null"): 1}),
        ("C# a#b\nC# 5%", {("C#", "a#b"): 1, ("5%", "C#"): 1}),
        ("#x #y\n#y z", {("#x", "#y"): 1, ("#y", "z"): 1}),
        ("source,target\n#x,y\n% of z,y", {("#x", "y"): 1, ("% of z", "y"): 1}),
        ('"#x" y\ny z', {("#x", "y"): 1, ("y", "z"): 1}),
        (
            "New York,Los Angeles\nNew York,Rome",
            {("Los Angeles", "New York"): 1, ("New York", "Rome"): 1},
        ),
        ("Doe, J\tRoe, A\nDoe, J\tLi", {("Doe, J", "Roe, A"): 1, ("Doe, J", "Li"): 1}),
        ('from,to\n"a ""b""",5" disk\n"Al" Y,x', {('5" disk', 'a "b"'): 1, ('"Al" Y', "x"): 1}),
        ("Roads, 2020\nnode1|node2\nDoe, J|Li, X", {("Doe, J", "Li, X"): 1}),
        ("from to\n0,1 0,2", {("0,1", "0,2"): 1}),
        ("node1,node2\nNode 1,Node 3", {("Node 1", "Node 3"): 1}),
        ("from,to\n'=x,=x", {("'=x", "=x"): 1}),
        ("node1 node2\nnode2 node3", {("node1", "node2"): 1, ("node2", "node3"): 1}),
        ("node1 node2\nnode3 node4", {("node1", "node2"): 1, ("node3", "node4"): 1}),
        ("source,target\nsource,a\na,target", {("a", "source"): 1, ("a", "target"): 1}),
        ("s t\n1 2\n2 3\n3 s", NUMBERED | {("s", "t"): 1, ("3", "s"): 1}),
        ("u v\n1 2\n2 3", NUMBERED),
        ("u v\n0 1\n1 2", {("0", "1"): 1, ("1", "2"): 1}),
        ("My small test network\n1 2\n2 3", NUMBERED),
        ("#my network\n1 2\n#7 8\n2 3", NUMBERED),
        ("# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3", NUMBERED),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "a" "b"', PATH),
        ("a b {}\nb c {}\n", PATH),
        ("# made today\n#a b {}\nb c {}\n", {("#a", "b"): 1, ("b", "c"): 1}),
        ("% bip unweighted\n1 1\n1 2\n", {("L1", "R1"): 1, ("L1", "R2"): 1}),
        ("a;b;1.234,5\nb;c;1.000", {("a", "b"): 1234.5, ("b", "c"): 1000}),
        ("a;b;1,234\nb;c;1\u00a0000", {("a", "b"): 1.234, ("b", "c"): 1000}),
        ('a,b,"1,234.5"\nb,c,"1,000"', {("a", "b"): 1234.5, ("b", "c"): 1000}),
        (f"a b {10**30 + 1}\nb c {2**53 + 1}", {("a", "b"): 10**30 + 1, ("b", "c"): 2**53 + 1}),
        ("0 1 1\n1 0 1\n1 2 1", {("0", "1"): 1, ("1", "2"): 1}),
        ("0 1 0 0\n1 0 2 0\n0 2 0 0\n0 0 0 0", {("0", "1"): 1, ("1", "2"): 2}),
        ("id,1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0", NUMBERED),
    ],
)
def test_names_and_numbers_are_read_as_written(read, text, expected):
    assert edges_of(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "option", "setting", "n_edges"),
    [
        ("0 1 1\n1 0 1\n1 1 0", "format", "matrix", 3),
        ("3 3\n2 3\n1 3\n1 2", "format", "metis", 3),
        ("1 2 3 4 5\n2 3 4 5 6", "format", "edgelist", 2),
        ("#python java\njava c", "comments", False, 2),
        ("#python java\njava c", "comments", True, 1),
        ("0,1 0,2\n0,2 1,2", "separator", "space", 2),
        ("a\tb\t1,234\nb\tc\t2", "decimal", ",", 2),
        ("boss,clerk\nann,bob\nbob,cy\ncy,ann", "header", True, 3),
        ("a b\nb Zürich".encode("cp1252"), "encoding", "cp1252", 2),
        ("a b\nb c".encode("utf-16"), "encoding", "utf-16", 2),
    ],
)
def test_two_readings_name_the_option_that_settles_them(read, text, option, setting, n_edges):
    with pytest.raises(InputError, match=f"--{option}"):
        read(text)
    assert read(text, **{option: setting}).n_edges == n_edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("# nothing\n\n", "no edges"),
        ("source,target\n", "no edges"),
        ("a b\nc\nd e\n", "line 2, column 2: a name is missing"),
        ("a b 1\n\n# x\nb c 1\na c -1", "line 5: the weight -1.*--min-weight 0"),
        ("a b x\nb c 1\n", "line 1, column 3: 'x' is not a finite number"),
        ("a b NA\nc d 1\n", "line 1, column 3"),
        ("a b 1\nb c nan\n", "line 2, column 3: 'nan'"),
        ("a b 1\nb c 1_0\n", "line 2, column 3: '1_0'"),
        ("a b 1\nb c\nc d 1\n", "line 2, column 3: no number"),
        ("from,to,weight\na,b,1,5\nb,c,2,5\n", "line 2: 4 fields stand under a header of 3"),
        ("from,to,note\na,b,x\nb,c", "line 3: the file ends in the middle of a row"),
        ('from,to\na,b\n"b,c\n', "line 3: a quote opens"),
        ("year,kind,exporter,importer\n1,x,a,b\n2,y,c,d\n", "--source and --target"),
        ("target,weight\na,1\nb,2\n", "--source and --target"),
        (",a,b,c\na,0,1,0\nb,1,0,1\n", "2 rows and 3 columns"),
        (",a,b,c\na,0,n/a,0\nb,1,0,1\nc,0,1,0\n", "line 2, column b"),
        (",a,b,c\na,0,1,0\nb,1,0,-1\nc,0,1,0\n", "line 3, column c: the weight -1"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nd,0,1,0\n", "no row of the matrix has the name 'c'"),
    ],
)
def test_faults_are_refused_where_they_stand(read, text, message):
    with pytest.raises(InputError, match=f"graph.*{message}"):
        read(text)


def test_names_with_spaces_are_not_split_silently(read):
    with pytest.raises(InputError, match=r"line 2.*needs quotes"):
        read("Rome Oslo\nNew York Rome\nOslo Bern", weight=None)


def test_columns_are_chosen_by_name_or_number(read):
    text = "Trade\nyear,exporter,importer,tons,euros\n1,a,b,1.5,7\n2,b,c,2,8\n"
    graph = read(text, source="EXPORTER", target="importer", weight="tons")
    assert edges_of(graph) == WEIGHTED
    assert any("euros" in notice for notice in graph.notices)
    assert edges_of(read("a b 0 0 1.5\nb c 0 0 2", weight="5")) == WEIGHTED
    assert edges_of(read("a pp b 1.5\nb pd c 2", source=1, target="3", weight="4")) == WEIGHTED
    assert edges_of(read("a b {'km': 1.5}\nb c {'km': 2}", weight="km")) == WEIGHTED
    with pytest.raises(InputError, match="no column 'kg'; its columns are year, exporter"):
        read(text, source="exporter", target="importer", weight="kg")


def test_min_weight_drops_negative_edges_and_keeps_their_ends(read):
    text = "a b 0.9\nb c 0.2\nc d -0.7\n"
    assert edges_of(read(text, min_weight=0.5)) == {("a", "b"): 0.9}
    assert edges_of(read(text, min_weight=0, weight=None)) == PATH
    assert read(text, min_weight=0.5).labels == ("a", "b", "c", "d")


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("u v\n1 2\n2 3", "Took line 1 as the header"),
        ("x y\na b\nb c", "Took line 1 as an edge"),
        ("from,to,km\na,b,7", r"(km)"),
        ("Roads\nfrom,to\na,b", "Skipped 1 line of title"),
        ("% asym unweighted\n1 2", "is directed"),
        ("# Directed graph (each pair once)\n1 2", "is directed"),
        ("Source,Target,Type\na,b,Undirected\nb,c,Directed", "is directed"),
        ("# Nodes: 9 Edges: 30\n1 2", "declares 30 edges"),
    ],
)
def test_each_guess_has_a_notice(read, text, notice):
    assert any(notice in line for line in read(text).notices)


NAMES = st.text('ab,;|\t "#%\n7é', min_size=1, max_size=10).map(lambda name: f"x{name}y")


@given(
    st.lists(st.tuples(NAMES, NAMES, st.integers(0, 5)), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(range(3)),
)
def test_what_the_csv_module_writes_is_read(read, rows, delimiter, quoting, columns):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([row[at] for at in columns] for row in [("Source", "Target", "Weight"), *rows])
    assert edges_of(read(text.getvalue())) == merged(rows)


ENDS = st.sampled_from(["1", "2", "3", "10", "01", "a", "b", "NA"])


@given(st.lists(st.tuples(ENDS, ENDS, st.floats(0.1, 9)), min_size=4, max_size=9), st.randoms())
def test_shuffling_rows_or_swapping_ends_changes_nothing(read, rows, random):
    def fingerprint(rows):
        return read("".join(f"{u} {v} {w!r}\n" for u, v, w in rows)).fingerprint

    assert fingerprint(rows) == fingerprint(random.sample(rows, len(rows)))
    distinct = list({frozenset(row[:2]): row for row in rows}.values())
    swapped = [(*random.sample([u, v], 2), w) for u, v, w in distinct]
    assert fingerprint(distinct) == fingerprint(swapped)


def test_what_networkx_writes_by_default_is_read(read):
    graph = nx.les_miserables_graph()
    assert edges_of(read("\n".join(nx.generate_edgelist(graph)))) == edges_of_networkx(graph)


@pytest.mark.parametrize(("shared", "prefix"), [("", ""), ("a_long_name_", "é"), ("", "a_long_é")])
def test_a_large_file_is_numbered_and_ordered_as_a_small_one(read, shared, prefix):
    random = np.random.default_rng(0)
    names = [shared + prefix * (at % 3 > 0) + str(at) for at in range(60_000)]
    ends = random.integers(len(names), size=(80_000, 2)).tolist()
    rows = [
        (names[u], names[v], w)
        for (u, v), w in zip(ends, random.random(len(ends)).tolist(), strict=True)
    ]
    graph = read("".join(f"{u}\t{v}\t{w!r}\n" for u, v, w in rows))
    assert graph.labels == tuple(dict.fromkeys(name for row in rows for name in row[:2]))
    assert list(graph.canonical_labels) == sorted(graph.labels, key=label_key)
    assert edges_of(graph) == merged(rows)


def test_line_breaks_in_quotes_may_fall_anywhere_in_a_large_file(read):
    note = "\nx,y" * 5000
    graph = read("from,to,note\n" + "".join(f'{at},{at + 1},"{note}"\n' for at in range(80)))
    assert (graph.n_vertices, graph.n_edges) == (81, 80)


@pytest.mark.parametrize("unit", ["", ".25", "000", "123456789"])
def test_unix_times_are_not_taken_for_weights(read, unit):
    text = f"1 2 1600000000{unit}\n2 3 1600000500{unit}\n1 2 1600007000{unit}\n"
    with pytest.raises(
        InputError, match=r"Unix times, such as 1600000000.*--weight 3.*--unweighted"
    ):
        read(text)
    assert edges_of(read(text, weight=None)) == NUMBERED
    assert read(text, weight="3").weighted


def test_large_weights_are_no_times_if_round_or_named(read):
    assert read("a b 1000000000\nb c 622000000\n").weighted
    assert read("from to capacity\na b 1600000123\n").weighted


@pytest.mark.parametrize("gap", ["-", "NA", ""])
def test_incomplete_scores_are_no_weights(read, gap):
    text = f"#ID\tGene Interactor A\tGene Interactor B\tScore\n7\t1\t2\t{gap}\n8\t2\t3\t-2.5\n"
    graph = read(text)
    assert edges_of(graph) == NUMBERED
    assert any("Score is incomplete" in notice for notice in graph.notices)
    for options in ({"weight": "Score"}, {"min_weight": 0}):
        with pytest.raises(InputError, match="line 2, column Score"):
            read(text, **options)


@pytest.mark.parametrize("data", [True, False, ["weight"]])
def test_tuples_are_names(read, data):
    graph = nx.grid_2d_graph(2, 2)
    graph.add_edge((1, 1), ((0, 1), "x"))
    nx.set_edge_attributes(graph, 2 if data else {}, "weight")
    assert edges_of(read("\n".join(nx.generate_edgelist(graph, data=data)))) == edges_of_networkx(
        graph
    )


@pytest.mark.parametrize(
    "text",
    [
        "a pp b\nb pp c\n",
        "New York Rome {}\nSan Jose Rome {}\n",
        ",a,b,c\na,0,x,0\nb,1,0,1\nc,0,1,0\n",
    ],
)
def test_a_refusal_gives_no_advice_that_misreads(read, text):
    with pytest.raises(InputError) as refusal:
        read(text)
    assert "--unweighted" not in str(refusal.value)


@pytest.mark.parametrize("weight", [True, None])
def test_each_unused_column_gets_a_notice(read, weight):
    graph = read("id,from,to,kind,weight,km\n1,a,b,road,2,7\n", weight=weight)
    assert any("3 columns unused (id, km, kind)" in notice for notice in graph.notices)
