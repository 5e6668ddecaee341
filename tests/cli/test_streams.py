import csv
import json
import signal
import socket
import sqlite3
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import pyarrow.parquet as pq
import pytest

import cheeger
from tests.oracles import expansion as oracle

GRAPHS = [graph for graph in nx.graph_atlas_g() if 4 <= len(graph) <= 5]
LINES = [nx.to_graph6_bytes(graph, header=False).decode().strip() for graph in GRAPHS]
TRUTH = [oracle.constant(graph) for graph in GRAPHS]


@pytest.fixture
def stream(tmp_path):
    path = tmp_path / "graphs.g6"
    path.write_text("\n".join(LINES) + "\n")
    return path


def rows_of(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    lines = path.read_text().splitlines()
    return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


@pytest.mark.parametrize("ending", [".jsonl", ".csv", ".parquet"])
def test_every_form_has_one_right_row_for_each_line(cli, stream, ending):
    output = stream.with_suffix(ending)
    run = cli("constant", stream, "-o", output)
    assert (run.status, run.out) == (0, "")
    rows = rows_of(output)
    assert [int(row["line"]) for row in rows] == list(range(1, len(LINES) + 1))
    assert [row["graph6"].removeprefix("'") for row in rows] == LINES
    assert [Fraction(row["lower_fraction"]) for row in rows] == TRUTH
    assert sorted(stream.parent.iterdir()) == sorted([stream, output])


def test_a_line_of_json_has_the_fields_of_a_single_result(cli, stream, tmp_path):
    (tmp_path / "one.g6").write_text(LINES[-1])
    alone = json.loads(cli("constant", tmp_path / "one.g6", "--json").out)
    last = json.loads(cli("constant", stream, "--json").out.splitlines()[-1])
    assert len(last.pop("cut")) == len(alone.pop("cut"))
    assert last == alone | {"line": len(LINES), "graph6": LINES[-1]}


def test_at_least_filters(cli, stream):
    kept = [line for line, truth in zip(LINES, TRUTH, strict=True) if truth >= 1]
    assert cli("constant", stream, "--at-least", 1).out.split() == kept
    assert cli("constant", stream, "--at-least", 9).status == 1
    everything = cli("constant", stream, "--at-least", 1, "--keep-all", "--json").out
    holds = [json.loads(line)["holds"] for line in everything.splitlines()]
    assert holds == [truth >= 1 for truth in TRUTH]


def test_a_bad_line_is_named_and_loses_no_other(cli, stream):
    stream.write_text("C~\r\n\r\nC~~~\r\nCh\r\n")
    run = cli("constant", stream, "--json")
    assert run.status == 2
    assert "graphs.g6, line 3" in run.err
    assert [json.loads(line)["line"] for line in run.out.splitlines()] == [1, 4]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_keeps_the_old_file_and_resumes_with_no_row_twice(cli, stream, stop):
    output = stream.with_suffix(".csv")
    output.write_text("old")
    words = [sys.executable, "-m", "cheeger", "constant", "-", "-o", output, "--json"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        run.stdin.write("\n".join(LINES[:20]) + "\n")
        run.stdin.flush()
        for _ in range(20):  # answers come while the pipe is still open
            assert run.stdout.readline()
        run.send_signal(stop)
        assert run.wait() == {signal.SIGKILL: -9, signal.SIGINT: 130}[stop]
    assert output.read_text() == "old"
    assert "Resumed" in cli("constant", stream, "-o", output, "--json").err
    assert [Fraction(row["upper_fraction"]) for row in rows_of(output)] == TRUTH
    assert sorted(stream.parent.iterdir()) == sorted([stream, output])


def test_a_damaged_or_busy_journal_gets_a_clear_error(cli, stream):
    output, journal = stream.with_suffix(".csv"), stream.with_suffix(".csv.resume")
    holder = sqlite3.connect(journal, isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    assert "another run is writing" in cli("constant", stream, "-o", output).err
    holder.close()
    journal.write_text("not a database, and long enough to show it")
    assert "remove it to start afresh" in cli("constant", stream, "-o", output).err


def test_a_scheduler_gives_the_same_lines(cli, stream, client):
    remote = cli("constant", stream, "--json", "--scheduler", client.scheduler.address)
    assert (remote.status, remote.out) == (0, cli("constant", stream, "--json").out)


def test_an_unreachable_scheduler_gets_a_clear_error(cli, stream, monkeypatch):
    monkeypatch.setattr("cheeger.cli.scheduler._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        run = cli("constant", stream, "--scheduler", address)
    assert run.status == 2
    assert f"cannot reach a Dask scheduler at {address}" in run.err


def test_reading_options_apply_to_each_line(cli, stream):
    stream.write_text("Cw\nC~\n")  # a triangle beside a lone vertex, and a clique
    run = cli("constant", stream, "--json", "--largest-component")
    assert [json.loads(line)["upper"] for line in run.out.splitlines()] == [2, 2]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rows.csv", ["--measure", "conductance"]),
        ("rows.parquet", ["--at-least", "1", "--keep-all"]),
        ("rows.jsonl", ["--at-least", "1/2", "--terminals", "0,1,2"]),
        ("rows.tsv", ["--terminals", "0,1,2"]),
    ],
)
def test_the_rows_of_a_stream_can_be_verified(cli, stream, name, options):
    stream.write_text("\n".join(LINES[:12]))
    rows = stream.with_name(name)
    cli("constant", stream, "-o", rows, *options)
    assert cli("verify", stream, rows).status == 0
    assert cheeger.verify(stream, rows)
    assert cli("verify", stream, rows, "--time-limit", 0).status == 3
    stream.write_text("\n".join(LINES[12:24]))
    assert cli("verify", stream, rows).status == 1


def test_a_row_with_a_false_bound_is_named(cli, stream):
    stream.write_text("C~\nCh\n")  # the second is a path, whose end has the value 1 and half 1/2
    rows = stream.with_name("rows.jsonl")
    cli("constant", stream, "-o", rows)
    first, second = map(json.loads, rows.read_text().splitlines())
    second |= {"cut": ["0"], "lower": 1, "upper": 1, "lower_fraction": "1", "upper_fraction": "1"}
    rows.write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    run = cli("verify", stream, rows)
    assert (run.status, "row 2: a cut has the value 1/2" in run.out) == (1, True)
