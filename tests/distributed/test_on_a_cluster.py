"""Fits on real worker processes."""

import os

import numpy as np
import pandas as pd
import pytest
from samples import assert_same_partition
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc
from graphcluster.cli import main

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.usefixtures("client")

POINTS, TRUTH = make_moons(60_000, noise=0.06, random_state=0)


@pytest.fixture(scope="module")
def labels(client):
    return gc.cluster(da.from_array(POINTS, (15_000, 2)), 2).labels.compute()


def test_as_good_as_in_memory(labels):
    in_memory = adjusted_rand_score(TRUTH, gc.cluster(POINTS, 2).labels)
    assert adjusted_rand_score(TRUTH, labels) >= max(0.99, in_memory - 0.005)


@pytest.mark.parametrize(
    "chunks", [(60_000, 2), (1500, 2), (20_000, 1), ((0, 1, 39_999, 0, 20_000, 0), 2)]
)
def test_chunks_change_nothing(labels, chunks):
    assert np.array_equal(gc.cluster(da.from_array(POINTS, chunks), 2).labels.compute(), labels)


@pytest.mark.parametrize("key", [POINTS[:, 0], TRUTH], ids=["by x", "by cluster"])
def test_row_order_changes_nothing(labels, key):
    order = np.argsort(key)
    result = gc.cluster(da.from_array(POINTS[order], (7000, 2)), 2)
    assert np.array_equal(result.labels.compute(), labels[order])


@pytest.mark.parametrize("fatal_read", [1, 2, 3, 4])
def test_a_lost_worker_changes_nothing(labels, client, tmp_path, fatal_read):
    """The worker that reads one chunk for the n-th time dies: once in each pass."""

    def read(block, block_id=None):
        if block_id[0] == 2:
            count = len(list(tmp_path.iterdir())) + 1
            (tmp_path / str(count)).touch()
            if count == fatal_read:
                os._exit(1)
        return block

    client.wait_for_workers(2)
    rows = da.from_array(POINTS, (10_000, 2)).map_blocks(read, meta=POINTS[:0])
    assert np.array_equal(gc.cluster(rows, 2).labels.compute(), labels)
    assert (tmp_path / str(fatal_read + 1)).exists()


def test_standardize_noise_cut_and_predict():
    frame = dd.from_pandas(pd.DataFrame(POINTS * (1, 1000), columns=["x", "y"]), npartitions=3)
    result = gc.cluster(frame, 3, standardize=True, noise=True).cut(2)
    labels = result.labels.compute()
    assert 0.5 < np.mean(labels >= 0) < 1
    assert_same_partition(labels[labels >= 0], TRUTH[labels >= 0])
    assert np.array_equal(result.predict(frame[["y", "x"]]).compute(), labels)


def test_the_command_uses_the_scheduler(labels, client, tmp_path, monkeypatch):
    from distributed import get_task_stream

    monkeypatch.chdir(tmp_path)
    dd.from_pandas(pd.DataFrame(POINTS, columns=["x", "y"]), npartitions=3).to_parquet("in")
    with get_task_stream(client) as stream:
        assert main(f"points in -k 2 -o out --scheduler {client.scheduler.address}".split()) == 0
    assert any("write" in str(task["key"]) for task in stream.data)
    assert np.array_equal(pd.read_parquet("out")["cluster"], labels)
