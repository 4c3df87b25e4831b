"""Databricks' logs, imitated from a real Spark log: numbered parts, its own properties, and no application end."""
import gzip
import json

import pytest
from eventlog import lines
from program import unskew
from reruns import lab_events

TAGS = "spark.databricks.clusterUsageTags."
OLDER = ["eventlog-2027-01-02--10-00.gz", "eventlog-2027-01-02--11-00.gz"]


def events(cluster=None, jobs=lambda number: {}, name="Databricks Shell"):
    for _, event in lab_events("healthy_join"):
        kind = event["Event"].removeprefix("SparkListener")
        if kind == "EnvironmentUpdate":
            yield {**event, "Spark Properties": {TAGS + key: value for key, value in (cluster or {}).items()}}
        elif kind == "ApplicationStart":
            yield {**event, "App Name": name}
        elif kind == "JobStart":
            yield {**event, "Properties": {**event["Properties"], **jobs(event["Job ID"])}}
        elif kind not in ("LogStart", "ApplicationEnd", "TaskStart"):
            yield event


def part(number, items):
    head = {"Event": "DBCEventLoggingListenerMetadata", "Spark Version": "3.5.0", "Rollover Number": number,
            "SparkContext Id": 7}
    return lines([head, *items])


def parts():
    """The first has all the work. The cluster then idles through two more."""
    tick = {"Event": "SparkListenerExecutorRemoved", "Timestamp": 1, "Executor ID": "1"}
    return dict(zip([*OLDER, "eventlog"], [part(0, events()), part(1, [tick]), part(2, [tick])]))


def gate(log, stdin=b""):
    return unskew("analyze", log, "--fail-on=low", "--format=json", stdin=stdin, expect=None).json


@pytest.mark.parametrize("missing, status, warning", [(None, "passed", None), (OLDER[1], "inconclusive", "Part 1"),
                                                      ("eventlog", "inconclusive", "its last part")])
def test_a_log_is_complete_with_all_its_parts(tmp_path, missing, status, warning):
    for name, text in parts().items():
        if name != missing:
            (tmp_path / name).write_bytes(gzip.compress(text, 1) if name in OLDER else text)
    result = gate(tmp_path)
    assert result["status"] == status
    assert [warning in text for text in result["run"]["warnings"]] == [True] * bool(warning)
    assert gate(tmp_path / OLDER[0])["status"] == "inconclusive"


def test_parts_that_were_joined_are_checked_too():
    first, second, third = parts().values()
    assert [gate("-", text)["status"] for text in (first + second + third, first + third)] == ["passed", "inconclusive"]


@pytest.mark.parametrize("kind", ["JobEnd", "SQLExecutionEnd"])
def test_a_log_is_incomplete_while_a_job_or_query_is_open(kind):
    whole = list(events())
    last = max(place for place, event in enumerate(whole) if event["Event"].endswith(kind))
    assert gate("-", part(0, whole[:last]))["run"]["outcome"] == "incomplete"


def test_a_log_that_was_idle_and_has_gone_on_replaces_the_shorter(server):
    whole = list(events())
    idle = next(place for place, event in enumerate(whole) if event["Event"].endswith("JobEnd")) + 1
    runs = [server.post("/v1/runs", part(0, whole[:end])).json["run"] for end in (idle, -5, None, idle)]
    assert [run["complete"] for run in runs] == [True, False, True, True] and runs[3]["stages"] == runs[2]["stages"]


def tags(**values):
    return {"clusterAllTags": json.dumps([{"key": key, "value": value} for key, value in values.items()])}


@pytest.mark.parametrize("options, job", [
    ({"cluster": tags(JobId="215", RunName="Nightly café")}, "Nightly café"),
    ({"cluster": tags(JobId="9", RunName="ADF_load_9975a7ba-5e04-11ee-8c99-0242ac120002")}, "ADF_load"),
    ({"cluster": {"clusterAllTags": "*********(redacted)", "clusterName": "job-215-run-7-main"}}, "job-215"),
    ({"jobs": lambda number: {"spark.databricks.job.id": "215", "spark.databricks.job.runId": "7"}}, "job-215"),
    ({"cluster": {"clusterName": "shared"}, "jobs": lambda number: {"spark.databricks.job.id": str(number)}}, "shared"),
    ({"cluster": tags(RunName="nightly"), "name": "its own name"}, "its own name"),
    ({}, "Databricks Shell"),
])
def test_the_job_is_named_after_databricks_own(server, options, job):
    assert server.post("/v1/runs", part(0, events(**options))).json["run"]["job"] == job
