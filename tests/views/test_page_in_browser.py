"""The page as people use it, in Chromium. These tests skip where it is not installed."""

import csv
import os
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mixed import topics
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import Select, WebDriverWait

import graphcluster as gc
from graphcluster.cli import main
from graphcluster.outputs.views.layout import NOISE_COLOR, rgb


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

    def open(self, result=None, **options):
        if result is not None:
            result.write_html(self.folder / "page.html", **options)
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

    def entries(self, name):
        return self[name].find_elements("css selector", ".list button, #matches > button")

    def click(self, dot):
        moves = ActionChains(self.browser, duration=0)
        moves.move_to_element_with_offset(self["marks"], *self.offset(dot)).click().perform()

    def choose(self, cluster):
        self["legend"].find_element("css selector", f"[value='{cluster + 1}']").click()

    def hover(self, dot):
        moves = ActionChains(self.browser, duration=0)
        moves.move_to_element_with_offset(self["marks"], *self.offset(dot)).perform()
        return self["tooltip"].text

    def search(self, query):
        """What the page says of it, and the entries that it lists."""
        self["search"].clear()
        self["search"].send_keys(query)
        return self["match-count"].text, [entry.text for entry in self.entries("matches")]

    def card(self):
        names, values = (self["pinned"].find_elements("tag name", tag) for tag in ("dt", "dd"))
        texts = ([each.get_attribute("textContent") for each in part] for part in (names, values))
        return dict(zip(*texts, strict=True))

    def is_in_view(self, element):
        """Whether the top of it is on the screen, with nothing in front."""
        script = """const box = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(box.x + 9, box.y + 9))"""
        return self.browser.execute_script(script, element)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    @property
    def focus(self):
        return self.browser.switch_to.active_element

    def saved(self, count):
        self["download"].click()
        path = self.folder / f"clusters-{count}.csv"
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: path.exists() and path.stat().st_size)
        return path

    def download(self, count):
        with self.saved(count).open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        assert (header[0], header[-1]) == ("id", "cluster")
        return [row[0] for row in rows], [int(row[-1]) for row in rows]


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []


def test_the_slider_recolours_and_the_download_equals_the_cut(page, shapes):
    page.open(shapes)
    assert page["headline"].text == "3,000 rows in 6 clusters"
    assert page.download(6) == (list(map(str, range(3000))), shapes.labels.tolist())
    dots = [int(shapes.summary()[cluster].typical[0]) for cluster in range(6)]
    assert [page.color(dot)[:3] for dot in dots] == rgb(np.arange(len(shapes.sizes))).tolist()

    page["level"].send_keys(Keys.RIGHT * 2)
    assert page["headline"].text == "3,000 rows in 8 clusters"
    assert page.download(8)[1] == shapes.cut(8).labels.tolist()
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
    assert page["match-count"].text == "2 nodes found, 1 of them as a whole word"
    assert page["pinned"].text.startswith("Zoë (2) · cluster")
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
    monkeypatch.setattr("graphcluster.outputs.writers.explorer.MOST_SHOWN", 500)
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


def test_a_cluster_has_a_name_a_profile_and_members_at_any_count(page):
    vectors, texts, _ = topics()
    result = gc.cluster(vectors, metric="cosine")
    page.open(result, about=texts)
    about = result.summary(about=texts)[2]
    assert f"2: {about.name}" in page["legend"].text
    page.choose(2)
    assert about.description in page["profile"].text
    assert about.texts[0] in page.entries("profile")[0].text
    page.entries("profile")[-1].click()
    assert len(page.entries("profile")) == 40

    page["level"].send_keys(Keys.RIGHT * 2)
    finer = result.cut(5)
    heir = np.bincount(finer.labels[result.labels == 2]).argmax()
    assert page["profile"].text.startswith(
        f"cluster {heir}: {finer.summary(about=texts)[heir].name}"
    )
    assert page.evaluate("picture.isFaded.reduce((a, b) => a + b)") == (finer.labels != heir).sum()


def test_a_pinned_dot_shows_all_its_values_and_text_is_searchable(page):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 26)) * 3.0 ** np.arange(26))
    table.columns = [2 * letter for letter in "abcdefghijklmnopqrstuvwxyz"]
    table["note"] = [f"Remark number {row} " + "very " * 40 + "long" for row in range(60)]
    table.loc[7, "note"] += " and about Zürich"
    page.open(gc.cluster(table, 2))
    page["search"].send_keys("zurich", Keys.ENTER)
    assert page["match-count"].text == "1 row found"
    assert page["pinned"].get_attribute("textContent").count(table["note"][7]) == 1
    assert len(page["pinned"].find_elements("tag name", "dt")) == 27
    page["zoom-reset"].click()
    page.click(9)
    assert page["pinned"].text.startswith("row 9 · ")


def test_a_nodes_neighbours_are_named_and_highlighted(page, novel):
    page.open(novel)
    page["search"].send_keys("Marguerite", Keys.ENTER)
    assert [entry.text.split()[0] for entry in page.entries("pinned")] == ["Fantine", "Valjean"]
    assert page.evaluate("picture.linked.map(idOf)") == ["Fantine", "Valjean"]


def test_colouring_by_a_column(page):
    table = pd.DataFrame({"x": np.arange(40.0), "y": 0.5, "label": ["odd", "even"] * 20})
    page.open(gc.cluster(table, 2))
    Select(page["color-by"]).select_by_visible_text("Colour by label")
    assert page.color(0) == page.color(38) != page.color(1) == page.color(39)
    assert page["color-key"].text.splitlines() == ["odd", "even"]
    Select(page["color-by"]).select_by_visible_text("Colour by x")
    assert page.color(0) == page.color(1) != page.color(38)
    assert page["color-key"].text.splitlines()[::4] == ["0 to 7", "32 to 39"]


@pytest.mark.parametrize("options", ["", "--details --all-columns"])
def test_the_download_equals_the_commands_output(page, parcels, options):
    table = parcels[0].assign(name=[f'Zoë, "{row}"' for row in range(120)])
    table.iloc[[3, 50, 119], 0] = np.nan
    source, output = page.folder / "in.csv", page.folder / "out.csv"
    table.to_csv(source)
    arguments = f"points {source} -k 3 --missing drop -o {output} --html {page.folder}/page.html"
    assert main(f"{arguments} {options}".split()) == 0
    page.open()
    assert page.saved(3).read_bytes() == b"\xef\xbb\xbf" + output.read_bytes()


def test_going_back_keeps_the_slider_and_the_picture_together(page, shapes):
    page.open(shapes)
    page["level"].send_keys(Keys.RIGHT * 2)
    left_at = page["level"].get_property("value")
    page.browser.get("about:blank")
    page.browser.back()
    assert page["headline"].text == "3,000 rows in 8 clusters"
    assert page["level"].get_property("value") == left_at
    assert page.download(8)[1] == shapes.cut(8).labels.tolist()


def test_a_reload_keeps_the_count_unless_the_file_was_rewritten(page, shapes):
    page.open(shapes)
    page["level"].send_keys(Keys.RIGHT)
    page.browser.refresh()
    assert page["headline"].text == "3,000 rows in 7 clusters"
    shapes.cut(3).write_html(page.folder / "page.html")
    page.browser.refresh()
    assert page["headline"].text == "3,000 rows in 3 clusters"
    assert page["level"].get_property("value") == "2"


def test_a_chosen_cluster_comes_into_view(page, novel):
    page.open(novel)
    page["search"].send_keys("Napoleon", Keys.ENTER)
    cluster = novel.labels[list(novel.source.ids).index("Enjolras")]
    members = np.flatnonzero(novel.labels == cluster).tolist()
    assert not page.evaluate(f"{members}.every((dot) => picture.isInView(dot))")
    page.choose(cluster)
    assert page.evaluate(f"{members}.every((dot) => picture.isInView(dot))")


def test_every_row_can_be_reached(page, condensed, monkeypatch):
    monkeypatch.setattr("graphcluster.outputs.writers.explorer.MOST_SHOWN", 500)
    page.open(condensed)
    row = page.evaluate("dotOf.indexOf(-1, 100)")
    page["search"].send_keys(f"row {row}", Keys.ENTER)
    assert page["match-count"].text == "1 row found"
    assert page["pinned"].text.startswith(f"row {row} · cluster {condensed.labels[row]}")
    assert "not in the sample" in page["pinned"].text


def test_the_tooltip_goes_with_a_search_or_a_resize(page, novel):
    page.open(novel)
    page["search"].send_keys("Javert", Keys.ENTER)
    assert page.hover(page.evaluate("picture.pinned"))
    page["search"].send_keys("x")
    assert not page["tooltip"].is_displayed()
    page["zoom-reset"].click()
    assert page.hover(page.evaluate("picture.pinned"))
    page.evaluate("document.querySelector('header').style.padding = '11px'")
    assert page.evaluate("byId('tooltip').hidden")


def test_identical_rows_are_counted(page):
    page.open(gc.cluster([[0, 0]] * 3 + [[5, 5], [9, 1]]))
    assert page.hover(0).endswith("3 rows at this place")
    page.click(0)
    assert len(page.entries("pinned")) == 2


def test_two_stops_with_one_count_are_told_apart(page, shapes):
    page.open(shapes.split(5, 2))
    assert page["headline"].text.endswith("7 clusters (the result)")
    page["level"].send_keys(Keys.RIGHT)
    assert page["headline"].text.endswith("7 clusters (a new cut)")


def test_the_keyboard_moves_the_picture(page, novel):
    page.open(novel)
    start = page.place(0)
    page["marks"].send_keys(Keys.LEFT, Keys.DOWN)
    assert page.place(0) == pytest.approx(start + (60, -60))
    page["marks"].send_keys("+", "0")
    assert page.place(0) == pytest.approx(start)


def test_on_a_phone(page, novel):
    screen = {"width": 375, "height": 667, "deviceScaleFactor": 2, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        page.open(novel)
        assert page["legend"].find_elements("tag name", "button")[1].rect["y"] < 667
        start, top = page.place(0), page["marks"].rect["y"]
        for kind, reach in ("Start", 15), ("Move", 20), ("Move", 30), ("End", None):
            sides = (-1, 1) if reach else ()
            fingers = [{"x": start[0], "y": top + start[1] + s * reach, "id": s + 1} for s in sides]
            touch = {"type": f"touch{kind}", "touchPoints": fingers}
            page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", touch)
        assert page.evaluate("picture.zoom") == pytest.approx(2, rel=0.05)
        assert page.place(0) == pytest.approx(start, abs=4)
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def people(n_rows=1200):
    rng, group = np.random.default_rng(0), np.arange(n_rows) % 2
    return pd.DataFrame(
        {
            "email": [f"person{row}@example.org" for row in range(n_rows)],
            "zip": 10_000 + np.arange(n_rows) % 40,
            "city": np.array(["Oslo", "Bergen"])[group],
            "spend": rng.normal(100 + 50 * group, 3).round(2),
        }
    )


def test_a_search_covers_the_rows_that_are_not_drawn(page, monkeypatch):
    monkeypatch.setattr("graphcluster.outputs.writers.explorer.MOST_SHOWN", 200)
    page.open(gc.cluster(people(), 2))
    row = page.evaluate("dotOf.indexOf(-1)")
    assert page.search("Oslo")[0] == "600 rows found"
    assert page.search(f"person{row}@example.org")[0] == "1 row found"
    page.press(Keys.ENTER)
    assert page.card()["email"] == f"person{row}@example.org"
    told = page.search("10007")[0]
    assert told == "30 rows found. Searched only in the sample that is drawn: spend"


def test_past_its_limit_a_search_says_what_it_covered(page, monkeypatch):
    monkeypatch.setattr("graphcluster.outputs.writers.explorer.MOST_SHOWN", 200)
    monkeypatch.setattr("graphcluster.outputs.writers.explorer.values.MOST_SEARCHED", 1000)
    page.open(gc.cluster(people(), 2))
    assert page.search("Oslo")[0].endswith("only in the sample that is drawn: email, city")


@pytest.mark.parametrize("most", [10_000, 100])
def test_neighbours_are_all_listed_or_else_counted(page, novel, monkeypatch, most):
    monkeypatch.setattr("graphcluster.outputs.writers.explorer.MOST_SHOWN", 30)
    monkeypatch.setattr("graphcluster.outputs.writers.explorer._MOST_NEIGHBOURS", most)
    page.open(novel)
    graph, ids = nx.les_miserables_graph(), novel.source.ids
    listed = page.evaluate("data.ids.map((_, row) => linkedTo(row).map(idOf))")
    for row, is_drawn in enumerate(page.evaluate("[...dotOf].map((dot) => dot >= 0)")):
        weights = sorted((edge["weight"] for edge in graph[ids[row]].values()), reverse=True)
        expected = weights if most > 100 else weights[: 20 * is_drawn]
        assert [graph[ids[row]][other]["weight"] for other in listed[row]] == expected
    page["search"].send_keys("Valjean", Keys.ENTER)
    assert "36 neighbours" in page["pinned"].text
    assert ("this page lists" in page["pinned"].text) == (most == 100)


def test_whole_words_come_first_and_the_hit_is_marked(page):
    texts = [f"I did not say it, and I'd rather wait {row + 100}" for row in range(30)]
    texts[25] = "A long story. " * 20 + "Then I lost my ID card"
    texts[26] = "The fee was 20 pounds"
    texts[27] = "Søren’s E‑mail about the café (and $5+)"
    page.open(gc.cluster(np.arange(30.0)[:, None] + 0.5, 2), about=texts)
    told, entries = page.search("ID")
    assert told == "28 rows found, 1 of them as a whole word"
    assert "lost my ID card" in entries[0]
    assert [entry.split()[1] for entry in page.search("20")[1]] == ["26", "20"]
    for query, hit in {
        "id": "ID",
        "soren's": "Søren’s",
        "email": "E‑mail",
        "e mail": "E‑mail",
        "CAFE": "café",
        "(and $5+)": "(and $5+)",
    }.items():
        page.search(query)
        assert page["matches"].find_element("tag name", "mark").text == hit
    assert page.search("26.5")[0] == "1 row found"


def test_a_list_keeps_its_length_its_place_and_the_focus(page, shapes):
    page.open(shapes.cut(40))
    entry = page["legend"].find_element("css selector", "[value='3']")
    before = entry.rect
    entry.send_keys(Keys.ENTER)
    assert (entry.rect, page.focus) == (before, entry)
    assert page.is_in_view(page["profile"])

    page.entries("profile")[-1].send_keys(Keys.ENTER)  # more
    assert page.focus == page.entries("profile")[10]
    member, count = page.entries("profile")[40], len(page.entries("profile"))
    member.click()
    assert (len(page.entries("profile")), page.focus) == (count, member)
    assert page.is_in_view(member)
    assert page.is_in_view(page["pinned"])

    page["pinned"].find_element("tag name", "button").send_keys(Keys.ENTER)  # close
    assert (page["pinned"].text, page.focus) == ("", member)
    page["profile"].find_element("tag name", "button").send_keys(Keys.ENTER)
    assert (page["profile"].text, page.focus) == ("", entry)


def test_a_card_opens_in_view_beside_its_dot(page, shapes):
    page.open(shapes.cut(40))
    page.entries("legend")[-1].click()
    for dot in shapes.source.points[:, 0].argmin(), shapes.source.points[:, 0].argmax():
        page["zoom-reset"].click()
        page.click(dot)
        assert page.is_in_view(page["pinned"])
        card = page["pinned"].rect
        assert not card["x"] < page.place(dot)[0] < card["x"] + card["width"]
        page["pinned"].find_element("tag name", "button").click()


def test_the_keyboard_walks_from_neighbour_to_neighbour(page, novel):
    page.open(novel)
    page["search"].send_keys("Napoleon", Keys.ENTER)
    page.entries("pinned")[0].send_keys(Keys.ENTER)
    assert page["pinned"].text.startswith("Myriel")
    page.press(Keys.TAB, Keys.TAB)
    assert page.focus == page.entries("pinned")[0]


def test_a_card_has_every_year_in_full_and_the_empty_cells(page):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal([[1e5], [1.3e5]] * 30, 900, (60, 24)).round(2))
    table.columns = list(map(str, range(2000, 2024)))
    table.loc[0, ["2022", "2023"]] = 124332.24, np.nan
    page.open(gc.cluster(table, 2))
    assert "high 20" in page["legend"].text
    page["search"].send_keys("124332.24", Keys.ENTER)
    card = page.card()
    assert (list(card), card["2022"], card["2023"]) == (list(table), "124332.24", "(empty)")


def test_a_card_leads_with_the_text(page):
    vectors, texts, topic = topics()
    page.open(gc.cluster(vectors, metric="cosine"), about={"topic": topic, "text": texts})
    page["search"].send_keys("row 5", Keys.ENTER)
    assert list(page.card().items()) == [("text", texts[5]), ("topic", "0")]


def test_whole_number_classes_each_have_a_colour_that_is_no_clusters(page):
    result = gc.cluster(np.arange(60.0)[:, None] * [1, 1], 3)
    page.open(result, about={"digit": np.arange(60) % 15})
    Select(page["color-by"]).select_by_visible_text("Colour by digit")
    assert page["color-key"].text.split() == list(map(str, range(15)))
    colors = {tuple(page.color(dot)[:3]) for dot in range(15)}
    assert len(colors - set(map(tuple, rgb(np.arange(len(result.sizes))).tolist()))) == 15
    assert not page["legend"].find_element("tag name", "i").is_displayed()
