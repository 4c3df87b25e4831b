"""That each cure does its work, and that the plugin refuses what it cannot prove."""
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.sql import functions as F

from plugin_support import LINE, both_ways, cure_for, executed_plan, hot_key, orders, rows_by_key, run, shops

pytestmark = pytest.mark.every_spark

PARTITIONS = 8
UNMERGED = {"spark.sql.shuffle.partitions": str(PARTITIONS), "spark.sql.adaptive.coalescePartitions.enabled": "false"}
SPLIT = {"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1000",
         "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "1.5",
         "spark.sql.adaptive.advisoryPartitionSizeInBytes": "4000"}


def twice(stand_in, job, cure, aqe, settings=UNMERGED):
    """Runs the job, gives each of its operators `cure(operator)`, and runs it again. Returns both results."""
    with stand_in.application(settings, aqe) as spark:
        first = job(spark)
    stand_in.cures = list(filter(None, map(cure, stand_in.operators())))
    with stand_in.application(settings, aqe) as spark:
        return first, job(spark)


def placed_salts(spark_sessions, key=7):
    """One salt for each partition."""
    by_partition = spark_sessions.start({}).sql(
        f"SELECT min(id) FROM range(1, 200) GROUP BY pmod(hash({key}L, int(id)), {PARTITIONS})")
    return [salt for salt, in by_partition.collect()]


def task_values(stand_in, metric):
    tasks = {event["Task Info"]["Task ID"]: event["Task Info"] for report in stand_in.reports
             for event in report["events"] if event["Event"] == "SparkListenerTaskEnd"}
    return [int(value["Update"]) for task in tasks.values() for value in task["Accumulables"] if value["ID"] == metric]


def imbalance(stand_in, operator, side=0):
    rows = task_values(stand_in, operator["inputs"][side]["shuffle"])
    return max(rows) * PARTITIONS / sum(rows)


@both_ways
def test_salts_spread_hot_rows_even_if_they_are_identical_and_keep_counting_them(stand_in, spark_sessions, aqe):
    def job(spark):
        one_task, flag = orders(spark, tasks=1), F.expr("v < 0 AS flag")
        inputs = {"identical": one_task.select("k", flag),
                  "shuffled keys": one_task.repartition(2).select("k"),
                  "shuffled": one_task.repartition(2),
                  "shuffled identical": one_task.select("k", flag).repartition(PARTITIONS),
                  "nulls": one_task.selectExpr("nullif(k, 7) AS k", "v")}
        results = []
        for name, left in inputs.items():
            spark.sparkContext.setJobDescription(name)
            joined = left.join(shops(spark), "k", "full")
            results.append(joined.select(F.count("*"), F.sum(F.hash(*joined.columns))).collect())
        return results

    table = [hot_key(7, PARTITIONS, salts=placed_salts(spark_sessions))]
    first, second = twice(stand_in, job, lambda join: cure_for(join, "salt", hot_keys=table, spread_nulls=True), aqe)
    assert first == second
    assert len(stand_in.operators()) == 5
    for join in stand_in.operators():
        assert imbalance(stand_in, join) < 1.1, join["description"]
        assert [counts["rows"] for counts in join["counts"]] == [20_000, 2_000]
        assert list(rows_by_key(join["counts"][0]).values()) == [10_001]


@pytest.mark.parametrize("placed, merged, aqe", [(True, False, False), (True, False, True), (False, False, False),
                                                 (True, True, True)])
def test_the_sort_leaves_out_the_salt_only_if_no_task_has_two_of_a_key(stand_in, spark_sessions, placed, merged, aqe):
    def job(spark):
        left = orders(spark, 2_000).selectExpr("IF(v % 5 = 0, NULL, k) AS k", "v")
        frame = left.join(shops(spark, 30).selectExpr("nullif(k % 10, 3) AS k", "w"), "k", "full")
        return sorted(map(repr, frame.collect())), re.findall(r"Sort \[.*_unskew_salt", executed_plan(frame))

    table = [hot_key(7, 4, 2, placed_salts(spark_sessions) if placed else None)]
    (rows, _), (cured_rows, salted_sorts) = twice(
        stand_in, job, lambda join: cure_for(join, "salt", hot_keys=table, spread_nulls=True), aqe,
        {**UNMERGED, "spark.sql.adaptive.coalescePartitions.enabled": merged})
    assert rows == cured_rows and stand_in.operators()[0]["applied"]
    assert len(salted_sorts) == (0 if placed and not merged else 2)


@both_ways
def test_a_salted_join_reads_each_input_once_and_only_the_columns_that_it_needs(stand_in, tmp_path, aqe):
    def job(spark):
        orders(spark).withColumn("unused", F.expr("-v")).write.mode("overwrite").parquet(str(tmp_path / "orders"))
        calls = spark.sparkContext.accumulator(0)
        counted = F.udf(lambda k: calls.add(1) or k, "long").asNondeterministic()
        right = shops(spark, 100).withColumn("w", counted("w"))
        frame = spark.read.parquet(str(tmp_path / "orders")).join(right, "k", "full").select(F.sum("v"), F.sum("w"))
        return frame.collect(), calls.value, re.findall("ReadSchema: (.*)", executed_plan(frame))

    first, second = twice(stand_in, job, lambda join: cure_for(join, "salt", hot_keys=[hot_key(7, 4, 2)]), aqe)
    assert stand_in.operators()[0]["applied"] == "salt.1"
    assert first == second == (first[0], 100, ["struct<k:bigint,v:bigint>"])


@pytest.mark.parametrize("test, aqe", [("w = 0 OR EXISTS", False), ("EXISTS", True)])
def test_repeats_on_the_right_of_exists_are_not_shuffled(stand_in, tmp_path, test, aqe):
    def job(spark):
        orders(spark).write.mode("overwrite").parquet(str(tmp_path / "orders"))
        query = "SELECT count(*) FROM {shops} s WHERE " + test + " (SELECT 1 FROM {orders} o WHERE o.k = s.k)"
        return spark.sql(query, shops=shops(spark), orders=spark.read.parquet(str(tmp_path / "orders"))).collect()

    first, second = twice(stand_in, job, lambda join: cure_for(join, "salt", distinct_right=True), aqe)
    (join,) = stand_in.operators()
    assert first == second and join["applied"]
    assert imbalance(stand_in, join, side=1) < 1.2
    assert rows_by_key(join["counts"][1]) == {("7",): 10_001}


def test_settings_hold_for_their_query_alone_while_others_run(stand_in):
    def job(spark):
        def is_split(name):
            frame = orders(spark).join(shops(spark), "k").groupBy("k").agg(F.sum("v").alias(name))
            assert len(frame.collect()) == 1_000
            return "skew=true" in executed_plan(frame)

        before = spark.sql("SET").collect()
        with ThreadPoolExecutor(2) as pool:
            splits = [is_split("tuned"), *pool.map(is_split, ["tuned", "plain"] * 2)]
        assert spark.sql("SET").collect() == before
        return splits

    def cure(join):
        return join == stand_in.operators()[0] and cure_for(join, "settings", settings=SPLIT)

    assert twice(stand_in, job, cure, aqe=True) == ([False] * 5, [True, True, False, True, False])


@pytest.mark.parametrize("kind, aqe", [("settings", True), ("salt", True), ("salt", False)])
def test_a_partitioning_and_order_that_the_query_asks_for_after_its_join_hold(stand_in, kind, aqe):
    def job(spark):
        asked = orders(spark).join(shops(spark), "k").repartition("k").sortWithinPartitions("k", "v")
        return asked.select(F.spark_partition_id(), "k", "v").collect()

    members = {"settings": SPLIT, "hot_keys": [hot_key(7, 5)]}
    first, second = twice(stand_in, job, lambda join: cure_for(join, kind, **members), aqe)
    assert first == second and stand_in.operators()[0]["applied"]


def test_a_side_is_broadcast_only_if_it_fits_today(stand_in):
    sizes = iter([(2_000, 2_000), (2_000, 20_000)])

    def job(spark):
        frames = [orders(spark).join(shops(spark, rows), "k", "left").select(F.sum("w")) for rows in next(sizes)]
        return [frame.collect() and "BroadcastHashJoin" in executed_plan(frame) for frame in frames]

    broadcasts = twice(stand_in, job, lambda join: cure_for(join, "broadcast", side="right", max_bytes=100_000), True)
    assert broadcasts == ([False, False], [True, False])
    small, large = stand_in.operators()
    assert (small["applied"], rows_by_key(small["counts"][0])) == ("broadcast.1", {("7",): 10_001})
    assert (large["applied"], large["declined"]) == (None, "AQE did not find the side small enough to broadcast")


@both_ways
def test_a_hot_folder_is_written_by_several_tasks(stand_in, spark_sessions, tmp_path, aqe):
    def job(spark):
        rows = orders(spark).selectExpr("IF(k = 7, 'us', string(k % 3)) AS country", "v")
        rows.repartition("country").write.mode("overwrite").partitionBy("country").parquet(str(tmp_path / "out"))
        written = spark.read.parquet(str(tmp_path / "out"))
        return sorted(written.collect()), len(list(tmp_path.glob("out/country=us/*.parquet")))

    def cure(write):
        assert write["kind"] == "write" and rows_by_key(write["counts"][0])[("us",)] == 10_001
        return cure_for(write, "rebalance" if aqe else "salt", advisory_bytes=16_000, hot_keys=[hot_key("us", 8)])

    (rows, files), (cured_rows, cured_files) = twice(stand_in, job, cure, aqe)
    assert rows == cured_rows and files == 1 and cured_files > 2
    assert rows_by_key(stand_in.operators()[0]["counts"][0])[("us",)] == 10_001


def test_what_cannot_be_proved_is_left_alone_with_its_reason(stand_in, tmp_path):
    def streams(spark, folder):
        orders(spark, 10, 1).write.parquet(folder + "/in")
        stream = spark.readStream.schema("k long, v long").parquet(folder + "/in")
        joined = stream.join(stream.toDF("k", "w"), "k").writeStream.format("noop").queryName("two streams")
        joined.trigger(availableNow=True).start(checkpointLocation=folder + "/at").awaitTermination()

    def job(spark):
        folder = str(tmp_path / spark.sparkContext.applicationId)
        left, right = orders(spark, 100, 1), shops(spark, 20).toDF("j", "w")
        drawn = left.withColumn("v", F.rand())
        joins = {"second read": drawn.join(right, F.expr("k = j AND v > w"), "full"),
                 "used twice": drawn.alias("a").join(drawn.alias("b"), F.expr("a.k = b.k"), "full"),
                 "equal bytes": left.join(right, F.expr("array(k) = array(j)")),
                 "repartitions the left": left.repartition("k").join(right, F.expr("k = j"))}
        if LINE != "3.5":
            joins["collated"] = left.join(right, F.expr("collate(string(k), 'UTF8_LCASE') = string(j)"))
        for reason, joined in joins.items():
            spark.sparkContext.setJobDescription(reason)
            run(joined)
        spark.sparkContext.setJobDescription("asks for this partitioning")
        left.repartition("k").write.parquet(folder + "/flat")
        halves = left.withColumn("k", F.expr("k % 2"))
        spark.sparkContext.setJobDescription("asks for an order")
        halves.repartition("k").sortWithinPartitions("k", "v").write.partitionBy("k").parquet(folder + "/sorted")
        spark.sparkContext.setJobDescription("asks for this number")
        halves.repartition(3, "k").write.partitionBy("k").parquet(folder + "/numbered")
        streams(spark, folder)
        return len(joins) + 4

    _, count = twice(stand_in, job, lambda operator: cure_for(operator, "salt", hot_keys=[hot_key(7, 2)]), False,
                     {"spark.sql.shuffle.partitions": "2"})
    reasons = {operator["description"].strip().split("\n")[0]: operator for operator in stand_in.operators()}
    assert len(reasons) == count
    for reason, operator in reasons.items():
        assert reason in operator["cannot"]["salt_left"]
        assert (operator["applied"], operator["declined"]) == (None, operator["cannot"]["salt_left"])
    assert "_unskew_" not in "".join(report["text"] for report in stand_in.reports)


@both_ways
@pytest.mark.parametrize("extensions", ["unskew.Extension,other.Extension", "other.Extension,unskew.Extension"])
def test_another_extension_works_beside_it(stand_in, extensions, aqe):
    def job(spark):
        joined = orders(spark).join(shops(spark), "k")
        frame = joined.select(F.sum("v"), F.lit("early").alias("a"), F.lit("late").alias("b"))
        return tuple(frame.collect()[0]), "ShuffledHashJoin" in executed_plan(frame)

    first, second = twice(stand_in, job, lambda join: cure_for(join, "salt", hot_keys=[hot_key(7, 4)]), aqe,
                          {"spark.sql.extensions": extensions})
    assert first == second == ((first[0][0], "optimised", "extra"), True)
    (join,) = stand_in.operators()
    assert (join["applied"], rows_by_key(join["counts"][0])) == ("salt.1", {("7",): 10_001})
