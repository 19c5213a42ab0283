"""Pages: a template that extends `base.html` becomes one file that opens offline. All text is escaped."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

import tabwright
from tabwright.data import atomic_path

MISSING = "\N{EN DASH}"


def render_page(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def write_page(path: Path, template: str, **context: Any) -> Path:
    with atomic_path(path) as draft:
        draft.write_text(render_page(template, **context), encoding="utf-8")
    return path


def show(value: Any, spec: str = "") -> str:
    """A value for a reader. `spec` is a format, or `sig` for three significant digits without an exponent."""
    if pd.isna(value):
        return MISSING
    if isinstance(value, str):
        return value
    if spec == "sig":
        digits = np.format_float_positional(value, precision=3, fractional=False, trim="-")
        text = f"{value:,.0f}" if abs(value) >= 100 else digits
    else:
        text = format(value, spec)
    return text.replace("-", "\N{MINUS SIGN}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tabwright.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"show": show, "counted": counted, "p_value": p_value}
    environment.tests["known"] = pd.notna
    environment.globals["version"] = tabwright.__version__
    return environment
