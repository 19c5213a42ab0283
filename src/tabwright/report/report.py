"""A report as users hold it: a page to save or show, and the tables behind it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from tabwright.data import atomic_path
from tabwright.insight.findings import Findings


@dataclass(frozen=True, repr=False)
class Report:
    """Shown inline by a notebook. The page is drawn when it is first wanted."""

    findings: Findings
    _draw: Callable[[], str]

    @property
    def importances(self) -> pd.DataFrame:
        """For each `column`, how much worse the score is with it shuffled, and the `spread` over shuffles."""
        return self.findings.importances.frame()

    @property
    def partial_dependence(self) -> pd.DataFrame:
        """For the top columns, the `mean` of an `output` when every row is given a `value`."""
        return self.findings.dependence_frame()

    @property
    def subgroups(self) -> pd.DataFrame:
        """The `score` of each subgroup, with its 95% interval `low` to `high`."""
        return self.findings.subgroup_frame()

    @cached_property
    def html(self) -> str:
        return self._draw()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page: one file that opens offline."""
        page = self.html
        with atomic_path(Path(path)) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        """In a frame, so that the notebook's style and the page's leave each other alone."""
        # Without a base of its own, a link to a section would load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width: 100%; height: 44rem; border: 1px solid #e3e6ea; border-radius: 8px"
        return f'<iframe sandbox title="Tabwright report" style="{style}" srcdoc="{escape(page)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Tabwright report on {self.findings.score.rows:,} rows: save('report.html') writes its page>"
