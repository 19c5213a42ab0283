"""Giving a finished run its report. Nothing that goes wrong here may cost the model."""

from dataclasses import replace
from pathlib import Path

from tabwright.data import Table, read_table
from tabwright.insight.findings import Inquiry, warn_of_no_report
from tabwright.runs.engine import Outcome
from tabwright.runs.run import REPORT_FILE, Run
from tabwright.settings import Settings
lazy from tabwright.insight.material import Material


class Reporter:
    """Made before the search, so that a misspelt subgroup column is told before the time is spent."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self._wanted, self._subgroups = settings.report, settings.subgroups or ()
        self._table, self._first_position = table, 0  # where the scored rows are from
        if self._subgroups and settings.validation is not None:
            self._table = read_table(settings.validation, settings.read_options())
            self._first_position = len(table)
        for name in self._subgroups:
            self._table.find(name)

    def finish(self, outcome: Outcome, folder: Path | None) -> Run:
        """The run, able to report. Without a folder to write to, the work waits until it is asked for."""
        run = outcome.run
        if not self._wanted:
            return run
        try:
            run = replace(run, inquiry=self._inquiry(outcome))
        except (Exception, KeyboardInterrupt) as error:
            warn_of_no_report(error)
        if folder and (outcome.conclusion or not (folder / REPORT_FILE).exists()):
            run.write_report(folder)
        return run

    def _inquiry(self, outcome: Outcome) -> Inquiry:
        if outcome.conclusion is None:  # it was reopened, with whatever findings it had
            return outcome.run.inquiry
        material = Material.of_run(outcome.run.model, outcome.intake, outcome.judge, outcome.conclusion)
        if self._subgroups:
            material = material.divided(self._table, self._subgroups, self._first_position)
        return Inquiry(material.examine)
