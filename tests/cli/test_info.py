import json

import pytest

ROADS = "From;To;Capacity;km\na;b;1,5;7\nb;a;2;7\nb;c;4;1\nx;y;1;2\n"


@pytest.fixture
def roads(tmp_path):
    (tmp_path / "roads.csv").write_text(ROADS)
    return tmp_path / "roads.csv"


def test_info_shows_what_was_understood(cli, roads):
    run = cli("info", roads)
    assert run.status == 0
    for phrase in (
        "edgelist, separated by semicolon",
        "source = From, target = To, weight = Capacity",
        "Vertices    5 (a, b, c, x, ...)",
        "Components  2 (the largest has 3 vertices",
        "real numbers from 1 to 4",
        "unused (km)",
        "The input is directed",
    ):
        assert phrase in run.out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"n_vertices": 5, "n_edges": 3, "n_components": 2, "max_weight": 4}),
        (["--largest-component"], {"n_vertices": 3, "n_components": 1}),
        (["--unweighted"], {"weighted": False}),
        (["--weight", "km", "--parallel", "sum"], {"max_weight": 14}),
        (["--min-weight", "3.6"], {"n_edges": 1, "n_isolated": 3}),
        (["--source", "1", "--target", "km"], {"n_vertices": 6}),
        (
            ["--format", "CSV", "--encoding", "latin-1", "--separator", ";", "--header"],
            {"n_edges": 3},
        ),
    ],
)
def test_the_reading_options(cli, roads, options, expected):
    assert expected.items() <= json.loads(cli("info", roads, "--json", *options).out).items()


def test_several_graphs_get_a_line_each(cli, tmp_path):
    (tmp_path / "some.g6").write_text("Bw\nC~\n")
    assert len(cli("info", tmp_path / "some.g6", "--json").out.splitlines()) == 2
    assert "2 graphs in graph6 format: 7 vertices, 9 edges" in cli("info", tmp_path / "some.g6").out


def test_names_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "a.txt").write_text("\x1b[31mred b\n")
    assert r"\x1b[31mred" in cli("info", tmp_path / "a.txt").out


def test_bad_input_is_one_message_and_status_2(cli, roads):
    roads.write_text("a b 1\nb c 1\na c -1\n")
    run = cli("info", roads)
    assert (run.status, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert "roads.csv, line 3" in run.err
    assert "--min-weight 0" in run.err
    assert cli("info", roads, "--unweighted", "--weight", "3").status == 2
