"""Output that is safe to open, and files that are whole or absent."""

import errno
import io

import numpy as np
import pandas as pd
import pytest

from tabwright.data import atomic_path, read_table, write_table, write_tables
from tabwright.errors import SettingsError, TabwrightError

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=A1", "-A1"]
HARMLESS = ["-1", "+", "-", "+1.5", "-1e-3", "++", "a=b", "007", 'say "hi", then\rgo', "x;=1"]


def test_only_what_a_spreadsheet_would_run_is_escaped(capsys):
    values = FORMULAS + HARMLESS
    write_table(pd.DataFrame({"=name": values, "-1": pd.Categorical(values)}), "-")
    written = pd.read_csv(io.StringIO(capsys.readouterr().out, newline=""), dtype=str)
    expected = [f"'{formula}" for formula in FORMULAS] + HARMLESS
    assert written.to_dict("list") == {"'=name": expected, "-1": expected}


def test_csv_spells_values_as_pandas_does(capsys):
    frame = pd.DataFrame(
        {
            "float": [-1.0, 0.1, np.nan],
            "single": np.array([0.1, 2, 3], np.float32),
            "whole": pd.array([1, None, -3]),
            "truth": [True, False, True],
            "day": pd.to_datetime(["2026-01-01", None, "2026-01-03"]),
            "mixed": [1, "a", None],
        },
        index=[5, 5, 0],
    )
    write_table(frame)
    assert capsys.readouterr().out == frame.to_csv(index=False, lineterminator="\n")


def test_parquet_is_not_altered(tmp_path):
    frame = pd.DataFrame({"=name": FORMULAS, "p": np.float32(0.1)})
    write_tables([frame[:2], frame[2:]], tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame)


@pytest.mark.parametrize(
    "name", ["out.csv", "out.tsv", "out.csv.gz", "out.csv.bz2", "out.csv.zst", "new/folder/out.csv"]
)
def test_frames_are_written_as_one_table(name, customers, tmp_path, read, assert_same):
    write_tables(iter([customers[:20], customers[20:]]), tmp_path / name)
    assert_same(read(tmp_path / name), read(customers))
    assert read_table(tmp_path / name).select(["zip"])["zip"].tolist() == customers["zip"].tolist()


def test_a_format_that_is_not_written_is_refused(customers, tmp_path):
    with pytest.raises(SettingsError, match=r"\.csv, \.tsv or \.parquet"):
        write_table(customers, tmp_path / "out.xlsx")


@pytest.mark.parametrize(
    ("fault", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "full"), TabwrightError, r"table\.csv could not be written: No space left"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_write_leaves_the_earlier_file_whole(fault, raised, message, file):
    path = file("earlier")
    with pytest.raises(raised, match=message), atomic_path(path) as draft:
        draft.write_text("half")
        raise fault
    assert path.read_text() == "earlier" and list(path.parent.iterdir()) == [path]


def test_writing_keeps_a_link_and_the_permissions(file):
    path = file("earlier")
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    with atomic_path(link) as draft:
        draft.write_text("later")
    assert link.is_symlink() and (path.read_text(), path.stat().st_mode & 0o777) == ("later", 0o600)
