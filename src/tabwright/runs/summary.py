"""What is said at the end of a run."""

import shlex
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.text import Text

from tabwright.model.model import MODEL_FILE
from tabwright.model.readout import Classes
from tabwright.runs.run import REPORT_FILE, Run


def print_summary(run: Run) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print()
    for label, text in _lines(run):
        console.print(Text.assemble((f"{label:<10}", "yellow" if label == "Warning" else "bold"), text))


def _lines(run: Run) -> list[tuple[str, str]]:
    record, model = run.record, run.model
    rows = "held-back" if record.test else "out-of-fold"
    trials = f"{len(record.trials)} trial{'s' * (len(record.trials) != 1)}"
    lines = [
        ("Score", f"{record.metric} {run.estimate}, on {run.estimate.rows:,} {rows} rows"),
        ("Baseline", f"{record.metric} {record.baseline}, for a constant prediction"),
        ("Search", f"{trials} in {record.seconds:.1f} s; it ended because {record.reason}"),
        ("Blend", _blend(run)),
    ]
    if isinstance(model.readout, Classes) and model.task == "binary":
        positive = model.target.labels[model.readout.positive]
        lines.append(("Decision", f"{positive!r} from a probability of {model.readout.threshold:.3g}"))
    ignored = [f"{column.name!r} ({column.reason})" for column in model.schema.of_kind("ignored")]
    if ignored:
        lines.append(
            ("Left out", ", ".join(ignored[:5]) + f" and {len(ignored) - 5} more" * (len(ignored) > 5))
        )
    lines += [("Warning", warning) for warning in record.warnings]
    lines += [("Gate", f"{'passed' if check.passed else 'FAILED'}: {check.finding}") for check in record.gate]
    if run.tracked:
        lines.append(
            ("Tracked", run.tracked.link + f"; the model is {run.tracked.model}" * bool(run.tracked.model))
        )
    if out := record.settings["out"]:
        lines.append(("Saved in", out))
        if (page := Path(out, REPORT_FILE)).expanduser().exists():
            lines.append(("Report", str(page)))
        lines.append(("Predict", f"tabwright predict {shlex.quote(str(Path(out, MODEL_FILE)))} NEW_ROWS.csv"))
    return lines


def _blend(run: Run) -> str:
    learners = {trial.number: trial.candidate.learner for trial in run.record.trials}
    shares: Counter[str] = Counter()
    for part in run.model.blend.parts:
        shares[learners[part.trial]] += part.weight  # type: ignore[assignment]
    return ", ".join(f"{share:.0%} {learner}" for learner, share in shares.most_common()) or "a constant"
