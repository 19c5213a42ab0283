"""The job file, the gate, and runs like an earlier one."""

import numpy as np
import pandas as pd
import pytest
from tables import mixed, quick

import tabwright
from tabwright.errors import DataError, ModelFileError, SettingsError

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def job(tmp_path):
    """Writes a job into a folder that is not the current one."""
    (tmp_path / "project").mkdir()
    mixed().to_csv(tmp_path / "project" / "rows.csv", index=False)

    def write(*lines):
        common = ['data = "rows.csv"', 'target = "y"', "trials = 1", 'out = "run"', "overwrite = true"]
        (tmp_path / "project" / "job.toml").write_text("\n".join([*common, "report = false", *lines]))
        return "project/job.toml"

    return write


def test_a_job_runs_beside_its_file_and_flags_come_first(cli, job):
    done = cli(
        "fit", "--config", job("test_share = 0.25", "random_state = 1", "[types]", 'visits = "category"')
    )
    run = tabwright.open_run("project/run")
    assert done.exit_code == 0 and run.record.test.rows == 100
    assert "visits" in [column.name for column in run.model.schema.of_kind("category")]
    assert (
        cli("fit", "--config", job("verbose = false", "random_state = 1"), "--random-state", 2).output == ""
    )
    assert tabwright.open_run("project/run").record.settings["random_state"] == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("flor = 0.8", "unknown key 'flor'. Did you mean 'floor'"),
        ("time = 5", "Did you mean 'time_budget'"),
        ("[gate]\nfloor = 0.8", "unknown key 'gate'"),
        ('floor = "high"', "floor must be a number"),
        ("champion = 3", "champion must be text"),
        ("floor = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(cli, job, line, message):
    with pytest.raises(SettingsError, match=message):
        cli("fit", "--config", job(line))


def test_fit_needs_data_and_a_target_from_somewhere(cli):
    with pytest.raises(SettingsError, match="Name the table"):
        cli("fit", "--target", "y")
    with pytest.raises(SettingsError, match="--target"):
        cli("fit", "rows.csv")


@pytest.mark.parametrize(
    ("metric", "floor", "status"),
    [("auc", 0.8, 0), ("auc", 0.9999, 3), ("log_loss", 0.9, 0), ("log_loss", 0.01, 3)],
)
def test_the_floor_has_its_own_status_and_the_run_is_kept(cli, job, metric, floor, status):
    done = cli("fit", "--config", job(f'metric = "{metric}"', f"floor = {floor}"))
    run = tabwright.open_run("project/run")
    assert (done.exit_code, run.passed, run.record.test.rows) == (status, not status, 80)
    assert f"{'misses' if status else 'meets'} the floor of {floor}" in done.stdout


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_worse_model_fails_against_the_champion_and_noise_does_not(tmp_path, task):
    table = mixed(task, rows=600)
    quick(table, test_share=0.2, out=tmp_path, report=False)
    assert quick(table, champion=tmp_path / "model.tabwright", random_state=1).passed
    with pytest.warns(tabwright.TabwrightWarning, match="gate failed.*120 rows that neither trained on"):
        worse = quick(table, champion=tmp_path, ignore=["age", "income"])
    assert not worse.passed
    assert quick(table, champion=worse).passed


@pytest.mark.parametrize("settings", [{}, {"group": "customer"}, {"time_column": "day"}])
def test_the_comparison_uses_no_row_that_either_trained_on(settings):
    table = mixed("regression", rows=900).assign(customer=np.arange(900) * 7 % 300, day=np.arange(900))
    table["customer"] += 300 * (table.day >= 750)
    settings = settings | {"ignore": ["customer"] if "group" not in settings else []}
    champion = quick(table[:600], test_share=0.2, **settings)
    grown = table.sample(frac=1, random_state=0, ignore_index=True)
    challenger = quick(grown, champion=champion, random_state=5, **settings)

    if "time_column" in settings:  # the oldest rows are trained on too, though never predicted
        seen = grown.day <= max(champion.oof.index.max(), grown.day[challenger.oof.index].max())
    else:
        key = settings.get("group", "day")
        seen = grown[key].isin([*table[key][champion.oof.index], *grown[key][challenger.oof.index]])
    fair = grown[~seen]
    theirs = np.sqrt(np.mean((champion.model.predict(fair) - fair.y) ** 2))
    assert len(fair) > 150
    assert f"champion's {theirs:#.4g}, on {len(fair)} rows" in challenger.record.gate[0].finding


@pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning")
def test_equal_rows_are_counted_and_not_all_taken_for_seen():
    table = mixed()[["colour", "y"]]
    assert "on 80 rows" in quick(table, champion=quick(table, test_share=0.2)).record.gate[0].finding


def test_what_cannot_be_judged_is_refused(tmp_path):
    trained_on_all = quick(mixed())
    with pytest.raises(DataError, match=r"Only 0 held-back rows.*400 of these 400"):
        quick(mixed(), champion=trained_on_all)
    with pytest.raises(SettingsError, match=r"champion predicts 'y' \(no, yes\).*\(a number\)"):
        quick(mixed("regression"), champion=trained_on_all)
    trained_on_all.model.save(tmp_path / "alone.tabwright")
    with pytest.raises(SettingsError, match="would replace its champion"):
        quick(mixed(), champion=tmp_path, out=tmp_path, overwrite=True)
    with pytest.raises(ModelFileError, match=r"rows\.parquet"):
        quick(mixed(seed=1), champion=tmp_path / "alone.tabwright")


def blend_of(run):
    candidates = {trial.number: trial.candidate for trial in run.record.trials}
    return {candidates[part.trial].key: pytest.approx(part.weight) for part in run.model.blend.parts}


def test_like_fits_the_same_blend_on_new_rows_and_nothing_else(cli):
    settings = {"learners": ["boosting", "linear"], "metric": "mae", "ignore": ["visits"], "blend": "vote"}
    earlier = quick(mixed("regression", rows=200), trials=6, out="earlier", report=False, **settings)
    new = mixed("regression", rows=200, seed=1)
    new.assign(y=-new.y).to_csv("new.csv", index=False)
    assert cli("fit", "new.csv", "--like", "earlier", "--out", "later", "--no-report").exit_code == 0
    later = tabwright.open_run("later")
    assert blend_of(later) == blend_of(earlier) and 1 < len(later.record.trials) == len(blend_of(earlier)) < 6
    assert later.record.metric == "MAE" and later.model.schema.of_kind("ignored")[0].name == "visits"
    assert np.corrcoef(later.model.predict(pd.read_csv("new.csv")), -new.y)[0, 1] > 0.9
    assert blend_of(tabwright.fit(new, like=later, cores=1)) == blend_of(earlier)
    with pytest.raises(SettingsError, match="no search, so it takes no trials"):
        tabwright.fit(new, like=earlier, trials=3)
