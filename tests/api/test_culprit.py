"""Counts name the keys behind a finding, and a finding fills in a spec."""
import json

import pytest
from program import FIXTURES, quote, unskew

LAB = FIXTURES / "lab"
COUNTED = sorted(path.parent.name for path in LAB.glob("*/key_counts.csv"))


def truth_of(case):
    return json.loads((LAB / case / "truth.json").read_text())


def finding_in(report, case):
    return next(finding for finding in report["findings"] if finding["cause"] == truth_of(case)["cause"])


def analyze(case, counts):
    counts = json.dumps(counts) if isinstance(counts, dict) else counts
    outcome = unskew("analyze", LAB / case / "eventlog.zstd", "--keys", "-", "--format", "json", stdin=counts.encode())
    return finding_in(outcome.json, case)


def lab_counts(case):
    return (LAB / case / "key_counts.csv").read_text()


def stored_finding(server, case):
    return finding_in(server.post("/v1/runs", LAB / case / "eventlog.zstd").json, case)


@pytest.mark.parametrize("case", COUNTED)
def test_the_planted_keys_are_named(case):
    finding, planted = analyze(case, lab_counts(case)), truth_of(case)["hot_keys"]
    assert [{field: named[field] for field in key} for key, named in zip(planted, finding["hot_keys"])] == planted
    assert finding["culprit"]["warning"] is None and finding["culprit"]["types_inferred"]


@pytest.mark.parametrize("case", ["join_aqe_off", "join_below_threshold", "join_many_partitions", "window"])
def test_the_hot_task_is_explained_with_or_without_coalescing(case):
    finding = analyze(case, lab_counts(case))
    assert [key["in_hot_task"] for key in finding["hot_keys"]] == [True, False, False]
    assert 0.97 < finding["culprit"]["explained"] < 1


@pytest.mark.parametrize("case", ["join_aqe_off", "join_below_threshold", "group_collect"])
@pytest.mark.parametrize("other_key", ["18", "a"])
def test_counts_of_other_data_get_a_warning(case, other_key):
    counts = lab_counts(case).replace("\n17,", f"\n{other_key},")
    assert "do not explain" in analyze(case, counts)["culprit"]["warning"]


@pytest.mark.parametrize("counts", ["17,2758765\n", "17,3100000\n4,850000\n92,400000\n5,9\n",
                                    "17,2400000\n4,950000\n92,300000\n5,9\n"], ids=["one key", "more", "fewer"])
def test_short_or_drifted_counts_still_explain_a_coalesced_task(counts):
    assert analyze("join_below_threshold", "merchant_id,count\n" + counts)["culprit"]["warning"] is None


def test_the_right_key_with_too_few_rows_gets_a_warning():
    assert "make 10% of its rows" in analyze("join_aqe_off", "merchant_id,count\n17,280000\n")["culprit"]["warning"]


@pytest.mark.parametrize("case", ["join_below_threshold", "group_collect"])
def test_a_sample_that_states_its_total_is_scaled_and_cast_to_the_logs_type(case):
    sample = {"keys": [{"name": "merchant_id", "type": "int"}], "rows": 6000,
              "head": [{"key": 17, "rows": 2759}, {"key": 4, "rows": 900}, {"key": 92, "rows": 360}]}
    culprit = analyze(case, sample)["culprit"]
    assert culprit["explained"] > 0.9 and culprit["warning"] is None
    assert (culprit["key_types"], culprit["types_inferred"]) == (["bigint"], False)


def test_null_keys_that_an_inner_join_drops_are_no_culprit():
    finding = analyze("join_aqe_off", lab_counts("join_aqe_off") + ",9000000\n")
    assert [key["key"] for key in finding["hot_keys"]] == [17, 4, 92] and finding["culprit"]["warning"] is None


def test_counts_that_fit_no_finding_are_refused():
    log = LAB / "join_aqe_off" / "eventlog.zstd"
    assert "fit no finding" in unskew("analyze", log, "--keys", "-", stdin=b"a,b,count\n1,2,3\n", expect=2).stderr


def test_a_stored_report_gains_its_keys_and_a_finding_becomes_a_plan(server):
    case = "join_hot_side_not_preserved"
    report = server.post("/v1/runs", LAB / case / "eventlog.zstd").json
    finding = finding_in(report, case)
    assert "hot_keys" not in finding
    server.post(f"/v1/hot-keys/{finding['hot_key_tables']['right']}", lab_counts(case))
    stored = finding_in(server.get(f"/v1/runs/{report['run']['id']}/advice").json, case)
    assert stored["hot_keys"] == analyze(case, lab_counts(case))["hot_keys"]

    plan = server.put("/v1/plans/p", {"finding": finding["id"], "strategy": "salt", "right": {"table": "today"}}).json
    assert (plan["join_type"], plan["partitions"], plan["side"]) == ("left_outer", 64, "right")
    assert plan["spec"]["keys"] == [{"name": "merchant_id", "type": "bigint"}]
    assert plan["spec"]["right"] == {"table": "today", "hot_keys": finding["hot_key_tables"]["right"], "rows": 6000000,
                                     "tasks": 12}
    assert [hot["key"] for hot in plan["hot_keys"]] == [17, 4, 92]
    advice = server.get(f"/v1/jobs/{quote(report['run']['job'])}/advice").json
    assert [plan["name"] for plan in advice["plans"]] == ["p"]
    refreshed = server.post(f"/v1/hot-keys/{finding['hot_key_tables']['left']}", "merchant_id,count\n17,1\n").json
    assert [plan["name"] for plan in refreshed["plans"]] == ["p"]


def test_a_users_own_salt_is_no_key_of_the_plan(server):
    finding = stored_finding(server, "join_salted_by_own_key")
    plan = server.put("/v1/plans/p", {"finding": finding["id"]}).json
    assert [key["name"] for key in plan["keys"]] == ["merchant_id"]
    assert any("run the finding's probe" in warning for warning in plan["warnings"])


def test_a_finding_that_no_plan_cures_is_refused(server):
    spec = {"finding": stored_finding(server, "write_repartitioned")["id"]}
    assert "follow the advice" in server.put("/v1/plans/p", spec, expect=422).detail
    server.put("/v1/plans/p", spec, job="another", expect=404)
    server.put("/v1/plans/p", {"finding": "0" * 16}, expect=404)
