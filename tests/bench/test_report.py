import re
from html.parser import HTMLParser

import pandas as pd
import pytest

from tabwright.bench.report import make_tables
from tabwright.bench.scoreboard import read_scoreboard
from tabwright.errors import DataError, SettingsError

TASKS = ("Ta", "Tb", "Tc")
HOSTILE = "=<script>$x^$</script>"


def rows(framework, constraint, results, seconds=10.0):
    """One fold of each task; a result of None is a failure, and a short list leaves tasks out."""
    return [
        {
            "framework": framework,
            "constraint": constraint,
            "task": task,
            "fold": 0,
            "type": "binary",
            "metric": "auc",
            "result": result,
            "training_duration": None if result is None else seconds,
            "predict_duration": seconds / 10,
            "info": "Boom" if result is None else None,
        }
        for task, result in zip(TASKS, results, strict=False)
    ]


BASE = [
    *rows("constantpredictor", "1m2c", [0.5, 0.5, 0.5], 0.1),
    *rows("RandomForest", "60s2c_gp3", [0.7, 0.7, 0.7], 5),
    *rows("A", "60s2c", [0.9, 0.8, None], 66),
    *rows("B", "60s2c", [0.8, 0.9, 0.6], 50),
]
LONGER = [
    *rows("RandomForest", "1h2c", [0.7, 0.7, 0.7]),
    *rows("A", "1h2c", [0.9, 0.9, 0.9]),
    *rows("B", "1h2c", [0.8, 0.8, 0.8]),
]


@pytest.fixture
def write(tmp_path):
    def to_file(results, name="results.csv"):
        pd.DataFrame(results).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return to_file


@pytest.fixture
def tables(write):
    return lambda results, **options: make_tables(read_scoreboard([write(results)], **options))


def mean_ranks(made):
    return made["ranks"].set_index("framework")["mean_rank"].to_dict()


def test_failures_get_the_constant_predictors_score(tables):
    made = tables(BASE)
    assert set(made["ranks"]["constraint"]) == {"60s2c"}
    assert mean_ranks(made) == pytest.approx(
        {"B": 5 / 3, "A": 6.5 / 3, "RandomForest": 7 / 3, "constantpredictor": 11.5 / 3}
    )
    assert made["failures"].to_numpy().tolist() == [["A", "60s2c", 1, "Boom"]]


def test_an_excluded_baseline_still_imputes_and_scales(tables):
    scores = tables(BASE, exclude=["ConstantPredictor", "randomforest"])["scores"]
    a = scores[scores["framework"] == "A"]
    assert set(scores["framework"]) == {"A", "B"}
    assert list(a["score"]) == [0.9, 0.8, 0.5]
    assert list(a["scaled"][:2]) == pytest.approx([1, 0.5])


def test_without_a_constant_predictor_failures_rank_last(tables):
    assert mean_ranks(tables(BASE[3:]))["A"] == 2


def test_tasks_that_were_never_run_are_not_failures_unless_asked(tables):
    results = [*BASE, *rows("C", "60s2c", [0.95])]
    assert mean_ranks(tables(results))["C"] == 1
    assert mean_ranks(tables(results, all_tasks=True))["C"] == pytest.approx((1 + 4.5 + 4) / 3)


def test_an_absent_fold_is_imputed(tables):
    second = [row | {"fold": 1} for row in BASE if row["framework"] != "B"]
    scores = tables(BASE + second)["scores"].set_index(["framework", "task"])
    assert scores.loc[("B", "ta"), "score"] == pytest.approx((0.8 + 0.5) / 2)


def test_pairs_count_failures_as_losses_but_not_in_ratios(tables):
    pair = tables(BASE)["pairs"].set_index(["framework", "other"]).loc[("A", "RandomForest")]
    assert list(pair[["wins", "ties", "losses", "finished"]]) == [2, 0, 1, 2]
    assert pair["loss_ratio"] == pytest.approx((1 / 3 * 2 / 3) ** 0.5)


def test_budgets_are_compared_on_what_they_share(tables, write):
    sizes = {"NumberOfFeatures": 6, "MajorityClassSize": 9, "MinorityClassSize": 1}
    write([sizes | {"name": "TA", "NumberOfInstances": 10}], "task_metadata.csv")
    made = tables(BASE + LONGER)
    changes = made["rank_changes"].set_index("framework")["change"]
    assert changes.to_dict() == pytest.approx({"A": 1, "B": -1 / 3, "RandomForest": -2 / 3})
    assert list(made["task_correlation"]["correlation"]) == pytest.approx([1, 0.5, -1])
    groups = made["group_correlation"].set_index("group")["mean"].to_dict()
    assert groups == pytest.approx(
        {"binary": 1 / 6, "up to 2,000 rows": 1, "up to 20 columns": 1, "imbalanced classes": 1}
    )
    assert made["budget_ranks"].query("framework == 'A'")["constraint"].iloc[0] == "1h2c"


@pytest.mark.parametrize(("stopping", "running"), [("C+stop", "C"), ("C", "C+nostop")])
def test_regret_whichever_is_the_default(tables, stopping, running):
    made = tables([*BASE, *rows(stopping, "60s2c", [0.8], 15), *rows(running, "60s2c", [0.9], 60)])
    (row,) = made["regret"].itertuples()
    assert (row.framework, row.regret, row.budget_saved) == ("C", pytest.approx(0.5), 0.75)


def test_overruns_fronts_and_optimism(tables):
    results = [row | {"estimate": 0.95} if row["framework"] == "A" else row for row in BASE]
    costs = tables(results)["costs"].set_index("framework")
    assert list(costs.loc["A", ["overrun_share", "longest_share"]]) == [1, 1.1]
    assert costs.loc["A", "optimism"] == pytest.approx((2 * 4) ** 0.5 - 1)
    assert list(costs.index[~costs["front_training"]]) == ["A"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.ids, self.links, self.text = [], [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids += [value for name, value in attributes if name == "id" and tag == "section"]
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text.append(data)


def test_the_page_is_complete_self_contained_and_keeps_names_as_text(bench, write, tmp_path):
    stopping = rows("A+stop", "60s2c", [0.8, 0.8, 0.8], 20) + rows(HOSTILE, "60s2c", [0.75, 0.75, None])
    bench("report", write(BASE + stopping), write(LONGER, "long.csv.gz"), "--out", tmp_path / "out")
    text = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    page = Page(text)
    assert page.ids == ["ranks", "scores", "pairs", "budgets", "stopping", "cost", "failures"]
    assert "script" not in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert f">{HOSTILE.replace('<', '&lt;').replace('>', '&gt;')}</text>" in text
    assert not re.search(r"\b(nan|inf|None)\b", " ".join(page.text))
    ranks = pd.read_csv(tmp_path / "out/ranks.csv")
    assert list(ranks.columns) == ["constraint", "framework", "mean_rank"]
    assert f"'{HOSTILE}" in set(ranks["framework"])


def test_a_framework_alone_in_its_budget_has_no_rank_or_front_there(bench, write, tmp_path):
    def headings(results):
        bench("report", write(results), "--out", tmp_path)
        text = (tmp_path / "report.html").read_text(encoding="utf-8")
        return text.count("<p>3 tasks."), text.count("Score against"), Page(text).ids

    alone = rows("C", "6s2c", [0.8, 0.8, 0.8])
    assert headings(BASE + alone) == headings(BASE)
    assert headings(alone) == (0, 0, ["cost"])


@pytest.mark.parametrize(
    "results", [rows("A", "test", [0.9]), rows("A", "9s1c", [0.9]) + rows("B", "9s1c", [None])]
)
def test_the_smallest_results_make_a_page(bench, write, tmp_path, results):
    bench("report", write(results), "--out", tmp_path)
    assert "need RandomForest or constantpredictor" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        ([{"a": 1}], [], "lacks the columns framework"),
        (rows("A", "1h8c", [None]), [], "No job has a score"),
        ([BASE[0] | {"result": "good"}], [], "could not convert string to float: 'good'"),
        ([BASE[0] | {"fold": None}], [], "needs a value"),
        ([*BASE, BASE[0] | {"framework": "C", "metric": "acc"}], [], "'ta' are not all in the same metric"),
        ([BASE[0], BASE[4]], [], "no task was run by every framework"),
        (BASE, ["--exclude", "RandomForrest"], "Did you mean 'RandomForest'"),
        (BASE[:3], ["--exclude", "constantpredictor"], "Every framework is excluded"),
        (BASE, ["--metadata", "absent.csv"], "No such file"),
    ],
)
def test_bad_results_are_explained(bench, write, tmp_path, results, options, message):
    with pytest.raises((DataError, SettingsError), match=message):
        bench("report", write(results), "--out", tmp_path / "out", *options)
