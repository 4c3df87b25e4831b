"""The gate, through both ways in."""
import gzip
import json
from xml.etree import ElementTree

import contract
import pytest
from eventlog import MIB, SQL
from nights import empty_night, gate_case, night
from program import FIXTURES, Server, unskew
from reruns import lab_events, lab_path, post_run, rerun, rows_read

EXIT_STATUSES = {"passed": 0, "failed": 1, "inconclusive": 3}
HOSTILE_NAME = '<img src=x>]]>"&\x1b[2J\uffff @team [a](b) |\n# x'


@pytest.fixture
def gate(server, tmp_path):
    """Gates a log on upload, as a stored run and on the command line, which must all agree."""
    def check(log, status, baseline=None, **rules):
        body = lab_path(log).read_bytes() if isinstance(log, str) else log
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in rules.items()]
        if baseline:
            rules["baseline"] = post_run(server, baseline)
            saved = tmp_path / "baseline.json"
            saved.write_bytes(server.get(f"/v1/runs/{rules['baseline']}/advice").body)
            flags += ["--baseline", saved]
        expect = None if status == "passed" else 409
        uploaded = server.post("/v1/runs", body, expect=expect, **rules).json
        stored = server.get(f"/v1/runs/{uploaded['run']['id']}/gate", expect=expect, **rules).json
        printed = unskew("analyze", "-", "--format=json", *flags, stdin=body, expect=EXIT_STATUSES[status]).json
        contract.check_schema(printed, "Gate")
        assert stored["status"] == uploaded["status"] == printed["status"] == status
        assert stored["breaches"] == uploaded["breaches"] == printed["breaches"]
        assert bool(stored["breaches"]) == (status == "failed")
        return stored

    return check


def test_a_log_that_lost_its_hot_task_does_not_pass(gate):
    events = lab_events("join_aqe_off")
    hot = max((event for _, event in events), key=rows_read)["Task Info"]["Task ID"]
    log = b"".join(line for line, event in events if event.get("Task Info", {}).get("Task ID") != hot)
    assert "63 of the 64 tasks of stage 4" in gate(log, "inconclusive", fail_on="high")["summary"]
    junit = unskew("analyze", "-", "--fail-on=high", "--format=junit", stdin=log, expect=3).stdout
    assert ElementTree.fromstring(junit).find(".//error").get("type") == "incomplete"


def test_by_severity(gate):
    [breach] = gate("join_aqe_off", "failed", fail_on="low")["breaches"]
    assert (breach["stage_id"], breach["severity"], breach["rules"]) == (4, "low", ["fail_on"])
    assert gate("join_aqe_off", "passed", fail_on="medium")["tolerated"][0]["id"] == breach["id"]
    gate(rerun(hot_time=20), "failed", fail_on="MEDIUM")
    gate("join_aqe_handled", "passed", fail_on="low")


def test_by_ratio(gate):
    assert gate("join_aqe_off", "failed", max_ratio=50, fail_on="high")["breaches"][0]["rules"] == ["max_ratio"]
    gate("join_aqe_off", "passed", max_ratio=70.5)
    gate("join_aqe_handled", "passed", max_ratio=5)


def test_by_baseline(gate):
    assert gate("join_aqe_off", "failed", "join_aqe_handled")["breaches"][0]["trend"] == "new"
    assert gate(rerun(hot_size=2), "failed", "join_aqe_off")["breaches"][0]["trend"] == "worse"
    gate("join_aqe_handled", "passed", "join_aqe_off")
    gate("join_aqe_off", "passed", "join_aqe_handled", fail_on="medium")


def test_unchanged_skew_passes_whatever_the_timings_the_input_size_and_the_coalescing(gate):
    gate("join_skew_rule_off", "passed", "join_below_threshold")
    gate("join_aqe_off", "passed", "join_below_threshold", max_ratio=10)
    gate(rerun(hot_time=200), "passed", "join_aqe_off", fail_on="low")
    gate(rerun(size=10), "passed", "join_aqe_off")


def test_a_slow_task_never_fails_a_build(gate):
    assert gate("slow_task", "passed", fail_on="low", max_ratio=1.5)["tolerated"][0]["cause"] == "slow_task"
    gate("slow_task", "passed", "healthy_join")


def test_an_incomplete_log_never_passes(gate):
    gate(rerun(ends="before_stage"), "inconclusive", fail_on="low")
    gate(rerun(ends="unclosed"), "inconclusive", "join_aqe_off")
    gate(rerun(ends="unclosed"), "failed", fail_on="low")


def test_previous_and_labels_choose_whole_runs_of_the_same_job(server):
    def baseline_of(run, baseline):
        return server.get(f"/v1/runs/{run}/gate", baseline=baseline, expect="any").json["rules"].get("baseline_run")

    main = [post_run(server, rerun(day=day), label="branch:main") for day in (0, 4)]
    branch = post_run(server, rerun(day=3), label="branch:fix")
    post_run(server, rerun(day=2, ends="before_stage"), label="branch:main")
    post_run(server, rerun(day=1), job="other", label="branch:main")
    assert baseline_of(branch, "previous") == baseline_of(main[1], "branch:main") == main[0]
    assert baseline_of(branch, "branch:main") == main[1]
    assert baseline_of(main[0], "previous") is baseline_of(main[0], "branch:main") is None


def test_without_a_baseline_all_skew_is_new(server):
    failed = server.post("/v1/runs", lab_path("join_aqe_off"), baseline="branch:mian", expect=409).json
    assert "no earlier run labelled branch:mian" in failed["notes"][0]
    server.post("/v1/runs", lab_path("healthy_join"), job="first", baseline="previous", expect=201)


def test_an_unknown_baseline_is_an_error_that_still_stores_the_run(server):
    detail = server.post("/v1/runs", lab_path("healthy_join"), baseline="last", expect=404).detail
    [run] = server.get("/v1/runs").json["runs"]
    assert run["id"] in detail and "previous" in detail


def test_a_gate_without_rules_fails_on_low(server):
    reply = server.get(f"/v1/runs/{post_run(server, 'join_aqe_off')}/gate", expect=409)
    assert reply.json["rules"] == {"fail_on": "low"}


def test_junit_counts_its_cases_and_keeps_names_as_text(server):
    for log, failures, errors in [(rerun(name=HOSTILE_NAME), 1, 0), (rerun(ends="before_stage"), 0, 1)]:
        reply = server.post("/v1/runs", log, fail_on="low", format="junit", expect=409)
        [suite] = ElementTree.fromstring(reply.body)
        counted = [len(suite.findall(path)) for path in ("testcase", "testcase/failure", "testcase/error")]
        assert [int(suite.get(name)) for name in ("tests", "failures", "errors")] == counted
        assert counted[1:] == [failures, errors]
        if failures:
            assert suite.get("name").startswith('<img src=x>]]>"&')
            assert "spark.sql.adaptive.enabled=true" in suite.find("testcase/failure").text


def test_text_and_markdown_give_the_verdict_and_keep_names_inert(server):
    markdown = server.post("/v1/runs", rerun(name=HOSTILE_NAME), fail_on="low", format="markdown", expect=409)
    assert markdown.text.startswith("## Skew gate failed: &lt;img") and "- Breach: stage 4" in markdown.text
    assert not any(markup in markdown.text for markup in ("<img", "@team", "[a](", "\n# x", "\x1b"))
    text = server.get(f"{markdown.headers['Location']}/gate", format="text", expect=409).text
    assert text.startswith("Skew gate failed: <img") and "\x1b" not in text


def test_a_saved_report_is_read_as_tools_leave_it_or_refused(tmp_path):
    log, saved = lab_path("join_aqe_off"), tmp_path / "saved.json"
    report = unskew("analyze", log, "--fail-on=low", "--format=json", expect=1).json
    saved.write_text("\ufeff" + json.dumps(report, indent="\t", sort_keys=True).replace("\n", "\r\n"))
    unskew("analyze", lab_path("join_below_threshold"), "--baseline", saved)
    renamed = json.dumps(report).replace('"low"', '"mild"')
    for text in ("", "{}", json.dumps(report)[:-40], json.dumps({**report, "findings": [{}]}), renamed):
        saved.write_text(text)
        assert "--format json" in unskew("analyze", log, "--baseline", saved, expect=2).stderr
    assert "report saved from" in unskew("analyze", log, "--baseline", "previous", expect=2).stderr


@pytest.mark.parametrize("case, outcome, evidence", [("crash_task", "failed", "Stage 3 failed"),
                                                     ("crash_driver", "failed", "1 query failed"),
                                                     ("stage_end_dropped", "lost_events", "the end of 1 stage")])
def test_a_run_that_crashed_or_lost_a_stage_cannot_tell(gate, server, case, outcome, evidence):
    assert evidence in gate(gate_case(case).read_bytes(), "inconclusive", fail_on="low")["summary"]
    [run] = server.get("/v1/runs").json["runs"]
    assert (run["outcome"], run["verdict"]) == (outcome, "unknown")
    text = unskew("analyze", gate_case(case)).stdout
    assert "could not tell" in text.splitlines()[0] and "no skew" not in text and evidence in text


def test_a_run_of_no_stage_cannot_tell(gate):
    assert "no stage" in gate(empty_night(0).text(), "inconclusive", fail_on="low")["summary"]


def test_a_stage_that_lost_all_its_events_is_missed(gate):
    def of_join(event):
        return event.get("Stage Info", event).get("Stage ID") == 4

    log = b"".join(line for line, event in lab_events("join_aqe_off") if not of_join(event))
    gate(log, "inconclusive", fail_on="low")


def test_a_join_that_collapsed_into_one_task_is_no_fix(gate):
    [breach] = gate(gate_case("one_task").read_bytes(), "failed", fail_on="low")["breaches"]
    assert breach["cause"] == "few_tasks"
    [breach] = gate(gate_case("one_task").read_bytes(), "failed", gate_case("low"))["breaches"]
    assert breach["trend"] == "worse"


def test_a_ratio_holds_below_that_of_findings(gate):
    log = gate_case("ratio_2_9").read_bytes()
    [breach] = gate(log, "failed", max_ratio=2)["breaches"]
    assert (breach["ratio"], breach["rules"]) == (2.9, ["max_ratio"])
    gate(log, "passed", max_ratio=2.95, fail_on="info")
    junit = unskew("analyze", "-", "--max-ratio=2", "--format=junit", stdin=log, expect=1).stdout
    assert len(ElementTree.fromstring(junit).findall(".//failure")) == 1


def test_a_low_ratio_beside_a_baseline_looks_at_what_is_new_or_worse(gate):
    gate(night(1, hot=6), "failed", night(0, hot=3), max_ratio=1.5)
    gate(night(3, hot=6), "passed", night(2, hot=5.5), max_ratio=1.5)
    gate(night(5, hot=7.5), "failed", night(4, hot=5), max_ratio=1.5)


@pytest.mark.parametrize("case, baseline, rules, words", [
    ("ten_hot", "low", {}, "more tasks are hot"),
    ("saturated_100x", "saturated", {}, "98 GiB, against 1000 MiB"),
    ("same_share_high", "low", {"fail_on": "high"}, "it is high"),
])
def test_worse_is_seen(gate, case, baseline, rules, words):
    [breach] = gate(gate_case(case).read_bytes(), "failed", gate_case(baseline), **rules)["breaches"]
    assert breach["trend"] == "worse" and words in breach["detail"]


def test_a_higher_severity_needs_fail_on_and_more_data(gate):
    gate(gate_case("same_share_high").read_bytes(), "passed", gate_case("low"))
    gate(rerun(hot_time=200), "passed", "join_aqe_off", fail_on="high")


def build(server, number, hot, **query):
    return server.post("/v1/runs", night(number, hot), expect="any", **query).json


@pytest.mark.parametrize("baseline", ["previous", "branch:main"])
def test_a_retry_cannot_pass(server, baseline):
    first = build(server, 0, 100, label="branch:main")["run"]["id"]
    for number in range(1, 24):
        retry = build(server, number, 200, label="branch:main", baseline=baseline)
        assert (retry["status"], retry["rules"]["baseline_run"]) == ("failed", first)
    assert build(server, 24, 100, label="branch:main", baseline=baseline)["status"] == "passed"
    assert [run["gate"] for run in server.get("/v1/runs", limit=2).json["runs"]] == [None, "failed"]


def test_a_first_build_that_failed_says_how_to_go_on(server):
    build(server, 0, 100, baseline="previous")
    retry = build(server, 1, 100, baseline="previous")
    assert retry["status"] == "failed" and "post one run without a gate" in retry["notes"][0]
    build(server, 2, 100)
    assert build(server, 3, 100, baseline="previous")["status"] == "passed"


def test_a_gate_that_is_asked_for_later_counts_too_but_not_a_readers_or_a_what_if(start_server):
    server = start_server(env={"UNSKEW_TOKEN": "the-token-that-writes", "UNSKEW_READ_TOKEN": "the-token-that-reads"})
    first, second = build(server, 0, 100)["run"]["id"], build(server, 1, 200)["run"]["id"]
    path, reader = f"/v1/runs/{second}", {"Authorization": "Bearer the-token-that-reads"}
    server.get(f"{path}/gate", baseline="previous", headers=reader, expect=409)
    for rules in ({"fail_on": "low"}, {"baseline": first}, {"baseline": "branch:mian"}):
        server.get(f"{path}/gate", expect=409, **rules)
    assert server.get(path).json["gate"] is None
    server.get(f"{path}/gate", baseline="previous", expect=409)
    server.get(f"{path}/gate", baseline="previous", fail_on="high")
    build(server, 1, 200)
    assert build(server, 2, 200, baseline="previous")["status"] == "failed"


@pytest.mark.parametrize("step", [1.2, 1.02])
def test_small_steps_cannot_creep_past_the_baseline(server, step):
    first, number = build(server, 0, 100)["run"]["id"], 1
    while step ** number < 1.25:
        assert build(server, number, 100 * step ** number, baseline="previous")["status"] == "passed"
        number += 1
    [breach] = build(server, number, 100 * step ** number, baseline="previous")["breaches"]
    assert f"run {first}, since when it has grown in small steps" in breach["detail"]


def test_a_gain_is_kept_and_a_run_without_a_gate_sets_a_new_level(server):
    build(server, 0, 200)
    statuses = [build(server, number, hot, baseline="previous")["status"] for number, hot in [(1, 100), (2, 200)]]
    build(server, 3, 200)
    assert statuses + [build(server, 4, 200, baseline="previous")["status"]] == ["passed", "failed", "passed"]


def test_each_application_of_a_job_has_its_own_baseline(server):
    own = post_run(server, night(0, name="orders"), job="ci")
    post_run(server, night(1, 2, name="users"), job="ci")
    passed = server.post("/v1/runs", night(2, name="orders"), job="ci", baseline="previous").json
    assert passed["rules"]["baseline_run"] == own


def test_a_missing_table_passes_as_a_check_unless_skewed_work_is_missing_too(gate):
    log = empty_night(1)
    log.events += [
        {"Event": SQL + "SQLExecutionEnd", "executionId": 99, "errorMessage": "[TABLE_OR_VIEW_NOT_FOUND] orders"},
        {"Event": "SparkListenerJobEnd", "Job ID": 0, "Job Result": {"Result": "JobSucceeded"}}]
    log.join([MIB] * 4, tables=("audit", "days"), mappers=1)
    log.events.append({"Event": SQL + "SQLExecutionEnd", "executionId": 0})
    assert "taken for a check" in gate(log.text(), "passed", fail_on="low")["notes"][0]
    assert "did not run" in gate(log.text(), "inconclusive", night(0))["summary"]
    [note] = gate(night(2, 2, tables=("a", "b")), "passed", night(0))["notes"]
    assert "1 of the baseline's findings is absent" in note


def test_a_run_of_the_first_release_cannot_prove_that_it_did_not_fail(tmp_path):
    old = Server(tmp_path)
    old.database.write_bytes(gzip.decompress((FIXTURES / "databases" / "version_1.db.gz").read_bytes()))
    with old:
        [handled], [window] = (old.get("/v1/runs", job=job).json["runs"] for job in ("join_aqe_handled", "window"))
        path = f"/v1/runs/{handled['id']}/gate"
        assert "did not keep whether a job or query failed" in old.get(path).json["notes"][-1]
        assert old.get(path, baseline=window["id"], expect=409).json["status"] == "inconclusive"
        assert post_run(old, "join_aqe_handled") == handled["id"]
        assert not any("did not keep" in note for note in old.get(path, baseline=window["id"]).json["notes"])
