import numpy as np
import pandas as pd
import pytest

from tabwright.data import infer_schema, read_table


@pytest.fixture
def customers():
    """A table with a column of every kind, and gaps in most."""
    random, count = np.random.default_rng(0), 60
    frame = pd.DataFrame(
        {
            "id": [f"C{row:04}" for row in range(count)],
            "zip": random.choice(["02134", "10001", "00501"], count),
            "plan": random.choice(["basic", "café", "family plan"], count),
            "balance": random.normal(900, 4000, count).round(2),
            "visits": random.integers(0, 4000, count),
            "active": random.random(count) < 0.5,
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, count), "D"),
            "comment": [f"called about bill {row}, was polite" for row in range(count)],
        }
    )
    for row, name in enumerate(["plan", "balance", "joined", "comment"]):
        frame.loc[row + 3, name] = None
    return frame


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    """Read a source with a given schema, or else with its own."""

    def read(source, schema=None):
        table = read_table(source)
        return (schema or infer_schema(table)).read(table)

    return read


@pytest.fixture
def assert_same():
    def check(rows, expected):
        for block in ("numbers", "codes", "dates"):
            np.testing.assert_array_equal(getattr(rows, block), getattr(expected, block), strict=True)
        assert [text.to_pylist() for text in rows.texts] == [text.to_pylist() for text in expected.texts]

    return check
