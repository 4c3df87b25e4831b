"""What release 0.1 stored and saved goes on as the same findings. The fixtures were made by that release."""
import gzip
import json
import subprocess

import pytest
from program import FIXTURES, Server, unskew

DATABASES, QUERIES = FIXTURES / "databases", FIXTURES / "cases" / "queries"
SAVED = json.loads(gzip.decompress((DATABASES / "queries_reports_0.1.json.gz").read_bytes()))
DAY_MS = 86_400_000


def days_later(case, days=1):
    lines = subprocess.run(["zstd", "-dc", QUERIES / f"{case}.zstd"], capture_output=True,
                           check=True).stdout.splitlines()
    for place, line in enumerate(lines):
        if b'"SparkListenerApplicationStart"' in line:
            event = json.loads(line)
            lines[place] = json.dumps({**event, "Timestamp": event["Timestamp"] + days * DAY_MS}).encode()
    return b"\n".join(lines) + b"\n"


@pytest.fixture
def upgraded(tmp_path):
    server = Server(tmp_path)
    server.database.write_bytes(gzip.decompress((DATABASES / "queries_version_1.db.gz").read_bytes()))
    with server:
        yield server


def tracks(server, job):
    return server.get(f"/v1/jobs/{job}/history").json["findings"]


@pytest.mark.parametrize("case", SAVED)
def test_a_history_goes_on(case, upgraded):
    old = upgraded.get(f"/v1/jobs/{case}/advice").json
    assert {finding["id"] for finding in old["findings"]} >= {finding["id"] for finding in SAVED[case]["findings"]}
    new = upgraded.post("/v1/runs", days_later(case), job=case).json
    followed = tracks(upgraded, case)
    assert sorted(track["id"] for track in followed) == sorted(finding["id"] for finding in new["findings"])
    assert all(len(track["points"]) == 2 and track["trend"] in ("steady", "better") for track in followed), followed
    run = f"/v1/runs/{new['run']['id']}"
    assert upgraded.get(f"{run}/gate", baseline="previous").json["status"] == "passed"
    assert not {change["trend"]
                for change in upgraded.get(f"{run}/compare").json["findings"]} & {"new", "fixed", "absent"}


def test_a_cure_after_the_upgrade_fixes_the_old_findings(upgraded):
    for day, case in enumerate(["dbt_project", "dbt_project_salted"], 1):
        upgraded.post("/v1/runs", days_later(case, day), job="dbt_project")
    trends = [[point["trend"] for point in track["points"]] for track in tracks(upgraded, "dbt_project")]
    assert trends == [["new", "steady", "fixed"]] * 2


def test_an_old_finding_is_found_where_it_now_runs_evenly(upgraded):
    upgraded.post("/v1/runs", days_later("dbt_project_salted"), job="dbt_project")
    assert [track["trend"] for track in tracks(upgraded, "dbt_project") if "campaign_id" in track["title"]] == ["fixed"]


@pytest.mark.parametrize("case", SAVED)
def test_a_saved_baseline_still_passes(case, tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(SAVED[case]))
    unskew("analyze", "--baseline", saved, QUERIES / f"{case}.zstd", expect=0)


def test_a_stored_plan_keeps_its_finding_and_its_counts(upgraded):
    plan = upgraded.get("/v1/plans/campaigns").json
    upgraded.post("/v1/runs", days_later("one_model"), job="one_model")
    assert [listed["name"] for listed in upgraded.get("/v1/jobs/one_model/advice").json["plans"]] == ["campaigns"]
    table = plan["hot_key_tables"]["left"]
    assert table in upgraded.get(f"/v1/findings/{plan['finding']}/probe", job="one_model").text
    upgraded.post(f"/v1/hot-keys/{table}", "campaign_id,count\n7,400000\n1,300\n2,200\n")
    assert [hot["key"] for hot in upgraded.get("/v1/plans/campaigns/salts").json["hot_keys"]] == [7]


def test_a_former_id_is_followed_into_a_newer_run_unless_it_has_become_several(upgraded):
    [former] = [finding["id"] for finding in SAVED["one_model"]["findings"]]
    one, two = (upgraded.post("/v1/runs", days_later(case), job="one_model").json
                for case in ("one_model", "two_models"))
    assert one["findings"][0]["id"] in upgraded.get(f"/v1/findings/{former}/probe", run=one["run"]["id"]).text
    assert "several findings" in upgraded.get(f"/v1/findings/{former}/probe", run=two["run"]["id"], expect=409).detail
