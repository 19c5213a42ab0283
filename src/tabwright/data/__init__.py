"""Files and frames in; a table, its schema, its target and its profile out."""

from tabwright.data.csv_text import defuse
from tabwright.data.infer import infer_schema
from tabwright.data.limits import MAX_CLASSES, MAX_COLUMNS, MAX_LEVELS, MAX_ROWS
from tabwright.data.options import ReadOptions
from tabwright.data.profiling import ColumnProfile, Profile, profile
from tabwright.data.rows import Rows, fingerprint
from tabwright.data.schema import Column, Kind, Schema
from tabwright.data.sources import read_table, stream_tables
from tabwright.data.table import Table
from tabwright.data.target import Target, Task, read_target
from tabwright.data.write import atomic_path, write_table, write_tables

__all__ = [
    "MAX_CLASSES",
    "MAX_COLUMNS",
    "MAX_LEVELS",
    "MAX_ROWS",
    "Column",
    "ColumnProfile",
    "Kind",
    "Profile",
    "ReadOptions",
    "Rows",
    "Schema",
    "Table",
    "Target",
    "Task",
    "atomic_path",
    "defuse",
    "fingerprint",
    "infer_schema",
    "profile",
    "read_table",
    "read_target",
    "stream_tables",
    "write_table",
    "write_tables",
]
