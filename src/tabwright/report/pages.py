"""The page of a run, and the page of a model on a new table. They share the views of the findings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tabwright.data import ColumnProfile
from tabwright.insight.findings import Findings
from tabwright.report import card, plots
from tabwright.report.charts import PALETTE, short
from tabwright.report.page import counted, render_page, show
from tabwright.report.searching import SearchView
from tabwright.report.strips import Strip, Strips, Tone, alike, show_score
from tabwright.report.verdict import Case, Check, against_training, percent

if TYPE_CHECKING:
    from tabwright.runs.run import Run

SHOWN_IMPORTANCES = 15
SHOWN_COLUMNS = 200


def run_page(run: Run, findings: Findings) -> str:
    model, record = run.model, run.record
    case = Case(
        model,
        findings,
        model.card.metric,
        record.metric,
        record.higher_is_better,
        run.estimate,
        record.warnings,
        bool(record.test),
    )
    context = _shared(case, "on held-back rows" if record.test else "out of fold")
    return render_page("run.html", **context, record=record, search=SearchView(run), about=card)


def evaluation_page(case: Case, origin: str, scores: pd.DataFrame) -> str:
    context = _shared(case, "on this table", *against_training(case))
    return render_page("evaluation.html", **context, origin=origin, scores=scores.reset_index())


def _shared(case: Case, where: str, *checks: Check) -> dict[str, Any]:
    own = [Strip.of("This model", case.score, where, "accent")]
    rivals = [rival for rival in (case.findings.simple, case.findings.constant) if rival]
    return {
        "case": case,
        "model": case.model,
        "findings": case.findings,
        "verdict": case.verdict(*checks),
        "comparison": Strips(
            own + [Strip.of(rival.name, rival.score, rival.note, "neutral") for rival in rivals]
        ),
        "views": FindingsView(case),
        "plots": plots,
        "palette": PALETTE,
        "number": show_score,
        "percent": percent,
    }


@dataclass(frozen=True)
class FindingsView:
    case: Case

    @property
    def direction(self) -> str:
        return f"{'higher' if self.case.higher_is_better else 'lower'} is better"

    @property
    def importances(self) -> Strips:
        top = (
            self.case.findings.importances.frame()
            .dropna(subset="importance")
            .head(SHOWN_IMPORTANCES)
            .fillna(0)
        )
        rows = [
            Strip(name, value, text, "", value - spread, value + spread)
            for (name, value, spread), text in zip(
                top.itertuples(index=False), alike(top.importance), strict=True
            )
        ]
        return Strips(rows, bars=True)

    @property
    def dependence_limits(self) -> tuple[float, float]:
        """One scale for all columns, so that a flat line looks flat."""
        means = np.concatenate(
            [line for found in self.case.findings.dependence for line in found.means.values()]
        )
        margin = 0.08 * np.ptp(means) or 0.01
        return means.min() - margin, means.max() + margin

    @property
    def subgroups(self) -> dict[str, Strips]:
        rows: dict[str, list[Strip]] = {}
        for found in self.case.findings.subgroups:
            note = counted(found.score.rows, "row")
            if found.actual is not None and found.predicted is not None:
                write = percent if self.case.model.target.labels else show_score
                note += f"; actual {write(found.actual)}, predicted {write(found.predicted)}"
            tone: Tone = "warm" if self.case.lags(found) else "accent"
            rows.setdefault(found.column, []).append(Strip.of(found.label, found.score, note, tone))
        return {
            column: Strips(strips, mark=self.case.findings.score.value) for column, strips in rows.items()
        }

    @property
    def columns(self) -> list[ColumnProfile]:
        """Of a wide table, leaks and the important columns come first."""
        columns = self.case.model.card.profile.columns
        if len(columns) <= SHOWN_COLUMNS:
            return list(columns)
        ranks = {name: rank for rank, name in enumerate(self.case.findings.importances.columns)}
        return sorted(columns, key=lambda column: (not column.leak, ranks.get(column.name, len(ranks))))[
            :SHOWN_COLUMNS
        ]

    @staticmethod
    def typical(column: ColumnProfile) -> str:
        """The commonest levels, or the range of the middle eight tenths."""
        if column.levels:
            common = zip(column.levels[:3], column.shares, strict=False)
            return ", ".join(f"{short(level)} ({share:.0%})" for level, share in common)
        ends = dict.fromkeys(column.edges[:1] + column.edges[-1:])
        if column.kind == "date":
            return " to ".join(str(np.datetime64(int(end), "s"))[:10] for end in ends)
        return " to ".join(show(end, "sig") for end in ends)
