"""Tables as people save them give the numbers of the clean file."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from graphcluster.cli.arguments import parse
from graphcluster.cli.outputs import naming
from graphcluster.cli.points import Rows, choose_columns
from graphcluster.data.inputs.frames import encode_used
from graphcluster.data.readers import contents
from graphcluster.data.readers.contents import read_contents
from graphcluster.data.readers.tables import TableOptions, read_table
from graphcluster.data.tables.cells import parse_numbers

VALUES = [[-1.5, 1200], [2.25, 950], [0.5, 31000], [4, 47], [-7.125, 2500], [6.5, 1200]]
NAMES = ["Ann Lee", "Bo", "Cy", "Dée", "Ed", "Flo"]
BODY = "".join(f"{name},{a},{b}\n" for name, (a, b) in zip(NAMES, VALUES, strict=True))
CLEAN = "name,height,income\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(data, name="table.csv", encoding=None, **options):
        path = tmp_path / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_table(read_contents(path, encoding), TableOptions(**options))

    return read


def matrix(table, missing="error"):
    with naming("table"):
        columns = choose_columns(table, arguments := parse(["points", "-", "--scale", "none"]))
        return encode_used(Rows(table, columns, arguments, missing).frame, columns).tolist()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("31000", "31.000"),
    "thousands spaces": EUROPEAN.replace("31000", "31\u00a0000"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("31000", '"$31,000.00"'),
    "accountant's minus": CLEAN.replace("-1.5", "(1.5)").replace("-7.125", "\u22127.125"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces": CLEAN.replace("Ann Lee", '"Ann Lee"').replace(",", "   "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "title": "Survey 2024, final\n\n" + CLEAN,
    "padded title": "Survey,,\nYear:,2024,\n,,\n" + CLEAN,
    "title with an open quote in a comment": '# the 12" survey\n' + CLEAN,
    "group headings": "Who,Values,\n" + CLEAN,
    "units": "name,height,income\n,(m),EUR\n" + BODY,
    "excel hint": "sep=;\n" + EUROPEAN,
    "blank rows": CLEAN.replace("Bo,", "\n,,\n  \nBo,") + "\n,,\n",
    "comments": "# exported\n" + CLEAN.replace("Cy,", "# checked\nCy,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,4.625,36897\n",
    "unlabelled totals": CLEAN + ",4.625,36897\n",
    "footnote": CLEAN + "\nFrom the yearly survey\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(read, spelling):
    table = read(SPELLINGS[spelling])
    assert table.names == ["name", "height", "income"]
    assert table.texts(["name"])["name"] == NAMES
    assert matrix(table) == VALUES


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n3,4.5\n5,6\n",
        "1,5;2\n3;4,5\n5;6\n",
        "1,5 2,0\n3,0 4,5\n5,0 6,0\n",
        "  1.5\t 2\n 3  4.5 \n5 6\n",
        "My own little points\n1.5 2\n3 4.5\n5 6\n",
        "My points\nx y\n1.5 2\n3 4.5\n5 6\n",
        "# x y\n1.5 2\n3 4.5\n5 6\n",
        "# x,y\n1.5,2\n3,4.5\n5,6\n",
        "0,1\n1.5,2.0\n3.0,4.5\n5.0,6.0\n",
        ",0,1\n0,1.5,2\n1,3,4.5\n2,5,6\n",
        "0 1.5 2\n1 3 4.5\n2 5 6\n",
        '"x" "y"\n"1" 1.5 2\n"2" 3 4.5\n"3" 5 6\n',
        "land,2019,2020\nA,1.5,2\nB,3,4.5\nC,5,6\n",
        "tag,x,y\n#1,1.5,2\n#2,3,4.5\n#3,5,6\n",
        'note,x,y\n"one\n# two",1.5,2\nb,3,4.5\nc,5,6\n',
        "firm,x,y\nBP,1.5,2\nEni,3,4.5\nTotal,5,6\n",
        "x,x\n1.5,2\n3,4.5\n5,6\n",
    ],
)
def test_no_row_is_lost_or_invented(read, text):
    assert matrix(read(text)) == [[1.5, 2], [3, 4.5], [5, 6]]


def test_a_first_row_of_zero_and_one_is_data(read):
    assert matrix(read("0,1\n4,2\n4,3.5\n")) == [[0, 1], [4, 2], [4, 3.5]]


@pytest.mark.parametrize("text", ["1.5\n2\n7\n", "size\n1.5\n2\n7\n", "size\n1,5\n2\n7\n"])
def test_one_column(read, text):
    assert matrix(read(text)) == [[1.5], [2], [7]]


def test_ambiguous_thousands_need_the_decimal_mark(read):
    text = "age;income\n30;1.200\n41;950\n35;2.500\n"
    with pytest.raises(ValueError, match="'1.200'.*--decimal"):
        matrix(read(text))
    with pytest.raises(ValueError, match="--decimal"):
        matrix(read(text.replace("950", "9.500")))
    assert matrix(read(text, decimal=",")) == [[30, 1200], [41, 950], [35, 2500]]
    assert matrix(read(text, decimal=".")) == [[30, 1.2], [41, 950], [35, 2.5]]


def test_units_must_agree():
    assert parse_numbers(["12%", "7 %"], ".").tolist() == [0.12, 0.07]
    assert np.array_equal(parse_numbers(["2 m", "3", "1 km"], "."), [2, 3, np.nan], equal_nan=True)


@pytest.mark.parametrize("cell", ["about 3", "", "n/a", "NaN", "inf", "#DIV/0!", "True"])
@pytest.mark.parametrize("row", [2, 4, 400])
def test_a_stray_cell_is_named(read, cell, row):
    lines = ["name,x,y", "", *(f"p{i},{i / 7},{i % 5}" for i in range(3, 401))]
    lines[1 if row == 2 else row - 1] = f"odd,{cell},1"
    with pytest.raises(ValueError, match=f"row {row}, column 'x'.*--missing"):
        matrix(read("\n".join(lines)))


@pytest.mark.parametrize("first", [",2.5,1", "1.5,,", "n/a,n/a,1", "low,low,1.25"])
def test_a_damaged_first_row_is_not_taken_for_a_title(read, first):
    with pytest.raises(ValueError, match="row 1, column"):
        matrix(read(first + "\n" + "1.5,2.5,3.5\n" * 5))


def test_a_stray_word_in_the_only_numeric_column_is_not_a_header(read):
    with pytest.raises(ValueError, match="row 2, column 'score'"):
        matrix(read("name,score\nAnn,unknown\nBo,3\nCy,4\nDi,4\n"))


def test_missing_cells_are_dropped_or_filled(read):
    table = read("x,y\n1,10\n,20\n5,oops\n9,60\n")
    assert matrix(table, "drop") == [[1, 10], [9, 60]]
    assert np.isnan(matrix(table, "median")).nonzero()[0].tolist() == [1, 2]
    with pytest.raises(ValueError, match="row 4, column 'y' holds 'oops'"):
        matrix(table, "fill")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows|no column"),
        ("a,b\nc,d\ne,f\n", "no column of numbers"),
        ("name,x\nAnn,1\nLee, Bo,2\nCy,3\nDi,4\n", "row 3 has 3 cells"),
        ("name,x\n" + "Ann,1\n" * 300 + "Lee, Bo,2\n", "row 302 has 3 cells"),
        ("name,x\n" + "Ann,1\n" * 300 + '"Bo,2\nCy,3\n', "row 302 opens a quote"),
        ("name,x\nDée,1\n".encode("cp1252"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (b"PK\x03\x04 and no more", "xlsx"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        ('<?xml version="1.0"?><graphml/>', "graphcluster graph"),
    ],
)
def test_unusable_files_say_why(read, data, message):
    with pytest.raises(ValueError, match=message):
        matrix(read(data))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(read, encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding).texts(["name"])["name"] == NAMES


def test_the_header_can_be_given(read):
    assert read("a,10,20\nb,1,2\nc,3,4\n", header=1).names == ["a", "10", "20"]
    assert len(read("0,1\n1.5,2.5\n3.5,4.5\n", header="none").cells) == 3


def test_gzip_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(contents, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to more"):
        read(gzip.compress(b"1,2\n" * 1000))


def test_ids_stay_as_typed(read):
    ids = ["007", "7", "1.50", "12345678901234567890123", "1e3"]
    table = read("id,x\n\n" + "".join(f"{name},1.5\n\n" for name in ids))
    assert table.texts(["id"])["id"] == ids


def test_excel_finds_the_table_among_sheets_and_titles(read):
    rows = [[None, name, *values] for name, values in zip(NAMES, VALUES, strict=True)]
    data = workbook(
        Cover=[["Read me"]],
        Data=[["Survey"], [], [None, "name", "height", "income"], *rows],
        Other=[["x"], [1], [2]],
    )
    table = read(data, "book.xlsx")
    assert table.names == ["name", "height", "income"]
    assert matrix(table) == VALUES
    assert table.cells.index[0] == 4
    assert matrix(read(data, sheet="other")) == [[1], [2]]
    with pytest.raises(ValueError, match="Cover, Data, Other"):
        read(data, sheet="Sheet9")


def test_parquet_keeps_its_index_and_spreads_vectors(read):
    frame = pd.DataFrame(
        {"kind": pd.Categorical(list("121")), "vector": [[0.5, 1.0], [2.0, 3.0], [4.0, 5.0]]},
        index=pd.Index(["007", "008", "010"], name="code"),
    )
    table = read(frame.to_parquet())
    assert table.texts(["code"])["code"] == ["007", "008", "010"]
    assert matrix(table) == [[0.5, 1], [2, 3], [4, 5]]


def test_npy(read):
    def saved(array):
        buffer = io.BytesIO()
        np.save(buffer, array)
        return buffer.getvalue()

    assert matrix(read(saved(np.array(VALUES, dtype=">f4")))) == VALUES
    assert matrix(read(saved(np.array([1.5, 2])))) == [[1.5], [2]]
    with pytest.raises(ValueError, match="not plain numbers"):
        read(saved(np.array([{}])))
    with pytest.raises(ValueError, match="shape"):
        read(saved(np.zeros((2, 2, 2))))


ARFF = """% A comment
@RELATION demo
@attribute who string
@attribute 'top speed' NUMERIC
@attribute y real
@attribute kind {1,2}

@DATA
'Lee, Ann',1.5,2,1
% Another
Bo, 3, 4.5, 2
{0 Cy, 2 6, 3 1}
"""


def test_arff(read):
    table = read(ARFF)
    assert table.names == ["who", "top speed", "y", "kind"]
    assert table.texts(["who"])["who"] == ["Lee, Ann", "Bo", "Cy"]
    assert matrix(table) == [[1.5, 2], [3, 4.5], [0, 6]]
    with pytest.raises(ValueError, match="row 11, column 'y'"):
        matrix(read(ARFF.replace("4.5", "?")))
