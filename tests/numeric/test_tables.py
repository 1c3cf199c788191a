"""Tables as people save them read as the clean one does, or are refused with the cause."""

import numpy as np
import pytest
from scipy.io import savemat

from numeric.tables import Layout, read_table

CLEAN = "x,y\n1.5,-2.25\n3.0,1000.5\n-0.5,6.0\n"
VALUES = [[1.5, -2.25], [3, 1000.5], [-0.5, 6]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BARE = CLEAN.removeprefix("x,y\n")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(str(tmp_path / name), **options)

    return read


def numbers(table):
    return table.numbers(range(len(table.names))).tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "  \t "),
        CLEAN.replace("-", "−"),
        CLEAN.replace("\n", "\u00a0\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n") + ",\n",
        CLEAN.replace("1000.5", '"1,000.5"'),
        EUROPEAN,
        EUROPEAN.replace(";", " "),
        EUROPEAN.replace(";", "\t"),
        EUROPEAN.replace("1000", "1.000"),
        EUROPEAN.replace("1000", "1\u202f000"),
        'x,y\n"1,5","-2,25"\n3,"1000,5"\n"-0,5",6\n',
        "Results, spring 2024\nExported,2024\n\n" + CLEAN,
        "Results;\n;\n" + EUROPEAN,
        "sep=;\n" + EUROPEAN,
        "# made by a script\n" + CLEAN,
        ",x,y\n0,1.5,-2.25\n1,3.0,1000.5\n2,-0.5,6.0\n",
    ],
)
def test_saved_forms(read, text):
    table = read(text)
    assert (table.names, numbers(table)) == (["x", "y"], VALUES)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (BARE, "table.csv"),
        ("Results\n" + BARE, "table.csv"),
        ("Results of run 7\n" + BARE.replace(",", " "), "table.txt"),
        (
            "  1.5000e+00  -2.2500e+00\n  3.0000e+00  1.0005e+03\n -5.0000e-01  6.0000e+00\n",
            "a.mat",
        ),
    ],
)
def test_without_a_header_no_row_is_lost(read, text, name):
    assert numbers(read(text, name)) == VALUES


def test_whatever_is_skipped_is_noted(read):
    table = read("Sales\nunits sold\n1.5\n\n2.5\n# checked\n4\n\n")
    assert (table.names, numbers(table)) == (["units sold"], [[1.5], [2.5], [4]])
    assert table.notes == [
        "skipped as a title: line 1",
        "skipped as comments: line 6",
        "skipped as empty: line 4",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows of data"),
        (CLEAN + "7\n", "line 5 has 1 value, but most have 2"),
        (CLEAN + "7,8,9\n", "line 5 has 3 values"),
        ("7\n" + BARE, "line 1 has 1 value"),
        ("x,y,z\n" + BARE, "line 1 has 3 values"),
        (CLEAN + "7,abc\n", r"line 5, column 2 \(y\): 'abc' is not"),
        ("7,abc\n" + BARE, "line 1, column 2"),
        ("NA,NA\n" + BARE, "line 1, column 1"),
        ("x,y\nnone,none\n" + BARE, "line 2"),
        ("x\ninf\n1\n2\n", "line 2"),
        ("x\nabout 3\n1\n2\n", "line 2"),
        ("#DIV/0!\n1\n2\n", "line 1"),
        (CLEAN + ",8\n", r"line 5, column 1 \(x\): the value is missing"),
        (CLEAN + "nan,8\n", "missing"),
        (CLEAN + "1e999,8\n", "not a finite number"),
        (CLEAN + "1_0,8\n", "'1_0' is not"),
        (CLEAN + "Total,1004\n", "totals"),
        (EUROPEAN + "7.5;8\n", "decimal mark is ','"),
        ("x;y\n1,234;2\n5,678;3\n", "line 2: the mark in '1,234'"),
        ("x;y\n1.234;2\n5.678;3\n", "line 2: the mark in '1.234'"),
        ("1,5\n2,25\n", "line 1: '1,5' may be one number or two"),
        ("x\n1,5\n2,25\n", "line 2: '1,5' may be one number or two"),
        ("0,1\n" + BARE, "--header or --no-header"),
        ("é\n1\n".encode("cp1252"), "--encoding"),
    ],
)
def test_the_cause_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        numbers(read(text))


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("x\n1,5\n2,25\n", {"layout": Layout(decimal=",")}, [[1.5], [2.25]]),
        ("1,5\n2,25\n", {"layout": Layout(delimiter=",")}, [[1, 5], [2, 25]]),
        ("x;y\n1,234;2\n", {"layout": Layout(decimal=".")}, [[1234, 2]]),
        ("0,1\n" + BARE, {"layout": Layout(header=True)}, VALUES),
        ("0,1\n" + BARE, {"layout": Layout(header=False)}, [[0, 1], *VALUES]),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, VALUES),
    ],
)
def test_options_settle_doubts(read, content, options, values):
    assert numbers(read(content, **options)) == values


@pytest.mark.parametrize("mark", [",", "\t", "  "])
def test_a_long_table_reads_as_a_short_one_does(read, mark):
    text = ("Results\n" + CLEAN + BARE * 500).replace(",", mark)
    table = read(text + "\n")
    assert (table.names, numbers(table), table.lines[-1]) == (["x", "y"], VALUES * 501, 1505)
    assert read(f"{text}\n−1{mark}2\n").notes[-1] == "skipped as empty: line 1506"
    for row, message in ((f"1{mark}nan", "line 1506, column 2"), ("1", "line 1506 has 1 value")):
        with pytest.raises(ValueError, match=message):
            numbers(read(text + row))


def test_labels(read):
    table = read("x,word,sign,mixed\n0.5,not spam,+1,1\n1.5, spam ,−1,one\n2.5,spam,1.0,0\n")
    assert table.labels(1).tolist() == ["not spam", "spam", "spam"]
    assert table.labels(2).tolist() == [1, -1, 1]
    for column, message in ((0, "0.5 is no class"), (3, "line 3, column 4")):
        with pytest.raises(ValueError, match=message):
            table.labels(column)


def test_an_accent_typed_either_way_is_one_label(read):
    assert read("x,word\n1,caf\u00e9\n2,cafe\u0301\n").labels(1).tolist() == ["caf\u00e9"] * 2


def test_binary_files(tmp_path, read):
    np.save(tmp_path / "a.npy", np.array(VALUES))
    savemat(tmp_path / "one.mat", {"X": VALUES, "title": "ignored"})
    savemat(tmp_path / "many.mat", {"data": {"X": VALUES, "y": [1, -1, np.nan]}})
    assert (
        numbers(read_table(str(tmp_path / "a.npy")))
        == numbers(read_table(str(tmp_path / "one.mat")))
        == VALUES
    )
    with pytest.raises(ValueError, match=r"--variable among data\.X, data\.y"):
        read_table(str(tmp_path / "many.mat"))
    with pytest.raises(ValueError, match=r"row 3, column 3 \(data.y\): the value is missing"):
        numbers(read_table(str(tmp_path / "many.mat"), variables=["data.X", "data.y"]))
    for name in ("a.npy", "one.mat"):
        with pytest.raises(ValueError, match="not a readable"):
            read((tmp_path / name).read_bytes()[:150], name)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match="not a readable"):
        read_table(str(tmp_path / "a.npy"))
