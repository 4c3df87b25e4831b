"""Programs written from the manual of release 0.1.0, and plans that it stored, still run and give right rows."""
import gzip
import json

import pytest
from plan_runner import class_loader, compile_scala, interpret, result, scala_function
from program import FIXTURES, Server, unskew
from pyspark.sql import Window
from pyspark.sql import functions as F
from samples import load

pytestmark = [pytest.mark.every_spark, pytest.mark.filterwarnings("error:unskew")]
RELEASED = FIXTURES / "released"
COUNTS = FIXTURES / "lab" / "join_aqe_off" / "key_counts.csv"
# The specs are the manual's own.
JOIN = {"join_type": "inner", "partitions": 64, "keys": [{"name": "merchant_id", "type": "bigint"}],
        "left": {"table": "payments", "rows": 6000000, "row_id": ["payment_id"]},
        "right": {"table": "merchants", "rows": 1000000}}
AGGREGATE = {"operation": "aggregate", "strategy": "two_stage_aggregate", "keys": ["merchant_id"],
             "aggregates": [{"function": "count"}, {"function": "count_distinct", "column": "card", "as": "cards"}]}
WINDOW = {"operation": "window", "keys": ["merchant_id"], "top": {
    "function": "row_number", "order_by": [{"column": "amount", "descending": True}], "limit": 3, "as": "place"}}


@pytest.fixture
def tables(spark):
    interpret(spark)
    spark.conf.set("spark.sql.shuffle.partitions", 64)
    payments = spark.range(90).selectExpr("id AS payment_id", "if(id % 2 = 0, 17, nullif(id % 9, 1)) AS merchant_id",
                                          "id % 7 AS card", "id * 1.5 AS amount")
    merchants = spark.range(3, 20).selectExpr("id AS merchant_id", "concat('shop ', id) AS name")
    payments.createOrReplaceTempView("payments")
    merchants.createOrReplaceTempView("merchants")
    return payments, merchants


def printed(command, spec, *flags):
    return load(unskew(command, "-", "--keys", COUNTS, *flags, stdin=json.dumps(spec).encode()).stdout)


def test_the_manuals_join_and_its_check(tables):
    plain = tables[0].join(tables[1], ["merchant_id"])
    join = printed("plan", JOIN, "--format", "pyspark")["join"]
    assert result(join(*tables)) == result(join(left=tables[0], right=tables[1])) == result(plain)
    check = printed("validate", JOIN, "--print", "check")["check"]
    assert check(*tables, rewrite=lambda left, right: join(left, right)) == plain.count()


@pytest.mark.filterwarnings("ignore:unskew. planned for 200")
def test_the_manuals_aggregate_and_window(spark, tables):
    spark.conf.set("spark.sql.shuffle.partitions", 4)
    payments = tables[0]
    totals = payments.groupBy("merchant_id").agg(F.count("*").alias("count"), F.count_distinct("card").alias("cards"))
    assert result(printed("plan", AGGREGATE, "--format", "pyspark")["aggregate"](payments)) == result(totals)
    place = F.row_number().over(Window.partitionBy("merchant_id").orderBy(F.desc("amount")))
    top = payments.withColumn("place", place).where("place <= 3")
    assert result(printed("plan", WINDOW, "--format", "pyspark")["window"](payments)) == result(top)


@pytest.fixture
def upgraded(tmp_path):
    server = Server(tmp_path, checked=False)
    server.database.write_bytes(gzip.decompress((RELEASED / "plans.db.gz").read_bytes()))
    with server:
        yield server


STORED = {"payments": (["merchant_id"], "inner"), "full": (["merchant_id"], "full"),
          "isolated": (["merchant_id"], "right"),
          "condition": ("payments.merchant_id = merchants.merchant_id AND card < length(name) - 3", "full")}


def test_stored_plans_give_right_rows_in_each_language(spark, tables, upgraded, tmp_path):
    def code(name, language):
        return upgraded.get(f"/v1/plans/{name}/code", lang=language).text

    compile_scala(tmp_path, {"full": "package stored\n" + code("full", "scala")})
    in_scala = scala_function(spark, class_loader(spark, tmp_path), "stored.Unskew", "join")
    assert result(in_scala(*tables)) == result(tables[0].join(tables[1], *STORED["full"]))
    for name, (on, how) in STORED.items():
        on = F.expr(on) if isinstance(on, str) else on
        expected = result(tables[0].alias("payments").join(tables[1].alias("merchants"), on, how))
        assert result(load(code(name, "pyspark"))["join"](*tables)) == expected, name
        assert result(spark.sql(code(name, "sql"))) == expected, name


def test_deployed_code_still_takes_its_salts_from_the_service(tables, upgraded):
    deployed = load((RELEASED / "full.py.txt").read_text())
    deployed.update(SALTS_URL=f"{upgraded.url}/v1/plans/full/salts", HOT_KEYS=[])
    upgraded.post("/v1/hot-keys/payments.merchant_id", COUNTS.read_text() + "8,5000000000\n")
    joined = deployed["join"](*tables)
    assert result(joined) == result(tables[0].join(tables[1], *STORED["full"]))
    assert joined.where("merchant_id = 8").select(F.spark_partition_id()).distinct().count() > 1
