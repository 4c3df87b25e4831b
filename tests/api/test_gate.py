"""The gate, through both ways in."""
import json
from xml.etree import ElementTree

import contract
import pytest
from program import unskew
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
