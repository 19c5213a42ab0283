"""`openml:ID` with OpenML's real client, against a server on loopback."""

import pandas as pd
import pytest
from loopback import Reply
from openml_server import KEY, TABLE, openml_server

from tabwright.data import read_table
from tabwright.errors import DataError, SettingsError

DESCRIPTION = "/api/v1/xml/data/7"


@pytest.fixture
def server(tmp_path, monkeypatch, impatient):
    with openml_server(tmp_path, monkeypatch) as served:
        yield served


def read(name="openml:7"):
    table = read_table(name)
    return table.select(table.names)


def test_a_dataset_is_fetched_once_and_keeps_its_categories(server):
    frame = read()
    assert frame["size"].tolist() == [*range(20)] and frame["kind"].dtype == "category"
    server.calls.clear()
    assert read().equals(frame) and not server.calls


def test_parquet_is_preferred_and_marked_columns_are_dropped(server):
    extra = f"<oml:parquet_url>{server.address}/toy.pq</oml:parquet_url>"
    extra += "<oml:row_id_attribute>n</oml:row_id_attribute>"
    server.pages[DESCRIPTION] = server.pages[DESCRIPTION].replace("<oml:format>", extra + "<oml:format>")
    server.pages["/toy.pq"] = pd.DataFrame({"n": [1, 2], "size": [5.0, 6.0], "kind": ["a", "b"]}).to_parquet()
    assert read().to_dict("list") == {"size": [5, 6], "kind": ["a", "b"]} and "/toy" not in server.calls


def test_a_cut_download_and_a_429_are_retried(server):
    server.faults["/toy"] = [Reply(TABLE, cut=True), Reply(status=429)]
    assert len(read()) == 20 and server.calls.count("/toy") == 3


@pytest.mark.parametrize(
    ("path", "replies", "message"),
    [
        (DESCRIPTION, [Reply(f"Bad key {KEY}", 401)], "401"),
        (DESCRIPTION, [Reply(status=429)], "429"),
        (DESCRIPTION, [None], "no answer"),
        ("/toy", [Reply(status=404)], "404"),
        ("/toy", [Reply(TABLE, cut=True)] * 4, "cut short"),
        ("/toy", [Reply(TABLE + "20,b\n")], "checksum"),
    ],
)
def test_a_failure_is_explained_without_the_key_and_caches_nothing(
    server, monkeypatch, path, replies, message
):
    server.faults[path] = [*replies]
    with monkeypatch.context() as patch, pytest.raises(DataError, match=f"openml:7.*{message}") as raised:
        patch.setattr("tabwright.data.hubs.transfer.TIMEOUT_SECONDS", 30 if replies[0] else 0.1)
        read()
    assert KEY not in str(raised.value)
    assert len(read()) == 20


def test_unknown_and_malformed_numbers(server):
    with pytest.raises(DataError, match=r"openml:9.*Unknown"):
        read("openml:9")
    with pytest.raises(SettingsError, match="openml:61"):
        read("openml:iris")
