"""What is in `metadata` either comes back or is refused before the file is touched."""

from collections import UserDict

import numpy as np
import pytest

import graphcluster as gc

RECORDS = np.array([(1, "a", [2.5, 3])], [("n", "i4"), ("tag", "U3"), ("xy", "f8", 2)])


@pytest.mark.parametrize(
    "array",
    [
        RECORDS,
        RECORDS[:0],
        np.zeros(2, [("inner", [("day", "M8[D]")]), ("ok", "?")]),
        np.ma.array([1, 2, 3], mask=[0, 1, 0]),
        np.ma.array([[1.5, 2]], mask=[[1, 0]]),
        np.ma.array(RECORDS, mask=True),
    ],
)
def test_structured_and_masked_arrays_come_back(array, tmp_path):
    result = gc.cluster([[0], [1], [9]])
    result.metadata["runs"] = [array]
    result.save(tmp_path / "model.gcl")
    (loaded,) = gc.load(tmp_path / "model.gcl").metadata["runs"]
    assert (type(loaded), loaded.dtype, loaded.shape) == (type(array), array.dtype, array.shape)
    assert np.asarray(loaded).tobytes() == np.asarray(array).tobytes()
    assert np.ma.getmaskarray(loaded).tobytes() == np.ma.getmaskarray(array).tobytes()


class Key(UserDict):
    """It would come back as a dict, which cannot be a key."""

    def __hash__(self):
        return 0


def test_a_value_that_would_not_load_is_refused_and_the_old_file_stays(tmp_path):
    result, path = gc.cluster([[0], [1], [9]]), tmp_path / "model.gcl"
    result.save(path)
    before = path.read_bytes()
    result.metadata["runs"] = {Key(): 1}
    with pytest.raises(ValueError, match="cannot save the result: a value in its .*metadata"):
        result.save(path)
    assert path.read_bytes() == before
