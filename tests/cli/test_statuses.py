"""Status 1 means false and nothing else, and no way of stopping costs an older file."""

import json
import signal
import subprocess
import sys

import networkx as nx
import pytest

import cheeger
from cheeger.cli import searching, workloads
from cheeger.core.kernel_cache import folder

PROGRAM = [sys.executable, "-m", "cheeger"]


@pytest.fixture
def graph(tmp_path):
    cheeger.write(nx.random_regular_graph(30, 200, seed=1), tmp_path / "graph.txt")
    return tmp_path / "graph.txt"


@pytest.mark.parametrize(
    ("command", "option", "name", "beside"),
    [
        ("sparsify", "-o", "sp.csv.gz", "sp.interrupted.csv.gz"),
        ("constant", "-o", "a.b.json", "a.b.interrupted.json"),
        ("constant", "--plot", "cut.svg", "cut.interrupted.svg"),
        ("analyze", "--html", "page.html", "page.interrupted.html"),
    ],
)
def test_ctrl_c_writes_beside_an_older_file(cli, graph, monkeypatch, command, option, name, beside):
    presses = iter([signal.SIGINT])

    def press_once(*_):
        for press in presses:
            signal.raise_signal(press)

    monkeypatch.setattr(searching.ProgressLine, "__call__", press_once)
    older = graph.with_name(name)
    older.write_text("finished")
    run = cli(command, graph, option, older)
    assert (run.status, older.read_text()) == (130, "finished")
    assert beside in run.err
    assert graph.with_name(beside).stat().st_size


@pytest.mark.parametrize("storing", [True, False])
def test_a_closed_pipe_is_not_false_and_costs_no_file(tmp_path, storing):
    stream, output = tmp_path / "in.g6", tmp_path / "out.csv"
    stream.write_text("Ch\n" * 3000)
    words = [*PROGRAM, "constant", stream, "--json", *(["-o", output] if storing else [])]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert json.loads(run.stdout.readline())["line"] == 1
        run.stdout.close()
        assert b"Error" not in run.stderr.read()
    assert run.returncode == (0 if storing else 141)
    if storing:
        assert len(output.read_text().splitlines()) == 3001


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError, "not enough memory"), (EOFError, "fault in cheeger")]
)
def test_a_failure_is_not_false(cli, graph, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(searching.Searching, "options", fail)
    run = cli("constant", graph, "--at-least", 1)
    assert (run.status, words in run.err) == (4, True)


def test_ctrl_c_while_loading_shows_no_traceback():
    script = """
import signal, sys
class Slow:
    def find_spec(self, name, *rest):
        if name == "typer":
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Slow())
from cheeger.__main__ import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("junk", ["NaN", '"nan"', "Infinity", "1e999"])
def test_a_stored_value_that_is_no_number_gets_a_clear_error(cli, tmp_path, junk):
    graph, result = tmp_path / "path.txt", tmp_path / "result.json"
    graph.write_text("a b\nb c\n")
    cli("constant", graph, "-o", result)
    result.write_text(result.read_text().replace('"boundary": 1.0', f'"boundary": {junk}'))
    run = cli("verify", graph, result)
    assert (run.status, "damaged" in run.err) == (2, True)


def test_a_notice_is_printed_once_and_kept_in_the_result(cli, tmp_path):
    (tmp_path / "both.txt").write_text("a b\nb a\nb c\nc b\n")
    run = cli("constant", tmp_path / "both.txt", "--json")
    (notice,) = json.loads(run.out)["notices"]
    assert run.err.count(notice) == 1


def test_compile_runs_each_workload_in_a_process_and_names_the_folder(cli, monkeypatch):
    monkeypatch.setattr(workloads, "WORKLOADS", (workloads.files,))
    run = cli("compile", "--threads", 1)
    assert (run.status, "1 of 1" in run.err, str(folder()) in run.out) == (0, True, True)
    assert list(folder().glob("_find_fields-*.kernel"))
