"""Which rows a run trained on and which it held back, as checksums. A later run's gate reads it.

It lies in the run's folder and not in the model file, which gets shared: a checksum can confirm a guess
at a row.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from tabwright.data.rows import Rows, row_hashes
lazy from tabwright.search.intake import Labelled

LEDGER_FILE = "rows.parquet"
TRAINED, HELD_BACK, NEW = range(3)


def write_up(trained: Labelled, held_back: Labelled | None) -> pd.DataFrame:
    parts = [row_hashes(part.rows, part.truth) for part in (trained, held_back) if part]
    hashes = np.concatenate(parts)
    return pd.DataFrame({"checksum": hashes, "held_back": np.arange(len(hashes)) >= len(parts[0])})


def read_ledger(folder: Path) -> pd.DataFrame | None:
    try:
        return pd.read_parquet(folder / LEDGER_FILE, columns=["checksum", "held_back"])
    except OSError, ValueError:
        return None


def look_up(ledger: pd.DataFrame, rows: Rows, truth: np.ndarray) -> np.ndarray:
    """What each row was to that run. Of equal rows, as many count as trained on as it had trained on."""
    hashes = pd.Series(row_hashes(rows, truth))
    copy = hashes.groupby(hashes).cumcount().to_numpy()

    def copies(checksums: pd.Series) -> np.ndarray:
        return checksums.value_counts().reindex(hashes, fill_value=0).to_numpy()

    trained, known = copies(ledger["checksum"][~ledger["held_back"]]), copies(ledger["checksum"])
    return np.select([copy < trained, copy < known], [TRAINED, HELD_BACK], NEW)
