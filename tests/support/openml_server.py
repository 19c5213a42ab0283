"""A small OpenML on loopback: one dataset, two tasks on it, and a suite of them."""

import hashlib
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from loopback import Reply, serving

KEY = "0123456789abcdef0123456789abcdef"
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


@contextmanager
def openml_server(home, monkeypatch):
    """Points the real client at it. Yields its `pages`, the `calls` made, and the `faults` to give first."""
    for variable in ("HOME", "XDG_CONFIG_HOME", "OPENML_CACHE_DIR"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    config = pytest.importorskip("openml").config
    served = SimpleNamespace(calls=[], faults={})

    def answer(request):
        served.calls.append(path := request.path.split("?")[0])
        if served.faults.get(path):
            return served.faults[path].pop(0)
        unknown = Reply(xml("error", code=151, message="Unknown task"), 412)
        return Reply(served.pages[path]) if path in served.pages else unknown

    with serving(answer) as address:
        served.address, served.pages = address, pages(address)
        monkeypatch.setattr(config, "server", f"{address}/api/v1/xml")
        monkeypatch.setattr(config, "connection_n_retries", 1)
        monkeypatch.setattr(config, "apikey", KEY)
        config.set_root_cache_directory(home)
        yield served
