"""OpenML's real client, against a server on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from tabwright.bench.results import read_results
from tabwright.bench.suites import find_tasks
from tabwright.errors import DataError, SettingsError

ROWS = range(20)
TABLE = "@relation toy\n@attribute size numeric\n@attribute kind {a,b}\n@data\n" + "".join(
    f"{row},{'ab'[row // 10]}\n" for row in ROWS
)
SPLITS = (
    "@relation splits\n@attribute type {TRAIN,TEST}\n"
    + "".join(f"@attribute {name} numeric\n" for name in ("rowid", "repeat", "fold"))
    + "@data\n"
    + "".join(f"{'TEST' if row % 2 == fold else 'TRAIN'},{row},0,{fold}\n" for fold in (0, 1) for row in ROWS)
)


def xml(tag, content=(), **fields):
    inner = "".join(content) + "".join(xml(name, str(value)) for name, value in fields.items())
    return f"<oml:{tag}>{inner}</oml:{tag.split()[0]}>"


def task(base, number, type_id, target):
    procedure = [xml('parameter name="number_repeats"', "1"), xml('parameter name="number_folds"', "2")]
    inputs = [
        xml('input name="source_data"', xml("data_set", data_set_id=7, target_feature=target)),
        xml(
            'input name="estimation_procedure"',
            xml(
                "estimation_procedure",
                procedure,
                id=1,
                type="crossvalidation",
                data_splits_url=f"{base}/splits",
            ),
        ),
    ]
    return xml("task", inputs, task_id=number, task_type_id=type_id, task_type="Supervised")


def pages(base):
    about = {
        "name": "toy",
        "description": "Toy",
        "status": "active",
        "creation_date": "2020-01-01",
        "creator": 1,
    }
    members = xml("tasks", [xml("task_id", "1"), xml("task_id", "2")])
    flags = {"is_target": "false", "is_ignore": "false", "is_row_identifier": "false"}
    labels = [xml("nominal_value", "a"), xml("nominal_value", "b")]
    features = [
        xml("feature", index=0, name="size", data_type="numeric", **flags),
        xml("feature", labels, index=1, name="kind", data_type="nominal", **flags),
    ]
    file = {"format": "ARFF", "url": f"{base}/toy", "md5_checksum": hashlib.md5(TABLE.encode()).hexdigest()}
    return {
        "/api/v1/xml/study/271": xml("study", members, id=271, main_entity_type="task", **about),
        "/api/v1/xml/task/1": task(base, 1, 1, "kind"),
        "/api/v1/xml/task/2": task(base, 2, 2, "size"),
        "/api/v1/xml/data/7": xml("data_set_description", id=7, version=1, **file, **about),
        "/api/v1/xml/data/features/7": xml("data_features", features),
        "/toy": TABLE,
        "/splits": SPLITS,
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = pages(f"http://127.0.0.1:{self.server.server_port}").get(self.path.split("?")[0])
        self.send_response(200 if page else 412)
        self.end_headers()
        self.wfile.write((page or xml("error", code=151, message="Unknown task")).encode())


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CONFIG_HOME", "OPENML_CACHE_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    config = pytest.importorskip("openml").config
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        monkeypatch.setattr(config, "server", f"http://127.0.0.1:{http.server_port}/api/v1/xml")
        monkeypatch.setattr(config, "connection_n_retries", 1)
        config.set_root_cache_directory(tmp_path)
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield
        http.shutdown()


def test_a_suite_gives_its_tasks_and_their_official_folds():
    tasks = find_tasks("openml/s/271")
    assert [(task.name, task.type) for task in tasks] == [("toy-1", "binary"), ("toy-2", "regression")]
    train, test = tasks[1].split(tasks[1].load(), "size", "regression", 1)
    assert (list(train["size"]), list(test["size"])) == ([*ROWS[::2]], [*ROWS[1::2]])


def test_a_run_uses_no_more_folds_than_the_task_has(bench, tmp_path):
    bench(
        "run",
        "openml/t/1",
        "-f",
        "constantpredictor",
        "--folds",
        10,
        "--cores",
        1,
        "--out",
        tmp_path / "r.csv",
    )
    results = read_results(tmp_path / "r.csv")
    assert results[["id", "task", "fold", "result"]].to_numpy().tolist() == [
        ["openml.org/t/1", "toy", fold, 0.5] for fold in (0, 1)
    ]
    assert list(pd.read_parquet(next(tmp_path.rglob("toy-0/predictions.parquet"))).index) == [*ROWS[::2]]


def test_bad_sources_are_explained():
    with pytest.raises(DataError, match=r"Cannot fetch openml/t/9.*Unknown task"):
        find_tasks("openml/t/9")
    with pytest.raises(SettingsError, match="openml/t/TASK or openml/s/SUITE"):
        find_tasks("openml/d/9")
