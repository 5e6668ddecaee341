"""The report in a real browser."""

import csv
import io
import os
import queue
import shutil
import subprocess
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import networkx as nx
import pytest
from playwright.sync_api import sync_playwright

import cheeger

HOSTILE = [
    "<script>throw 1</script>",
    '"><img src=x onerror=alert(1)>',
    "$\\frac{$",
    "{{ 7*7 }}",
    "a\x00\x1b[0m",
    "東京",
    "=cmd|'/c calc'!A1",
]
GRAPHS = {
    "novel": lambda: nx.relabel_nodes(
        nx.les_miserables_graph(), {"Eponine": "Éponine", "Judge": "Łódź-Tromsø"}
    ),
    "hostile": lambda: nx.path_graph(HOSTILE),
    "large": lambda: nx.disjoint_union(nx.connected_caveman_graph(50, 9), nx.path_graph(4)),
    "many": lambda: nx.caveman_graph(90, 5),
}


@cache
def analysis(name):
    return cheeger.analyze(GRAPHS[name](), time_limit=1)


@cache
def report(name):
    return analysis(name).to_html()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None and not os.environ.get("CHEEGER_NEEDS_BROWSER"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a graph's report on a phone's screen. Afterwards, nothing may have gone wrong."""
    page, faults = browser.new_page(viewport={"width": 320, "height": 700}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def open_report(name):
        (tmp_path / "report.html").write_text(report(name), "utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        for box in page.locator(".scroll").all():  # no column is out of sight
            assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
        return page

    yield open_report
    assert faults == []
    page.close()


def column(page, table, number=1):
    return page.locator(f"#{table} td:nth-child({number})").all_inner_texts()


def named(page):
    return page.locator("#picture text").all_text_contents()


def node(page, name):
    return page.locator("#picture .node", has=page.locator("title", has_text=name)).first


def saved(page, table):
    with page.expect_download() as download:
        page.click(f"#{table} .save")
    return list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def test_a_search_or_a_click_marks_a_vertex_and_lists_its_community(visit):
    page, found = visit("novel"), analysis("novel").communities
    cut = analysis("novel").constant.cut
    ends = {end for edge in nx.edge_boundary(GRAPHS["novel"](), cut) for end in edge}
    assert {"Valjean", "Marius", *ends} <= set(named(page))
    for name, choose in (
        ("Éponine", lambda: page.fill("#search", "EPONINE")),
        ("Łódź-Tromsø", lambda: page.fill("#search", "lodz-tromso")),
        ("Myriel", lambda: node(page, "Myriel").click()),
        ("Napoleon", lambda: page.click("#vertices td:text-is('Napoleon')")),
    ):
        choose()
        fellows = found.communities[found.membership[name]]
        assert page.inner_text("#vertices .marked td") == name
        assert name in named(page)
        assert page.locator("#picture .ring").count() == 1
        assert page.locator("#picture .node:not(.faded)").count() == len(fellows)
        assert {row[0] for row in saved(page, "vertices")[1:]} == fellows
        assert column(page, "communities") == [str(found.membership[name])]


def test_a_search_puts_an_exact_match_first_and_counts_against_all(visit):
    page = visit("novel")
    page.fill("#search", "gillenormand")
    assert column(page, "vertices") == ["Gillenormand", "MlleGillenormand", "LtGillenormand"]
    page.press("#search", "Enter")
    assert page.inner_text("#vertices .marked td") == "Gillenormand"
    assert "for community" in page.inner_text("#vertices h3")
    page.fill("#search", "nobody")
    assert page.inner_text("#vertices .count").startswith("0 of 77")
    page.emulate_media(media="print")
    assert "for the search “nobody”" in page.inner_text("#communities h3")


def test_a_table_is_seen_whole_sorted_and_saved(visit):
    page, graph = visit("novel"), GRAPHS["novel"]()
    page.click("#vertices .more")
    assert len(column(page, "vertices")) == len(graph)
    page.click("#vertices th:has-text('Degree') button")
    assert column(page, "vertices", 3) == [str(d) for d in sorted(dict(graph.degree).values())]
    header, *rows = saved(page, "vertices")
    assert header[2:4] == ["Degree", "Total weight"]
    assert {row[0]: int(row[3]) for row in rows} == dict(graph.degree(weight="weight"))
    cut = analysis("novel").constant.cut
    assert {tuple(row[:2]) for row in saved(page, "cut")[1:]} == set(nx.edge_boundary(graph, cut))
    least = min(float(row[2]) for row in saved(page, "sets")[1:])
    assert least == analysis("novel").profile.upper.min()


def test_a_chosen_row_and_the_picture_stay_in_sight(visit):
    page = visit("novel")
    page.locator("#vertices tbody tr").last.click()
    assert page.locator("#vertices .scroll").evaluate("box => box.scrollTop") == 0
    search, picture = (page.locator(part).bounding_box() for part in (".search", "#picture"))
    assert picture["y"] >= search["y"] + search["height"]


def test_lower_bounds_sort_and_save_as_numbers(visit):
    page = visit("large")
    page.click("#sets th:has-text('Lower bound') button")
    pairs = [(float(row[3]), float(row[2])) for row in saved(page, "sets")[1:]]
    assert [lower for lower, _ in pairs] == sorted(lower for lower, _ in pairs)
    assert all(lower <= conductance for lower, conductance in pairs)


def test_a_click_on_a_community_or_a_set_marks_its_members(visit):
    page, found = visit("novel"), analysis("novel").communities
    page.click("#communities td:text-is('1')")
    assert set(column(page, "vertices")) == found.communities[1]
    assert set(page.locator(".node:not(.faded) title").all_text_contents()) == found.communities[1]
    page.click("#sets td:text-is('5 to 9')")
    members = set(page.locator(".node:not(.faded) title").all_text_contents())
    assert set(column(page, "vertices")) == members
    assert 5 <= len(members) <= 9


def test_the_picture_zooms_while_its_names_keep_their_size(visit):
    page = visit("novel")

    def apart():
        first, second = (node(page, name).bounding_box() for name in ("Valjean", "Myriel"))
        return abs(complex(first["x"] - second["x"], first["y"] - second["y"]))

    for _ in range(2):
        before = apart()
        assert page.locator("#picture text").first.bounding_box()["height"] >= 12
        page.click("#zoom-in")
        assert apart() == pytest.approx(1.6 * before, rel=0.15)


def test_names_stay_text(visit):
    page = visit("hostile")
    shown = set(HOSTILE) - {"a\x00\x1b[0m"} | {"a\\x00\\x1b[0m"}
    assert set(column(page, "vertices")) == shown
    assert set(page.locator("#picture title").all_text_contents()) == shown
    guarded = {f"'{name}" if name[0] == "=" else name for name in shown}
    assert {row[0] for row in saved(page, "vertices")[1:]} == guarded


def test_a_large_graphs_communities_open_and_its_other_components_are_marked(visit):
    page = visit("large")
    assert "Each circle is a community" in page.inner_text("figcaption")
    assert "that leaves out 4" in page.inner_text("header")
    assert "How it is proved" in page.inner_text("main")
    assert page.locator("h2", has_text="in the largest component").count() == 3
    node(page, "0:").click()
    graph, members = GRAPHS["large"](), analysis("large").communities.communities[0]
    cut = list(nx.edge_boundary(graph, analysis("large").constant.cut))
    drawn = members.union(*(edge for edge in cut if members.intersection(edge)))
    assert set(page.locator("#picture title").all_text_contents()) == set(map(str, drawn))
    page.click("#overview")
    page.click("#cut tbody tr")
    assert set(page.locator("#cut tbody tr").first.locator("td").all_inner_texts()[:2]) <= set(
        named(page)
    )
    assert page.locator("#picture .edge.cut").count() == 1
    page.click("#overview")
    page.fill("#search", "451")
    assert set(column(page, "vertices", 4)) == {"outside the analysed component"}
    assert page.locator("#picture .node.outside").count() == 4


def test_communities_without_a_circle_are_listed_together(visit):
    page, found = visit("many"), analysis("many").communities
    circles = page.locator("#picture .node").count() - 1
    node(page, "others").click()
    assert len(saved(page, "communities")[1:]) == found.n_communities - circles > 0


def test_the_page_loads_in_firefox(tmp_path):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None and not os.environ.get("CHEEGER_NEEDS_BROWSER"):
        pytest.skip("Firefox is not installed")
    count = "['.node', 'tbody tr'].map(s => this.contentDocument.querySelectorAll(s).length)"
    pages = {"/": f"""<iframe src="/report" onload="fetch('/seen/' + {count})">"""}
    pages["/report"], seen = report("hostile"), queue.Queue()

    class Server(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/seen/"):
                seen.put(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # A proxy that is our own server keeps the browser's requests to its maker on this machine.
        settings = {"type": 1, "no_proxies_on": '""'}
        for scheme in ("http", "ssl"):
            settings |= {scheme: '"127.0.0.1"', f"{scheme}_port": server.server_port}
        lines = (f'user_pref("network.proxy.{name}", {value});' for name, value in settings.items())
        (tmp_path / "user.js").write_text("\n".join(lines))
        address = f"http://127.0.0.1:{server.server_port}/"
        with subprocess.Popen([firefox, "--headless", "--profile", tmp_path, address]) as process:
            try:
                nodes, rows = map(int, seen.get(timeout=90).removeprefix("/seen/").split(","))
            finally:
                process.terminate()
                server.shutdown()
    assert nodes == len(HOSTILE) < rows
