import json
import signal
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import pytest


@pytest.fixture
def barbell(tmp_path):
    path = tmp_path / "barbell.txt"
    path.write_text("ann bo 5\nbo cy 5\ncy ann 5\ncy di 1\ndi ed 5\ned flo 5\nflo di 5\n")
    return path


def test_the_answer_is_two_sentences_in_the_users_labels(cli, barbell):
    assert cli("constant", barbell, "--measure", "Conductance").out.splitlines() == [
        "The weighted conductance is 1/31 ≈ 0.03226, proved by exhaustive search.",
        "The weakest cut removes edges of total weight 1 to split off 3 vertices: bo, cy, ann.",
    ]


def test_json_has_each_fraction_beside_its_outward_rounding(cli, barbell):
    answer = json.loads(cli("constant", barbell, "--json", "--unweighted").out)
    assert answer["lower"] < Fraction(1, 3) < answer["upper"]
    assert (answer["upper_fraction"], answer["exact"], answer["guarantee"]) == (
        "1/3",
        True,
        "proved",
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [(["1/3"], 0), (["0.34"], 1), (["2/6", "--time-limit", "inf"], 0), (["x"], 2)],
)
def test_at_least_answers_by_its_status(cli, barbell, options, status):
    assert cli("constant", barbell, "--at-least", *options).status == status


def test_an_undecided_question_exits_with_3(cli):
    assert cli("constant", "--demo", "--at-least", "0.3", "--time-limit", 0).status == 3


def test_terminals_come_from_the_option_or_a_file(cli, barbell, tmp_path):
    (tmp_path / "terminals.txt").write_text("ann\nbo\n")
    for terminals in ("ann, bo", f"@{tmp_path / 'terminals.txt'}"):
        assert (
            json.loads(cli("constant", barbell, "--terminals", terminals, "--json").out)["upper"]
            == 10
        )


def test_a_profile_is_printed_drawn_and_verified(cli, barbell, tmp_path):
    stored, figure = tmp_path / "profile.json", tmp_path / "profile.svg"
    assert (
        "bisection width is 1."
        in cli("constant", barbell, "--profile", "-o", stored, "--plot", figure).out
    )
    assert "<svg" in figure.read_text()
    assert cli("verify", barbell, stored).status == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "graph.txt"),
        ("", "graph.txt"),
        ("a a\n", "at least two"),
        ("a b 1\nb c -2\n", "line 2"),
    ],
)
def test_bad_input_gets_one_message_that_names_the_file(cli, tmp_path, content, message):
    if content is not None:
        (tmp_path / "graph.txt").write_text(content)
    run = cli("constant", tmp_path / "graph.txt")
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert "graph.txt" in run.err


def test_control_characters_in_names_never_reach_the_terminal(cli, tmp_path):
    (tmp_path / "graph.csv").write_text("source,target\na,b\nb,c\nc,a\nc,\x1b[2Jd\n\x1b[2Jd,e\n")
    assert "\\x1b[2Jd" in cli("constant", tmp_path / "graph.csv").out


@pytest.mark.parametrize("option", ["--to", "--target"])
def test_strengthen_writes_the_new_graph(cli, barbell, tmp_path, option):
    run = cli("strengthen", barbell, option, 1, "-o", tmp_path / "stronger.csv")
    assert (run.status, run.out[:11]) == (0, "Add 2 edges")
    assert cli("constant", tmp_path / "stronger.csv", "--at-least", 1).status == 0
    assert cli("strengthen", barbell, option, 1, "--max-edges", 1).status == 1


def test_ctrl_c_prints_the_interval_so_far(tmp_path):
    nx.write_edgelist(nx.random_regular_graph(10, 120, seed=0), tmp_path / "hard.txt", data=False)
    command = [sys.executable, "-m", "cheeger", "constant", tmp_path / "hard.txt", "--json"]
    with subprocess.Popen(
        [*command, "--time-limit", "200"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(b"at most" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["interrupted"]) == (130, True)
    assert 0 < answer["lower"] < answer["upper"]


def test_masses_come_from_a_table_a_column_or_an_attribute(cli, tmp_path):
    path, table = nx.path_graph("abcd"), tmp_path / "loads.csv"
    nx.set_node_attributes(path, {"a": 7, "b": 2, "d": 5}, "load")
    nx.write_graphml(path, file := tmp_path / "path.graphml")

    def upper(masses):
        return json.loads(cli("constant", file, "--masses", masses, "--json").out)["upper_fraction"]

    table.write_text("bus,megawatts\na,7\nb,2\nd,5\n")
    assert upper(table) == upper("load") == "1/7"
    table.write_text(f"bus,summer,winter\na,7,{10**20 + 1}\nd,5,{10**21}\n")
    assert upper(f"{table}:winter") == f"1/{10**20 + 1}"
    assert "choose one with --masses" in cli("constant", file, "--masses", table).err
    assert "they have load" in cli("constant", file, "--masses", "lode").err
    for rows, fault in (("a,7\nz,1\n", "no vertex 'z'"), ("a,7\nb,\nd,1\n", "line 3")):
        table.write_text("bus,megawatts\n" + rows)
        assert fault in cli("constant", file, "--masses", table).err
