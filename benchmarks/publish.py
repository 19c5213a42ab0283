"""Print the tables of docs/benchmarks.md from the results beside it, and draw its charts."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from matplotlib.ticker import MultipleLocator, PercentFormatter

from tabwright.bench import stats, tables
from tabwright.bench.jobs import STOPPING_SUFFIXES
from tabwright.bench.scoreboard import budget_seconds, loss, read_scoreboard
from tabwright.report.charts import ACCENT, NEUTRAL, WARM, chart, label_points, log_x, new_axes
from tabwright.search.metrics import number

HERE = Path(__file__).parent
OURS, UNSTOPPED = "Tabwright", "Tabwright+nostop"
FASTER = " on Zen 5"  # marks the jobs of faster-processor.csv
OUR_BUDGETS, PEER_BUDGETS = (60, 6), (60, 600)
PEERS = ["AutoGluon_B", "AutoGluon_medium", "AutoGluon_v150", "FLAML", "RandomForest", "TunedRandomForest"]
MINUTE = "60s2c"
YARDSTICK, LONG_PEER = ("AutoGluon_B", 60), ("AutoGluon_B", 600)


def markdown(frame):
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    print(*("| " + " | ".join(map(str, row)) + " |" for row in rows), "", sep="\n")


def read_board(name):
    return read_scoreboard([HERE / name])


def finished(board):
    jobs = board.jobs.dropna(subset="result")
    return jobs.assign(loss=loss(jobs.result, jobs.metric), seconds=jobs.constraint.map(budget_seconds))


def by_run(jobs, column):
    """Tables by (framework, seconds)."""
    return jobs.pivot(index="task", columns=["framework", "seconds"], values=column)


def compared(jobs):
    """Our runs, and those of the peers that had every table, at the budgets that the comparison is about."""
    ours = (jobs.framework == OURS) & jobs.seconds.isin(OUR_BUDGETS)
    return jobs[ours | (jobs.framework.isin(PEERS) & jobs.seconds.isin(PEER_BUDGETS))]


def against_peers(losses):
    rows = []
    for peer, seconds in losses.drop(columns=OURS, level=0):
        theirs = losses[peer, seconds].dropna()
        row = {"Peer": f"`{peer}`, {seconds:g} s", "Tables": len(theirs)}
        for own in OUR_BUDGETS:
            ours = losses[OURS, own]
            row[f"Loss ratio at {own} s"] = f"{stats.loss_ratio(ours, theirs):.3f}"
            row[f"Median at {own} s"] = f"{(ours / theirs).median():.2f}"
            row[f"Wins at {own} s"] = stats.tally(-ours, -theirs).wins
        rows.append(row)
    return pd.DataFrame(rows)


def tables_lost(jobs):
    at_60 = jobs[jobs.seconds == 60].sort_values(["loss", "framework"])
    ours = at_60[at_60.framework == OURS].set_index("task")
    best = at_60[at_60.framework != OURS].drop_duplicates("task").set_index("task").reindex(ours.index)
    excess = (ours.loss / best.loss - 1).sort_values(ascending=False)
    table = {
        "Rows": ours.rows.map("{:,}".format),
        "Best peer at 60 s": best.framework.map("`{}`".format),
        "Its loss": best.loss.map(number),
        "Ours is higher by": excess.map("{:.1%}".format),
        "Noise of the test rows": (ours.result_margin / best.loss).map("±{:.0%}".format),
    }
    return pd.DataFrame(table).loc[excess.index[excess > 0]].reset_index(names="Table")


def costs(jobs):
    runs = jobs.groupby(["framework", "seconds"])
    table = {
        "Tables": runs.size(),
        "Longest fit, s": runs.training_duration.max().round(1),
        "10,000 rows, ms": (1e3 * runs.predict_10000_s.median()).map("{:,.0f}".format),
        "One row, ms": (1e3 * runs.predict_1_s.median()).round(1),
        "File, MB": runs.model_mb.median().round(1),
    }
    return pd.DataFrame(table).set_axis([f"`{a}`, {b:g} s" for a, b in runs.groups]).reset_index(names="")


def minute_on(board, tasks):
    """The frameworks that had all these tables at 60 s."""
    jobs = board.jobs[(board.jobs.constraint == MINUTE) & board.jobs.task.isin(tasks)]
    return replace(board, jobs=jobs[jobs.groupby("framework").task.transform("size") == len(tasks)])


def field(core):
    print(tables.friedman(core).to_string())
    ranks, spent = tables.ranks(core).set_index("framework"), tables.costs(core).set_index("framework")
    beside = tables.pairs(core).query("framework == @OURS").set_index("other")
    table = {
        "Mean rank": ranks.mean_rank.round(1),
        "Failed": core.jobs.groupby("framework").failed.sum(),
        "Loss ratio": beside.loss_ratio.map("{:.3f}".format),
        "Our wins": beside.wins.map(str),
        "Median fit, s": spent.training_s.map("{:.0f}".format),
        "Longest fit, s": (60 * spent.longest_share).map("{:.0f}".format),
        "10,000 rows, ms": (1e3 * spent.predict_s).map("{:,.0f}".format),
    }
    return pd.DataFrame(table, ranks.index).fillna("").rename("`{}`".format).reset_index(names="Framework")


def peers_stopping(board):
    runs = tables.regret(board).query("framework != @OURS")
    rows = []
    for (peer, constraint), own in runs.groupby(["framework", "constraint"], sort=False):
        losses, stopped = board.table(constraint, "loss"), peer + STOPPING_SUFFIXES[True]
        rows.append(
            {
                "With early stopping": f"`{peer}`, {budget_seconds(constraint):g} s",
                "Budget saved": f"{own.budget_saved.mean():.0%}",
                "At most": f"{own.budget_saved.max():.0%}",
                "Regret": f"{own.regret.mean():.3f}",
                "At worst": f"{own.regret.max():.3f}",
                "Loss ratio": f"{stats.loss_ratio(losses[stopped], losses[peer]):.3f}",
            }
        )
    return pd.DataFrame(rows)


def long_budget(jobs):
    """Our runs of 300 s, beside the one that used all of it."""
    losses, took = by_run(jobs, "loss"), by_run(jobs, "training_duration")
    whole = losses[UNSTOPPED, 300].dropna()
    runs = [(OURS, 300), (UNSTOPPED, 300)]
    table = {
        "Run": [f"`{name}`, {seconds} s" for name, seconds in runs],
        "Mean time taken, s": [round(took[run][whole.index].mean()) for run in runs],
        "Loss ratio": [f"{stats.loss_ratio(losses[run], whole):.3f}" for run in runs],
    }
    return pd.DataFrame(table)


def ten_minutes(jobs, slower):
    """The runs that used all of 600 s, beside those of 60 s. Where the first had the Zen 1, so have both."""
    runs = jobs[(jobs.framework == UNSTOPPED) & (jobs.seconds == 600)].sort_values("rows").set_index("task")
    slow = slower.set_index("task").loc[runs.index]
    minute = slow.loss.where(slow.processor == runs.processor, by_run(jobs, "loss")[OURS, 60])
    table = pd.DataFrame(
        {
            "Rows": runs.rows.map("{:,}".format),
            "Loss at 60 s": minute.map(number),
            "At 600 s": runs.loss.map(number),
            "Ratio": (runs.loss / minute).map("{:.3f}".format),
        }
    )
    table.loc["Geometric mean"] = ["", "", "", f"{stats.loss_ratio(runs.loss, minute):.3f}"]
    return table.reset_index(names="Every third of the core")


def optimism(jobs):
    for seconds in OUR_BUDGETS:
        ours = jobs[(jobs.framework == OURS) & (jobs.seconds == seconds)].set_index("task")
        estimated = ours.estimate.where(ours.metric != "auc", 1 - ours.estimate)
        ratios, mean = ours.loss / estimated, stats.loss_ratio(ours.loss, estimated)
        print(f"Test loss over estimated at {seconds} s: {mean:.3f}, median {ratios.median():.3f}")
        print(ratios.nlargest(3).round(3).to_string())


@chart
def loss_against_time(losses, seconds, image):
    """The runs that finished every one of these tables."""
    runs = losses.dropna(axis=1).columns
    change = pd.Series({run: stats.loss_ratio(losses[run], losses[YARDSTICK]) - 1 for run in runs})
    took = seconds.loc[losses.index, runs].mean()
    axes, peers = new_axes(3.4, 6.4), [run for run in runs if run[0] != OURS]
    axes.axhline(0, color=NEUTRAL, linewidth=1)
    axes.plot(took[OURS].sort_index(), change[OURS].sort_index(), "o-", color=ACCENT)
    axes.scatter(took[peers], change[peers], color=WARM, zorder=3)
    axes.set(xlabel="Seconds of fitting, mean over the tables", ylabel="Loss, beside AutoGluon_B at 60 s")
    axes.set_xlim(took.min() / 2, took.max() * 2.5)
    axes.margins(y=0.12)
    axes.yaxis.set_major_locator(MultipleLocator(0.05))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    log_x(axes)
    label_points(axes, [(f"{run[0]}, {run[1]:g} s", took[run], change[run]) for run in peers])
    for budget, point in pd.concat([took[OURS], change[OURS]], axis=1).iterrows():
        style = {"textcoords": "offset points", "ha": "center", "color": ACCENT, "size": 8}
        axes.annotate(f"{OURS}, {budget:g} s", point.tolist(), (0, -15), **style)
    axes.figure.savefig(HERE.parent / "docs/images" / image, dpi=150)
    return axes


if __name__ == "__main__":
    board = read_board("results.csv")
    jobs, slower = finished(board), finished(read_board("slower-processor.csv"))
    rivals, faster = compared(jobs), finished(read_board("faster-processor.csv"))
    losses = by_run(rivals, "loss")
    core = losses.dropna(subset=[LONG_PEER])
    for table in (
        against_peers(losses.join(by_run(faster.assign(framework=faster.framework + FASTER), "loss"))),
        tables_lost(jobs),
        costs(rivals),
        field(minute_on(board, core.index)),
        peers_stopping(board),
        long_budget(jobs),
        ten_minutes(jobs, slower),
    ):
        markdown(table)
    optimism(jobs)
    took = by_run(rivals, "training_duration")
    loss_against_time(losses, took, "loss-against-time.png")
    loss_against_time(core, took, "loss-against-time-core.png")
