"""`unskew plan`. What its code does on Spark is tested in tests/spark/test_plan_code.py."""
import ast
import json

import pytest
from program import FIXTURES, unskew

KEYS = [{"name": "merchant_id", "type": "bigint"}]
COUNTS = "merchant_id,count\n17,1900000000\n4,610000000\n92,240000000\n"
SPEC = {"join_type": "inner", "partitions": 200, "strategy": "salt", "target_rows": 25000000, "keys": KEYS,
        "left": {"table": "payments", "rows": 4100000000, "row_id": ["payment_id"]},
        "right": {"table": "merchants", "rows": 2000000}}


def columns(**types):
    return [{"name": name, "type": type_name} for name, type_name in types.items()]


@pytest.fixture
def plan(tmp_path):
    def run(spec, *flags, counts=COUNTS, **options):
        (tmp_path / "spec.json").write_text(spec if isinstance(spec, str) else json.dumps(spec))
        return unskew("plan", tmp_path / "spec.json", "--keys", "-", *flags, stdin=counts.encode(), **options)

    return run


def test_the_plan_gives_pieces_load_and_alternatives(plan):
    made = plan(SPEC, "--format", "json").json
    assert [(hot["key"], hot["pieces"]) for hot in made["hot_keys"]] == [(17, 76), (4, 25), (92, 10)]
    assert made["extra_rows"] == 108
    assert (made["predicted"]["max_partition_rows"], made["predicted"]["mean_partition_rows"]) == (31760000, 20510000)
    assert made["unsalted"]["max_partition_rows"] == 1906760000
    assert made["assumptions"] == ["The right side has no counts, and is taken to have one row per key."]
    alternatives = {item["strategy"]: item for item in made["alternatives"]}
    assert alternatives["blanket_salt"]["extra_rows"] == 75 * 2000000
    assert "semi and anti" in alternatives["distinct_keys"]["unavailable"]
    assert "1,900,000,000         76  17" in plan(SPEC).stdout


def test_the_lab_join_is_evened_out_by_its_three_hot_keys(plan):
    spec = {"partitions": 64, "keys": ["merchant_id"], "left": {"rows": 6000000}, "right": {"rows": 1000000}}
    counts = (FIXTURES / "lab" / "join_aqe_off" / "key_counts.csv").read_text()
    made = plan(spec, "--format", "json", counts=counts).json
    assert made["strategy"] == "salt" and [hot["key"] for hot in made["hot_keys"]] == [17, 4, 92]
    assert made["predicted"]["max_partition_rows"] <= 1.03 * made["predicted"]["mean_partition_rows"]
    for load in made["predicted"], made["unsalted"]:
        rows = load["partition_rows"]
        assert len(rows) == 64 and rows == sorted(rows, reverse=True) and rows[0] == load["max_partition_rows"]
        assert sum(rows) == pytest.approx(7000000, abs=200)
    assert made["keys"] == [{"name": "merchant_id", "type": "bigint", "type_inferred": True}]


@pytest.mark.parametrize("counts", [
    '\ufeffHot merchants\r\n\r\nMERCHANT_ID;Count\r\n92;"240,000,000"\r\n17;"1,900,000,000"\r\n4;"610,000,000"\r\n',
    '{"merchant_id": 17, "count": 1900000000}\n{"merchant_id": 4, "count": 610000000}\n'
    '{"merchant_id": 92, "count": 240000000}\n',
])
def test_the_spelling_of_the_counts_does_not_change_the_code(plan, counts):
    assert plan(SPEC, "--format", "pyspark", counts=counts).stdout == plan(SPEC, "--format", "pyspark").stdout


def test_keys_and_names_are_data_in_the_code(plan):
    text = '"]}]\nraise SystemExit #\\'
    spec = {**SPEC, "keys": [{"name": text, "type": "string"}], "left": {"row_id": [text + "id"]}}
    tree = ast.parse(plan(spec, "--format", "pyspark", counts=json.dumps([{"key": text, "rows": 10**9}])).stdout)
    assert not any(isinstance(node, ast.Name) and node.id == "SystemExit" for node in ast.walk(tree))
    assert {text, text + "id"} <= {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}


def test_columns_overrule_a_wrong_key_type(plan):
    side = {"columns": columns(payment_id="bigint", merchant_id="int")}
    made = plan({**SPEC, "left": side, "right": side}, "--format", "json").json
    assert made["keys"][0]["type"] == "int" and "as int, not bigint" in made["warnings"][0]


def test_an_aggregate_is_told_that_spark_already_does_the_job(plan):
    spec = {"operation": "aggregate", "keys": KEYS, "aggregates": [{"function": "count"}]}
    assert "partial aggregation already" in plan(spec, "--format", "json").json["why"]
    made = plan({**spec, "strategy": "two_stage_aggregate"}, "--format", "json").json
    assert made["hot_keys"][0]["pieces"] > 1 and "partial aggregation already" in made["warnings"][0]


TWO_STAGE = {"operation": "aggregate", "strategy": "two_stage_aggregate", "keys": KEYS}


@pytest.mark.parametrize("spec, cause", [
    ("{\n  keys: []}", "line 2"),
    ("[]", "must be a JSON object"),
    ({"finding": "abc"}, "only the service can look up"),
    ({}, '"keys" is missing'),
    ({**SPEC, "partition": 8}, '"partition" is not a field'),
    ({**SPEC, "partitions": "8"}, '"partitions" must be a whole number'),
    ({**SPEC, "partitions": 0}, "from 1 to 1,000,000"),
    ({**SPEC, "left": {"rowid": ["a"]}}, '"left.rowid" is not a field'),
    ({**SPEC, "keys": KEYS * 2}, "twice"),
    ({**SPEC, "keys": [{"name": "k", "type": "bignit"}]}, '"keys[0].type" cannot be "bignit"'),
    ({**SPEC, "keys": [{"name": "k", "type": "string collate utf8_lcase"}]}, "uncollated strings"),
    ({**SPEC, "keys": [{"name": "k", "type": "date"}]}, "does not fit"),
    ({**SPEC, "join_type": "cross"}, "no keys to spread"),
    ({**SPEC, "join_type": "existence"}, "subquery"),
    ({**SPEC, "join_type": "not in"}, "NOT IN"),
    ({**SPEC, "strategy": "enable_aqe"}, "is not a plan"),
    ({**SPEC, "strategy": "distinct_keys"}, "only semi and anti"),
    ({**SPEC, "strategy": "distinct_keys", "join_type": "semi", "condition": "a < b"}, "the condition needs"),
    ({**SPEC, "strategy": "isolate_broadcast", "join_type": "full", "condition": "a < b"}, "under a condition"),
    ({**SPEC, "strategy": "manual"}, '"manual" is missing'),
    ({**SPEC, "condition": "a) OR (b"}, "one SQL expression"),
    ({**SPEC, "target_rows": 1}, "raise it"),
    ({**SPEC, "left": {"row_id": ["merchant_id"]}}, "one salt"),
    ({**SPEC, "left": {"row_id": ["id"], "columns": KEYS}}, 'the row_id "id" is not among'),
    ({**SPEC, "keys": ["merchant_id"], "left": {"columns": KEYS}, "right": {"columns": columns(merchant_id="string")}},
     'give it the "type"'),
    ({**TWO_STAGE, "aggregates": [{"function": "median", "column": "a"}]}, "one of: sum, count"),
    ({**TWO_STAGE, "aggregates": [{"function": "sum", "column": "a"}]}, "needs the type of a"),
    ({**TWO_STAGE, "aggregates": [{"function": "count_distinct", "column": name} for name in "ab"]}, "only one column"),
    ({"operation": "window", "keys": KEYS}, "lag or lead"),
])
def test_a_refusal_names_its_cause(plan, spec, cause):
    assert cause in plan(spec, expect=2).stderr


def test_code_is_refused_where_it_would_mislead(plan):
    assert '"table"' in plan({**SPEC, "left": {}}, "--format", "sql", expect=2).stderr
    assert '"needs_on": false' in plan({**SPEC, "needs_on": True}, "--format", "sql", expect=2).stderr
    assert "no helpers" in plan(SPEC, "--format", "sql", "--helpers", "only", expect=2).stderr
    manual = {**SPEC, "strategy": "manual", "manual": {"salts": 8, "column": "i"}}
    assert "your own code" in plan(manual, "--format", "pyspark", expect=2).stderr
    assert "http://" in plan(SPEC, "--format", "scala", "--salts-url", "file:///salts", expect=2).stderr


@pytest.mark.parametrize("header, warns", [("customer_id,count\n", True), ("Merchant_ID,count\n", False), ("", False)])
def test_counts_of_another_column_are_not_taken_in_silence(plan, header, warns):
    warnings = plan(SPEC, "--format", "json", counts=header + "17,1900000000\n4,610000000\n").json["warnings"]
    assert any("but the key is merchant_id" in warning for warning in warnings) == warns
