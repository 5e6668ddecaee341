"""The report in a real browser."""

import base64
import os
import shutil
from xml.etree import ElementTree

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
]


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
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def open_report(graph):
        cheeger.analyze(graph, time_limit=1).to_html(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield open_report
    assert faults == []
    page.close()


def column(page, table, number=1):
    return page.locator(f"#{table} td:nth-child({number})").all_inner_texts()


def test_the_search_narrows_every_table(visit):
    page = visit(nx.les_miserables_graph())
    assert column(page, "vertices")[0] == "Valjean"
    page.fill("#search", "myriel")
    assert column(page, "vertices") == ["Myriel"]
    assert len(column(page, "communities")) == 1
    page.fill("#search", "nobody")
    assert column(page, "vertices") == column(page, "communities") == column(page, "cut") == []


def test_names_stay_text(visit):
    page = visit(nx.path_graph(HOSTILE))
    assert set(column(page, "vertices")) == set(HOSTILE) - {"a\x00\x1b[0m"} | {"a\\x00\\x1b[0m"}
    picture = base64.b64decode(page.get_attribute(".network img", "src").split(",")[1])
    assert "$\\frac{$" in "".join(ElementTree.fromstring(picture).itertext())


def test_a_large_disconnected_graph_is_drawn_as_its_communities(visit):
    page = visit(nx.disjoint_union(nx.connected_caveman_graph(50, 9), nx.path_graph(4)))
    assert "Each circle is a community" in page.inner_text("figcaption")
    assert "disconnected" in page.inner_text("header")
