"""Generated code returns the plain query's rows and columns, and puts them where the plan says."""
import dataclasses
import http.server
import json
import threading
import warnings

import pytest
from plan_cases import CASES, Case, Table, join_case, key
from plan_runner import Runner, column, load, plain, plan, result
from pyspark.sql import functions as F

pytestmark = pytest.mark.every_spark
FETCHING = dataclasses.replace(join_case("inner", "salt", "left", "number", stale="empty"), name="fetching")


class SaltsHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.server.body else 503)
        self.end_headers()
        self.wfile.write(self.server.body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def salts_service():
    with http.server.HTTPServer(("127.0.0.1", 0), SaltsHandler) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        FETCHING.salts_url = f"http://127.0.0.1:{service.server_port}/v1/plans/p/salts"
        yield service
        service.shutdown()


@pytest.fixture(scope="module")
def runner(request, tmp_path_factory, salts_service):
    chosen = [item.callspec.params.get("case") for item in request.session.items if hasattr(item, "callspec")]
    return Runner(tmp_path_factory.mktemp("code"), [case for case in chosen if isinstance(case, Case)] + [FETCHING])


def partitions_of_keys(case, joined):
    """How many partitions hold each key, in a join that has the left side's keys once."""
    keys = [column(key["name"]) for key in case.spec["keys"]]
    placed = {(repr(row[1:]), row[0]) for row in joined.select(F.spark_partition_id(), *keys).collect()}
    return [sum(key == other for other, _ in placed) for key in {key for key, _ in placed}]


@pytest.mark.filterwarnings("error:unskew", "ignore:unskew.*not known to join")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_code_returns_what_the_plain_query_returns(spark, runner, tmp_path, case):
    turn = CASES.index(case)
    # Compiling each tiny query costs more than running it, so most are interpreted.
    spark.conf.set("spark.sql.codegen.wholeStage", turn % 4 == 0)
    spark.conf.set("spark.sql.codegen.factoryMode", "FALLBACK" if turn % 4 == 0 else "NO_CODEGEN")
    spark.conf.set("spark.sql.adaptive.enabled", turn % 5 == 4 and not case.spread)
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    frames = load(spark, tmp_path, case)
    expected = result(plain(case.spec, *frames))
    assert expected[1]
    for place, language in enumerate(case.languages):
        ansi = (turn + place) % 2 == 0
        spark.conf.set("spark.sql.ansi.enabled", ansi)
        planned = runner.run(spark, case, language, frames)
        assert result(planned) == expected, (language, ansi)
        if case.spread:
            assert sum(count > 1 for count in partitions_of_keys(case, planned)) == len(case.spread), language


@pytest.mark.parametrize("language", ["pyspark", "scala"])
def test_salts_come_from_the_service_or_else_from_the_code(spark, runner, salts_service, tmp_path, language):
    frames = load(spark, tmp_path, FETCHING)
    expected = result(plain(FETCHING.spec, *frames))

    def run(body):
        salts_service.body = body
        java = spark._jvm.java
        printed, original = java.io.ByteArrayOutputStream(), java.lang.System.err
        java.lang.System.setErr(java.io.PrintStream(printed))
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                joined = runner.run(spark, FETCHING, language, frames)
        finally:
            java.lang.System.setErr(original)
        return joined, printed.toString() + "".join(str(warning.message) for warning in caught)

    salts = {"signature": "salt left bigint", "partitions": 4,
             "hot_keys": [{"key": 1, "key_text": ["1"], "salts": list(range(1, 20))}]}
    joined, said = run(json.dumps(salts))
    assert "unskew" not in said and result(joined) == expected and max(partitions_of_keys(FETCHING, joined)) > 1
    assert "planned for 64 shuffle partitions, but running with 4" in run(json.dumps({**salts, "partitions": 64}))[1]
    for body in "", "<html>", json.dumps({**salts, "signature": "salt right bigint"}):
        joined, said = run(body)
        assert "falling back on the embedded salts" in said
    assert result(joined) == expected and max(partitions_of_keys(FETCHING, joined)) == 1


def test_a_frame_joins_itself_with_no_columns_or_key_type_stated(spark, tmp_path):
    """The counts suggest numbers, but the column holds text that ANSI would refuse to cast."""
    spark.conf.set("spark.sql.ansi.enabled", True)
    table = Table({"Id": "int", "KEY": "string"}, list(enumerate(["7"] * 9 + ["007", "seven", None])))
    spec = {"join_type": "right", "strategy": "salt_2d", "partitions": 4, "target_rows": 4, "keys": [{"name": "key"}],
            "left": {"table": "payments"}}
    counts = [{"key": 7, "rows": 9}]
    case = Case("self", spec, {"left": table}, {"left": counts, "right": counts})
    rows, = load(spark, tmp_path, case)
    names = {}
    exec(plan(tmp_path, case, "pyspark"), names)
    planned, expected = names["join"](rows, rows), plain(spec, rows, rows)
    assert result(planned) == result(expected)
    assert planned.exceptAll(expected).isEmpty() and expected.exceptAll(planned).isEmpty()


def test_a_salted_join_is_as_even_as_predicted(spark, tmp_path):
    partitions, rows, merchants = 32, 400_000, 20_000
    spark.conf.set("spark.sql.shuffle.partitions", partitions)
    share = F.pmod(F.hash("id"), F.lit(100))
    merchant = F.when(share < 46, 17).when(share < 61, 4).when(share < 67, 92).otherwise(F.col("id") % merchants)
    left = spark.range(rows).select(F.col("id").alias("payment_id"), merchant.alias("merchant_id"))
    right = spark.range(merchants).select(F.col("id").alias("merchant_id"))
    top = left.groupBy("merchant_id").count().orderBy(F.desc("count")).limit(200).collect()
    spec = {"partitions": partitions, "keys": [key("merchant_id", "bigint")],
            "left": {"rows": rows, "row_id": ["payment_id"]}, "right": {"rows": merchants}}
    case = Case("even", spec, {}, {"left": [row.asDict() for row in top]})
    names = {}
    exec(plan(tmp_path, case, "pyspark"), names)

    # Each right row that a partition reads meets a left row there, so it is one of the partition's distinct keys.
    joined = names["join"](left, right).select(F.spark_partition_id().alias("partition"), "merchant_id")
    read = [row[1] for row in joined.groupBy("partition").agg(F.count("*") + F.count_distinct("merchant_id")).collect()]
    predicted = json.loads(plan(tmp_path, case, "json"))["predicted"]["max_partition_rows"]
    assert max(read) <= 1.1 * sum(read) / partitions
    assert max(read) == pytest.approx(predicted, rel=0.05)
