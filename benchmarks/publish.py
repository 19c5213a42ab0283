"""Print the tables of docs/benchmarks.md from results.csv, and draw its chart."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from tabwright.bench import stats
from tabwright.bench.scoreboard import budget_seconds, loss, read_scoreboard
from tabwright.report.charts import ACCENT, NEUTRAL, WARM, chart, label_points, log_x, new_axes

HERE = Path(__file__).parent
OURS, YARDSTICK = "Tabwright", ("AutoGluon_B", 60)
NOT_PEERS = ("constantpredictor",)


def markdown(frame):
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    print(*("| " + " | ".join(map(str, row)) + " |" for row in rows), "", sep="\n")


def by_run(jobs, column):
    """Tables by (framework, seconds)."""
    return jobs.pivot(index="task", columns=["framework", "seconds"], values=column)


def against_peers(losses):
    rows = []
    for peer, seconds in losses.drop(columns=[OURS, *NOT_PEERS], level=0, errors="ignore"):
        theirs = losses[peer, seconds].dropna()
        row = {"Peer": f"`{peer}`, {seconds:g} s", "Tables": len(theirs)}
        for own, ours in losses[OURS].sort_index(axis=1, ascending=False).items():
            row[f"Loss ratio at {own:g} s"] = f"{stats.loss_ratio(ours, theirs):.3f}"
            row[f"Median at {own:g} s"] = f"{(ours / theirs).median():.2f}"
            row[f"Wins at {own:g} s"] = stats.tally(-ours, -theirs).wins
        rows.append(row)
    return pd.DataFrame(rows)


def by_table(losses, jobs):
    peers = losses.drop(columns=[OURS, *NOT_PEERS], level=0, errors="ignore").xs(60, axis=1, level=1)
    peers = peers[losses[YARDSTICK].notna()]
    sizes = jobs.groupby("task")["rows"].first()[peers.index].sort_values()
    table = pd.DataFrame({"Rows": sizes.map("{:,}".format)})
    table["Best peer at 60 s"] = peers.idxmin(axis=1).map("`{}`".format)
    table["Its loss"] = peers.min(axis=1).map(
        lambda value: f"{value:,.0f}" if value > 999 else f"{value:.4g}"
    )
    for seconds in (60, 6):
        table[f"Ours over it, {seconds} s"] = (losses[OURS, seconds] / peers.min(axis=1)).map("{:.2f}".format)
    return table.reset_index(names="Table")


def costs(jobs):
    shared = jobs[jobs.task.isin(jobs.task[jobs.framework == YARDSTICK[0]]) & ~jobs.framework.isin(NOT_PEERS)]
    runs = shared.groupby(["framework", "seconds"])
    table = {
        "Longest fit, s": runs.training_duration.max().round(1),
        "10,000 rows, ms": (1e3 * runs.predict_10000_s.median()).map("{:,.0f}".format),
        "One row, ms": (1e3 * runs.predict_1_s.median()).round(1),
        "File, MB": runs.model_mb.median().round(1),
    }
    return pd.DataFrame(table).set_axis([f"`{a}`, {b:g} s" for a, b in runs.groups]).reset_index(names="")


def optimism(jobs):
    ours = jobs[(jobs.framework == OURS) & (jobs.seconds == 60)].set_index("task")
    ratios = ours.loss / ours.estimate.where(ours.metric != "auc", 1 - ours.estimate)
    print(f"Test loss over estimated: {np.exp(np.log(ratios).mean()):.3f}, median {ratios.median():.3f}")
    print(ratios.nlargest(4).round(3).to_string())


@chart
def loss_against_time(losses, seconds):
    """Each run on the tables of the yardstick that it finished."""
    runs = losses.columns.drop(list(NOT_PEERS), level=0, errors="ignore")
    change = pd.Series({run: stats.loss_ratio(losses[run], losses[YARDSTICK]) - 1 for run in runs})
    took = seconds[losses[YARDSTICK].notna()][runs].mean()
    axes, peers = new_axes(3.4, 6.4), [run for run in runs if run[0] != OURS]
    axes.axhline(0, color=NEUTRAL, linewidth=1)
    axes.plot(took[OURS].sort_index(), change[OURS].sort_index(), "o-", color=ACCENT)
    axes.scatter(took[peers], change[peers], color=WARM, zorder=3)
    axes.set(xlabel="Seconds of fitting, mean over the tables", ylabel="Loss, beside AutoGluon_B at 60 s")
    axes.set_xlim(took.min() / 1.6, took.max() * 2.2)
    axes.margins(y=0.1)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    log_x(axes)
    label_points(axes, [(f"{run[0]}, {run[1]:g} s", took[run], change[run]) for run in peers])
    for budget, point in pd.concat([took[OURS], change[OURS]], axis=1).iterrows():
        style = {"textcoords": "offset points", "ha": "center", "color": ACCENT, "size": 8}
        axes.annotate(f"{OURS}, {budget:g} s", point.tolist(), (0, -13), **style)
    axes.figure.savefig(HERE.parent / "docs/images/loss-against-time.png", dpi=150)
    return axes


if __name__ == "__main__":
    jobs = read_scoreboard([HERE / "results.csv"]).jobs.dropna(subset="result")
    jobs = jobs.assign(loss=loss(jobs.result, jobs.metric), seconds=jobs.constraint.map(budget_seconds))
    losses = by_run(jobs, "loss")
    for table in (against_peers(losses), by_table(losses, jobs), costs(jobs)):
        markdown(table)
    optimism(jobs)
    loss_against_time(losses, by_run(jobs, "training_duration"))
