"""Counts that could mislead a plan or a report are read rightly, or refused."""
import json
import re
import sqlite3
import threading

import pytest
from program import FIXTURES, unskew
from reruns import lab_path, post_run, rerun
from test_hot_keys import MILLION, PLAN, SPEC, TABLE, csv, full_form, head, planned  # noqa: F401

CASES = FIXTURES / "cases" / "counts"


def hottest(table, keys=2):
    return table["null_rows"], [(entry["key"], entry["rows"]) for entry in table["head"][:keys]]


@pytest.mark.parametrize("case, doubt, truth", [
    ("spark_sql_null", "line 2: NULL is a missing key", (800_000, [("c18", 20_000), ("c19", 20_000)])),
    ("spark_sql_empty", "line 2: an empty key", (0, [("", 450_203), ("d271712", 15)])),
    ("spark_sql_quote", "line 2: a quote opens", (0, [('"foo', 9 * MILLION), ('bar"', MILLION)])),
])
def test_what_spark_sql_prints_is_refused_until_it_is_named(server, case, doubt, truth):
    text = (CASES / f"{case}.tsv").read_text()
    refusal = server.post(TABLE, text, expect=422).detail
    assert doubt in refusal and "dialect=spark-sql" in refusal
    assert hottest(server.post(TABLE, text, dialect="spark-sql").json) == truth
    assert hottest(server.post(TABLE, "dialect=spark-sql\n" + text).json) == truth
    assert hottest(server.post("/v1/hot-keys/bare", text.split("\n", 1)[1], dialect="spark-sql").json) == truth


@pytest.mark.parametrize("text, query, truth", [
    ('k\tcount\nNULL\t9\n\t8\n"a"\t7\n', {"dialect": "csv"}, (8, [("NULL", 9), ("a", 7)])),
    ('NULL\x019\n\x018\n\\N\x017\n', {"dialect": "hive"}, (7, [("NULL", 9), ("", 8)])),
    ('k\tcount\n\\N\t9\n a\t8\n', {"dialect": "spark-sql"}, (0, [("\\N", 9), (" a", 8)])),
    ('k\tcount\n\t9\n""\t8\nNULL\t7\n', {}, (9, [("", 8), ("NULL", 7)])),
    ('"k"\t"count"\n"a"\t9\n\t8\n', {}, (8, [("a", 9)])),
    ("k\tcount\n\\N\t9\na\t8\n", {}, (9, [("a", 8)])),
    ("k\tcount\nNULL\t9\n17\t8\n", {}, (9, [(17, 8)])),
    ("k\tcount\nNULL\t9\n17\t8\n", {"key_type": "string"}, (9, [("17", 8)])),
    ("k\tcount\na\t90000\nNULL\t8\n", {}, (0, [("a", 90_000), ("NULL", 8)])),
    ("k\tcount\na\t9\nNULL\t8\n", {"rows": MILLION}, (0, [("a", 9), ("NULL", 8)])),
])
def test_tabs_are_read_where_the_hot_keys_have_one_meaning(server, text, query, truth):
    assert hottest(server.post(TABLE, text, **query).json) == truth


@pytest.mark.parametrize("text, query", [
    ('k\tcount\n"a"\t9\nb\t8\n', {}), ('k\tcount\n"a\t9\nb\t8\n', {}), ("a\t1\t9\n\t1\t8\n", {}),
    ("k\tcount\n\t9\n17\t8\n", {"key_type": "string"}),
], ids=["quoted", "unclosed", "one of two columns", "digits stated as text"])
def test_tabs_are_refused_where_they_have_two(server, text, query):
    assert "dialect=" in server.post(TABLE, text, expect=422, **query).detail


def test_a_blank_among_digits_is_doubted_once_a_plan_says_that_they_are_text(server):
    server.post(TABLE, "merchant_id\tcount\n\t900\n17\t800\n")
    as_text = {**SPEC, "keys": [{"name": "merchant_id", "type": "string"}]}
    assert "NULL or the empty string" in server.put(PLAN, as_text, expect=422).detail


@pytest.mark.parametrize("body, cause", [
    ("customer_id,count\n5,900\n", "are of customer_id, but this table's are of merchant_id"),
    ("merchant_id,day,count\n5,1,900\n", "are of merchant_id, day"),
    ("alice,900\nbob,5\n", "do not fit"),
    (csv({}), "no key"), (csv({17: 0, 4: 0}), "no key"), ([], "no key"), (full_form({}, rows=0), "no key"),
])
def test_other_columns_and_empty_counts_leave_the_salts_and_their_age(planned, body, cause):  # noqa: F811
    before = planned.get(f"{PLAN}/salts").json
    refusal = planned.post(TABLE, body, rows=5000 * MILLION, expect=422).detail
    assert cause in refusal and "redefine=true" in refusal
    after = planned.get(f"{PLAN}/salts").json
    assert (after["hot_keys"], after["counted_ms"]) == (before["hot_keys"], before["counted_ms"])


def test_a_table_is_redefined_on_request(planned):  # noqa: F811
    assert head(planned.post(TABLE, "customer_id,count\n5,900\n", redefine="true").json) == {5: 900}
    assert head(planned.post(TABLE, "CUSTOMER_ID,count\n6,900\n").json) == {6: 900}


def test_a_list_without_a_header_keeps_the_tables_column(server):
    server.post("/v1/hot-keys/t", csv({17: 900}))
    assert server.post("/v1/hot-keys/t", "4,900\n").json["keys"][0]["name"] == "merchant_id"
    server.post("/v1/hot-keys/t", "customer_id,count\n5,900\n", expect=422)
    server.post(TABLE, "4,900\n")
    server.post(TABLE, "customer_id,count\n5,900\n", expect=422)
    server.post(TABLE, csv({17: 900}))


def lab_counts(case, hottest_key=17):
    return lab_path(case).with_name("key_counts.csv").read_text().replace("\n17,", f"\n{hottest_key},")


def past_finding(server, case, *posts):
    """The finding of a run that is older than all the counts."""
    log = re.sub(rb'(Time|Timestamp|time)": ?1[78](\d{11})', rb'\1":15\2', rerun(case))
    report = server.post("/v1/runs", log).json
    for counts in posts:
        server.post(f"/v1/hot-keys/{report['findings'][0]['hot_key_tables']['left']}", counts)
    return server.get(f"/v1/runs/{report['run']['id']}/advice").json["findings"][0]


def blamed(finding):
    return [key["key"] for key in finding["hot_keys"] if key["in_hot_task"]]


@pytest.mark.parametrize("case", ["join_aqe_off", "join_below_threshold", "window"])
def test_an_old_run_keeps_its_culprit_after_later_counts(server, case):
    finding = past_finding(server, case, lab_counts(case), lab_counts(case, 777), lab_counts(case, 778))
    assert blamed(finding) == [17] and "after the run" in finding["culprit"]["summary"]


def test_counts_that_correct_wrong_ones_are_used(server):
    wrong = csv({18: 2_758_765})
    assert blamed(past_finding(server, "join_aqe_off", wrong, wrong, wrong, lab_counts("join_aqe_off"))) == [17]


@pytest.mark.parametrize("case", ["join_aqe_off", "join_below_threshold", "window", "join_salted_by_own_key"])
def test_another_days_hot_key_is_not_blamed(server, case):
    short = csv({777: 2_758_765, 4: 900_111, 92: 360_253})
    finding = past_finding(server, case, lab_counts(case, 777), short)
    assert blamed(finding) == [] and "It explains" not in finding["culprit"]["summary"]


def test_a_stored_spec_can_always_be_put_back(server):
    run = post_run(server, "join_aqe_off")
    finding = server.get(f"/v1/runs/{run}/advice").json["findings"][0]
    server.post(f"/v1/hot-keys/{finding['hot_key_tables']['left']}", lab_counts("join_aqe_off"))
    spec = server.put(PLAN, {"finding": finding["id"]}).json["spec"]
    assert server.put(PLAN, spec, expect=200).json["version"] == 1
    assert server.put("/v1/plans/copy", spec).json["spec"] == spec
    server.delete(f"/v1/runs/{run}")
    assert server.put(PLAN, spec, expect=200).json["version"] == 1
    assert server.put(PLAN, {**spec, "partitions": 32}).json["partitions"] == 32
    assert server.put("/v1/plans/later", spec).json["spec"] == spec
    server.put(PLAN, {"finding": finding["id"]}, expect=404)


def many_keys(first):
    return csv({first + rank: 10**9 // rank for rank in range(1, 1001)})


def stored_bodies(server):
    with sqlite3.connect(f"file:{server.database}?mode=ro", uri=True) as database:
        return database.execute("SELECT (SELECT count(*) FROM plan_bodies), count(*) FROM plan_versions").fetchone()


def test_a_long_refresh_takes_in_the_writes_that_overtake_it(server):
    spec = {**SPEC, "partitions": 1000, "target_rows": MILLION}
    server.post(TABLE, many_keys(0))
    for number in range(6):
        server.put(f"/v1/plans/p{number}", spec)
    refresh = threading.Thread(target=server.post, args=(TABLE, many_keys(5000)))
    refresh.start()
    server.put("/v1/plans/p0", {**spec, "partitions": 500})
    server.put("/v1/plans/added", spec)
    server.delete("/v1/plans/p5")
    refresh.join()
    plans = {name: server.get(f"/v1/plans/{name}/salts").json for name in ("p0", "p1", "p4", "added")}
    assert {plan["hot_keys"][0]["key"] for plan in plans.values()} == {5001} and plans["p0"]["partitions"] == 500
    server.get("/v1/plans/p5", expect=404)

    server.put("/v1/plans/z", {**SPEC, "keys": [{"name": "merchant_id", "type": "smallint"}]})
    assert '"z" cannot be refreshed' in server.post(TABLE, many_keys(50_000), expect=422).detail
    assert server.get("/v1/plans/p1/salts").json["hot_keys"] == plans["p1"]["hot_keys"]
    bodies, versions = stored_bodies(server)
    assert bodies == versions


def validate(tmp_path, left, right, expect=None, **fields):
    files = {"spec.json": json.dumps({"keys": ["k"], "strategy": "salt", **fields}), "left": left, "right": right}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return unskew("validate", "spec.json", "--left", "left", "--right", "right", "--format", "json", cwd=tmp_path,
                  expect=expect)


def test_a_json_sample_without_its_key_is_refused(tmp_path):
    rows = '{"id": 1, "v": 2}\n' * 3
    assert 'no column "k"' in validate(tmp_path, rows, "k\n1\n", expect=2).stderr
    assert validate(tmp_path, rows * 20_000 + '{"k": 1}\n', "k\n1\n").json["plain"]["rows"] == 1


@pytest.mark.parametrize("values, bar", [
    (["2024-02-01", "2024-01-15", "2023-03-20"], "2024-01-20"),
    (["01.02.2024", "15.01.2024", "20.03.2023"], "20.01.2024"),
    (["2/1/2024", "1/15/2024", "3/20/2023"], "2024-01-20"),
    (["Feb 1, 2024 1:00 PM", "Jan 20, 2024 9:00 AM", "Mar 20, 2023 1:00 PM"], "2024-01-20 10:00:00"),
    (["10,5", "9,25", "2,5"], "9,5"),
])
def test_dates_and_numbers_are_compared_by_value_however_they_are_spelled(tmp_path, values, bar):
    left = "k;v\n" + "".join(f"1;{value}\n" for value in values)
    assert validate(tmp_path, left, f"k;bar\n1;{bar}\n", condition="v < bar").json["plain"]["rows"] == 2


def test_a_date_with_two_meanings_is_refused_only_where_it_counts(tmp_path):
    left, right = "k,v,n\n1,01/02/2024,1\n1,03/04/2024,2\n", "k,bar\n1,2024-03-01\n"
    assert "day-first" in validate(tmp_path, left, right, expect=2, condition="v < bar").stderr
    assert validate(tmp_path, left, right, condition="n < 2").json["plain"]["rows"] == 1
