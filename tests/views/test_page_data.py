import base64
import json
import re

import numpy as np
import pytest

from graphcluster.views.colors import cluster_colors, hex_codes
from graphcluster.writers.explorer import data as page_module


def unpack(packed):
    return np.frombuffer(base64.b64decode(packed["bytes"]), packed["type"][: -len("Array")].lower())


def labels_of(data, cut):
    return unpack(cut["slots"])[unpack(data["bundles"])].astype(int) - 1


@pytest.mark.filterwarnings("error")
def test_every_stop_of_the_slider_is_the_result_or_a_cut_of_it(any_result, tmp_path):
    any_result.write_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert sum(cut["isOwn"] for cut in data["cuts"]) == 1
    for cut in data["cuts"]:
        expected = any_result if cut["isOwn"] else any_result.cut(len(cut["colors"]) - 1)
        assert np.array_equal(labels_of(data, cut), expected.labels)
    xy = unpack(data["xy"])
    assert ((xy >= 0) & (xy <= 1)).all()


def test_counts_rise_one_by_one_and_then_by_a_ladder(shapes):
    counts = [len(cut["colors"]) - 1 for cut in page_module.page_data(shapes)["cuts"]]
    assert counts[:50] == list(range(1, 51))
    assert counts == sorted(set(counts))
    assert counts[-1] > 50


def test_colours_start_as_in_the_plot_and_mostly_stay_from_cut_to_cut(shapes):
    data = page_module.page_data(shapes)
    cuts = data["cuts"][5:20]
    assert [data["palette"][n] for n in cuts[0]["colors"][1:]] == hex_codes(cluster_colors(shapes))
    colors = np.array([np.take(cut["colors"], labels_of(data, cut) + 1) for cut in cuts])
    assert (colors[1:] == colors[:-1]).mean(axis=1).min() > 0.8


def test_a_sample_keeps_small_clusters():
    labels = np.repeat([0, 1, -1], [1_000_000, 5, 3])
    shown = page_module.sample_rows(labels, page_module.MOST_SHOWN)
    assert np.bincount(labels[shown] + 1).tolist() == [3, page_module.MOST_SHOWN - 8, 5]
