"""Numbers, dates and labels in their many spellings."""

import numpy as np
import pandas as pd
import pytest

from tabwright.data import ReadOptions, infer_schema, read_table, stream_tables
from tabwright.errors import DataError

LARGEST = np.finfo(np.float32).max


def column(*values, **options):
    return read_table(pd.DataFrame({"x": list(values)}), ReadOptions(**options))


def seconds(*moments):
    return [pd.Timestamp(moment).timestamp() for moment in moments]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (" 1.5 ", 1.5),
        ("1,5", 1.5),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1 234 567", 1234567),
        ("12,34,567", 1234567),
        ("1.234", 1.234),
        ("+2E-3", 0.002),
        ("(12.5)", -12.5),
        ("12.5-", -12.5),
        ("-$1,200.50", -1200.5),
        ("12,5 €", 12.5),
        ("45%", 0.45),
        ("\uff11\uff12", 12),
        ("Yes", 1),
        ("FALSE", 0),
        ("#DIV/0!", np.nan),
        ("n/a", np.nan),
        ("?", np.nan),
    ],
)
def test_written_numbers(written, value):
    np.testing.assert_equal(column(written, None).numbers("x"), [value, np.nan])


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-24T15:30:00Z",
        "2026-03-24 15:30",
        "2026-03-24T21:00:00+05:30",
        "2026-03-24 10:30:00 -0500",
        "2026/3/24 15:30:00.000",
        "24.03.2026 15:30",
        "3/24/26 3:30 PM",
        "24-Mar-2026 15:30 UTC",
        "Tue, March 24th, 2026 3:30pm",
    ],
)
def test_written_dates(written):
    assert column(written, "2026-01-01").order("x").tolist() == seconds("2026-03-24 15:30", "2026-01-01")


def test_equal_instants_are_equal_in_any_zone():
    instants = pd.Series(pd.date_range("2026-03-28", periods=3, tz="UTC"))
    schema = infer_schema(column(*instants))
    mixed = [
        moment.tz_convert(zone) for moment, zone in zip(instants, ["CET", "Asia/Tokyo", "EST"], strict=True)
    ]
    for values in (instants.dt.tz_convert("CET"), instants.dt.tz_localize(None), mixed, map(str, mixed)):
        assert schema.read(column(*values)).dates[:, 0].tolist() == seconds(*instants)


def test_a_spreadsheet_serial_in_a_date_column_is_its_date():
    schema = infer_schema(column("2026-01-01", "2026-01-02"))
    assert schema.read(column(46023.5)).dates[:, 0].tolist() == seconds("2026-01-01 12:00")


def test_an_ambiguous_date_names_the_column_and_the_option():
    with pytest.raises(DataError, match=r"column 'x', row 2: '03/04/2026' .* --date-order dmy"):
        infer_schema(column("01/01/2026", "03/04/2026"))
    assert column("03/04/2026", date_order="mdy").order("x").tolist() == seconds("2026-03-04")


def test_an_ambiguous_number_names_the_column_and_the_option(file):
    with pytest.raises(DataError, match=r"column 'x', row 1: '1,234' .* --decimal"):
        infer_schema(column("1,234", "17"))
    with pytest.raises(DataError, match=r"column 'a', row 1: '1\.234' .* --decimal"):
        infer_schema(read_table(file("a;b\n1.234;x\n17;y\n")))
    assert [column("1,234", decimal=mark).numbers("x")[0] for mark in ".,"] == [1234, 1.234]


@pytest.mark.parametrize("values", [("1.5", "1,5"), ("24/03/2026", "03/24/2026")])
def test_a_column_in_two_conventions_is_refused(values):
    with pytest.raises(DataError, match=r"row 2: .* not written the way other rows were read"):
        infer_schema(column(*values))


def test_training_settles_what_a_new_table_leaves_open():
    dates = infer_schema(column("24/03/2026", "01/02/2026"))
    assert dates.read(column("03/04/2026")).dates[:, 0].tolist() == seconds("2026-04-03")
    assert dates.read(column("03/04/2026", "03/24/2026")).dates[:, 0].tolist() == seconds(
        "2026-03-04", "2026-03-24"
    )
    assert infer_schema(column("1,5", "2,25")).read(column("1,125")).numbers[0, 0] == 1.125


def test_a_clean_csv_keeps_its_point_after_training_on_commas(file):
    assert infer_schema(column("1,5", "2,25")).read(read_table(file("x,y\n1.125,a\n"))).numbers[0, 0] == 1.125


def test_a_stream_keeps_to_the_order_that_it_began_with(file):
    schema = infer_schema(column("2026-01-01", "2026-01-02"))
    first, second, third = stream_tables(file("x\n24/03/2026\n03/04/2026\n03/24/2026\n"), rows=1)
    assert [schema.read(table).dates[0, 0] for table in (first, second)] == seconds(
        "2026-03-24", "2026-04-03"
    )
    with pytest.raises(DataError, match="row 3: '03/24/2026'"):
        schema.read(third)


def test_a_shared_unit_is_dropped_and_another_is_reported():
    rows = infer_schema(column("70.5 kg", "81 kg")).read(column("60 KG", "61", "150 lb"))
    np.testing.assert_equal(rows.numbers[:, 0], [60, 61, np.nan])
    assert "row 3: '150 lb' is not a number" in rows.notes[0]


def test_infinity_and_huge_numbers_are_clipped_and_counted():
    table = column(np.inf, -1e300, 1.0, np.nan)
    rows = infer_schema(table).read(table)
    np.testing.assert_equal(rows.numbers[:, 0], [LARGEST, -LARGEST, 1, np.nan])
    assert "column 'x'" in rows.notes[0] and "2 of 4 rows" in rows.notes[0]


def test_a_word_among_numbers_is_missing_and_reported():
    table = column(*np.linspace(0, 1, 30), "broken")
    schema = infer_schema(table)
    rows = schema.read(table)
    assert "a mix of numbers" in schema.columns[0].reason
    assert np.isnan(rows.numbers[:, 0]).nonzero()[0].tolist() == [30]
    assert "column 'x', row 31: 'broken' is not a number" in rows.notes[0]


def test_a_column_of_nothing_but_words_is_not_taken_for_gaps():
    with pytest.raises(DataError, match="row 1: 'north' is not a number"):
        infer_schema(column(1.5, 2.5)).read(column(*["north"] * 10))


@pytest.mark.parametrize("copies", [1, 20])
def test_levels_are_found_in_any_spelling(copies):
    schema = infer_schema(column("New York", "new york", "02134", "7", "yes", "Aa", "aa"))
    levels = schema.columns[0].levels
    assert levels == ("New York", "02134", "7", "Aa", "aa", "yes")
    rows = schema.read(column(*[" NEW  YORK", 2134, 7.0, "Aa", "aa", True, None, "N/A", "Paris"] * copies))
    assert rows.codes[:, 0].tolist() == [0, 1, 2, 3, 4, 5, 6, 6, 7] * copies
    assert "column 'x', row 9: 'Paris'" in rows.notes[0] and "(11.1%)" in rows.notes[0]
