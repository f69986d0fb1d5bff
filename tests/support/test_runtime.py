"""Imports, threads, processes and the progress bar."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import ROOT, blobs, mixture, planted
from threadpoolctl import threadpool_info

import graphcluster as gc


def test_heavy_packages_load_on_first_use():
    script = "import sys, graphcluster; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split()
    # SciPy is left out: Numba imports its top level to check the version.
    assert not {"sklearn", "pandas", "networkx", "matplotlib", "dask"} & set(loaded)


def test_every_public_name_exists():
    assert set(gc.__all__) <= set(dir(gc))
    assert all(getattr(gc, name) for name in gc.__all__)
    assert not hasattr(gc, "absent")


def fit(seed):
    data = planted(300, seed=seed) if seed % 2 else mixture(2200, 10, spread=2, seed=seed)[0]
    return gc.cluster(data, 5, merge="rirc", n_jobs=2).labels.tolist()


def test_fits_in_threads():
    expected, limits = [fit(seed) for seed in range(6)], threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit, range(6))) == expected
    assert threadpool_info() == limits


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_fits_in_workers_forked_after_a_fit():
    expected = [fit(seed) for seed in range(2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(fit, range(2)).get(timeout=300) == expected


def test_progress_goes_to_standard_error_on_request(capfd):
    expected = gc.cluster(blobs()).labels
    capfd.readouterr()
    gc.cluster(blobs())
    assert capfd.readouterr() == ("", "")
    assert np.array_equal(gc.cluster(blobs(), progress=True).labels, expected)
    out, err = capfd.readouterr()
    assert (out, "%" in err) == ("", True)
