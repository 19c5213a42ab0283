"""Dates and times as seconds since 1970 in UTC. A time without a zone is taken to be in UTC."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabwright.data.cells import Cells, factorize, is_date, to_strings, to_values
from tabwright.data.numerals import fold, unreadable_rows
from tabwright.data.spelling import Clues, Parsed, Question, choose

DATE_ORDER = Question(
    ("dmy", "mdy"), "could have the day or the month first", "Pass --date-order dmy or --date-order mdy."
)

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, None)}
_CLOCK = r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?"
_MOMENT = rf"^(?P<day>.+?)(?:(?:t|,? +| at ){_CLOCK}{_ZONE})?$"
_SERIAL = re.compile(r"[1-7]\d{4}(\.\d+)?")  # a spreadsheet's count of days, for 1927 to 2119
_SERIAL_OF_1970 = 25569
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d{4})()(\d\d)(\d\d)|(\d{4})(-)(\d\d)()")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})", r"(?P<year>\d{4}|\d\d)"
_NAMED = [
    re.compile(_WEEKDAY + "[-/., ]+".join(parts))
    for parts in ((_DAY, _MONTH, _YEAR), (_MONTH, _DAY, _YEAR), (_MONTH, r"(?P<day>)(?P<year>\d{4})"))
]
_EPOCH = date(1970, 1, 1).toordinal()
_CENTURY_PIVOT = 69  # as in POSIX: 69 is 1969, 68 is 2068
_ISO_TYPES = (pa.timestamp("us"), pa.timestamp("us", "UTC"))


def parse_dates(cells: Cells, clues: Clues) -> Parsed:
    if isinstance(cells, pd.arrays.DatetimeArray):
        cells = np.asarray(cells, f"datetime64[{cells.unit}]")
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        return Parsed(_seconds(cells))
    array = to_values(cells)
    if is_date(array):
        return Parsed(_seconds(array.to_numpy(zero_copy_only=False)))
    strings = to_strings(array)
    for iso in _ISO_TYPES:
        try:
            pc.cast(strings[:64], iso)  # a failing cast is slow on a long column
            return Parsed(_seconds(pc.cast(strings, iso).to_numpy(zero_copy_only=False)))
        except pa.ArrowInvalid:
            continue
    return _parse_written(fold(strings), clues)


def looks_like_date(cell: str) -> bool:
    moment = re.match(_MOMENT, cell.strip().lower())
    if moment is None or re.fullmatch(r"\d\.\d\d?\.\d\d", moment["day"]):  # 1.2.10 is a version
        return False
    return any(not np.isnan(_midnight(moment["day"], order)) for order in DATE_ORDER.answers)


def _seconds(moments: np.ndarray) -> np.ndarray:
    return (moments.astype("datetime64[us]", copy=False) - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _parse_written(folded: pa.Array, clues: Clues) -> Parsed:
    parts = pc.extract_regex(folded, _MOMENT)
    positions, distinct = factorize(pc.struct_field(parts, "day"))
    days = [*distinct.to_pylist(), ""]  # gaps are at position -1
    readings = {
        order: np.array([_midnight(day, order) for day in days], float)[positions]
        for order in DATE_ORDER.answers
    }
    likely = clues.trained
    if all("." in day for day in days[:-1]):  # dots are for day first, so only training can cast doubt
        likely = None if clues.trained == "mdy" else "dmy"
    order = choose(DATE_ORDER, readings, clues, likely)
    values = readings[order or "dmy"] + _since_midnight(parts)
    return Parsed(values, unreadable_rows(folded, values), order)


def _since_midnight(parts: pa.StructArray) -> np.ndarray:
    def text(name: str) -> pa.Array:
        return pc.fill_null(pc.struct_field(parts, name), "")

    def number(name: str) -> np.ndarray:
        return pc.cast(pc.utf8_lpad(text(name), 1, "0"), pa.float64()).to_numpy()

    def equals(name: str, value: str) -> np.ndarray:
        return pc.equal(text(name), value).to_numpy(zero_copy_only=False)

    hours = np.where(equals("half", ""), number("hour"), number("hour") % 12 + 12 * equals("half", "pm"))
    zone = (3600 * number("zone_hour") + 60 * number("zone_minute")) * np.where(equals("sign", "-"), -1, 1)
    return 3600 * hours + 60 * number("minute") + number("second") - zone


def _midnight(text: str, order: str) -> float:
    """The start of the day that `text` names; NaN if it names none."""
    if _SERIAL.fullmatch(text):
        return round(86400 * (float(text) - _SERIAL_OF_1970))
    if found := _YEAR_FIRST.fullmatch(text):
        year, _, month, day = (group for group in found.groups() if group is not None)
    elif found := _YEAR_LAST.fullmatch(text):
        day, month, year = found.group(1, 3, 4) if order == "dmy" else found.group(3, 1, 4)
    elif found := next(filter(None, (pattern.fullmatch(text) for pattern in _NAMED)), None):
        day, month, year = found["day"], str(_MONTHS.get(found["month"], 0)), found["year"]
    else:
        return np.nan
    century = 0 if len(year) == 4 else 1900 if int(year) >= _CENTURY_PIVOT else 2000
    try:
        return 86400.0 * (date(century + int(year), int(month), int(day or 1)).toordinal() - _EPOCH)
    except ValueError:
        return np.nan
