from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import graphcluster as gc
from graphcluster.outputs.views.layout import NOISE_COLOR, rgb

KINDS = ["clusters", "stages", "dendrogram", "scores"]


@pytest.mark.filterwarnings("error")
def test_every_kind_of_result_can_be_drawn_on_given_axes(any_result):
    figure = Figure(dpi=30)
    for kind, ax in zip(KINDS, figure.subplots(4), strict=True):
        drawn = any_result.plot(kind, ax=ax)
        assert drawn is ax or list(drawn) == ax.child_axes
    figure.draw_without_rendering()
    dots = [dots for dots in figure.axes[0].collections if hasattr(dots, "get_sizes")]
    assert sum(len(each.get_offsets()) for each in dots) == len(any_result.labels)


def test_each_dot_has_its_cluster_colour_and_noise_is_grey(shapes):
    drawn = {
        tuple(place): tuple(np.rint(dots.get_facecolor()[0, :3] * 255))
        for dots in shapes.plot(ax=Figure().subplots()).collections
        for place in dots.get_offsets()
    }
    palette = np.vstack((rgb(np.arange(len(shapes.sizes))), NOISE_COLOR))
    assert (shapes.labels < 0).any()
    assert np.array_equal(
        [drawn[tuple(row)] for row in shapes.source.points], palette[shapes.labels]
    )


def test_the_dendrogram_is_cut_across_one_branch_for_each_cluster(shapes):
    *branches, cut = shapes.plot("dendrogram", ax=Figure().subplots()).lines
    level = cut.get_ydata()[0]
    crossed = [b.get_color() for b in branches if min(b.get_ydata()) < level < max(b.get_ydata())]
    assert sorted(crossed) == sorted(
        f"#{bytes(color).hex()}" for color in rgb(np.arange(len(shapes.sizes)))
    )


def test_scores_mark_the_cut_and_give_the_modularity_of_the_callers_weights():
    graph = nx.ring_of_cliques(4, 6)
    result = gc.cluster(graph, 4)
    ax = result.plot("scores", ax=Figure().subplots())
    assert ax.lines[-1].get_xdata()[0] == 4
    modularities = dict(ax.figure.axes[1].lines[0].get_xydata())
    assert modularities[4] == pytest.approx(nx.community.modularity(graph, result.communities))


def test_saving_leaves_no_open_figure_and_changes_no_setting(novel, tmp_path):
    figures, settings = pyplot.get_fignums(), mpl.rcParams.copy()
    novel.plot(path=tmp_path / "novel.PNG")
    assert (tmp_path / "novel.PNG").read_bytes().startswith(b"\x89PNG")
    assert (pyplot.get_fignums(), mpl.rcParams) == (figures, settings)


def test_a_plot_with_no_path_is_one_that_pyplot_shows(novel):
    assert novel.plot().figure is pyplot.gcf()
    pyplot.close()


def test_a_large_svg_holds_its_dots_as_an_image(condensed, tmp_path):
    condensed.plot(path=tmp_path / "large.svg")
    assert (tmp_path / "large.svg").stat().st_size < 300_000


@pytest.mark.parametrize("name", [r"$\oops$", "a --> <b> & c"])
def test_names_are_drawn_as_typed(name, tmp_path):
    table = pd.DataFrame({name: [0, 1, 8, 9], "y": [0, 1, 8, 9]})
    for data in table, nx.Graph([(name, "other")]):
        with mpl.rc_context({"svg.fonttype": "none"}):
            ax = gc.cluster(data).plot(path=tmp_path / "names.svg")
        assert name in [ax.get_xlabel(), *(text.get_text() for text in ax.texts)]
        assert ElementTree.parse(tmp_path / "names.svg").getroot().tag.endswith("svg")


def test_bad_requests_say_why_and_write_nothing(novel, tmp_path):
    with pytest.raises(ValueError, match="kind='tree'.*'dendrogram'"):
        novel.plot("tree")
    with pytest.raises(ValueError, match="must end in one of .png"):
        novel.plot(path=tmp_path / "picture")
    with pytest.raises(ValueError, match="one Matplotlib Axes or 3"):
        novel.plot("stages", ax=Figure().subplots(2))
    assert not list(tmp_path.iterdir())


def test_many_clusters_are_all_numbered_and_listed(shapes, tmp_path):
    ax = shapes.cut(45).plot(path=tmp_path / "many.png")
    assert sorted(int(text.get_text()) for text in ax.texts) == list(range(45))
    assert len(ax.get_legend().texts) == 46  # and noise
