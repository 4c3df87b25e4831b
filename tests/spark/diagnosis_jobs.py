"""Jobs as people write them, each with one fault or none. Run this file to record their logs as fixtures:

    python tests/spark/diagnosis_jobs.py tests/fixtures/kinds [NAME...]
"""
import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from conftest import Sessions
from pyspark.errors import PySparkException
from pyspark.sql import Window, functions as F
from warehouse import run_queries

ADAPTIVE = "spark.sql.adaptive."
BASE = {"spark.sql.shuffle.partitions": "32", ADAPTIVE + "enabled": "true"}
AQE_OFF = {ADAPTIVE + "enabled": "false"}
SMALL_PACKS = {ADAPTIVE + "advisoryPartitionSizeInBytes": "1MB"}
EIGHT_CORES = {"spark.master": "local[8]"}
BROADCASTS = {"spark.sql.autoBroadcastJoinThreshold": "10MB"}
RUNTIME_BROADCAST = {**SMALL_PACKS, ADAPTIVE + "autoBroadcastJoinThreshold": "10MB"}
VISITS_OF_HOT_SHOP = 12_500
RARE_PAIR = "pmod(seen ^ sold, 1000003) = 0"
JOBS = {}


def job(*settings):
    def register(function):
        merged = {name: value for some in (BASE, *settings) for name, value in some.items()}
        JOBS[function.__name__] = function, merged
        return function

    return register


def run(frame):
    frame.write.format("noop").mode("overwrite").save()


def orders(spark, rows=600_000, shop="id % 50000"):
    return spark.range(0, rows, 1, 8).selectExpr("id", f"{shop} AS shop", "xxhash64(id) AS total")


def hot_orders(spark, rows=600_000):
    return orders(spark, rows, "if(id % 5 < 3, 77, id % 49999)")


def shops(spark):
    return spark.range(0, 50_000, 1, 2).selectExpr("id AS shop", "xxhash64(-id) AS owner")


def baskets(spark, large="id BETWEEN 6000 AND 6039", size=40_000):
    return spark.range(0, 16_000, 1, 8).selectExpr("id", f"if({large}, {size}, 10) AS days")


def daily_sums(frame):
    return frame.withColumn("day", F.explode(F.sequence(F.lit(1), "days"))).groupBy(F.col("day") % 7).sum("id")


def visits(spark, name):
    shop = f"if(id % {200_000 // VISITS_OF_HOT_SHOP} = 0, 77, id)"
    return spark.range(0, 200_000, 1, 4).selectExpr(f"{shop} AS shop", f"xxhash64(id, '{name}') AS {name}")


def series(spark):
    return orders(spark, 1_600_000).selectExpr("id % 8 AS store", "id DIV 8 % 4 AS item", "total")


def largest_of_each(frame):
    return frame.withColumn("top", F.max("total").over(Window.partitionBy("store", "item")))


def stream_of(spark, folder, frame):
    frame.write.parquet(str(folder / "events"))
    return spark.readStream.schema(frame.schema).parquet(str(folder / "events"))


def drain(frame, folder, mode):
    writer = frame.writeStream.format("noop").outputMode(mode).option("checkpointLocation", str(folder / "state"))
    writer.trigger(availableNow=True).start().awaitTermination()


@job()
def window_without_keys(spark, folder):
    run(orders(spark).withColumn("n", F.row_number().over(Window.orderBy("total"))))


@job()
def window_that_fails(spark, folder):
    numbered = orders(spark).withColumn("n", F.row_number().over(Window.orderBy("total")))
    with contextlib.suppress(PySparkException):
        run(numbered.withColumn("check", F.assert_true(F.col("n") < 500_000)))


@job()
def share_of_total(spark, folder):
    run(orders(spark).withColumn("all", F.sum("shop").over(Window.partitionBy())))


@job()
def window_by_constant(spark, folder):
    run(orders(spark).withColumn("n", F.row_number().over(Window.partitionBy(F.lit(1)).orderBy("total"))))


@job()
def join_coalesced(spark, folder):
    orders(spark).join(shops(spark), "shop").coalesce(1).write.parquet(str(folder / "out"))


@job()
def small_result_coalesced(spark, folder):
    joined = orders(spark).join(shops(spark), "shop").where("pmod(total ^ owner, 1000) = 0")
    joined.coalesce(1).write.csv(str(folder / "out"))


@job()
def scan_coalesced(spark, folder):
    orders(spark).write.parquet(str(folder / "orders"))
    spark.read.parquet(str(folder / "orders")).coalesce(1).write.parquet(str(folder / "out"))


@job()
def one_partition(spark, folder):
    orders(spark).repartition(1).write.parquet(str(folder / "out"))


@job(EIGHT_CORES)
def two_partitions_of_eight_cores(spark, folder):
    run(orders(spark, 1_200_000).repartition(2))


@job()
def two_partitions_of_two_cores(spark, folder):
    run(orders(spark, 1_200_000).repartition(2))


@job()
def sort_by_flag(spark, folder):
    run(orders(spark).withColumn("paid", F.expr("id % 2 = 0")).orderBy("paid"))


@job()
def window_by_flag(spark, folder):
    run(orders(spark, shop="id % 2").withColumn("n", F.rank().over(Window.partitionBy("shop").orderBy("total"))))


@job(AQE_OFF)
def lists_by_flag(spark, folder):
    run(orders(spark, 1_200_000, "id % 2").groupBy("shop").agg(F.collect_list("total")))


@job()
def large_limit(spark, folder):
    orders(spark, 800_000).limit(600_000).write.parquet(str(folder / "out"))


@job({"spark.sql.shuffle.partitions": "1"})
def one_shuffle_partition(spark, folder):
    run(orders(spark).join(shops(spark), "shop"))


@job()
def small_results(spark, folder):
    totals = orders(spark).groupBy(F.expr("shop % 500 AS region")).agg(F.max("total").alias("top"))
    totals.withColumn("n", F.rank().over(Window.orderBy("top"))).coalesce(1).write.csv(str(folder / "ranks"))
    totals.repartition(1).write.csv(str(folder / "totals"))
    orders(spark).groupBy(F.expr("id % 2")).count().collect()
    orders(spark).orderBy("total").limit(10).collect()
    orders(spark).join(shops(spark), "shop").take(5)
    orders(spark).selectExpr("count(DISTINCT shop)").collect()


@job()
def explode_summed(spark, folder):
    run(daily_sums(baskets(spark)))


@job(BROADCASTS)
def explode_then_join(spark, folder):
    baskets(spark).createOrReplaceTempView("baskets")
    days = spark.sql("SELECT id, shop FROM baskets LATERAL VIEW posexplode(sequence(1, days)) AS place, shop")
    run(days.join(shops(spark), "shop"))


@job(SMALL_PACKS)
def explode_after_shuffle(spark, folder):
    run(daily_sums(baskets(spark, "id % 4000 = 0", 400_000).repartition(16, F.expr("id % 4000"))))


@job()
def explode_in_one_task(spark, folder):
    run(daily_sums(spark.range(0, 3000, 1, 1).selectExpr("id", "1000 AS days")))


@job()
def explode_evenly(spark, folder):
    run(daily_sums(baskets(spark, "id % 100 = 0", 60_000)))


@job(AQE_OFF)
def pairs_dropped(spark, folder):
    run(visits(spark, "seen").join(visits(spark, "sold"), "shop").where(RARE_PAIR))


@job(BROADCASTS)
def pairs_dropped_by_broadcast(spark, folder):
    clustered = spark.range(0, 200_000, 1, 8).selectExpr("if(id DIV 25000 = 5, 77, id) AS shop", "xxhash64(id) AS seen")
    run(clustered.join(visits(spark, "sold"), "shop").where(RARE_PAIR))


@job()
def small_inputs_multiplied(spark, folder):
    left, right = (spark.range(0, 20_000, 1, 2).selectExpr("id % 200 AS shop", f"id AS {name}") for name in "ab")
    run(left.join(right, "shop"))


@job(RUNTIME_BROADCAST, {ADAPTIVE + "localShuffleReader.enabled": "false"})
def broadcast_without_local_read(spark, folder):
    run(shops(spark).join(hot_orders(spark), "shop"))


@job(RUNTIME_BROADCAST)
def broadcast_then_group(spark, folder):
    run(hot_orders(spark).join(shops(spark), "shop").groupBy("shop").agg(F.max("total"), F.max("owner")))


@job(RUNTIME_BROADCAST)
def broadcast_with_local_read(spark, folder):
    run(hot_orders(spark).join(shops(spark), "shop"))


@job()
def equal_groups(spark, folder):
    run(largest_of_each(series(spark).repartition(32, "store", "item")))


@job(AQE_OFF)
def equal_days_written(spark, folder):
    run(orders(spark, 1_500_000).withColumn("day", F.expr("pmod(total, 30)")).repartition("day"))


@job({"spark.sql.shuffle.partitions": "8"})
def stream_sessions(spark, folder):
    events = stream_of(spark, folder, orders(spark, 200_000, "if(id % 5 < 3, 77, id % 499)"))
    sessions = events.withColumn("at", F.expr("timestamp_millis(id)")).groupBy("shop", F.session_window("at", "1 hour"))
    drain(sessions.count(), folder, "complete")


@job({"spark.sql.shuffle.partitions": "8"})
def stream_duplicates(spark, folder):
    drain(stream_of(spark, folder, hot_orders(spark, 200_000)).dropDuplicates(["shop"]), folder, "append")


@job({"spark.sql.shuffle.partitions": "8"})
def stream_join(spark, folder):
    left, right = stream_of(spark, folder / "l", hot_orders(spark, 200_000)), stream_of(spark, folder, shops(spark))
    drain(left.join(right, "shop"), folder, "append")


@job(SMALL_PACKS)
def cached_rebalance(spark, folder):
    hot_orders(spark).createOrReplaceTempView("orders")
    run(spark.sql("SELECT /*+ REBALANCE(shop) */ * FROM orders").cache())


@job({ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes": "1MB"})
def under_advisory(spark, folder):
    too_wide_to_broadcast = shops(spark).withColumn("terms", F.expr("repeat(string(shop % 10), 800)"))
    run(hot_orders(spark).join(too_wide_to_broadcast, "shop"))


@job({"spark.master": "local[4]"})
def packed_window(spark, folder):
    frame = orders(spark, 1_500_000, "if(id % 100 < 45, 77, id % 49999)")
    run(frame.withColumn("top", F.max("total").over(Window.partitionBy("shop"))))


@job({"spark.master": "local[4]"})
def packed_evenly(spark, folder):
    run(orders(spark, 1_500_000).withColumn("top", F.max("total").over(Window.partitionBy("shop"))))


@job({"spark.sql.shuffle.partitions": "64", ADAPTIVE + "advisoryPartitionSizeInBytes": "256KB",
      ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes": "1MB", ADAPTIVE + "coalescePartitions.enabled": "false",
      ADAPTIVE + "autoBroadcastJoinThreshold": "64KB"})
def warehouse(spark, folder):
    run_queries(spark)


def without_machine(line, folder):
    """The event without this machine's paths, and without the parts that only take room."""
    event = json.loads(line.replace(str(folder), "/data"))
    for part in ("Classpath Entries", "System Properties", "JVM Information", "Hadoop Properties"):
        event.pop(part, None)
    text = json.dumps(event, separators=(",", ":"))
    return text.replace(sys.prefix, "/python").replace(str(Path(__file__).resolve().parents[2]), "/job") + "\n"


def record(target, names):
    with tempfile.TemporaryDirectory() as scratch:
        sessions = Sessions(Path(scratch))
        sessions.start({})
        for name in names or JOBS:
            function, settings = JOBS[name]
            folder = Path(scratch) / name
            folder.mkdir()
            spark = sessions.start({
                **settings, "spark.app.name": name, "spark.eventLog.enabled": "true",
                "spark.eventLog.dir": folder.as_uri(), "spark.eventLog.compress": "false",
                "spark.eventLog.rolling.enabled": "false"})
            function(spark, folder)
            sessions.stop()
            (log,) = folder.glob("local-*")
            text = "".join(without_machine(line, scratch) for line in log.open())
            subprocess.run(["zstd", "-qf", "-19", "-o", target / f"{name}.zstd"], input=text.encode(), check=True)


if __name__ == "__main__":
    record(Path(sys.argv[1]), sys.argv[2:])
