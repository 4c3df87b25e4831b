"""Hot-key tables, stored plans and the daily refresh."""
import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from program import quote, unskew, wait_until

TABLE, PLAN = "/v1/hot-keys/payments.merchant_id", "/v1/plans/payments"
KEYS = [{"name": "merchant_id", "type": "bigint"}]
MILLION = 1_000_000
MONDAY = {17: 1900 * MILLION, 4: 610 * MILLION, 92: 240 * MILLION}
SPEC = {"join_type": "inner", "partitions": 200, "strategy": "salt", "target_rows": 25 * MILLION, "keys": KEYS,
        "left": {"table": "payments", "hot_keys": "payments.merchant_id", "rows": 4100 * MILLION,
                 "row_id": ["payment_id"]},
        "right": {"table": "merchants", "rows": 2 * MILLION}}


def csv(counts):
    return "merchant_id,count\n" + "".join(f"{key},{rows}\n" for key, rows in counts.items())


def full_form(counts, keys=KEYS, **more):
    return {"keys": keys, "head": [{"key": key, "rows": rows} for key, rows in counts.items()], **more}


def head(table):
    return {entry["key"]: entry["rows"] for entry in table["head"]}


def pieces(plan):
    return {hot["key"]: hot["pieces"] for hot in plan["hot_keys"]}


@pytest.fixture
def planned(server):
    server.post(TABLE, csv(MONDAY), expect=201)
    server.put(PLAN, SPEC, expect=201)
    return server


def test_a_table_and_its_plan_outlive_the_service(planned):
    salts = planned.get(f"{PLAN}/salts").json["hot_keys"]
    planned.restart()
    table, plan = planned.get(TABLE).json, planned.get(PLAN).json
    assert head(table) == MONDAY and table["types_inferred"] and table["plans"] == [{"name": "payments"}]
    assert pieces(plan) == {17: 76, 4: 25, 92: 10} and plan["extra_rows"] == 108
    assert (plan["version"], plan["spec"], plan["stale"]) == (1, SPEC, False)
    assert planned.get(f"{PLAN}/salts").json["hot_keys"] == salts
    assert planned.get(f"{PLAN}/salts", format="csv").text.count("\n") == 1 + 111


def test_one_call_stores_the_counts_and_refreshes_every_plan(planned):
    planned.put("/v1/plans/wider", {**SPEC, "partitions": 400})
    reply = planned.post(TABLE, gzip.compress(csv({17: 2400 * MILLION, 4: 610 * MILLION, 5: 500 * MILLION}).encode()))
    assert reply.json["version"] == 2
    assert reply.json["drift"] == {"new": [{"key": 5, "rows": 500 * MILLION, "previous_rows": 0}],
                                   "gone": [{"key": 92, "rows": 0, "previous_rows": 240 * MILLION}],
                                   "grown": [{"key": 17, "rows": 2400 * MILLION, "previous_rows": 1900 * MILLION}],
                                   "shrunk": []}
    assert [(plan["name"], plan["version"], plan["changed"]) for plan in reply.json["plans"]] == [
        ("payments", 2, True), ("wider", 2, True)]
    for plan in reply.json["plans"]:
        assert plan["old_plan"]["max_partition_rows"] > 500 * MILLION > 10 * plan["predicted"]["max_partition_rows"]
    assert pieces(planned.get(PLAN).json) == {17: 96, 4: 25, 5: 20}
    assert pieces(planned.get(PLAN, version=1).json) == {17: 76, 4: 25, 92: 10}
    assert planned.get(TABLE).json["drift"] == reply.json["drift"]
    assert head(planned.get(TABLE, version=1).json) == MONDAY
    versions = planned.get(f"{PLAN}/history").json["versions"]
    assert [(version["version"], version["reason"]) for version in versions] == [(2, "counts"), (1, "spec")]
    assert [snapshot["version"] for snapshot in planned.get(f"{TABLE}/history").json["snapshots"]] == [2, 1]


def test_a_small_drift_keeps_the_version_and_its_salts(planned):
    before = planned.get(f"{PLAN}/salts").json
    reply = planned.post(TABLE, csv({key: rows * 101 // 100 for key, rows in MONDAY.items()})).json
    assert not any(reply["drift"].values()) and not reply["plans"][0]["changed"]
    after = planned.get(f"{PLAN}/salts").json
    assert (after["version"], after["hot_keys"]) == (1, before["hot_keys"])
    assert after["counted_ms"] == reply["counted_ms"]


def test_only_a_changed_spec_makes_a_version(planned):
    assert planned.put(PLAN, SPEC, expect=200).json["version"] == 1
    assert planned.put(PLAN, {**SPEC, "partitions": 300}, expect=200).json["version"] == 2
    assert "partitions" in planned.put(PLAN, {**SPEC, "partitions": 0}, expect=422).detail
    assert planned.get(PLAN).json["partitions"] == 300


def test_a_better_strategy_waits_until_the_spec_is_put_again(server):
    spec = {name: value for name, value in SPEC.items() if name not in ("strategy", "target_rows")}
    server.post(TABLE, csv({17: 1000}))
    assert server.put(PLAN, spec).json["strategy"] == "none"
    [plan] = server.post(TABLE, csv(MONDAY)).json["plans"]
    assert (plan["strategy"], plan["needs_redeploy"]) == ("none", True)
    plan = server.put(PLAN, spec).json
    assert plan["strategy"] != "none" and not plan["needs_redeploy"] and plan["version"] == 2


@pytest.mark.parametrize("body, cause", [
    ("merchant_id,count\n17,5\n4,many\n", 'line 3: "many"'),
    (gzip.compress(csv(dict.fromkeys(range(9000), 7)).encode())[:-900], "damaged"),
    ("", "empty"),
    (csv({"seventeen": 5}), 'plan "payments" cannot be refreshed'),
], ids=["word", "cut gzip", "empty", "key of another type"])
def test_refused_counts_change_nothing(planned, body, cause):
    as_text = [{"name": "merchant_id", "type": "string"}]
    planned.put("/v1/plans/earlier", {**SPEC, "keys": as_text})
    assert cause in planned.post(TABLE, body, expect=422).detail
    assert planned.get(TABLE).json["version"] == 1 and head(planned.get(TABLE).json) == MONDAY
    assert pieces(planned.get("/v1/plans/earlier").json) == {"17": 76, "4": 25, "92": 10}


@pytest.mark.parametrize("empty", [csv({}), [], full_form({}, rows=0)], ids=["csv", "json", "full form"])
def test_an_empty_table_leaves_a_plan_that_is_served(planned, empty):
    assert len(planned.post(TABLE, empty, redefine="true").json["drift"]["gone"]) == 3
    assert planned.get(PLAN).json["strategy"] == "salt"
    assert "def join(" in planned.get(f"{PLAN}/code").text


def test_a_plain_list_keeps_the_types_and_columns_stated_before(server):
    keys = [{"name": "merchant_id", "type": "string"}]
    columns = [*keys, {"name": "amount", "type": "decimal(10,2)"}]
    server.post(TABLE, full_form({"007": 90}, keys, columns=columns, rows=100, null_rows=4))
    table = server.post(TABLE, csv({17: 50})).json
    assert (table["keys"], table["columns"], table["types_inferred"], head(table)) == (keys, columns, False, {"17": 50})


def test_parameters_state_what_a_list_cannot(server):
    table = server.post(TABLE, csv({17: 50, "": 5}), key_type="int", rows=80).json
    assert (table["keys"][0]["type"], table["rows"], table["null_rows"]) == ("int", 80, 5)
    assert not table["types_inferred"] and not table["rows_inferred"]
    assert "alone make 50" in server.post(TABLE, csv({17: 50}), rows=40, expect=422).detail
    assert "does not fit" in server.post(TABLE, csv({300: 50}), key_type="tinyint", expect=422).detail
    assert "key_type" in server.post(TABLE, csv({17: 50}), key_type="number", expect=400).detail


def test_every_key_type_is_stored_without_loss(server):
    key = {"string": "a'\"\\\0é", "boolean": True, "bigint": -2**63, "double": 0.1 + 0.2, "float": "NaN",
           "decimal(38,2)": "-" + "9" * 36 + ".25", "binary": "AP8=", "date": "0001-01-01",
           "timestamp": "2024-01-31T08:00:00.000001Z", "int": None}
    keys = [{"name": f"k{place}", "type": name} for place, name in enumerate(key)]
    server.post(TABLE, full_form({tuple(key.values()): 9}, keys))
    table = server.get(TABLE).json
    assert (table["keys"], table["head"]) == (keys, [{"key": list(key.values()), "rows": 9}])
    assert server.post("/v1/hot-keys/copy", table).json["head"] == table["head"]


def test_tables_and_plans_turn_stale_until_refreshed(start_server):
    server = start_server("--stale-after-hours", 0.5 / 3600)
    server.post(TABLE, csv(MONDAY))
    server.put(PLAN, SPEC)
    wait_until(lambda: server.get(TABLE).json["stale"])
    assert server.get(PLAN).json["stale"] and server.get("/v1/plans").json["plans"][0]["age_ms"] >= 499
    assert server.get("/v1/hot-keys").json["tables"][0]["stale"] and server.get(f"{PLAN}/salts").json["stale"]
    assert not server.post(TABLE, csv(MONDAY)).json["plans"][0]["stale"]


def test_a_table_is_deleted_only_after_its_plans(planned):
    assert '"payments"' in planned.delete(TABLE, expect=409).detail
    planned.delete(PLAN, expect=204)
    planned.delete(TABLE, expect=204)
    for path in (TABLE, f"{TABLE}/history", PLAN, f"{PLAN}/history", f"{PLAN}/salts", f"{PLAN}/code"):
        planned.get(path, expect=404)
    planned.delete(PLAN, expect=404)
    assert "no hot-key table" in planned.put(PLAN, SPEC, expect=422).detail


@pytest.mark.parametrize("name", ["%2E%2E", "a%0Ab", "x" * 1001], ids=["dots", "newline", "long"])
def test_a_name_that_cannot_be_used_is_refused(server, name):
    assert "name" in server.post(f"/v1/hot-keys/{name}", csv(MONDAY), expect=400).detail
    assert "name" in server.put(f"/v1/plans/{name}", SPEC, expect=400).detail


def test_code_reads_its_salts_from_the_service_unless_told_otherwise(planned):
    name = quote("a b/é'\"")
    planned.put(f"/v1/plans/{name}", SPEC)
    url = f"{planned.url}/v1/plans/{name}/salts"
    assert url in planned.get(f"/v1/plans/{name}/code").text
    assert url in planned.get(f"/v1/plans/{name}/code", lang="scala").text
    assert planned.url not in planned.get(f"/v1/plans/{name}/code", salts="embedded").text
    assert "https://unskew.example/s" in planned.get(f"{PLAN}/code", salts_url="https://unskew.example/s").text
    for prefix, taken in [("/tools/unskew/", "/tools/unskew"), ("/a b", ""), ("elsewhere", "")]:
        code = planned.get(f"{PLAN}/code", headers={"X-Forwarded-Prefix": prefix}).text
        assert f"{planned.url}{taken}{PLAN}/salts" in code
    assert planned.url not in planned.get(f"{PLAN}/code", lang="sql").text
    assert "from unskew_helpers import" in planned.get(f"{PLAN}/code", helpers="imported").text
    assert "class Join" in planned.get(f"{PLAN}/code", helpers="only").text


def test_simultaneous_refreshes_each_get_a_snapshot(planned):
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda key: planned.post(TABLE, csv({key: 900 * MILLION})).json, range(100, 108))
    newest = {reply["version"]: head(reply) for reply in replies}
    assert sorted(newest) == list(range(2, 10))
    assert list(pieces(planned.get(PLAN).json)) == list(newest[9])
    first = planned.get(f"{TABLE}/history", limit=5).json
    assert [snapshot["version"] for snapshot in planned.get(first["next"]).json["snapshots"]] == [4, 3, 2, 1]


def test_a_folder_of_part_files_gives_the_same_plan(tmp_path):
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    (tmp_path / "_SUCCESS").touch()
    for number, part in enumerate([{17: MONDAY[17]}, {}, {4: MONDAY[4], 92: MONDAY[92]}]):
        (tmp_path / f"part-0000{number}.csv.gz").write_bytes(gzip.compress(csv(part).encode()))
    plan = unskew("plan", tmp_path / "spec.json", "--keys", tmp_path, "--format", "json").json
    assert pieces(plan) == {17: 76, 4: 25, 92: 10}
