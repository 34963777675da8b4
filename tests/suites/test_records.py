import csv
import io
import json
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.tables import records
from pbench_fixtures.tables.records import read_records

SUFFIXES = [".jsonl", ".json", ".csv", ".tsv", ".yaml", ".parquet"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")

    def read(content, suffix):
        path = folder / f"file{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return {record.place: record.fields for record in read_records(path, ("a", "b"))}

    return read


@pytest.mark.parametrize(
    "typed", ["007", "NA", "no", "1.10", "1e3", "0x1F", "12:30", "2024-01-02", "None", "1_000"]
)
@pytest.mark.parametrize(("form", "suffix"), [("- a: {}", ".yaml"), ("a\n{}", ".csv")])
def test_values_stay_as_typed(read, typed, form, suffix):
    assert list(read(form.format(typed), suffix).values()) == [{"a": typed}]


def test_json_numbers_stay_as_typed(read):
    long = "9" * 5000
    assert read(f'{{"a": [1.10, 1e3, {long}]}}', ".jsonl") == {
        "line 1": {"a": ["1.10", "1e3", long]}
    }


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    assert list(read('Title\na,b\n"1\n1",2\n\n3,4\n', ".csv")) == ["row 3", "row 5"]


def test_a_delimiter_after_every_row_is_harmless(read):
    expected = {"row 2": {"a": "1", "b": "2"}, "row 3": {"a": "3", "b": ""}}
    assert read("a,b\n1,2,\n3,,\n", ".csv") == read("a,b,,\n1,2\n3,,,\n", ".csv") == expected


def test_yaml_rows_share_defaults(read):
    text = "defaults: &d {a: 1, b: 2}\nitems:\n- {<<: *d, b: 3}\n"
    assert read(text, ".yaml") == {"row 1": {"a": "1", "b": "3"}}


def test_half_an_emoji_becomes_a_replacement_character(read):
    assert read(r'{"a": "\ud83d!"}', ".jsonl")["line 1"] == {"a": "\ufffd!"}


LAUGHS = "- &n0 [ha]\n" + "".join(f"- &n{n + 1} [{f'*n{n},' * 9}]\n" for n in range(12))
CHAIN = "- &n0 [x]\n" + "".join(f"- &n{n + 1} [*n{n}]\n" for n in range(2000))


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        ('{"a": 1}\n{"a": \n{"a": 3}', ".jsonl", "line 2: not valid JSON"),
        ('{"a": 1, "a": 2}', ".jsonl", 'line 1: "a" is given twice'),
        ('{"a": 1, " A": 2}', ".jsonl", 'line 1: "a" is given twice'),
        ("- a: 1\n  a: 2", ".yaml", 'line 2: "a" is given twice'),
        ("a,b,A\n1,2,3", ".csv", '"a" is given twice'),
        ("a,b\n1,2\n3, and 4,\n", ".csv", "row 3: has 3 cells"),
        ("a,b\n3, and 4,\n", ".csv", "row 2: has 3 cells"),
        ("a,b,\n1,2,3\n", ".csv", "row 2: column 3 has a value but no name"),
        ('a,b\n"1,2\n3,4\n', ".csv", "row 2: a quote is out of place"),
        ("a,b\né,1".encode("cp1252"), ".csv", "Save it as UTF-8"),
        ("a,b\n1,2".encode("utf-16-le"), ".csv", "Save it as UTF-8"),
        ("[1]", ".json", "row 1: not a row of named fields"),
        ("a: 1\nitems: [{a: 1, b: 2}]", ".yaml", '"a" stands outside the list of rows'),
        ("x: [{a: 1, b: 2}]\ny: [{a: 1, b: 2}]", ".yaml", "several lists of rows"),
        ("a,b", ".docx", "unknown kind of file"),
        ("a,b", ".xlsx", "not a readable workbook"),
        ("a,b", ".parquet", "not a readable Parquet file"),
        ("- a: 1 # fine\n- a: Is é shelf #3 empty?", ".yaml", 'line 2: YAML drops "#3 empty'),
        ("- a: #FF0000", ".yaml", 'line 1: YAML drops "#FF0000"'),
        ("- a: !important", ".yaml", "as a tag"),
        ("- a: *x*", ".yaml", "line 1: not valid YAML"),
        ("- a: &x [*x]", ".yaml", "names no earlier anchor"),
        pytest.param(LAUGHS, ".yaml", "its aliases expand to more than", id="alias bomb"),
        pytest.param(CHAIN, ".yaml", "more than 32 levels", id="alias chain"),
        pytest.param("[" * 200_000, ".yaml", "more than 32 levels", id="deep yaml"),
        pytest.param("[" * 200_000, ".json", "more than 32 levels", id="deep json"),
        pytest.param("[" * 40 + "]" * 40, ".json", "more than 32 levels", id="just too deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(read, content, suffix, cause):
    with pytest.raises(UsageError, match=cause):
        read(content, suffix)


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        (json.dumps({"a": "x" * 200}), ".jsonl"),
        ('a\n"' + "x\n" * 100 + '"', ".csv"),
        ("- a: " + "x" * 200, ".yaml"),
    ],
    ids=["line", "cell", "document"],
)
def test_sizes_are_limited(read, monkeypatch, content, suffix):
    before = csv.field_size_limit()
    monkeypatch.setattr(records, "MAX_ROW", 100)
    monkeypatch.setattr(records, "MAX_DOCUMENT", 100)
    with pytest.raises(UsageError, match="than the limit of"):
        read(content, suffix)
    assert csv.field_size_limit() == before


pieces = st.sampled_from([*"ab,;\t\n\r\"'[]{}:-&*!#?|<> \\0\0\ufeff", "- ", ": ", "<<: ", "---\n"])


@given(
    content=st.binary() | st.text() | st.lists(pieces, max_size=30).map("".join),
    suffix=st.sampled_from(SUFFIXES),
)
def test_arbitrary_content_gives_rows_or_a_usage_error(read, content, suffix):
    try:
        rows = read(content, suffix)
    except UsageError as error:
        rows = {}
        assert f"file{suffix}" in str(error)  # noqa: PT017
    assert all(rows.values())


# A table cannot keep a leading space, and Python reads each kind of line end as a newline.
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r")).map("x".__add__)


@given(
    rows=st.lists(st.fixed_dictionaries({"a": texts, "b": texts}), max_size=4),
    suffix=st.sampled_from(SUFFIXES[:-1]),
)
def test_what_a_standard_writer_saves_is_read_back(read, rows, suffix):
    text = io.StringIO()
    if suffix in (".csv", ".tsv"):
        writer = csv.DictWriter(text, "ab", delimiter="," if suffix == ".csv" else "\t")
        writer.writeheader()
        writer.writerows(rows)
    elif suffix == ".yaml":
        yaml.safe_dump(rows, text)
    else:
        values = rows if suffix == ".jsonl" else [rows]
        text.writelines(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
    assert list(read(text.getvalue(), suffix).values()) == rows


def workbook(cells=(), dimension=None):
    """Three rows, and these other cells. A cell whose value is None is only formatted."""
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, "x"], [2.5, None]):
        book.active.append(row)
    for name, value in dict(cells).items():
        book.active[name] = value
        book.active[name].font = Font(bold=True)
    book.create_sheet()["XFD1048576"] = "Other sheets are not read."
    saved, edited = io.BytesIO(), io.BytesIO()
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if dimension is not None:
                data = re.sub(b"<dimension [^>]*>", dimension, data)
            new.writestr(name, data)
    return edited.getvalue()


CLEAN = {"row 2": {"a": "1", "b": "x"}, "row 3": {"a": "2.5", "b": ""}}


@pytest.mark.parametrize("blank", [None, "", " \xa0\n"])
@pytest.mark.parametrize("cell", ["XFD1048576", "A1048576", "XFD1", "XFD2"])
def test_a_far_blank_cell_changes_nothing(read, cell, blank):
    assert read(workbook({cell: blank}), ".xlsx") == CLEAN


@pytest.mark.parametrize("size", ["A1", "B2:B2", "A1:XFD1048576", "nonsense", None])
def test_a_sheets_declared_size_is_not_trusted(read, size):
    dimension = f'<dimension ref="{size}"/>'.encode() if size else b""
    assert read(workbook(dimension=dimension), ".xlsx") == CLEAN


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD2", "C900000"])
def test_a_far_value_outside_the_columns_is_named(read, cell):
    with pytest.raises(UsageError, match=f"cell {cell} has a value, but its column has no name"):
        read(workbook({cell: 0}), ".xlsx")


def test_a_far_row_or_column_is_read(read):
    rows = read(workbook({"XFD1": "c", "XFD1048576": "z"}), ".xlsx")
    assert list(rows) == ["row 2", "row 3", "row 1048576"]
    assert rows["row 1048576"] == {"a": "", "b": "", "c": "z"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.1 + 0.2, "0.3"),
        (True, "True"),
        (date(2024, 1, 2), "2024-01-02"),
        (datetime(2024, 1, 2, 3, 4), "2024-01-02 03:04:00"),
        ("one_x000D_\ntwo", "one\r\ntwo"),
        ("tile_x0100_y0200.png", "tile_x0100_y0200.png"),
        ("#N/A", ""),
    ],
)
def test_a_sheets_values_become_text(read, value, text):
    assert read(workbook({"B2": value}), ".xlsx")["row 2"]["b"] == text


def test_a_sheet_may_have_the_index_of_pandas(read):
    assert read(workbook({"A1": None, "A3": 2, "B3": "y"}), ".xlsx") == {
        "row 2": {"b": "x"},
        "row 3": {"b": "y"},
    }
