import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from tables import mixed, quick

import tabwright
from tabwright.errors import ModelFileError
from tabwright.model import archive


@pytest.fixture(scope="module")
def model():
    return quick(mixed()).model


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.tabwright")
    return tmp_path / "model.tabwright"


def test_the_file_is_json_and_raw_arrays(saved):
    with zipfile.ZipFile(saved) as file:
        assert json.loads(file.read("index.json"))["format"] == archive.FORMAT
        assert all(name == "index.json" or name.startswith("arrays/") for name in file.namelist())


def test_a_new_process_predicts_the_same_without_a_training_library(whole_run, tmp_path):
    run, table, folder = whole_run
    table.to_parquet(tmp_path / "rows.parquet")
    (tmp_path / "moved").write_bytes((folder / "model.tabwright").read_bytes())
    program = (
        "import sys, tabwright;"
        "tabwright.load('moved').predict_frame('rows.parquet').to_parquet('out.parquet');"
        "print(*{'lightgbm', 'jax', 'sklearn', 'optax'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == ""
    assert run.model.predict_frame(table).equals(pd.read_parquet(tmp_path / "out.parquet"))


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_file_is_refused_or_unharmed(saved, model, seed):
    rng, data = np.random.default_rng(seed), bytearray(saved.read_bytes())
    at = int(rng.integers(len(data)))
    data[at] ^= 0xFF
    saved.write_bytes(data[:at] if seed % 3 == 0 else data)
    try:
        loaded = tabwright.load(saved)
    except ModelFileError as error:
        assert str(saved) in str(error)
    else:
        assert (loaded.predict_proba(mixed()) == model.predict_proba(mixed())).all()


def test_a_missing_file_and_a_file_of_another_kind_are_named(tmp_path):
    with pytest.raises(ModelFileError, match="No such file"):
        tabwright.load(tmp_path / "absent")
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    with pytest.raises(ModelFileError, match="not a Tabwright file"):
        tabwright.load(tmp_path / "table.csv")


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT", archive.FORMAT + 1)
        model.save(tmp_path / "new")
    with pytest.raises(ModelFileError, match="upgrade Tabwright"):
        tabwright.load(tmp_path / "new")


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ModelFileError, match="the limit is"):
        tabwright.load(saved)


@pytest.mark.parametrize(
    ("field", "spoil"),
    [
        ("feature", lambda array: array + 1000),
        ("feature", lambda array: array - 1000),
        ("left", np.zeros_like),
        ("right", lambda array: array - 1000),
        ("subset", lambda array: array + 1000),
        ("starts", lambda array: array[::-1].copy()),
        ("output", lambda array: array + 1),
        ("values", lambda array: array[:-1]),
        ("high", lambda array: array.astype(np.float64)),
    ],
)
def test_indices_and_shapes_are_checked_on_loading(model, tmp_path, field, spoil):
    (part,) = model.blend.parts
    (forest,) = part.members[0].forms
    member = replace(part.members[0], forms=(replace(forest, **{field: spoil(getattr(forest, field))}),))
    replace(model, blend=replace(model.blend, parts=(replace(part, members=(member,)),))).save(
        tmp_path / "bad"
    )
    with pytest.raises(ModelFileError, match=r"damaged.*should"):
        tabwright.load(tmp_path / "bad")


def test_a_failed_save_leaves_the_earlier_file_whole(saved, model, monkeypatch):
    before = saved.read_bytes()

    def full(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(tabwright.TabwrightError, match="No space left"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_one_model_serves_many_threads(whole_run):
    run, table, folder = whole_run
    batches = [
        table.sample(size, replace=True, random_state=size) for size in (1, 30, 6000, 3, 500, 7000) * 2
    ]
    with ThreadPoolExecutor(6) as threads:
        results = list(threads.map(tabwright.load(folder).predict_frame, batches))
    for result, batch in zip(results, batches, strict=True):
        pd.testing.assert_frame_equal(result, run.model.predict_frame(batch), rtol=1e-5, atol=1e-6)
