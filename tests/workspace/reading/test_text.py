"""Tables as people save them give the same result as the clean file."""

import csv
import gzip
import io

import numpy as np
import pytest

from shrinklab.sdk import InputError
from shrinklab.workspace.reading import inspect, load, parse_options
from shrinklab.workspace.reading.documents import Pasted
from shrinklab.workspace.reading.formats import fields

NAMES = ["größe", "dose", "count", "site"]
NUMBERS = np.column_stack(
    [np.random.default_rng(0).normal(0, 2000, (30, 2)).round(2), np.random.default_rng(1).integers(0, 9, 30)]
)
SITES = ["New York", "Zürich", "Zürich"] * 10
ROWS = [NAMES, *([f"{a}", f"{b}", f"{c:.0f}", site] for (a, b, c), site in zip(NUMBERS, SITES, strict=True))]
EXPECTED = np.column_stack([NUMBERS, np.array(SITES) == "New York", np.array(SITES) == "Zürich"])


def written(rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def numbers_as(change):
    return [NAMES, *([change(float(a)), change(float(b)), c, site] for a, b, c, site in ROWS[1:])]


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


CLEAN = written()
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": written(delimiter=";").replace(".", ","),
    "tabs and decimal commas": written(delimiter="\t").replace(".", ","),
    "quoted decimal commas": written(numbers_as(lambda v: str(v).replace(".", ","))),
    "thousands": written(numbers_as("{:,.2f}".format)),
    "thousands with points": written(numbers_as(german), delimiter=";"),
    "currency and minus signs": written(numbers_as(lambda v: f"{v} €".replace("-", "−"))),
    "bars": written(delimiter="|"),
    "spaces": written(delimiter=" "),
    "space after the comma": written(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "windows": written(lineterminator="\r\n").encode("cp1252"),
    "old line ends": written(lineterminator="\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": written(delimiter="\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results of trial 4\n\n" + CLEAN,
    "title with commas": "Trial 4, spring, final\n" + CLEAN,
    "padded title": "Results,,,\nSamples,30,,\n,,,\n" + CLEAN,
    "long preamble": "".join(f"setting {k}: on\n" for k in range(150)) + CLEAN,
    "comments": "# made today\n# " + CLEAN.replace("\n-", "\n# look\n-", 1),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "units": written([NAMES, ["mm", "mg/l", "-", ""], *ROWS[1:]]),
    "two header rows": written([["measured", "", "", "where"], *ROWS]),
    "empty rows": CLEAN.replace("York\n", "York\n,,,\n\n  \n"),
    "empty columns": written([["", *row[:2], "", *row[2:], ""] for row in ROWS]),
    "trailing delimiters": written([NAMES, *([*row, ""] for row in ROWS[1:])]),
    "total and source": CLEAN + "Total,1,2,\nSource: our own records\n",
    "pandas index": written([["", *NAMES], *([k, *row] for k, row in enumerate(ROWS[1:]))]),
    "pandas index twice": written([["", "Unnamed: 0", *NAMES], *([k, k, *ROWS[k + 1]] for k in range(30))]),
    "R row names": written([NAMES, *([f"s{k}", *row] for k, row in enumerate(ROWS[1:]))]),
    "IDs": written([["Patient ID", *NAMES], *([k * k % 977, *row] for k, row in enumerate(ROWS[1:]))]),
    "row numbers named #": written([["#", *NAMES], *([k + 1, *row] for k, row in enumerate(ROWS[1:]))]),
    "row numbers last": written([[*NAMES, "n"], *([*row, k + 1] for k, row in enumerate(ROWS[1:]))]),
    "serials with gaps": written([[*NAMES, "n"], *([*row, k * k] for k, row in enumerate(ROWS[1:]))]),
    "shuffled numbers": written([[*NAMES, "n"], *([*row, k * 7 % 30] for k, row in enumerate(ROWS[1:]))]),
    "dates": written([["day", *NAMES], *([f"2024-03-0{k % 3 + 1}", *r] for k, r in enumerate(ROWS[1:]))]),
    "labels typed carelessly": CLEAN.replace("New York", " new  york", 2).replace("Zürich", "ZÜRICH ", 3),
}  # fmt: skip


@pytest.fixture
def read(tmp_path):
    def read(content, selector="", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(f"{path}{selector}", parse_options(options))

    return read


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(read, way):
    table = read(SAVED[way])
    assert table.columns == (*NAMES[:3], "site=New York", "site=Zürich")
    np.testing.assert_array_equal(table.values, EXPECTED)


def test_long_files_are_parsed_in_slices_with_the_same_result(read, monkeypatch):
    monkeypatch.setattr(fields, "_SLICE_CHARACTERS", 50)
    monkeypatch.setattr(fields, "_CHARACTERS_A_COLUMN", 1)
    late = written([["a", "b"], *[[0.5, 1]] * 40, ["1,000.5", "?"], *[[0.5, 1]] * 3])
    np.testing.assert_array_equal(read(late).values[39:42], [[0.5, 1], [1000.5, np.nan], [0.5, 1]])
    np.testing.assert_array_equal(read(CLEAN.replace("New York", '"New\nYork"')).values, EXPECTED)


@pytest.mark.parametrize(
    ("content", "values", "columns"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]], None),
        ("1,0\n0,1\n", [[1, 0], [0, 1]], None),
        ("0,1,2\n5,3,4\n", [[0, 1, 2], [5, 3, 4]], None),
        ("1.5,2,3", [[1.5, 2, 3]], None),
        ("7\n", [[7]], None),
        ("a,b\n1,2\n", [[1, 2]], ("a", "b")),
        ("x,y\n1,2\n2,4\n3,6\n", [[1, 2], [2, 4], [3, 6]], ("x", "y")),
        ("  1.0e+00   2.0D+01\n -3.0e+00   4.0D+00\n", [[1, 20], [-3, 4]], None),
        ("a b c\n1 2  3\n  4\t5 6 \n", [[1, 2, 3], [4, 5, 6]], ("a", "b", "c")),
        ("# a b\n1 2\n3 4\n", [[1, 2], [3, 4]], ("a", "b")),
        ("1,5 2,5\n3,5 4,25\n", [[1.5, 2.5], [3.5, 4.25]], None),
        ("1,500;2\n3,250;4\n", [[1.5, 2], [3.25, 4]], None),
        ("0,05\n-0,5\n1,25\n", [[0.05], [-0.5], [1.25]], None),
        ("lead one\n0,5\n1,25\n", [[0.5], [1.25]], ("lead one",)),
        ("My recording\nvolts\n0.5\n1.25\n", [[0.5], [1.25]], ("volts",)),
        ("My table\n1,2,3\n4,5,7\n", [[1, 2, 3], [4, 5, 7]], None),
        (",0,1\n0,0.5,2\n1,3,4\n", [[0.5, 2], [3, 4]], None),
        ("0,1,2\n0.5,2.5,1.5\n3,4,6\n", [[0.5, 2.5, 1.5], [3, 4, 6]], None),
        (",y\n0,0.5\n1,3\n", [[0.5], [3]], ("y",)),
        ('"x"\n"1",0.5\n"2",3.5\n', [[0.5], [3.5]], ("x",)),
        ("y,900,902\n85,1,2\n88,3,2\n", [[85, 1, 2], [88, 3, 2]], ("y", "900", "902")),
        ("a,a,a (2)\n1,2,3\n", [[1, 2, 3]], ("a", "a (3)", "a (2)")),
        ("a,b\nTRUE,1\nfalse,-\nNA,NA\n", [[1, 1], [0, np.nan], [np.nan, np.nan]], ("a", "b")),
        (",2,\n4,5,6\n7,8,8\n", [[np.nan, 2, np.nan], [4, 5, 6], [7, 8, 8]], None),
    ],
)  # fmt: skip
def test_small_and_unusual_tables(read, content, values, columns):
    table = read(content)
    np.testing.assert_array_equal(table.values, values)
    assert table.columns == columns


@pytest.mark.parametrize(
    ("content", "classes", "codes"),
    [
        ("M\nB\nM\nB\n", ("B", "M"), [1, 0, 1, 0]),
        ("label\nM\nB\nm \nB\n", ("B", "M"), [1, 0, 1, 0]),
        ("class 1\nclass 2\nclass 1\nclass 2\n" * 3, ("class 1", "class 2"), [0, 1] * 6),
        ("P1\nP2\nP3\n", ("P1", "P2", "P3"), [0, 1, 2]),
        ("None\nMild\nNone\n?\n", ("Mild", "None"), [1, 0, 1, np.nan]),
    ],
)
def test_a_file_of_labels(read, content, classes, codes):
    labels = read(content)
    assert labels.classes == classes
    np.testing.assert_array_equal(labels.column(), codes)


def test_numbers_survive_to_the_last_bit(read):
    values = np.random.default_rng(2).normal(size=(50, 4)) * 10.0 ** np.arange(-100, 100, 50)
    np.testing.assert_array_equal(read(written(values.tolist())).values, values)


def test_samples_in_columns_keep_their_row_of_labels(read):
    content = "Expression\ngene,p1,p2,p3,p4\nTP53,1.5,2,3,1\nMYC,4,5,6,9\nclass,ALL,AML,ALL,AML\n"
    assert read(content, "::class", transpose=True).classes == ("ALL", "AML")
    genes = read(content, transpose=True, drop="class")
    assert genes.columns == ("TP53", "MYC")
    np.testing.assert_array_equal(genes.values, [[1.5, 4], [2, 5], [3, 6], [1, 9]])


@pytest.mark.parametrize(
    ("content", "message", "remedy", "first_row"),
    [
        ("a\tb\n1,234\t5\n2,500\t6\n", "'1,234'.*decimal", {"decimal": "."}, [1234, 5]),
        ("a,b\n<0.1,5\n2,6\n3,7\n", "row 1 has '<0.1'", {"missing_values": "<0.1"}, [np.nan, 5]),
        ("a,b\n4+,5\n2,6\n2,7\n", "row 1 has '4\\+'", {"categories": "a"}, [0, 1, 5]),
        ("2,3\n1,2,3\n4,5,6\n", "Line 1 .* 2 fields", {"skip_rows": "1"}, [1, 2, 3]),
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n1,2,3\n", "Line 3 .* 2 fields, but others have 3", None, None),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4.*cut off", None, None),
        ("a,b\n1+2j,1\n3-1j,2\n", "complex", None, None),
        ('a,b\n1,x\n2,"y\n3,x\n4,y\n', "Line 3 .* never closed", None, None),
        ("a b c\n1 2 3\n4 6\n", "Line 3", None, None),
        ("a,b,c\n", "no rows", None, None),
        (" \n\n", "empty", None, None),
        ("<!DOCTYPE html><p>Not found</p>", "web page", None, None),
        (b"", "empty", None, None),
        ("a,b\n1,2\n".encode("utf-16-le"), "option encoding", {"encoding": "UTF-16LE"}, [1, 2]),
        (bytes(range(256)) * 3, "no known format", None, None),
        (gzip.compress(CLEAN.encode())[:-30], "cut off", None, None),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message, remedy, first_row):
    with pytest.raises(InputError, match=message):
        read(content)
    if remedy:
        np.testing.assert_array_equal(read(content, **remedy).values[0], first_row)


def test_a_comma_that_could_go_either_way_is_remarked_on(read):
    assert "read as two values" in read("36,6\n37,1\n").notes[0]
    assert read("36,6\n37,1\n", decimal=",").column().tolist() == [36.6, 37.1]


def test_a_faulty_column_matters_only_when_it_is_taken(read):
    assert read("a,b\n<0.1,5\n2,6\n3,7\n", "::b").column().tolist() == [5, 6, 7]


def test_other_code_pages_are_read_with_the_option(read):
    assert read("доза,вес\n1,2\n".encode("cp1251"), encoding="cp1251").columns == ("доза", "вес")


def test_short_files_are_never_taken_for_another_encoding(read):
    for name in ("age in days", "µm", "°C", "Área"):
        for encoding in ("utf-8", "cp1252", "utf-16"):
            assert read(f"{name};x\n1;2\n".encode(encoding)).columns == (name, "x")


def test_an_id_is_left_out_with_a_note_unless_it_is_kept(read):
    assert "'Patient ID' is an ID" in read(SAVED["IDs"]).notes[0]
    assert read(SAVED["IDs"], keep="patient id").columns[0] == "Patient ID"
    shuffled = np.column_stack([np.random.default_rng(0).permutation(30), NUMBERS])
    np.testing.assert_array_equal(read(written(shuffled.tolist())).values, NUMBERS)


def test_a_table_of_large_counts_has_no_ids(read):
    counts = np.random.default_rng(0).integers(0, 10**6, (30, 8))
    table = read(written(counts.tolist()))
    assert (table.p, table.notes) == (8, ())


def test_labels_that_differ_in_case_can_be_kept_apart(read):
    assert read("type\nAA\nAa\naa\nAA\n", merge_labels="false").classes == ("AA", "Aa", "aa")


def test_inspect_reports_the_files_own_shape_classes_and_gaps():
    report = inspect(Pasted(SAVED["IDs"].replace(ROWS[3][1], "")))
    assert (report["shape"], report["loaded_shape"]) == ([30, 5], [30, 5])
    assert report["classes"] == {"site": {"New York": 10, "Zürich": 20}}
    assert (report["missing"], report["left_out"]) == ({"dose": 1}, ["Patient ID"])


def test_random_tables_come_back_in_random_dialects(read):
    rng = np.random.default_rng(3)
    for _ in range(150):
        n, p = rng.integers(3, 9), rng.integers(2, 7)
        values = (rng.normal(size=(n, p)) * 10.0 ** rng.integers(0, 4)).round(2) + 0.0001
        delimiter = rng.choice(list(",;\t| "))
        header = [[f"v{j}" for j in range(p)]] * rng.integers(2)
        content = written(header + values.tolist(), delimiter=delimiter)
        if delimiter in ";\t" and rng.integers(2):
            content = content.replace(".", ",")
        content = rng.choice(["", "Some title\n", "# a remark\n\n"]) + content
        np.testing.assert_array_equal(read(content).values, values, err_msg=content)
