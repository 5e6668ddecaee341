import errno
import io
import sys
from pathlib import Path

import pytest

GRAPH = "source,target\na,b\nb,c\nc,a\nc,日本\n日本,e\ne,f\nf,日本\n"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text(GRAPH)
    Path("v.csv").write_text("vertex,value\na,1\nf,2\n")
    Path("t.json").write_text("a\nf\n")
    Path("s.g6").write_text("C~\nC~\n")
    Path("link.csv").symlink_to("g.csv")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("communities g.csv -o g.csv", "is an input"),
        ("communities g.csv -o link.csv", "is an input"),
        ("small-sets link.csv -o g.csv", "is an input"),
        ("sparsify g.csv -o ./g.csv", "is an input"),
        ("strengthen g.csv --to 1 --allowed v.csv -o v.csv", "is an input"),
        ("cluster g.csv -k 2 --truth v.csv -o v.csv", "is an input"),
        ("smooth g.csv v.csv -o v.csv", "is an input"),
        ("propagate g.csv v.csv --updates t.json -o t.json", "is an input"),
        ("constant g.csv --terminals @t.json -o t.json", "is an input"),
        ("constant s.g6 --at-least 1 -o s.g6", "is an input"),
        ("estimate g.csv --model t.json -o t.json", "is an input"),
        ("analyze g.csv --html g.csv", "is an input"),
        ("train t.json -o t.json", "is an input"),
        ("analyze g.csv -o x.json --html x.json", "two outputs"),
        ("constant g.csv -o missing/x.json", "folder is missing"),
        ("constant g.csv --plot missing/x.png", "folder is missing"),
        ("constant g.csv -o .", "is a folder"),
        ("constant g.csv -o -", "--json prints"),
        ("constant g.csv --plot x.pgf", "end the name in .png"),
        ("communities g.csv -o x.gml", "end it in .csv"),
        ("small-sets g.csv -o x.gexf", "end it in .csv"),
        ("sparsify g.csv -o x.gml", "formats that can be written"),
        ("constant g.csv -o x.csv", "end the name in .json"),
        ("analyze g.csv -o x.html", "end it in .csv"),
        ("constant s.g6 -o x.json", "end it in .jsonl"),
        ("dataset -o x.csv", "end the name in .parquet"),
        ("smooth g.csv v.csv --fault-type node", "--fault-type must be"),
    ],
)
def test_a_mistake_is_refused_before_the_work(cli, words, message):
    before = contents()
    run = cli(*words.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert contents() == before


def test_a_file_behind_standard_input_is_not_replaced(cli, monkeypatch):
    with Path("g.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "is an input" in cli("communities", "-", "-o", "g.csv").err
    assert Path("g.csv").read_text() == GRAPH


def test_letters_that_the_font_lacks_get_one_notice(cli):
    Path("v.csv").write_text("vertex,label\na,日本\nf,b\n")
    run = cli("propagate", "g.csv", "v.csv", "--plot", "x.png")
    assert (run.status, run.err.count("font lacks"), "Glyph" in run.err) == (0, 1, False)


def test_an_encoding_that_lacks_a_letter_spells_it_out(cli, monkeypatch):
    printed = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed, "cp1252"))
    assert cli("communities", "g.csv").status == 0
    assert rb"\u65e5\u672c" in printed.getvalue()


def test_the_result_is_stored_though_it_cannot_be_printed(cli, monkeypatch):
    def fail(text):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("cheeger.cli.output.say", fail)
    run = cli("constant", "g.csv", "-o", "x.json")
    assert (run.status, "No space left" in run.err, Path("x.json").exists()) == (2, True, True)


def test_verify_points_out_swapped_files(cli):
    cli("constant", "g.csv", "-o", "x.json")
    assert "the graph comes first" in cli("verify", "x.json", "g.csv").err


def test_a_disconnected_graph_gets_a_hint(cli):
    Path("g.csv").write_text(GRAPH + "x,y\n")
    assert "--largest-component" in cli("constant", "g.csv").err


def test_ctrl_c_between_updates_still_writes_the_answer(cli, monkeypatch):
    def lines(*source):
        yield "line 1", b"label b 7"
        raise KeyboardInterrupt

    monkeypatch.setattr("cheeger.cli.updates.located_lines", lines)
    run = cli("smooth", "g.csv", "v.csv", "--updates", "-", "--strength", 0, "-o", "x.csv")
    assert run.status == 130
    assert "b,7.0" in Path("x.csv").read_text()


def test_a_closed_standard_input_is_bad_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert cli("info", "-")[::2] == (2, "Error: cannot read standard input: it is closed\n")
