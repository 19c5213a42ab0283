"""Kaggle's real client, against a server on loopback."""

import base64
import io
import json
import traceback
import zipfile

import pandas as pd
import pytest
from loopback import Reply, serving
from tables import mixed

import tabwright
from tabwright.data import read_table
from tabwright.errors import DataError, SettingsError, TabwrightError

kaggle_env = pytest.importorskip("kagglesdk.kaggle_env")

TOKEN, SIGNATURE = "dummy-token-123", "dummy-signature-456"
JSON = {"Content-Type": "application/json"}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Kaggle:
    def __init__(self):
        self.files, self.version = {"churn.csv": "a,b\n1,2\n", "README.md": "Hello"}, 1
        self.faults = {}  # by method, the replies to give first
        self.calls, self.authorization = [], None

    def __call__(self, request):
        method, asked = request.path.split("?")[0].rsplit("/", 1)[1], json.loads(request.body or "{}")
        self.calls.append(method)
        self.authorization = request.headers["Authorization"]
        return self.faults[method].pop(0) if self.faults.get(method) else getattr(self, method)(asked)

    def GetDataset(self, asked):
        found = (asked["ownerSlug"], asked["datasetSlug"]) == ("acme", "churn")
        return Reply(json.dumps({"currentVersionNumber": self.version}), 200 if found else 404, JSON)

    def DownloadDataset(self, asked):
        assert asked["datasetVersionNumber"] == self.version
        self.file = asked.get("fileName")
        if self.file and self.file not in self.files:
            return Reply(status=404)
        return Reply(status=302, headers={"Location": f"/storage/Bytes?signature={SIGNATURE}"})

    def Bytes(self, _):
        if self.file and "/" in self.file:  # a single file comes zipped under its bare name, or as it is
            return Reply(zipped({self.file.split("/")[-1]: self.files[self.file]}))
        return Reply(self.files[self.file] if self.file else zipped(self.files))

    def ListDatasets(self, asked):
        every = [
            {"ref": f"acme/set-{n}", "title": f"[red]\x1b[2JSet {n}", "totalBytes": n * 10**5}
            for n in range(50)
        ]
        found = [
            d
            for d in every
            if asked["search"] == "credit risk" and d["totalBytes"] <= asked.get("maxSize", 1e9)
        ]
        start = int(asked.get("pageToken", 0))
        token = str(start + 20) if start + 20 < len(found) else ""
        return Reply(
            json.dumps({"datasets": found[start : start + 20], "nextPageToken": token}), headers=JSON
        )


@pytest.fixture
def kaggle(monkeypatch, impatient):
    monkeypatch.setenv("KAGGLE_API_TOKEN", TOKEN)
    with serving(service := Kaggle()) as address:
        monkeypatch.setitem(kaggle_env._env_to_endpoint, kaggle_env.KaggleEnv.TEST, address)
        yield service


def names(source="kaggle:acme/churn"):
    return read_table(source).names


@pytest.mark.usefixtures("inline")
def test_a_name_works_as_a_path_and_no_credential_is_kept(kaggle, cli, tmp_path):
    kaggle.files["churn.csv"] = mixed().to_csv(index=False)
    fitted = cli("fit", "kaggle:acme/churn", "--target", "y", "--trials", 1)
    assert kaggle.authorization == f"Bearer {TOKEN}"
    assert tabwright.open_run("runs/churn").record.data == "kaggle:acme/churn"
    assert len(cli("predict", "runs/churn", "kaggle:acme/churn").stdout.splitlines()) == 401
    assert kaggle.calls.count("Bytes") == 1
    kept = [fitted.output.encode(), zipfile.ZipFile("runs/churn/model.tabwright").read("index.json")]
    kept += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(secret.encode() in content for secret in (TOKEN, SIGNATURE) for content in kept)


def test_a_user_name_and_key_sign_in_too(kaggle, monkeypatch):
    monkeypatch.setenv("KAGGLE_API_TOKEN", "")
    monkeypatch.setenv("KAGGLE_USERNAME", "me")
    monkeypatch.setenv("KAGGLE_KEY", "dummy")
    names()
    assert kaggle.authorization == "Basic " + base64.b64encode(b"me:dummy").decode()


def test_a_token_that_cannot_be_sent_is_not_quoted(kaggle, monkeypatch):
    monkeypatch.setenv("KAGGLE_API_TOKEN", TOKEN + "\n")
    with pytest.raises(DataError, match="line break") as raised:
        names()
    assert TOKEN not in "".join(traceback.format_exception(raised.value))


def test_a_new_version_is_fetched_and_the_cache_serves_when_kaggle_is_down(kaggle):
    assert names() == ("a", "b")
    kaggle.files, kaggle.version = {"churn.csv": "c,d\n1,2\n"}, 2
    assert names() == ("c", "d")
    kaggle.faults["GetDataset"] = [Reply(status=503)] * 4
    with pytest.warns(tabwright.TabwrightWarning, match="503.*Version 2 from the cache"):
        assert names() == ("c", "d")


def test_of_several_tables_one_must_be_named(kaggle):
    kaggle.files["more/test.csv"] = "c,d\n1,2\n"
    with pytest.raises(DataError, match=r"2 files: .*churn\.csv.*more/test\.csv.*Name one"):
        names()
    with pytest.raises(DataError, match=r"Did you mean 'more/test\.csv'"):
        names("kaggle:acme/churn/more/tset.csv")
    assert names("kaggle:acme/churn/more/test.csv") == ("c", "d")
    assert kaggle.calls.count("Bytes") == 1


def test_a_named_file_is_fetched_alone_whether_zipped_plain_or_a_workbook(kaggle):
    pd.DataFrame({"e": [1], "f": [2]}).to_excel(workbook := io.BytesIO(), index=False)
    kaggle.files |= {"more/test.csv": "c,d\n1,2\n", "book.xlsx": workbook.getvalue()}
    found = [names(f"kaggle:acme/churn/{file}") for file in ("churn.csv", "more/test.csv", "book.xlsx")]
    assert found == [("a", "b"), ("c", "d"), ("e", "f")]


@pytest.mark.parametrize(
    "entry", ["../outside.csv", "a/../../outside.csv", "..\\outside.csv", "{}/outside.csv"]
)
def test_an_entry_that_points_outside_its_folder_is_refused(kaggle, tmp_path, entry):
    kaggle.files = {entry.format(tmp_path): "a,b\n1,2\n"}
    with pytest.raises(DataError, match="points outside its folder"):
        names()
    assert not list(tmp_path.rglob("*outside*"))


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=401), "did not accept the credentials.*KAGGLE_API_TOKEN"),
        (Reply('{"code": 401, "message": "No"}', headers=JSON), "did not accept the credentials"),
        (Reply(status=404), "no such dataset"),
        (Reply("<html>Sign in to the network</html>"), "malformed"),
    ],
)
def test_a_refusal_is_explained_and_not_retried(kaggle, reply, message):
    kaggle.faults["GetDataset"] = [reply]
    with pytest.raises(DataError, match=message):
        names()
    assert kaggle.calls == ["GetDataset"]


def test_429_waits_as_asked_within_bounds(kaggle, impatient):
    kaggle.faults["DownloadDataset"] = [
        Reply(status=429, headers={"Retry-After": wait}) for wait in ("7", "9999")
    ]
    assert names() == ("a", "b") and impatient == [7, 30]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=429), "fewer requests"),
        (Reply(zipped({"a.csv": "a"}), cut=True), "cut short"),
        (None, "silent"),
    ],
)
def test_retries_are_bounded_and_leave_nothing_in_the_cache(kaggle, tmp_path, monkeypatch, reply, cause):
    kaggle.faults["Bytes"] = [reply] * 5
    with monkeypatch.context() as patch, pytest.raises(DataError, match=f"{cause}.*4 times") as raised:
        patch.setattr("tabwright.data.hubs.transfer.TIMEOUT_SECONDS", 30 if reply else 0.3)
        names()
    assert SIGNATURE not in str(raised.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    kaggle.faults["Bytes"] = [reply] if reply else []
    assert names() == ("a", "b")


def test_a_damaged_archive_is_not_kept(kaggle):
    kaggle.faults["Bytes"] = [Reply(zipped(kaggle.files).replace(b"1,2", b"1,3"))]
    with pytest.raises(DataError, match="damaged"):
        names()
    assert names() == ("a", "b")


def test_a_terminal_shows_progress(kaggle, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    names()
    assert "kaggle:acme/churn" in (shown := capsys.readouterr().err) and "bytes" in shown


def test_search_pages_through_what_is_small_enough(kaggle, cli):
    shown = cli("datasets", "search", "credit", "risk", "--max-size", "4.4MB", "--limit", 100).stdout
    assert (
        shown.count("kaggle:acme/set-") == 45 and "4.4 MB" in shown and kaggle.calls == ["ListDatasets"] * 3
    )
    assert "[red]" in shown and "\x1b" not in shown
    assert cli("datasets", "search", "credit risk", "--limit", 3).stdout.count("kaggle:") == 3
    assert "no dataset that matches" in cli("datasets", "search", "unicorns").stdout
    with pytest.raises(SettingsError, match="such as 500kB"):
        cli("datasets", "search", "credit", "--max-size", "big")


@pytest.mark.parametrize("name", ["kaggle:acme", "kaggle:../churn", "kaggle:acme/.."])
def test_a_malformed_name_asks_nobody(kaggle, name):
    with pytest.raises(SettingsError, match="kaggle:owner/dataset"):
        names(name)
    assert not kaggle.calls


@pytest.mark.parametrize(
    ("extra", "data", "settings"),
    [
        ("kaggle", "kaggle:acme/churn", {}),
        ("openml", "openml:7", {}),
        ("mlflow", None, {"track": True}),
        ("dask", None, {"cluster": "inproc://none"}),
    ],
)
@pytest.mark.usefixtures("inline")
def test_a_missing_extra_names_its_install_command(monkeypatch, extra, data, settings):
    monkeypatch.setattr("tabwright.common.extras.find_spec", lambda module: None)
    with pytest.raises(TabwrightError, match=rf"pip install 'tabwright\[{extra}\]'"):
        tabwright.fit(data or mixed(), "y", **settings)
