import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from tabwright.bench.frameworks import built_in_frameworks, find_frameworks
from tabwright.bench.jobs import Constraint, plan_jobs
from tabwright.bench.suites import find_tasks
from tabwright.bench.tasks import holdout_split
from tabwright.errors import DataError, SettingsError


@pytest.mark.parametrize("name", ["two", "three", "line"])
def test_the_split_is_scikit_learns(manifest, name):
    (task,) = find_tasks(str(manifest), [name])
    frame = task.load()
    stratify = None if task.type == "regression" else frame["y"]
    expected = train_test_split(frame, test_size=0.3, random_state=0, stratify=stratify)
    for ours, theirs in zip(holdout_split(frame, "y", task.type), expected, strict=True):
        pd.testing.assert_frame_equal(ours, theirs)
    assert set(holdout_split(frame, "y", task.type, fold=1)[1].index) != set(expected[1].index)


def test_a_class_of_one_row_still_splits():
    train, test = holdout_split(pd.DataFrame({"y": ["a"] * 5 + ["b"] * 4 + ["c"]}), "y", "multiclass")
    assert (len(train), len(test)) == (7, 3)


def test_a_csv_table_has_numbers_as_numbers_and_codes_as_written(tmp_path):
    (tmp_path / "t.csv").write_text("zip,size,y\n" + "01234,1.5,1\n09999,,2\n01234,3,4\n09999,4,\n" * 5)
    (tmp_path / "m.csv").write_text("name,target,task,path\nhomes,y,regression,t.csv\n")
    frame = find_tasks(str(tmp_path / "m.csv"))[0].load()
    assert len(frame) == 15
    assert set(frame["zip"]) == {"01234", "09999"}
    assert frame["size"].sum() == 22.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,target\ntwo,y\n", "lacks the columns task"),
        ("name,target,task\n", "lists no task"),
        ("name,target,task\ntwo,y,binary\nTwo,y,binary\n", "'Two' more than once"),
        ("name,target,task\ntwo,y,ranking\n", "not 'ranking'"),
        ("name,target,task\nfour,y,binary\n", "exactly one file four"),
        ("name,target,task\ntwo,color,binary\n", "Did you mean 'colour'"),
        ("name,target,task\ntwo,colour,regression\n", "cannot be regression"),
        ("name,target,task\nline,y,multiclass\n", "120 distinct values"),
    ],
)
def test_a_bad_manifest_is_explained(manifest, text, message):
    manifest.write_text(text)
    with pytest.raises(DataError, match=message):
        find_tasks(str(manifest))[0].load()


def test_the_built_in_suite_has_every_type():
    assert {task.type for task in find_tasks("builtin") if len(task.load())} == {
        "binary",
        "multiclass",
        "regression",
    }


def test_unknown_names_get_a_suggestion():
    with pytest.raises(SettingsError, match="Did you mean 'digits'"):
        find_tasks("builtin", ["digit"])
    with pytest.raises(SettingsError, match="Did you mean 'FLAML'"):
        find_frameworks("flamel")


def test_every_peer_is_pinned_and_named_once():
    frameworks = built_in_frameworks()
    assert len({framework.name.lower() for framework in frameworks}) == len(frameworks)
    assert all("==" in framework.requirements[0] for framework in frameworks if framework.requirements)
    assert find_frameworks("autogluon_hqil")[0].params["infer_limit"] == 0.0001


def test_labels_show_what_departs_from_the_defaults():
    frameworks = [find_frameworks(name)[0] for name in ("Tabwright", "FLAML", "RandomForest")]
    tasks, constraints = find_tasks("builtin", ["wine"]), [Constraint(30, 2)]
    labels = [job.label for job in plan_jobs(frameworks, tasks, constraints, stopping=[False, True])]
    assert labels == ["Tabwright+nostop", "Tabwright", "FLAML", "FLAML+stop", "RandomForest"]
    assert plan_jobs(frameworks, tasks, constraints, settings={"trials": 3})[0].label == "Tabwright[trials=3]"


@pytest.mark.parametrize(
    ("name", "canonical"),
    [("4h8c_gp3", "4h8c"), ("60min8c", "1h8c"), ("5m2c", "300s2c"), ("0.5s1c", "0.5s1c"), ("test", "None")],
)
def test_constraints_have_one_spelling(name, canonical):
    assert str(Constraint.parse(name)) == canonical
