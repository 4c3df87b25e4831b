"""What the service makes of the plugin's reports: one run, its counts, and nothing of a bad one."""
import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import contract
import pytest
from eventlog import lines
from plugin_reports import Application, Job, Join
from program import unskew

SMALL = Join(left={17: 300_000}, tails=(100_000, 100_000), mappers=2, partitions=8)


def comparable(server, run_id):
    report = server.get(f"/v1/runs/{run_id}/advice").json
    measures = [[finding[name] for name in ("id", "stages", "hot", "occurrences", "total_lost_ms")]
                for finding in report["findings"]]
    return report["run"], measures, server.get(f"/v1/runs/{run_id}/stages").json["stages"]


def only_run(server):
    [run] = server.get("/v1/runs").json["runs"]
    return run


@pytest.mark.parametrize("flags", [[], ["--max-held-stages", 8]], ids=["short", "long"])
def test_reports_add_up_to_the_run_of_the_posted_log(start_server, flags):
    server = start_server(*flags)
    application = Application(server, mode="observe")
    for turn in range(8):
        application.run(replace(SMALL, left={17: 300_000 + turn % 5}))
        events, application.operators[-1]["status"] = application.log.events, "running"
        application.log.events = events[:-4]
        application.report(forget=False)
        assert not only_run(server)["complete"]
        application.log.events, application.operators[-1]["status"] = events, "succeeded"
        # An answer that was lost makes the plugin send the same units again.
        application.report(forget=turn != 5)
        if turn == 3:
            server.restart()
    application.report(last=True)
    run = only_run(server)
    reported = comparable(server, run["id"])
    assert (run["complete"], run["stages"]) == (True, 24)

    assert server.post("/v1/runs", application.log.text(), expect=200).json["cures"][0]["next"] == "salt"
    assert comparable(server, run["id"]) == reported


@pytest.mark.parametrize("flags", [[], ["--max-held-stages", 4]], ids=["short", "long"])
@pytest.mark.parametrize("ended", [False, True])
def test_a_log_that_overtakes_the_reports_is_not_doubled(start_server, flags, ended):
    server = start_server(*flags)
    application = Application(server).run(SMALL).run(SMALL).report().run(SMALL)
    server.post("/v1/runs", application.log.text(ended))
    application.report(last=True)
    assert only_run(server)["stages"] == 9
    assert Job(server).cure["state"] == "working"


def test_a_report_that_comes_twice_counts_once(server):
    job = Job(server)
    job.night(SMALL)
    application = Application(server, day=2).run(SMALL)
    body = application.body()
    with ThreadPoolExecutor(4) as pool:
        assert len({reply.text for reply in pool.map(application.post, [body] * 4)}) == 1
    application.report(last=True)
    assert (job.cure["applications"], job.cure["total_saved_ms"]) == (1, job.cure["saved_ms"])


def test_lost_events_leave_the_run_incomplete(server):
    Application(server).run(SMALL).report(warnings=["Events were dropped."]).report(last=True)
    run = Job(server).report()["run"]
    assert (run["complete"], run["warnings"]) == (False, ["Events were dropped."])


def test_a_job_is_named_as_its_log_would_be(server):
    Application(server, job=None).run(SMALL).report(last=True)
    assert only_run(server)["job"] == "job"
    assert Application(server, day=1, job=None).cures
    assert not Application(server, day=1, job="other").cures


def test_counts_feed_the_hot_key_table_once_a_run(server):
    job = Job(server)
    job.night(SMALL)
    grown = replace(SMALL, left={17: 300_000, 5: 90_000})
    Application(server, day=2).run(grown).report().run(grown).report(last=True)
    table = server.get("/v1/hot-keys/orders.user_id").json
    assert (table["version"], table["rows"]) == (2, 490_000)
    assert [(hot["key"], hot["rows"]) for hot in table["head"]] == [(17, 300_000), (5, 90_000)]
    assert table["drift"]
    server.get("/v1/hot-keys/users.user_id", expect=404)


def test_an_inner_join_does_not_erase_the_nulls_of_a_shared_table(server):
    Job(server, "outer").night(replace(SMALL, left={None: 200_000, 17: 300_000}))
    Job(server, "inner").night(replace(SMALL, how="inner"))
    table = server.get("/v1/hot-keys/orders.user_id").json
    assert (table["version"], table["null_rows"], table["rows"]) == (2, 200_000, 600_000)


@pytest.mark.parametrize("key_type, sent, shown", [
    ("date", "19753", "2024-01-31"), ("timestamp", "1000000", "1970-01-01T00:00:01Z"), ("string", "a\0'é", "a\0'é"),
    ("decimal(30,2)", "-1.50", "-1.50"), ("binary", "AP8=", "AP8="), ("double", "NaN", "NaN"),
    ("boolean", "true", True)])
def test_a_key_comes_back_as_it_was_sent(server, key_type, sent, shown):
    application = Application(server).run(SMALL)
    for shuffle in application.shuffles:
        shuffle["key_types"] = [key_type]
    application.shuffles[0]["hot_keys"][0]["key"] = [sent]
    cure = application.report(last=True).cures["f1"]
    assert (cure["key_types"], cure["hot_keys"][0]["key"]) == ([key_type], [sent])
    assert server.get("/v1/hot-keys/orders.user_id").json["head"][0]["key"] == shown


def test_a_bad_report_is_refused_and_leaves_nothing(server):
    application = Application(server).run(SMALL)
    whole = application.body(last=True)
    header, *events = map(json.loads, gzip.decompress(whole).splitlines())
    shuffle, operator = header["shuffles"][0], header["operators"][0]

    def changed(**members):
        return lines([{**header, **members}, *events])

    for body, words in [
        (b"", "a line of JSON"), (application.log.text(), "post an event log to /v1/runs"), (whole[:-20], "damaged"),
        (changed(protocol=2), "use the jar that came with"), (changed(sequence=0), "sequence"),
        (changed(operators={}), "must be a list"), (changed(shuffles=[{**shuffle, "rows": -1}]), "shuffles[0]"),
        (changed(shuffles=[{**shuffle, "hot_keys": [{"key": ["x"], "rows": 1}]}]), "shuffles[0]"),
        (changed(operators=[{**operator, "fingerprint": "../x"}]), "operators[0]"),
    ]:
        assert words in application.post(body, expect=422).detail
    application.post(b" " * (17 << 20), expect=413)
    assert server.get("/v1/runs").json["runs"] == []
    assert application.post(changed(newer=1, operators=[{**operator, "kind": "newer"}, operator])).json["cures"]


def test_no_raw_event_is_stored_and_keys_go_with_the_job(server):
    application = Application(server, settings={"spark.my.password": "hunter2"}).run(replace(SMALL, ending="running"))
    application.report()
    server.delete(f"/v1/runs/{only_run(server)['id']}")
    assert not Application(server).cures
    server.stop()
    assert not [path for path in server.folder.iterdir() if re.search(b"hunter2|SparkListener", path.read_bytes())]


def test_the_token_for_jobs_reports_and_fetches_and_does_nothing_else(start_server):
    server = start_server(env={"UNSKEW_TOKEN": "the-full-token", "UNSKEW_JOB_TOKEN": "the-token-for-jobs"})
    headers = {"Authorization": "Bearer the-token-for-jobs"}
    assert Job(server).night(SMALL, headers=headers).cures
    for method, template in contract.operations():
        status = server.request(method, re.sub(r"\{\w+\}", "x", template), headers=headers, expect="any").status
        is_refused = template.startswith(("/v1/", "/metrics")) and not template.startswith("/v1/plugin/")
        assert (status == 403) == is_refused, (method, template)


@pytest.mark.parametrize("env", [{}, {"UNSKEW_TOKEN": "a"}, {"UNSKEW_TOKEN": "b", "UNSKEW_READ_TOKEN": "a"}])
def test_the_token_for_jobs_is_a_token_of_its_own(tmp_path, env):
    outcome = unskew("serve", "--listen", "127.0.0.1:0", env={"UNSKEW_JOB_TOKEN": "a", **env}, cwd=tmp_path, expect=2)
    assert "UNSKEW_JOB_TOKEN" in outcome.stderr
