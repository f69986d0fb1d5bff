import base64
import json
import re

import numpy as np
import pytest

from graphcluster.outputs.views.layout import hex_codes
from graphcluster.outputs.writers.explorer import MOST_SHOWN
from graphcluster.support.arrays import sample_rows


def unpack(packed):
    return np.frombuffer(base64.b64decode(packed["bytes"]), packed["type"][: -len("Array")].lower())


def written(result, folder):
    result.write_html(folder / "page.html")
    page = (folder / "page.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


def labels_of(data, cut):
    return unpack(cut["slots"])[unpack(data["bundles"])].astype(int) - 1


@pytest.mark.filterwarnings("error")
def test_every_stop_of_the_slider_is_the_result_or_a_cut_of_it(any_result, tmp_path):
    data = written(any_result, tmp_path)
    assert sum(cut["isOwn"] for cut in data["cuts"]) == 1
    for cut in data["cuts"]:
        expected = any_result if cut["isOwn"] else any_result.cut(len(cut["colors"]) - 1)
        assert np.array_equal(labels_of(data, cut), expected.labels)
    xy = unpack(data["xy"])
    assert ((xy >= 0) & (xy <= 1)).all()


def test_the_slider_has_few_stops_and_among_them_the_nearby_counts(shapes, tmp_path):
    result = shapes.cut(15)
    counts = [cut["count"] for cut in written(result, tmp_path)["cuts"]]
    assert counts == sorted({1, 14, 15, 16, 17, *result.alternatives[:2]})


def test_colours_start_as_in_the_plot_and_mostly_stay_from_cut_to_cut(shapes, tmp_path):
    data = written(shapes, tmp_path)
    cuts = [cut for cut in data["cuts"] if 6 <= cut["count"] <= 8]
    assert len(cuts) == 3
    assert [data["palette"][n] for n in cuts[0]["colors"][1:]] == hex_codes(range(6))
    colors = np.array([np.take(cut["colors"], labels_of(data, cut) + 1) for cut in cuts])
    assert (colors[1:] == colors[:-1]).mean(axis=1).min() > 0.8


def test_the_summary_the_page_and_the_plot_give_the_same_names(parcels, tmp_path):
    result = parcels[1]
    names = list(result.summary().names.values())
    (own,) = (cut for cut in written(result, tmp_path)["cuts"] if cut["isOwn"])
    assert [profile["name"] for profile in own["profiles"]] == names
    legend = result.plot(path=tmp_path / "plot.png").get_legend()
    for cluster, (text, name) in enumerate(zip(legend.texts, names, strict=True)):
        assert " ".join(text.get_text().split()).startswith(f"{cluster}: {name}")


def test_a_sample_keeps_small_clusters():
    labels = np.repeat([0, 1, -1], [1_000_000, 5, 3])
    shown = sample_rows(labels, MOST_SHOWN)
    assert np.bincount(labels[shown] + 1).tolist() == [3, MOST_SHOWN - 8, 5]
