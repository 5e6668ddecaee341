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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pairs.txt", "0 3 {'cost': 7}\n"),
        ("pairs.gml", "graph [ node [ id 0 ] node [ id 3 ] edge [ source 0 target 3 km 7 ] ]"),
    ],
)
def test_nor_may_they_in_attributes(cli, tmp_path, name, text):
    (tmp_path / "path.txt").write_text("0 1\n1 2\n2 3\n")
    (tmp_path / name).write_text(text)
    run = cli("strengthen", tmp_path / "path.txt", "--to", 1, "--allowed", tmp_path / name)
    assert (run.status, "would be lost" in run.err) == (2, True)


def test_a_notice_that_happens_to_speak_of_weight_refuses_nothing(cli, tmp_path):
    (tmp_path / "path.csv").write_text("from,to\nweight,b\nb,c\nc,Weight\n")
    (tmp_path / "pairs.csv").write_text("from,to\nweight,Weight\n")
    run = cli("strengthen", tmp_path / "path.csv", "--to", 1, "--allowed", tmp_path / "pairs.csv")
    assert (run.status, run.out[:10]) == (0, "Add 1 edge")


def test_prices_a_budget_and_degrees_come_from_tables(cli, cities, tmp_path):
    prices, ports, plan = (tmp_path / name for name in ("prices.csv", "ports.csv", "plan.json"))
    prices.write_text(
        "from,to,km,usd\nNew York,Austin,9,1\nBoston,Austin,5,2\nBoston,San Jose,1,3\n"
    )
    ports.write_text("city,ports\nBoston,2\n")

    def cost(*options):
        return json.loads(cli("strengthen", cities, *options, "--json").out)["cost"]

    km = ("--costs", f"{prices}:km")
    assert cost("--to", 1, *km) == 5
    assert cost("--to", 1, *km, "--double") == 1
    assert cost("--to", 1, *km, "--max-degree", ports) == 9
    assert cost("--budget", 1.5, "--costs", f"{prices}:usd") == 1
    assert "several columns" in cli("strengthen", cities, "--to", 1, "--costs", prices).err
    assert "is an input" in cli("strengthen", cities, "--to", 1, *km, "-o", prices).err
    short = cli(
        "strengthen",
        cities,
        "--to",
        1,
        *km,
        "--budget",
        4,
        "-o",
        plan,
        "--plot",
        tmp_path / "a.svg",
    )
    assert (short.status, "ruled out by the budget" in short.out) == (1, True)
    assert cli("verify", cities, plan).status == 0


def test_a_check_matrix_is_written_with_its_new_rows(cli, tmp_path):
    old, new = tmp_path / "old.txt", tmp_path / "new.txt"
    old.write_text("1 1 0 0\n0 1 1 0\n0 0 1 1\n1 1 1 1\n")
    run = cli("strengthen", old, "--checks", "--to", 1, "-o", new)
    assert (run.status, run.out[:9]) == (0, "Add 1 row")
    assert new.read_text().startswith(old.read_text())
    assert cli("constant", new, "--checks", "--at-least", 1).status == 0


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
