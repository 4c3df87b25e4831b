"""The kernel, the sampler and the full-size check against real Spark."""
import collections
import json
import random

import pytest
from program import unskew
from pyspark.sql import functions as F
from samples import REFERENCE_SPEC, load, manual, validate
from spark_logs import PLAIN_LOG, rows_read

PARTITIONS = 7
LEFT_COLUMNS = "id bigint, k int, region string, amount decimal(10,2), at timestamp, score double, memo string"
RIGHT_COLUMNS = "k bigint, region string, shop int, cap decimal(20,2)"
KEY = [{"name": "k", "type": "bigint"}]
NULL_SAFE_PAIR = [{"name": "region", "type": "string", "null_safe": True}, *KEY]


def columns(schema):
    return [dict(zip(("name", "type"), column.split())) for column in schema.split(", ")]


def json_lines(schema, rows):
    return "".join(json.dumps(dict(zip((c["name"] for c in columns(schema)), row))) + "\n" for row in rows)


def tables():
    """Key 17 is hot on both sides, 4 and NULL on the left, and 92 on the right, where it has no match."""
    rng = random.Random(5)
    regions = ["é", "é", "é ", "", None, "o'hara"]
    left = [(i, rng.choice([17, 17, 17, 17, 4, None, None, rng.randrange(200, 500), rng.randrange(200, 500)]),
             rng.choice(regions), rng.randrange(-999, 9999) / 100, f"2024-01-31T08:00:{i % 60:02}.{i:06}Z",
             rng.choice([None, rng.random()]), f"memo {i}") for i in range(1200)]
    keys = [17] * 20 + [92] * 300 + [None, None, 4, *range(100, 400)]
    right = [(k, rng.choice(regions), i, rng.randrange(9999) / 100) for i, k in enumerate(keys)]
    return {"left": json_lines(LEFT_COLUMNS, left + left[:9]), "right": json_lines(RIGHT_COLUMNS, right + right[:3])}


def spec_of(fields):
    spec = {"partitions": PARTITIONS, "keys": KEY, **fields}
    spec["left"] = {"alias": "l", "columns": columns(LEFT_COLUMNS), "row_id": ["at", "memo"], **fields.get("left", {})}
    if "operation" not in spec:
        spec["right"] = {"alias": "r", "columns": columns(RIGHT_COLUMNS), "row_id": ["shop", "cap"]}
    elif spec["keys"] == KEY:
        spec["keys"] = ["k"]
    return spec


def count_files(spec, files):
    names = [key if isinstance(key, str) else key["name"] for key in spec["keys"]]
    for side, flag in ("left", "keys"), ("right", "right_keys"):
        if side in spec:
            rows = [json.loads(line) for line in files[side].splitlines()]
            counted = collections.Counter(tuple(row[name] for name in names) for row in rows)
            yield flag, "".join(json.dumps({**dict(zip(names, key)), "count": n}) + "\n" for key, n in counted.items())


def run_kernel(folder, spec):
    """The verdict, and the arguments that give the same plan to the other commands."""
    folder.mkdir(exist_ok=True)
    files = {side: text for side, text in tables().items() if side in spec}
    counts = dict(count_files(spec, files))
    verdict = validate(folder, spec, "--format", "json", **files, **counts, expect=0).json
    flags = [part for name in counts for part in ("--" + name.replace("_", "-"), folder / name)]
    return verdict, [folder / "spec.json", *flags]


def read_sides(spark, folder, spec):
    schemas = {"left": LEFT_COLUMNS, "right": RIGHT_COLUMNS}
    return [spark.read.schema(schemas[side]).json(str(folder / side)) for side in schemas if side in spec]


def rows_written(result):
    """By partition. All columns are fetched, so that Spark prunes nothing."""
    written = collections.Counter(row[-1] for row in result.select("*", F.spark_partition_id()).collect())
    return [written[partition] for partition in range(PARTITIONS)], sum(written.values())


JOINS = [
    {"join_type": "inner", "strategy": "salt", "left": {"row_id": ["id"]}},
    {"join_type": "inner", "strategy": "salt_2d"},
    {"join_type": "left", "strategy": "salt", "keys": NULL_SAFE_PAIR},
    {"join_type": "left", "strategy": "handle_nulls"},
    {"join_type": "left", "strategy": "isolate_broadcast"},
    {"join_type": "right", "strategy": "salt", "target_rows": 50},
    {"join_type": "full", "strategy": "salt"},
    {"join_type": "full", "strategy": "salt", "condition": "l.amount < r.cap OR score IS NULL AND shop IN (1, 2)"},
    {"join_type": "full", "strategy": "none", "keys": NULL_SAFE_PAIR},
    {"join_type": "semi", "strategy": "distinct_keys"},
    {"join_type": "anti", "strategy": "salt"},
]


@pytest.mark.every_spark
def test_each_partition_reads_and_writes_exactly_the_kernels_rows(logged_spark, tmp_path):
    expected_reads = {}
    with logged_spark(tmp_path / "log", {**PLAIN_LOG, "spark.sql.shuffle.partitions": PARTITIONS}) as spark:
        for fields in JOINS:
            spec = spec_of(fields)
            verdict, arguments = run_kernel(tmp_path, spec)
            join = load(unskew("plan", *arguments, "--format", "pyspark").stdout)["join"]
            spark.sparkContext.setJobGroup(str(fields), "")
            planned = verdict["planned"]
            written = rows_written(join(*read_sides(spark, tmp_path, spec)))
            assert written == (planned["partition_output_rows"], planned["rows"]), fields
            expected_reads[str(fields)] = planned["partition_rows"]
    log, = (tmp_path / "log").glob("local-*")
    assert {group: rows_read(log, group)[:PARTITIONS] for group in expected_reads} == expected_reads


@pytest.mark.parametrize("function, salt", [("mod", "id % 5"), ("xxhash64", "pmod(xxhash64(id), 5)")])
def test_a_users_wrong_salting_gives_the_kernels_rows(spark, tmp_path, function, salt):
    spark.conf.set("spark.sql.shuffle.partitions", PARTITIONS)
    spec = spec_of({"join_type": "right", **manual("id", 5, function=function)})
    planned = validate(tmp_path, spec, "--format", "json", **tables(), expect=1).json["planned"]
    left, right = read_sides(spark, tmp_path, spec)

    def salted(left, right):
        copies = right.withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(4))))
        return left.withColumn("salt", F.expr(salt).cast("int")).join(copies, ["k", "salt"], "right").drop("salt")

    assert rows_written(salted(left, right)) == (planned["partition_output_rows"], planned["rows"])
    check = load(validate(tmp_path, spec, "--print", "check", expect=0).stdout)["check"]
    with pytest.raises(AssertionError, match=r"lost 0 .* added [1-9]"):
        check(left, right, salted)


TOTALS = [{"function": function, "column": column, "as": function} for function, column in
          [("sum", "amount"), ("avg", "score"), ("max", "memo"), ("collect_set", "region")]]
TOP = {"function": "row_number", "order_by": [{"column": "region", "descending": True}], "limit": 3, "as": "rank"}


@pytest.mark.parametrize("fields", [
    {"join_type": "left", "strategy": "salt"},
    {"join_type": "inner", "strategy": "salt", "keys": NULL_SAFE_PAIR, "condition": "amount < cap"},
    {"operation": "aggregate", "strategy": "two_stage_aggregate",
     "aggregates": [*TOTALS, {"function": "count", "as": "n"}]},
    {"operation": "window", "strategy": "rewrite_window", "aggregates": TOTALS},
    {"operation": "window", "strategy": "rewrite_window", "top": TOP},
], ids=["names", "expression", "aggregate", "window", "top"])
def test_the_full_check_passes_our_code_with_the_kernels_count(spark, tmp_path, fields):
    spark.conf.set("spark.sql.shuffle.partitions", PARTITIONS)
    spec = spec_of(fields)
    verdict, arguments = run_kernel(tmp_path, spec)
    code = load(unskew("validate", *arguments, "--print", "check").stdout)
    sides = read_sides(spark, tmp_path, spec)
    assert code["check"](*sides) == verdict["planned"]["rows"]
    if fields.get("join_type") == "left":
        with pytest.raises(AssertionError, match=r"lost [1-9]\d* \(such as \{"):
            code["check"](*sides, rewrite=lambda left, right: code["join"](left.dropna(subset="k"), right))


@pytest.mark.every_spark
def test_the_sampler_draws_a_small_sample_that_proves_the_plan(spark, tmp_path):
    """Of 400,000 rows, one has a NULL key and one has no match; so has one right row."""
    key = F.expr("CASE WHEN id = 5 THEN NULL WHEN id = 7 THEN -1 WHEN id % 2 = 0 THEN 0 ELSE id div 8 END")
    left = spark.range(400_000).select("id", key.cast("int").alias("k"), F.timestamp_seconds("id").alias("a.t"))
    right = spark.range(50_001).select(F.col("id").alias("k"), F.lit("").alias("name"))
    spec = {**REFERENCE_SPEC, "join_type": "full", "strategy": "salt", "left": {"rows": 400_000}}
    sample = load(validate(tmp_path, spec, "--print", "sampler", expect=0).stdout)["sample"]
    paths = sample(left, right, tmp_path / "drawn", rows=9000)

    flags = "--left", paths["left"], "--right", paths["right"], "--format", "json"
    verdict = validate(tmp_path, spec, *flags, keys="k,count\n0,200000\n", expect=0).json
    assert verdict["problems"] == []
    assert 7500 < verdict["sample"]["left_rows"] + verdict["sample"]["right_rows"] < 10_500
    # Cold keys keep their matches, so the one unmatched right row is all that the join adds.
    assert verdict["plain"]["rows"] == verdict["sample"]["left_rows"] + 1
    assert 0.5 < verdict["plain"]["max_partition_output_rows"] / verdict["plain"]["rows"] < 0.62
