"""What the plugin counts and reports, and that it leaves a query alone while it does."""
import json
import re

import pytest
from pyspark.sql import functions as F

from plugin_support import both_ways, executed_plan, orders, rows_by_key, run, shops

pytestmark = pytest.mark.every_spark

SPLIT_EARLY = {"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1k",
               "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2",
               "spark.sql.adaptive.advisoryPartitionSizeInBytes": "8k"}


def events(stand_in, name):
    return [event for report in stand_in.reports for event in report["events"] if event["Event"].endswith(name)]


@pytest.mark.parametrize("key", [
    "CASE WHEN u < 460 THEN 17 WHEN u < 610 THEN 4 WHEN u < 670 THEN NULL WHEN u < 700 THEN 92 ELSE id + 100 END",
    "CASE WHEN id % 16 = 0 THEN 17 WHEN id % 1024 BETWEEN 1 AND 99 THEN 4 ELSE id + 100 END",
    "CASE WHEN id >= 1400000 THEN 17 WHEN id BETWEEN 700000 AND 799999 THEN 4 ELSE id + 100 END",
], ids=["scattered", "periodic", "clustered"])
def test_hot_keys_are_counted_within_five_percent(stand_in, key):
    with stand_in.application({"spark.sql.shuffle.partitions": "32"}) as spark:
        keys = spark.range(0, 1_500_000, 1, 3).selectExpr("id", "pmod(xxhash64(id), 1000) AS u").selectExpr(f"{key} k")
        truth = keys.where("k < 100 OR k IS NULL").groupBy("k").count().collect()
        run(keys.repartition("k"))
    shuffle = stand_in.shuffles()[-1]
    assert shuffle["rows"] == 1_500_000
    expected = {(None if k is None else str(k),): rows for k, rows in truth}
    assert rows_by_key(shuffle) == pytest.approx(expected, rel=0.05)


def test_keys_of_each_type_are_written_as_the_protocol_says(stand_in):
    hot = {"true": ("boolean", "true"), "-3Y": ("tinyint", "-3"), "300S": ("smallint", "300"), "1.5F": ("float", "1.5"),
           "double('NaN')": ("double", "NaN"), "0.00000010BD": ("decimal(8,8)", "0.00000010"), "''": ("string", ""),
           "decimal(1e9) * 1234567890123BD": ("decimal(24,0)", "1234567890123000000000"), "'é\\n'": ("string", "é\n"),
           "X'0AFF'": ("binary", "Cv8="), "DATE'1969-12-31'": ("date", "-1"),
           "TIMESTAMP'1970-01-01 00:00:01'": ("timestamp", "1000000")}
    with stand_in.application() as spark:
        rows = spark.range(0, 400, 1, 1)
        keys = rows.selectExpr(*[f"IF(id >= 0, {value}, NULL) AS c{n}" for n, value in enumerate(hot)])
        run(keys.repartition(*keys.columns))
        run(rows.selectExpr("IF(id >= 0, string(X'FF'), NULL) AS k").repartition("k"))
        run(rows.selectExpr("array(id DIV 1000) AS k").repartition("k"))
    typed, not_utf8, nested = stand_in.shuffles()
    assert list(zip(typed["key_types"], typed["hot_keys"][0]["key"])) == list(hot.values())
    assert (not_utf8["hot_keys"], nested["hot_keys"], nested["rows"]) == ([], [], 400)


@both_ways
def test_counts_are_tied_to_their_exchange_and_only_uneven_ones_name_keys(stand_in, aqe):
    with stand_in.application(aqe=aqe) as spark:
        joined = orders(spark).join(shops(spark), "k", "left")
        run(joined.join(shops(spark, 30_000).toDF("v", "z"), "v"))
    uneven, even = stand_in.operators()
    assert [rows_by_key(counts) for counts in uneven["counts"]] == [{("7",): 10_001}, {}]
    assert [(counts["rows"], counts["hot_keys"]) for counts in even["counts"]] == [(20_000, []), (30_000, [])]
    read = {}
    for task in events(stand_in, "TaskEnd"):
        for metric in task["Task Info"]["Accumulables"]:
            read[metric["ID"]] = (metric["Name"], int(metric["Value"]))
    for operator in (uneven, even):
        assert read[operator["metric_id"]] == ("number of output rows", 20_000)
        for counts in operator["counts"]:
            assert read[counts["metric_id"]] == ("records read", counts["rows"])


@both_ways
def test_inputs_without_a_shuffle_and_gathering_aggregates_are_counted_too(stand_in, aqe):
    with stand_in.application(aqe=aqe) as spark:
        chain = orders(spark).join(shops(spark), "k", "left").join(shops(spark, 10).toDF("k", "z"), "k", "left")
        run(chain.union(spark.sql("SELECT 1, 2, 3, 4")).coalesce(2))
        run(orders(spark).groupBy(F.col("k") + 1).agg(F.collect_list("v")))
        run(orders(spark).groupBy("k").sum("v"))
    second = stand_in.operators()[1]["counts"][0]
    gathered, summed = stand_in.shuffles()[-2:]
    assert (second["in_place"], rows_by_key(second)) == (True, {("7",): 10_001})
    assert (gathered["before_aggregate"], rows_by_key(gathered)) == (True, {("8",): 10_001})
    assert summed["hot_keys"] == []


def test_a_key_that_fills_only_the_output_is_named(stand_in):
    with stand_in.application() as spark:
        side = spark.range(0, 20_000, 1, 1).selectExpr("IF(id < 200, 0, id) AS k")
        side.join(side.toDF("j").where("j >= 0"), F.expr("k = j")).count()
    assert [rows_by_key(counts) for counts in stand_in.operators()[0]["counts"]] == [{("0",): 200}] * 2


@both_ways
def test_observing_changes_no_plan_and_adds_no_job(stand_in, aqe):
    def shape(spark):
        joined = orders(spark).join(shops(spark), "k")
        twice = joined.union(joined.where("v + w > 0"))
        spark.sparkContext.setJobGroup(mode, "")
        assert len(twice.collect()) > 11_000
        names = re.findall(r"^[ :+-]*(?:\*\(\d+\) )?(\w+(?:\(skew=true\))?)", executed_plan(twice), re.MULTILINE)
        return names, len(spark.sparkContext.statusTracker().getJobIdsForGroup(mode))

    shapes = {}
    for mode in ("off", "observe"):
        with stand_in.application({"spark.unskew.mode": mode, **SPLIT_EARLY}, aqe) as spark:
            shapes[mode] = shape(spark)
        assert bool(stand_in.reports) == (mode == "observe")
    names, jobs = shapes["observe"]
    assert {"UnskewCount", "ReusedExchange", "SortMergeJoin(skew=true)" if aqe else "SortMergeJoin"} <= set(names)
    assert ([name for name in names if name != "UnskewCount"], jobs) == shapes["off"]
    assert {request.command for request in stand_in.requests} == {"POST"}


@both_ways
def test_a_cached_join_is_reported_by_the_query_that_ran_it(stand_in, aqe):
    with stand_in.application(aqe=aqe) as spark:
        cached = orders(spark).join(shops(spark), "k").cache()
        assert cached.count() == cached.where("v >= 0").count()
    (operator,) = stand_in.operators()
    assert rows_by_key(operator["counts"][0]) == {("7",): 10_001}


MODELS = {"q7": ("orders", "", "k", None), "q8": ("orders", "", "k", None), "sales": ("orders", "", "k", "sales_v1"),
          "copy": ("orders", "", "k", "sales_v2"), "clicked": ("clicks", "", "k", None),
          "outer": ("orders", "FULL", "k", None), "filled": ("orders", "", "coalesce(k, 0)", None)}


def test_a_fingerprint_outlasts_dates_literals_and_order_and_tells_models_apart(stand_in, tmp_path):
    def night(day, floor, models):
        with stand_in.application() as spark:
            for table in ("orders", "clicks"):
                folder = str(tmp_path / f"run_{day}" / table / "current" / f"day={day}")
                orders(spark, 50, 1).write.parquet(folder)
                spark.read.parquet(folder).createTempView(table)
            for name in models:
                table, how, key, target = MODELS[name]
                spark.sparkContext.setJobDescription(f"{name} of {day}")
                result = spark.sql(f"SELECT v, id FROM {table} {how} JOIN range(9) ON {key} = id AND v > {floor}")
                run(result) if target is None else result.write.parquet(str(tmp_path / target / day))
        return {operator["description"].split()[0]: operator["fingerprint"] for operator in stand_in.operators()}

    first, second = night("2024-01-31", 3, list(MODELS)), night("2024-02-01", 4, reversed(MODELS))
    assert first == second
    assert len(set(first.values())) == len(MODELS)


def test_the_run_is_that_of_the_event_log_without_its_secrets(stand_in, tmp_path):
    settings = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": tmp_path.as_uri(),
                "spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false",
                "spark.unskew.token": "hunter2", "spark.unskew.job": "nightly & more",
                "spark.hadoop.fs.azure.account.key.x": "hunter2", "spark.sql.catalog.db.pin": "86753091"}
    with stand_in.application(settings) as spark:
        spark.conf.set("spark.sql.mine.password", "86753091")
        spark.sparkContext.setLocalProperty("jdbc", "user:hunter2@host")
        spark.sql("SET spark.mine = hunter2").collect()
        run(orders(spark).join(shops(spark), "k"))
        with pytest.raises(Exception, match="hunter2"):
            run(spark.range(2, 3, 1, 1).selectExpr("raise_error(concat('hunter', id))"))
    logged = [json.loads(line) for line in next(tmp_path.glob("local-*")).read_text().splitlines()]
    start = next(event for event in logged if event["Event"] == "SparkListenerApplicationStart")
    assert events(stand_in, "ApplicationStart")[0].items() <= start.items()

    def tasks(among):
        return {event["Task Info"]["Task ID"]: event["Task Metrics"]["Shuffle Read Metrics"] for event in among
                if event["Event"] == "SparkListenerTaskEnd"}

    assert tasks(events(stand_in, "TaskEnd")) == tasks(logged)
    assert stand_in.reports[-1]["events"][-1]["Event"] == "SparkListenerApplicationEnd"
    assert not [report for report in stand_in.reports if re.search("hunter2|86753091", report["text"])]
    assert {(request.path.split("?")[1].split("&app_name")[0], request.headers["Authorization"])
            for request in stand_in.requests} == {("job=nightly+%26+more", "Bearer hunter2")}


@both_ways
def test_counts_arrive_while_the_hot_task_still_runs(stand_in, tmp_path, aqe):
    gate = tmp_path / "reported"

    def answer(handler):
        if any(operator["status"] == "running" for report in stand_in.reports for operator in report["operators"]):
            gate.touch()
        handler.send(200, b'{"protocol": 1, "cures": []}')

    def dies_once_reported(_):
        import time
        for _ in range(1200):
            if gate.exists():
                raise MemoryError("reported")
            time.sleep(0.1)

    stand_in.answer = answer
    with stand_in.application({"spark.sql.shuffle.partitions": "2"}, aqe) as spark:
        one_hot_row = orders(spark).join(shops(spark), "k").where("v + w = -7")
        with pytest.raises(Exception, match="reported"):
            run(one_hot_row.select(F.udf(dies_once_reported)(F.expr("v + w"))))
    (operator,) = stand_in.operators()
    assert (operator["status"], rows_by_key(operator["counts"][0])) == ("failed", {("7",): 10_001})
    assert "failed: MemoryError" in [task["Task End Reason"].get("Description") for task in events(stand_in, "TaskEnd")]


def test_a_stream_reports_as_it_goes_and_forgets_what_it_has_sent(stand_in, tmp_path):
    with stand_in.application() as spark:
        orders(spark, 3_000, 3).write.parquet(str(tmp_path / "in"))
        stream = spark.readStream.schema("k long, v long").option("maxFilesPerTrigger", 1).parquet(str(tmp_path / "in"))
        query = stream.join(shops(spark), "k").writeStream.format("noop").start(checkpointLocation=str(tmp_path / "at"))
        stand_in.wait_for(lambda: len(stand_in.operators()) >= 3)
        query.stop()
    assert len(stand_in.operators()) == 3
    assert len({operator["fingerprint"] for operator in stand_in.operators()}) == 1
    assert stand_in.reports[-1]["operators"] == []
