"""A file as people save it reads like the clean one, or is refused with the cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tabwright.data import ReadOptions, infer_schema, limits, parquet, read_table, stream_tables
from tabwright.errors import DataError, SettingsError


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def grouped(frame, thousands, mark):
    def spell(value):
        return f"{value:,}".translate({ord(","): thousands, ord("."): mark})

    return frame.assign(
        **{name: frame[name].map(spell, na_action="ignore") for name in ("balance", "visits")}
    )


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for index, content in enumerate(contents):
            archive.writestr(f"{index}.csv", content)
    return buffer.getvalue()


SAVED_AS = {
    "clean": csv,
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "separator line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "thousands commas": lambda f: csv(grouped(f, ",", ".")),
    "thousands points": lambda f: csv(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: csv(grouped(f, "\u202f", ","), sep=";"),
    "typographic minus": lambda f: csv(f).replace(",-", ",\u2212"),
    "byte-order mark": lambda f: csv(f).encode("utf-8-sig"),
    "utf-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "windows-1252": lambda f: csv(f).encode("cp1252"),
    "decomposed accents": lambda f: csv(f).replace("é", "e\u0301", 3),
    "crlf": lambda f: csv(f, lineterminator="\r\n"),
    "cr": lambda f: csv(f, lineterminator="\r"),
    "no final line end": lambda f: csv(f).rstrip(),
    "all quoted": lambda f: csv(f, quoting=1),
    "title rows": lambda f: "Customers\nExported,2026-01-05\n\n" + csv(f),
    "padded title rows": lambda f: "Customers,,,,,,,\nExported,2026-01-05,,,,,,\n,,,,,,,\n" + csv(f),
    "title of two lines": lambda f: '"Customers\nof 2026"\n' + csv(f),
    "empty rows": lambda f: csv(f).replace("\nC0010", "\n\n,,,,,,,\n  \nC0010") + "\n\n",
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "trailing separators below the header": lambda f: csv(f[:0]) + csv(f, header=False).replace("\n", ",\n"),
    "stray spaces": lambda f: csv(f, sep=";").replace(";", " ; "),
    "upper-case names": lambda f: csv(f.rename(columns=str.upper)),
    "yes and no": lambda f: csv(f.assign(active=f["active"].map({True: "Yes", False: "NO"}))),
    "NA for gaps": lambda f: csv(f, na_rep="NA"),
    "day first": lambda f: csv(f, date_format="%d/%m/%Y"),
    "month first": lambda f: csv(f, date_format="%m/%d/%y"),
    "dotted dates": lambda f: csv(f, date_format="%d.%m.%Y"),
    "month names": lambda f: csv(f, date_format="%B %d, %Y"),
    "appended files": lambda f: csv(f[:20]) + csv(f[20:]),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zstd": lambda f: pa.compress(csv(f).encode(), "zstd", asbytes=True),
    "zip": lambda f: zipped(csv(f)),
    "json lines": lambda f: f.to_json(orient="records", lines=True, date_format="iso"),
    "json array": lambda f: f.to_json(orient="records", date_format="iso", indent=2),
    "parquet": lambda f: f.to_parquet(),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_saved_file_reads_like_its_frame(saved, customers, file, read, assert_same):
    path, expected = file(saved(customers)), read(customers)
    assert_same(read(path), expected)
    at_prediction = read(path, infer_schema(read_table(customers)))
    assert_same(at_prediction, expected)
    assert at_prediction.notes == ()


@pytest.mark.parametrize("footer", ["Total,,,123.5,99,,,\n", "Source: the billing system\n"])
def test_a_footer_is_left_out_with_a_note(footer, customers, file, read, assert_same):
    rows = read(file(csv(customers) + footer))
    assert_same(rows, read(customers))
    assert "left out" in rows.notes[0]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("x\n1,5\n2,5\n", {"x": ["1,5", "2,5"]}),
        ("say\nhello, you\nbye\nno\n", {"say": ["hello, you", "bye", "no"]}),
        (",a\n0,x\n1,y\n", {"Unnamed: 0": ["0", "1"], "a": ["x", "y"]}),
        ('"a\nb",c\n1,2\n', {"a\nb": ["1"], "c": ["2"]}),
        ("0,1\n0,1\n1,0\n", {"0": ["0", "1"], "1": ["1", "0"]}),
        ("a,b\nTotal,1\nx,2\nTotal,3\n", {"a": ["Total", "x", "Total"], "b": ["1", "2", "3"]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b", {"a": [], "b": []}),
    ],
)
def test_small_and_odd_layouts(content, columns, file):
    table = read_table(file(content))
    assert table.select(table.names).to_dict("list") == columns


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,a\n1,2,3\n", "more than one column named 'a'"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8\n", "line 4: '7,8' has 2 fields, but the header has 3"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4: '5,6,7' has 3 fields"),
        ("a,b\n1,5,x\n2,5,y\n", "line 2: '1,5,x' has 3 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "quote that opens 'y' is never closed"),
        ('{"a": 1}\n{"a": \n', "line 2 is not valid JSON"),
        ('{"a": 1}\n[2]\n', "row 2: .2. is not a set of names"),
        ("a,b\n1,2\n".encode("utf-16-le"), "--encoding"),
        (gzip.compress(b"a,b\n" * 99)[:-12], "cannot be read"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-9], "cannot be read"),
        (zipped("a\n1\n", "a\n2\n"), "holds 2 files"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_the_cause(content, message, file):
    with pytest.raises(DataError, match=message) as error:
        read_table(file(content))
    assert "table.csv" in str(error.value)


def test_a_late_byte_in_another_encoding_names_the_option(file):
    path = file(b"a,b\n" + b"some text,2\n" * 100_000 + b"caf\xe9,3\n")
    with pytest.raises(DataError, match="--encoding"):
        read_table(path)
    assert read_table(path, ReadOptions(encoding="cp1252")).select(["a"])["a"].iloc[-1] == "café"


def test_options_name_any_encoding_and_separator(file):
    table = read_table(
        file("город:n\nЛьвиный:1\n".encode("koi8-r")), ReadOptions(encoding="koi8-r", separator=":")
    )
    assert table.names == ("город", "n")


@pytest.mark.parametrize("option", ["encoding", "separator", "decimal", "date_order"])
def test_a_bad_option_names_its_flag(option):
    with pytest.raises(SettingsError, match="--" + option.replace("_", "-")):
        ReadOptions(**{option: "nonsense"})


def test_a_mistyped_path_suggests_the_nearest(file):
    with pytest.raises(DataError, match=r"Did you mean 'table\.csv'"):
        read_table(file("a\n1\n").with_name("tabel.csv"))


@pytest.mark.parametrize("saved", ["clean", "gzip", "parquet"])
def test_standard_input(saved, customers, monkeypatch, read, assert_same):
    content = SAVED_AS[saved](customers)
    piped = io.BytesIO(content.encode() if isinstance(content, str) else content)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert_same(read("-"), read(customers))


def test_a_sheet_with_a_title_and_a_margin(customers, tmp_path, read, assert_same):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["first"]}).to_excel(book, sheet_name="Notes", index=False)
        customers.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B1"] = "Customers"
    assert_same(read(path), read(customers))
    assert read_table(path).select(["visits"])["visits"].dtype == np.int64


def test_the_user_chooses_among_several_sheets(customers, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        customers[:5].to_excel(book, sheet_name="North", index=False)
        customers[:7].to_excel(book, sheet_name="South", index=False)
    assert [len(read_table(path, ReadOptions(sheet=sheet))) for sheet in ("north", "South", 2, "1")] == [
        5,
        7,
        7,
        5,
    ]
    with pytest.raises(DataError, match=r"'North', 'South'\. Choose one with --sheet"):
        read_table(path)
    with pytest.raises(DataError, match="Did you mean 'South'"):
        read_table(path, ReadOptions(sheet="Suoth"))


def test_a_late_fraction_is_not_rounded(tmp_path, read):
    frame = pd.DataFrame({"x": [1, 2] * 600 + [1.5]}, dtype=object)
    frame.to_excel(tmp_path / "x.xlsx", index=False)
    frame.to_csv(tmp_path / "x.csv", index=False)
    assert [read(tmp_path / name).numbers[-1, 0] for name in ("x.xlsx", "x.csv")] == [1.5, 1.5]


def test_large_parquet_is_read_by_column(customers, file, monkeypatch, read, assert_same):
    monkeypatch.setattr(parquet, "LOADED_CELLS", 10)
    table = read_table(file(customers.to_parquet()))
    assert all(map(callable, table.columns))
    assert_same(read(table), read(customers))


@pytest.mark.parametrize("saved", ["clean", "parquet", "json lines"])
def test_a_stream_holds_the_same_rows(saved, customers, file, read, assert_same):
    schema = infer_schema(read_table(customers))
    tables = list(stream_tables(file(SAVED_AS[saved](customers)), rows=25))
    assert [(len(table), table.row_number(0)) for table in tables] == [(25, 1), (25, 26), (10, 51)]
    assert_same(schema.read(tables[1]), read(customers).take(slice(25, 50)))


def test_a_long_stream_yields_before_it_has_read_everything(file):
    tables = stream_tables(file("a,b\n" + f"{'x' * 99},2\n" * 150_000 + "3,4,5\n"), rows=1000)
    assert len(next(tables)) == 1000
    with pytest.raises(DataError, match="line 150002"):
        list(tables)


def test_an_abandoned_stream_leaves_no_temporary_file(file, tmp_path, monkeypatch):
    path = file(("a,b\n" + "café,2\n" * 100).encode("utf-16"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    tables = stream_tables("-", rows=10)
    assert len(next(tables)) == 10
    tables.close()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS"])
@pytest.mark.parametrize("saved", ["clean", "parquet"])
def test_a_table_past_the_limits_is_refused(limit, saved, customers, file, monkeypatch):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(DataError, match="the limit is 5"):
        read_table(file(SAVED_AS[saved](customers)))
