"""An archive of several applications stores a run for each, and gates them all."""
import gzip
import random
from xml.etree import ElementTree

import pytest
from eventlog import MIB, Log, skewed
from program import unskew, wait_until
from test_containers import PARTS, tar, zipped
from traffic import begin_upload, stored_runs


def log(app_id, hot=2 * MIB, table="orders"):
    made = Log(app_id=app_id)
    made.events[-1]["App Name"] = table
    return made.join(skewed(hot), tables=(table, "users")).text()


def rolled(app_id, **options):
    lines = log(app_id, **options).splitlines(keepends=True)
    return {f"events/eventlog_v2_{app_id}/events_{number + 1}_{app_id}": b"".join(lines[start:start + 40])
            for number, start in enumerate(range(0, len(lines), 40))}


FILES = {"events/app-1": log("app-1"), "events/app-2.gz": gzip.compress(log("app-2", 900 * MIB, "clicks")),
         **rolled("app-3", hot=500 * MIB), **{f"events/{name}": part for name, part in PARTS.items()},
         "events/README.md": b"The build's logs"}


@pytest.mark.parametrize("seed, pack", enumerate([tar, zipped, lambda files: gzip.compress(tar(files), 1)]))
def test_each_is_the_run_that_analyze_finds_in_the_folder(server, tmp_path, seed, pack):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    expected = unskew("analyze", "events", "--format", "json", cwd=tmp_path).json
    archive = pack(dict(random.Random(seed).sample(sorted(FILES.items()), len(FILES))))
    assert server.post("/v1/runs", archive, label="branch:main", expect=201).json == expected
    assert [report["run"]["was_known"] for report in server.post("/v1/runs", archive, expect=200).json["reports"]] \
        == [True] * 4
    assert [(run["complete"], run["labels"]) for run in stored_runs(server)] == [(True, {"branch": "main"})] * 4


def test_one_breach_fails_the_upload_and_all_are_stored(server):
    archive = tar({"app-1": log("app-1"), "app-2": log("app-2", 900 * MIB)})
    reply = server.post("/v1/runs", archive, fail_on="low", expect=409).json
    assert reply["status"] == "failed" and len(stored_runs(server)) == 2
    assert {report["path"]: report["status"] for report in reply["reports"]} == {"app-1": "passed", "app-2": "failed"}
    suites = ElementTree.fromstring(server.post("/v1/runs", archive, format="junit", expect=200).text)
    assert len(suites) == 2 and len(suites.findall(".//failure")) == 1
    assert "orders" in server.post("/v1/runs", archive, fail_on="low", format="markdown", expect=409).text


@pytest.mark.parametrize("bad", [b"\0\1\2" * 99, b"", log("app-8") + log("app-9")], ids=["binary", "empty", "joined"])
@pytest.mark.parametrize("name", ["app-0", "app-5"])
def test_a_bad_log_is_named_stops_no_other_and_cannot_pass(server, name, bad):
    archive = tar(dict(sorted({name: bad, "app-1": log("app-1")}.items())))
    reply = server.post("/v1/runs", archive, expect=201).json
    assert [entry["path"] for entry in reply["errors"] + reply["reports"]] == [name, "app-1"]
    assert server.post("/v1/runs", archive, fail_on="low", expect=409).json["status"] == "inconclusive"


def test_one_log_with_its_neighbours_is_one_report(server):
    archive = tar({"app-1.inprogress": b"", "app-1": log("app-1"), "notes": b"nightly"})
    assert server.post("/v1/runs", archive, expect=201).json["run"]["app_id"] == "app-1"


def test_nothing_readable_is_a_refusal(server):
    twice = log("app-8") + log("app-9")
    assert "none of the 2 logs" in server.post("/v1/runs", tar({"a": twice, "b": twice}), expect=422).detail


def test_a_dropped_upload_stores_none_of_them(server):
    archive = tar(FILES)
    begin_upload(server, archive[:-20_000], len(archive)).close()
    wait_until(lambda: server.events("request"))
    assert stored_runs(server) == []
