"""The page as people use it, in Chromium. These tests skip where it is not installed."""

import csv
import os
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import WebDriverWait

import graphcluster as gc
from graphcluster.views.colors import NOISE_COLOR, cluster_colors


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for argument in "--headless=new", "--window-size=1200,800", "--disable-dev-shm-usage":
        options.add_argument(argument)
    if os.name == "posix" and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium's sandbox refuses to run as root.
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.set_network_conditions(offline=True, latency=0, throughput=0)
        yield session


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder
        where = {"behavior": "allow", "downloadPath": str(folder)}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", where)

    def open(self, result):
        result.write_html(self.folder / "page.html")
        self.browser.get((self.folder / "page.html").as_uri())

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def evaluate(self, expression):
        """Its value once the next frame has been drawn."""
        frames = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](%s)))"
        return self.browser.execute_async_script(frames % expression)

    def place(self, dot):
        return np.array(self.evaluate(f"[picture.x({dot}), picture.y({dot})]"))

    def offset(self, dot):
        """From the middle of the picture, where Selenium measures from."""
        size = self["marks"].size
        return (
            np.rint(self.place(dot) - (size["width"] / 2, size["height"] / 2)).astype(int).tolist()
        )

    def color(self, dot):
        x, y = np.rint(self.place(dot))
        return self.evaluate(f"[...picture.dotLayer.getImageData({x}, {y}, 1, 1).data]")

    def hover(self, dot):
        moves = ActionChains(self.browser, duration=0)
        moves.move_to_element_with_offset(self["marks"], *self.offset(dot)).perform()
        return self["tooltip"].text

    def download(self, count):
        self["download"].click()
        path = self.folder / f"clusters-{count}.csv"
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: path.exists() and path.stat().st_size)
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        assert header == ["id", "cluster"]
        return [name for name, _ in rows], [int(label) for _, label in rows]


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []


def test_the_slider_recolours_and_the_download_equals_the_cut(page, shapes):
    page.open(shapes)
    assert page["headline"].text == "3,000 rows in 6 clusters"
    assert page.download(6) == (list(map(str, range(3000))), shapes.labels.tolist())
    dots = [int(shapes.summary()[cluster].typical[0]) for cluster in range(6)]
    assert [page.color(dot)[:3] for dot in dots] == cluster_colors(shapes).tolist()

    page["level"].send_keys(Keys.RIGHT * 3)
    assert page["headline"].text == "3,000 rows in 9 clusters"
    assert page.download(9)[1] == shapes.cut(9).labels.tolist()
    page["level"].send_keys(Keys.HOME)
    assert len({tuple(page.color(dot)) for dot in dots}) == 1
    page["suggestions"].find_element("tag name", "button").click()
    assert page["headline"].text == "3,000 rows in 6 clusters"


def test_noise_is_grey_and_a_chosen_cluster_stands_alone(page, shapes):
    page.open(shapes)
    corner = int(shapes.source.points.sum(axis=1).argmax())
    assert shapes.labels[corner] == -1
    assert page.color(corner) == [*NOISE_COLOR, 255]
    first, second = (shapes.summary()[cluster].typical[0] for cluster in (0, 1))
    entry = page["legend"].find_element("css selector", "[value='1']")
    entry.click()
    assert page.color(second)[3] < page.color(first)[3] == 255
    entry.click()
    assert page.color(second)[3] == 255


def test_hovering_shows_the_id_and_values(page, parcels):
    table, result = parcels
    page.open(result)
    row = int(table["weight_kg"].argmax())
    values = [f"{name}: {value:g}" for name, value in table.iloc[row].items()]
    title = f"{table.index[row]} · cluster {result.labels[row]}"
    assert page.hover(row).splitlines() == [title, *values]


def test_zooming_dragging_and_fitting(page, novel):
    page.open(novel)
    first, second = page.place(0), page.place(40)
    origin = ScrollOrigin.from_element(page["marks"], *page.offset(0))
    ActionChains(page.browser).scroll_from_origin(origin, 0, -300).perform()
    WebDriverWait(page.browser, 10, 0.05).until(lambda _: page.evaluate("picture.zoom") > 2)
    zoomed = page.place(0)
    assert zoomed == pytest.approx(first, abs=3)
    assert np.hypot(*(page.place(40) - zoomed)) > 2 * np.hypot(*(second - first))
    ActionChains(page.browser).drag_and_drop_by_offset(page["marks"], 50, -20).perform()
    assert page.place(0) == pytest.approx(zoomed + (50, -20), abs=1)
    page["zoom-reset"].click()
    assert page.place(0) == pytest.approx(first)


def test_search_ignores_case_and_accents_and_puts_an_exact_name_first(page):
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, dict(enumerate(["Zoëy", "Ann", "Zoë", "Bo"])), "label")
    page.open(gc.cluster(graph))
    page["search"].send_keys("ZOE", Keys.ENTER)
    assert page["match-count"].text == "2 nodes found"
    assert page["tooltip"].text.startswith("Zoë (2) · cluster")
    assert page.offset(2) == [0, 0]


def test_names_and_values_stay_text(page):
    markup = "</script><img src=x><!-- $data &amp;"
    names = [markup, 'comma, "quote"', "two\nlines", "東京 🙂", "=1+1", "-5"]
    page.open(gc.cluster(pd.DataFrame({markup: range(6), "y": range(6)}, index=names), 2))
    assert page.hover(0).count(markup) == 2
    page["search"].send_keys("<img")
    assert markup in page["matches"].get_attribute("textContent")
    assert not page.browser.find_elements("tag name", "img")
    assert page.download(2)[0] == [*names[:4], "'=1+1", "-5"]


def test_a_sample_is_announced_and_the_download_is_still_whole(page, condensed, monkeypatch):
    monkeypatch.setattr("graphcluster.writers.explorer.data.MOST_SHOWN", 500)
    page.open(condensed)
    assert "sample of 500 rows" in page["sampling"].text
    page["level"].send_keys(Keys.RIGHT * 2)
    assert page.download(5)[1] == condensed.cut(5).labels.tolist()


@pytest.mark.parametrize(
    "any_result", ["one row", "huge values", "sparse", "scraps as noise"], indirect=True
)
def test_unusual_results_open_with_their_dots_in_view(page, any_result):
    page.open(any_result)
    assert f"in {any_result.n_clusters} cluster" in page["headline"].text
    assert page.color(0)[3] == 255
    assert " · " in page.hover(0)
