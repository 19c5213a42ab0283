"""Whether to trust a model, in plain words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tabwright.data.labels import listing
from tabwright.insight.findings import ClassViews, Findings, Rival, Subgroup
from tabwright.model.model import Model
from tabwright.report.page import counted, show
from tabwright.report.strips import alike
from tabwright.search.metrics import Estimate, number

Level = Literal["bad", "caution", "good", "note"]  # in the order in which they are listed

FEW_ROWS = 100
OFF_BY = 0.05  # the mean gap between stated and observed probability that is worth a warning
LEAST_SUBGROUP = 20  # rows, under which an interval is too rough to raise an alarm by


@dataclass(frozen=True)
class Check:
    level: Level
    title: str
    detail: str = ""


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    meaning: str  # of the score
    checks: list[Check]


@dataclass(frozen=True)
class Case:
    """What a verdict is drawn from."""

    model: Model
    findings: Findings
    metric: str  # by name
    title: str  # of the metric
    higher_is_better: bool
    score: Estimate
    warnings: Sequence[str]
    held_back: bool = False  # whether the score is of other rows than the findings

    def verdict(self, *further: Check) -> Verdict:
        checks = [*further, *_against_rivals(self), *_of_data(self), *_of_predictions(self)]
        checks.sort(key=lambda check: ("bad", "caution", "good", "note").index(check.level))
        level, doubts = checks[0].level, sum(check.level == "caution" for check in checks)
        if level == "bad":
            headline = f"Do not rely on it yet. {checks[0].title}."
        elif level == "caution":
            headline = f"It has learned something real, with {counted(doubts, 'point')} to weigh first."
        else:
            headline = "It has learned something real, and no check raised a doubt."
        return Verdict(level, headline, _meaning(self), checks)

    def lags(self, subgroup: Subgroup) -> bool:
        """Whether its whole interval is worse than that of all rows."""
        own, whole = subgroup.score, self.findings.score
        if (
            own.rows < LEAST_SUBGROUP
            or own.low is None
            or own.high is None
            or whole.low is None
            or whole.high is None
        ):
            return False
        return own.high < whole.low if self.higher_is_better else own.low > whole.high


def _meaning(case: Case) -> str:
    value, views = case.score.value, case.findings.views
    where = " in validation" * case.held_back
    if not isinstance(views, ClassViews):
        median, large = show(views.median_miss, "sig"), show(views.large_miss, "sig")
        return f"Half of its predictions{where} are off by {median} or less, nine in ten by {large} or less."
    if value is not None and case.metric == "accuracy":
        return f"It names the right class for {percent(value)} of rows."
    right = f"It names the right class for {percent(views.accuracy)} of rows{where}."
    if value is not None and case.metric == "roc_auc":
        return f"Given one row of each class, it ranks them correctly {percent(value)} of the time. {right}"
    if value is not None and case.metric == "log_loss":
        typical = percent(math.exp(-value))
        return f"It gives the true class a probability of {typical}, as a geometric mean. {right}"
    return right


def percent(share: float) -> str:
    """Never rounded to all or none."""
    digits = next((digits for digits in (1, 2, 3) if 0 < round(100 * share, digits) < 100), 0)
    return f"{share:.{digits}%}"


def _against_rivals(case: Case) -> Iterator[Check]:
    constant, simple = case.findings.constant, case.findings.simple
    if constant.beaten:
        yield Check("good", "It clearly beats a constant guess", _lead(case, constant))
    elif constant.lead.low is None:
        yield Check("bad", "These rows cannot show whether it beats a constant guess", _lead(case, constant))
    else:
        yield Check("bad", "It is not clearly better than a constant guess", _lead(case, constant))
    if simple is None or simple.lead.low is None:
        return
    name, lead = simple.name.lower(), _lead(case, simple)
    if simple.beaten:
        yield Check("good", f"It clearly beats {name}", lead)
    elif simple.ahead:
        yield Check("caution", f"Plain {name} does better", f"{lead} Give the search more time.")
    else:
        yield Check("note", f"Plain {name} does about as well", lead)


def _lead(case: Case, rival: Rival) -> str:
    lead = rival.lead
    if lead.value is None or lead.low is None or lead.high is None:
        return f"They are too few or too alike to give {case.title} an interval."
    value, low, high = alike(
        [lead.value, lead.low, lead.high], 2 + (abs(lead.value) > 5 * (lead.high - lead.low))
    )
    return f"This model's lead in {case.title} is {value} (95% interval {low} to {high})."


def _of_data(case: Case) -> Iterator[Check]:
    profile = case.model.card.profile
    if profile.leaks:
        advice = "Unless that is known at the time of prediction, ignore it and fit again."
        yield Check(
            "bad",
            "A column gives the target away",
            f"{listing(profile.leaks, 5)} predicts it alone. {advice}",
        )
    else:
        yield Check("good", "No column was found to give the target away on its own")
    told = profile.warnings[: len(profile.leaks)]
    yield from (Check("caution", "", warning) for warning in case.warnings if warning not in told)
    if case.score.rows < FEW_ROWS:
        yield Check(
            "caution",
            f"The score rests on only {counted(case.score.rows, 'row')}",
            "Its interval is rough too.",
        )
    if ignored := case.model.schema.of_kind("ignored"):
        reasons = "; ".join(f"{column.name!r} ({column.reason})" for column in ignored[:4])
        more = f"; and {len(ignored) - 4:,} more" * (len(ignored) > 4)
        yield Check("note", f"{counted(len(ignored), 'column')} left out", f"{reasons}{more}.")


def _of_predictions(case: Case) -> Iterator[Check]:
    findings, views = case.findings, case.findings.views
    if isinstance(views, ClassViews):
        yield from _of_classes(views)
    if weak := [f"{found.column} = {found.label}" for found in findings.subgroups if case.lags(found)]:
        yield Check(
            "caution", f"It does clearly worse on {counted(len(weak), 'subgroup')}", f"{listing(weak, 4)}."
        )
    elif findings.subgroups:
        yield Check("good", "No subgroup scores clearly worse than the whole")


def _of_classes(views: ClassViews) -> Iterator[Check]:
    rows = zip(views.labels, views.confusion, strict=True)
    if missed := [label for place, (label, row) in enumerate(rows) if row[place] < 0.5 * sum(row)]:
        advice = " A lower threshold finds more, with more false alarms." * (len(views.labels) == 2)
        yield Check(
            "caution", f"It misses most rows of {listing(missed, 4)}", f"See the confusion matrix.{advice}"
        )
    calibration = views.calibration
    gap = f"Stated and observed rates differ by {100 * calibration.gap:.1f} points on average"
    if calibration.gap > max(OFF_BY, 2 * calibration.chance_gap):
        yield Check("caution", "Its probabilities should not be taken at face value", f"{gap}.")
    elif calibration.gap <= OFF_BY:
        yield Check("good", "Its probabilities match what happens", f"{gap}.")
    else:
        yield Check("note", "It is unclear how exact its probabilities are", f"{gap}, which may be chance.")


def against_training(case: Case) -> list[Check]:
    """Whether a new table bears out the estimate that was made in training."""
    card, score = case.model.card, case.score
    if card.metric != case.metric or card.score is None or score.low is None or score.high is None:
        return []
    detail = f"Training estimated {case.title} {number(card.score)}."
    # That estimate was uncertain too, by about as much as its number of rows says.
    slack = (score.high - score.low) / 2 * (math.sqrt(1 + score.rows / card.profile.rows) - 1)
    if score.low - slack <= card.score <= score.high + slack:
        return [Check("good", "The score agrees with the estimate from training", detail)]
    if (card.score > score.high) == case.higher_is_better:
        return [
            Check(
                "caution",
                "It scores worse than training estimated",
                f"{detail} These rows may differ from those.",
            )
        ]
    advice = "If it was trained on some of these rows, this page flatters it."
    return [Check("caution", "It scores better than training estimated", f"{detail} {advice}")]
