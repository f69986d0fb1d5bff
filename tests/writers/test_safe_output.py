"""A failed write loses nothing, and text in CSV stays text."""

import csv
import io

import pytest

from graphcluster.outputs.writers.labels import write_columns
from graphcluster.support.atomic import replacing, writing_text


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing_text(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_replacing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "private.csv", tmp_path / "link.csv"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"), replacing(tmp_path / "no" / "f"):
        pass


def written(cells):
    file = io.StringIO(newline="")
    write_columns(file, {cells[0]: cells[1:], "cluster": ["0"] * len(cells[1:])})
    file.seek(0)
    return [row[0] for row in csv.reader(file)]


def test_ordinary_text_is_unchanged():
    cells = ["id", "007", "-5", "+1.5e3", "-", "a-b", 'say "hi", twice', "two\nlines", "a;b", ""]
    assert written(cells) == cells


def test_formulas_become_text():
    cells = ["=A1", "+A1", "-1+A1", "@SUM(A1)", "\t=A1", " =A1"]
    assert written(cells) == ["'" + cell for cell in cells]
