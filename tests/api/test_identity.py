"""Each finding knows its query, and no two operators are mixed up."""
import functools
import json
import subprocess

import pytest
from eventlog import MIB, Log, Shuffle, node, scan, skewed
from program import FIXTURES, unskew
from traffic import sql

QUERIES = FIXTURES / "cases" / "queries"
HOT = skewed(900 * MIB)
AQE_OFF = {"spark.sql.adaptive.enabled": "false"}


def path(case):
    return QUERIES / f"{case}.zstd"


@functools.cache
def findings_of(case):
    return unskew("analyze", "--format", "json", path(case)).json["findings"]


def titled(case, words):
    [finding] = [finding for finding in findings_of(case) if words in finding["title"]]
    return finding


def post(server, case, job):
    return server.post("/v1/runs", path(case), job=job).json


def changes(server, before, after):
    """What became of each finding, by its title."""
    ids = [post(server, case, "compared")["run"]["id"] for case in (before, after)]
    found = server.get(f"/v1/runs/{ids[1]}/compare", baseline=ids[0]).json["findings"]
    return {change["title"]: change for change in found}


def test_a_models_joins_say_where_they_are_and_show_their_key_expressions():
    where = {"description": "model.shop.fct_orders", "writes": "fct_orders", "call_site": None}
    assert [finding["where"] for finding in findings_of("dbt_project")] == [where, where]
    by_email, by_campaign = titled("dbt_project", "lower(trim(email))"), titled("dbt_project", "coalesce(utm_id, ?)")
    assert by_email["sides"]["right"]["key_expressions"] == ["lower(trim(email))"]
    assert [by_campaign["sides"]["left"][name] for name in ("input", "table")] == ["joined", None]
    assert by_campaign["title"].startswith("left outer join of a join's result and raw.campaigns")


@pytest.mark.parametrize("form", ["text", "markdown", "junit"])
def test_every_format_says_where(form):
    assert "model.shop.b" in unskew("analyze", "--format", form, path("two_models"),
                                    expect=None).stdout.replace("\\", "")


def test_salted_joins_keep_their_findings(server):
    after = changes(server, "dbt_project", "dbt_project_salted").values()
    assert [(change["trend"], change["after"] is not None) for change in after] == [("fixed", True)] * 2


def test_a_second_model_with_the_same_join_is_a_second_finding(tmp_path):
    first = titled("one_model", "model.shop.a")
    assert titled("two_models", "model.shop.a")["id"] == first["id"] != titled("two_models", "model.shop.b")["id"]
    saved = tmp_path / "saved.json"
    saved.write_text(unskew("analyze", "--format", "json", path("one_model")).stdout)
    unskew("analyze", "--baseline", saved, path("one_model"), expect=0)
    unskew("analyze", "--baseline", saved, path("two_models"), expect=1)


def test_only_a_stored_column_shares_its_counts(server):
    [ours], [theirs] = (post(server, case, job)["findings"]
                        for case, job in (("one_model", "a"), ("other_sentinel", "b")))
    assert ours["hot_key_tables"] == {"left": f"a.{ours['id']}.left", "right": "raw.campaigns.id"}
    assert theirs["hot_key_tables"] == {"left": f"b.{theirs['id']}.left", "right": "raw.campaigns.id"}
    moved = server.post("/v1/runs", path("one_model"), job="a b").json
    assert server.get(f"/v1/runs/{moved['run']['id']}/advice").json["findings"][0]["hot_key_tables"]["left"].startswith(
        "a_b-")
    assert titled("clicks", "user_id = customer_id")["hot_key_tables"] == {
        "left": "clicks.uid",
        "right": "customers.id"
    }


def test_a_write_is_named_by_what_it_writes_and_survives_its_cure():
    write = titled("clicks", "write of out_clicks")
    assert (write["sides"]["left"]["table"], write["where"]["writes"]) == (None, "out_clicks")
    assert "customers" not in write["hot_key_tables"]["left"]
    after = titled("clicks_after_snippet", "write of out_clicks")
    assert (after["id"], after["keys"], after["salted"]) == (write["id"], ["country"], True)


def test_a_window_that_a_cure_reads_twice_stays_one_finding():
    before, after = titled("clicks", "window"), titled("clicks_after_snippet", "window")
    assert (after["id"], after["stages"]) == (before["id"], [7, 12])
    assert after["functions"] == ["lag(ts, ?, ?)"] and [term["by"] for term in after["order"]] == ["ts", "click_id"]


@pytest.mark.parametrize("key", ["narrow", "wide", "smile"])
def test_a_salt_is_no_key_however_the_plan_is_printed(key):
    finding = titled("plan_text", f"on {key}")
    assert (finding["keys"], finding["advice"][0]["strategy"]) == ([key], "fix_salt")


def test_folders_of_one_name_are_different_tables():
    orders, clicks = titled("plan_text",
                            "orders/current and customers/current"), titled("plan_text",
                                                                            "clicks/current and pages/current")
    assert orders["id"] != clicks["id"] and orders["hot_key_tables"]["left"] != clicks["hot_key_tables"]["left"]


def test_the_users_cast_on_both_sides_is_part_of_the_key():
    sides = titled("hidden_terms", "events and days")["sides"]
    assert [side["key_expressions"] for side in sides.values()] == [["cast(ts as date)"]] * 2


def test_no_literal_is_stored_or_shown(server):
    report = post(server, "literals", "literals")
    assert len(report["findings"]) == 5 and "hunter2" not in json.dumps(report)
    assert b"hunter2" not in stored_facts(server)


def stored_facts(server):
    return b"".join(subprocess.run(["zstd", "-dc"], input=facts, capture_output=True, check=True).stdout
                    for (facts,) in sql(server.database, "SELECT facts FROM run_facts"))


def described(log, description, action="collect"):
    start = [event for event in log.events if "executionId" in event and "sparkPlanInfo" in event][-1]
    start.update(description=description, details=f"org.apache.spark.sql.Dataset.{action}(Dataset.scala:1)\n")
    return log


def findings(log):
    return unskew("analyze", "--format", "json", "-", stdin=log.text()).json["findings"]


def id_of(description="load", **join):
    [finding] = findings(described(Log(settings=AQE_OFF).join(HOT, **join), description))
    return finding["id"]


def test_an_id_ignores_dates_but_not_the_query_type_sides_or_tables():
    plain = id_of("load q7 2027-01-02", tables=("s3://b/orders/2027-01-02", "users"))
    assert plain == id_of("load q7 2027-02-13", tables=("s3://b/orders/2027-02-13", "users"))
    others = [id_of(), id_of("load q7"), id_of("load q8"), id_of(how="LeftOuter"), id_of(tables=("users", "orders")),
              id_of(tables=("s3://b/eu/orders", "users")), id_of(tables=("s3://b/us/orders", "users"))]
    assert len(set(others)) == len(others)


def test_a_hint_in_a_statement_changes_no_id():
    statement = "SELECT {} * FROM orders JOIN users USING (user_id) WHERE pin = '{}'"
    assert id_of(statement.format("", "a")) == id_of(statement.format("/*+ BROADCAST(users) */", "b"))


def test_alike_queries_are_told_apart_by_their_order_in_the_source():
    def ids_by_line(*lines):
        log = Log(settings=AQE_OFF)
        for line in lines:
            described(log.join(HOT), f"collect at /jobs/main.py:{line}")
        return {finding["where"]["call_site"]: (finding["id"], finding["occurrences"]) for finding in findings(log)}

    before, after = ids_by_line(9, 9, 20), ids_by_line(31, 12, 12)
    assert [before["main.py:9"], before["main.py:20"]] == [after["main.py:12"], after["main.py:31"]]


def test_a_loop_lists_its_worst_hundred_stages():
    log = Log(settings=AQE_OFF)
    for turn in range(103):
        described(log.join(skewed((100 if turn in (0, 50, 102) else 200) * MIB, partitions=4, at=1), mappers=1),
                  f"rank, iteration {turn}")
    [finding] = findings(log)
    assert finding["occurrences"] == 103
    assert finding["stages"] == [3 * turn + 2 for turn in range(103) if turn not in (0, 50, 102)]


def test_two_tables_of_one_name_share_no_counts():
    log = Log(settings=AQE_OFF).join(HOT, tables=("s3://b/eu/sales", "users")).join(HOT,
                                                                                    tables=("s3://b/us/sales", "users"))
    assert len({finding["hot_key_tables"]["left"] for finding in findings(log)}) == 2


def test_a_cached_join_is_the_same_whichever_query_fills_the_cache():
    def filled_by(description):
        log = Log(settings=AQE_OFF).join(HOT, above=lambda plan: node("InMemoryTableScan [user_id#1L]", plan))
        return findings(described(log, description))[0]["id"]

    assert filled_by("report a") == filled_by("report b")


def test_a_job_without_a_plan_says_where_it_is():
    log = Log()
    log.properties = {"spark.job.description": "sessions for 'pw'"}
    shuffle = Shuffle(log, scan("unused", "k#1"), "k#1", HOT)
    log.read(shuffle, per_side=False)
    log.complete()
    assert findings(log)[0]["where"] == {"description": "sessions for ?", "writes": None, "call_site": "Job.scala:1"}


def test_an_id_that_several_jobs_have_needs_its_run_named(server):
    def post_join(job, partitions):
        log = Log(settings=AQE_OFF, app_id=job).join(skewed(900 * MIB, partitions=partitions),
                                                     tables=("s3://b/t/country=US", "users"))
        return server.post("/v1/runs", log.text(), job=job).json

    first = post_join("first", 32)
    spec = {"finding": first["findings"][0]["id"]}
    probe = f"/v1/findings/{spec['finding']}/probe"
    assert "first." in server.get(probe).text
    assert post_join("second", 64)["findings"][0]["id"] == spec["finding"]
    assert '"first"' in server.get(probe, expect=409).detail
    server.put("/v1/plans/named", spec, expect=409)
    assert "first." in server.get(probe, run=first["run"]["id"]).text and "second." in server.get(probe,
                                                                                                  job="second").text
    plan = server.put("/v1/plans/named", spec, run=first["run"]["id"]).json
    assert (plan["spec"]["partitions"], plan["job"], plan["run"]) == (32, "first", first["run"]["id"])
    assert server.put("/v1/plans/named", plan["spec"]).json["job"] == "first"
    server.get(probe, run=first["run"]["id"], job="second", expect=404)


def test_a_probe_of_stored_tables_is_the_same_for_every_job(server):
    reports = [
        server.post("/v1/runs",
                    Log(settings=AQE_OFF, app_id=job).join(HOT).text(), job=job).json for job in "xy"
    ]
    assert "orders.user_id" in server.get(f"/v1/findings/{reports[0]['findings'][0]['id']}/probe").text


def run_over_shuffle(log, rows, key, above):
    shuffle = Shuffle(log, rows, key, HOT)
    log.query(node(above, shuffle.node))
    log.write(shuffle)
    log.read(shuffle)
    log.complete()


def test_nameless_queries_differ_by_their_functions_or_made_up_keys():
    log = Log(settings=AQE_OFF)
    for call in ("sum(x#2)", "max(x#2)"):
        frame = "specifiedwindowframe(RowFrame, unboundedpreceding$(), unboundedfollowing$())"
        window = f"Window [{call} windowspecdefinition(k#1, {frame}) AS w#3], [k#1]"
        run_over_shuffle(log, scan("t", "k#1,x#2"), "k#1", window)
    for key in ("shop#5L", "user#5L"):
        rows = node(f"Project [(id#4L % 7) AS {key}, id#4L]", node("Range (0, 9, step=1, splits=2)"))
        run_over_shuffle(log, rows, key, f"ObjectHashAggregate(keys=[{key}], functions=[collect_list(id#4L, 0, 0)])")
    assert [finding["occurrences"] for finding in findings(log)] == [1] * 4
