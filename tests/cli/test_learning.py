import io
import json
from itertools import combinations

import pytest

import cheeger

SMOOTH = "smooth", "--strength", 1


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {
        "clique.txt": "".join(f"{u} {v}\n" for u, v in combinations(range(40), 2)),
        "path.txt": "a b\nb c\n",
        "values.csv": "vertex,value\na,0\nb,8\nc,0\n",
        "labels.csv": "Class;Node\nleft;a\n;b\nright;c\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    return lambda text: (tmp_path / "typed.txt").write_bytes(text.encode()) and "typed.txt"


def test_sparsify_stores_a_result_that_verifies_or_else_the_graph(cli):
    run = cli("sparsify", "clique.txt", "--faults", 2, "--edges", 400, "--json", "-o", "r.json")
    answer = json.loads(run.out)
    assert (run.status, answer["faults"], answer["guarantee"]) == (0, 2, "proved")
    assert cli("verify", "clique.txt", "r.json").status == 0
    assert (
        "any 2 edges"
        in cli("sparsify", "clique.txt", "--faults", 2, "--edges", 400, "-o", "h.csv").out
    )
    assert cheeger.read("h.csv").n_edges == answer["n_edges"] <= 400


def test_smooth_writes_a_table(cli, tmp_path):
    assert "b: 4" in cli(*SMOOTH, "path.txt", "values.csv", "-o", "out.csv").out
    rows = [line.split(",") for line in (tmp_path / "out.csv").read_text().split()[1:]]
    assert {name: float(value) for name, value in rows} == pytest.approx({"a": 2, "b": 4, "c": 2})


def test_a_column_among_features_is_read_as_any_other_numbers(cli, files):
    rows = "id;x;y\na;0,5;1,5\nb;1,5;\nc;3,5;{}\n"
    options = "--column", "y", "--neighbors", 1
    assert "b: 1.5" in cli(*SMOOTH, files(rows.format("1,5")), *options).out
    for wrong in ("inf", "1_5"):
        assert "line 4" in cli(*SMOOTH, files(rows.format(wrong)), *options).err


def test_a_sparsifier_adds_its_bound(cli, files):
    table = files("0 x\n1 y\n")
    assert "full graph's" in cli("propagate", "clique.txt", table, "--epsilon", 0.5).out


@pytest.mark.parametrize(
    "updates",
    [
        "add a b 5\nquery\nremove a b\nadd d c\nlabel d third\nadd c e\nremove c\nquery",
        "\ufeff# a title\r\nADD, a, b, 5\r\n\r\nQuery,,,\r\nremove;a;b\r\nadd\td\tc\r\n"
        'label "d" "third"\r\n  add  c  e \r\n,,,\r\nremove c\r\nquery\r\n',
    ],
)
@pytest.mark.parametrize("method", ["laplacian", "mincut"])
def test_each_query_gets_one_line(cli, monkeypatch, updates, method):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(updates.encode())))
    run = cli("propagate", "path.txt", "labels.csv", "--updates", "-", "--json", "--method", method)
    assert run.status == 0
    assert [json.loads(line)["labels"] for line in run.out.splitlines()] == [
        {"a": "left", "b": "left", "c": "right"},
        {"a": "left", "b": None, "d": "third", "e": None},
    ]


@pytest.mark.parametrize(
    "line",
    [
        "remove a c",
        "add a z -1",
        "add a z 1,5",
        "add a",
        "grow a b",
        "label z 1",
        "label a x",
        "add,a,,1",
        "add a, b, 2",
        "add a;b 2",
    ],
)
def test_a_bad_line_is_named_and_skipped(cli, files, line):
    run = cli(*SMOOTH, "path.txt", "values.csv", "--updates", files(f"\n{line}\nquery\n"), "--json")
    assert run.status == 2
    assert "typed.txt, line 2: " in run.err
    assert json.loads(run.out)["values"] == pytest.approx([2, 4, 2])


def test_the_encoding_and_the_decimal_mark_hold_for_every_file(cli, tmp_path):
    texts = {"g.txt": "é b\n", "y.csv": "vertex;value\né;1,500\n", "u.txt": "add é ü\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "cp1252")
    options = "--encoding", "cp1252", "--decimal", ",", "--json"
    answer = json.loads(cli(*SMOOTH, "g.txt", "y.csv", "--updates", "u.txt", *options).out)
    assert answer["vertices"] == ["é", "b", "ü"]
    assert answer["values"] == pytest.approx([1.5] * 3)


@pytest.mark.parametrize("other", ["Caf\u00e9", "cafe\u0301", "caf\u00e9."])
def test_classes_that_look_alike_get_a_notice(cli, files, other):
    run = cli("propagate", "path.txt", files(f"vertex,label\na,caf\u00e9\nc,{other}\n"))
    assert "2 classes" in run.out
    assert "look alike" in run.err


def test_one_pipe_cannot_feed_two_inputs(cli):
    run = cli(*SMOOTH, "-", "values.csv", "--updates", "-")
    assert (run.status, "only one" in run.err) == (2, True)


def test_the_last_state_is_stored(cli, files, tmp_path):
    updates = files("query\nadd c d\nremove b\n")
    run = cli(
        "propagate", "path.txt", "labels.csv", "--updates", updates, "--json", "-o", "out.csv"
    )
    assert len(run.out.splitlines()) == 1
    rows = (tmp_path / "out.csv").read_text().split()
    assert [row.rsplit(",", 2)[0] for row in rows] == [
        "vertex,label",
        "a,left",
        "c,right",
        "d,right",
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,1\nz,2\n", "line 2: path.txt has no vertex 'z'"),
        ("a,1\na,2\n", "line 2: 'a' has another value"),
        ("vertex,p,q\na,1,2\n", "--column"),
        ("vertex\na\n", "needs a column"),
    ],
)
def test_a_bad_table_is_refused(cli, files, table, message):
    run = cli(*SMOOTH, "path.txt", files(table))
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize("options", [[], ["--epsilon", 0.5], ["--updates", "none.txt"]])
def test_an_answer_carries_the_notices_of_both_inputs(cli, tmp_path, options):
    texts = {"g.txt": "a b\nb a\n", "y.csv": "vertex,value,unit\na,1,kg\n", "none.txt": "query\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    run = cli(*SMOOTH, "g.txt", "y.csv", "--json", *options)
    merged, unused = json.loads(run.out)["notices"]
    assert ("Merged" in merged, "(unit)" in unused) == (True, True)
    assert (run.err.count(merged), run.err.count(unused)) == (1, 1)


@pytest.mark.parametrize("options", [[], ["--updates", "typed.txt"]])
def test_an_answer_says_that_its_sparsifier_timed_out(cli, files, tmp_path, options):
    (tmp_path / "y.txt").write_text("0 1\n")
    files("query\n")
    run = cli(
        *SMOOTH, "clique.txt", "y.txt", "--epsilon", 0.5, "--time-limit", 0, "--json", *options
    )
    assert json.loads(run.out)["timed_out"]
