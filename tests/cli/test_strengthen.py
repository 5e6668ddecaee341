import json

import pytest


@pytest.fixture
def cities(tmp_path):
    path = tmp_path / "cities.csv"
    path.write_text("from,to\nNew York,Boston\nBoston,San Jose\nSan Jose,Austin\n")
    return path


def test_running_out_of_time_is_not_falling_short(cli, cities):
    stopped = cli("strengthen", cities, "--to", 1, "--time-limit", 0)
    assert (stopped.status, "falls short" in stopped.out) == (3, False)
    assert "Time ran out" in stopped.out
    missed = cli("strengthen", cities, "--to", 1, "--max-edges", 0)
    assert (missed.status, "falls short" in missed.out) == (1, True)


@pytest.mark.parametrize(
    ("column", "value"), [("cost", 7), ("km", 1), ("weight", 7), ("weight", 0), ("price", "$5")]
)
def test_allowed_pairs_may_not_have_costs(cli, cities, tmp_path, column, value):
    pairs = tmp_path / "pairs.csv"
    pairs.write_text(f"from,to,{column}\nNew York,Austin,{value}\n")
    run = cli("strengthen", cities, "--to", 1, "--allowed", pairs)
    assert (run.status, "would be lost" in run.err) == (2, True)
    pairs.write_text("from,to\nNew York,Austin\n")
    assert "Austin–New York" in cli("strengthen", cities, "--to", 1, "--allowed", pairs).out


@pytest.mark.parametrize("separator", [",", "\t", ";", " "])
def test_terminals_may_not_have_a_second_column(cli, cities, tmp_path, separator):
    (tmp_path / "loads.txt").write_text(f"Boston{separator}5\nAustin{separator}1\n")
    run = cli("constant", cities, "--terminals", f"@{tmp_path / 'loads.txt'}")
    assert run.status == 2
    assert ("second column" if separator in ",\t" else f"Boston{separator}5") in run.err


def test_a_terminal_may_have_a_space_in_its_name(cli, cities, tmp_path):
    (tmp_path / "ports.txt").write_text("New York\r\nSan Jose\r\nAustin\r\n")
    run = cli("constant", cities, "--terminals", f"@{tmp_path / 'ports.txt'}", "--json")
    assert json.loads(run.out)["terminals"] == ["Austin", "New York", "San Jose"]
