"""The code of each strategy, join type and language, word for word. The Spark tests show that it is right; these show
that it has not changed. After a change that is meant, run them with UNSKEW_WRITE_GOLDEN=1 and read the difference."""
import json
import os
from pathlib import Path

import pytest
from program import unskew

GOLDEN = Path(__file__).parent.parent / "fixtures" / "golden"
LANGUAGES = {"pyspark": "#", "scala": "//", "sql": "--"}
JOIN_TYPES = ["inner", "left_outer", "right_outer", "full_outer", "left_semi", "left_anti"]
CONDITION = {"condition": "l.at < r.until"}
SUM = {"aggregates": [{"function": "sum", "column": "amount"}, {"function": "count_distinct", "column": "card"}]}
COLUMNS = [{"name": "k", "type": "bigint"}, {"name": "amount", "type": "decimal(10,2)"},
           {"name": "card", "type": "int"}]


def joins(fields, hot="left", types=JOIN_TYPES):
    return [({"join_type": join_type, **fields}, hot) for join_type in types]


def grouped(operation, **fields):
    return [({"operation": operation, "left": {"table": "payments", "columns": COLUMNS}, **fields}, "left")]


PLANS = {
    "none": joins({}) + grouped("aggregate", **SUM),
    "handle_nulls": joins({}),
    "distinct_keys": joins({}, "right", JOIN_TYPES[4:]),
    "salt": joins({}) + joins({}, "right", JOIN_TYPES[:4]) + joins(CONDITION, "right") + joins(
        {"keys": [{"name": "k", "type": "string", "right_name": "id", "null_safe": True}],
         "left": {"table": "payments", "row_id": ["id"]}}, types=["full_outer"]),
    "salt_2d": joins({}, "both", JOIN_TYPES[:4]) + joins(CONDITION, "both", JOIN_TYPES[3:]),
    "isolate_broadcast": joins({}) + joins({}, "right", JOIN_TYPES[:4]),
    "two_stage_aggregate": grouped("aggregate", **SUM),
    "rewrite_window": grouped("window", aggregates=[{"function": "avg", "column": "amount"}]) + grouped(
        "window", top={"function": "rank", "order_by": [{"column": "amount", "descending": True}], "limit": 3}),
}


def code_of(folder, strategy, fields, hot, language):
    spec = {"strategy": strategy, "partitions": 4, "target_rows": 1_000_000, "keys": [{"name": "k", "type": "bigint"}],
            "left": {"table": "payments"}, **fields}
    if "join_type" in spec:
        spec["right"] = {"table": "merchants", "rows": 1_500_000}
    flags = [] if language == "sql" else ["--helpers", "imported"]
    for side, flag in ("left", "--keys"), ("right", "--right-keys"):
        flags += [flag, folder / "counts.csv"] if hot in (side, "both") else []
    return unskew("plan", "-", "--format", language, *flags, stdin=json.dumps(spec).encode()).stdout


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("strategy", PLANS)
def test_code_is_as_recorded(tmp_path, strategy, language):
    (tmp_path / "counts.csv").write_text("k,count\n17,2000000\n")
    text = "\n".join(f"{LANGUAGES[language]} ==== {fields.get('join_type') or fields['operation']}, hot: {hot}\n"
                     + code_of(tmp_path, strategy, fields, hot, language) for fields, hot in PLANS[strategy])
    path = GOLDEN / f"{strategy}.{language}.txt"
    if os.environ.get("UNSKEW_WRITE_GOLDEN"):
        path.write_text(text)
    assert text == path.read_text()


def test_a_file_embeds_only_the_helpers_that_it_calls():
    spec = {"join_type": "left", "strategy": "handle_nulls", "keys": ["k"]}
    code = unskew("plan", "-", "--format", "pyspark", stdin=json.dumps(spec).encode()).stdout
    compile(code, "generated", "exec")
    assert "def pad(" in code and "def salt(" not in code and "class Groups" not in code and "urllib" not in code
