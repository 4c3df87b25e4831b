"""How real Spark logs applications that crash, and healthy ones that log errors on the way."""
import contextlib
import threading

import pyspark
import pytest
from program import Server, unskew, wait_until
from pyspark.sql import Window
from pyspark.sql import functions as F
from spark_logs import PLAIN_LOG

pytestmark = pytest.mark.every_spark
IS_SPARK_4 = pyspark.__version__ >= "4"
needs_spark_4 = pytest.mark.skipif(not IS_SPARK_4, reason="earlier versions log nothing of this")
ADAPTIVE = {"spark.sql.adaptive.enabled": "true"}


def work(spark):
    spark.range(0, 100, 1, 2).groupBy(F.col("id") % 2).count().collect()


def sleeping(spark):
    """Rows that take a minute, in one task."""
    return spark.range(0, 600, 1, 1).where("reflect('java.lang.Thread', 'sleep', 100 + id * 0) is not null")


def in_background(spark, action):
    def run():
        with contextlib.suppress(Exception):
            action()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    wait_until(spark.sparkContext.statusTracker().getActiveStageIds)
    return thread


def stream(spark, folder, on_batch):
    writer = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 10).load().writeStream
    return writer.option("checkpointLocation", str(folder / "checkpoint")).foreachBatch(on_batch).start()


def a_task_fails(spark, _):
    with pytest.raises(Exception, match="is not true"):
        spark.range(0, 10, 1, 2).selectExpr("assert_true(id < 5)").collect()


def a_task_fails_and_cleaning_up_works(spark, folder):
    a_task_fails(spark, folder)
    work(spark)


def the_job_is_cancelled(spark, _):
    thread = in_background(spark, sleeping(spark).count)
    spark.sparkContext.cancelAllJobs()
    thread.join()


def it_is_stopped_at_work(spark, _):
    in_background(spark, sleeping(spark).count)


def a_write_fails_on_the_driver(spark, folder):
    with pytest.raises(Exception, match="already exists"):
        spark.range(10).write.parquet(str(folder))


def a_column_is_missing(spark, _):
    with pytest.raises(Exception, match="typo"):
        spark.range(10).select("typo").collect()


def the_last_table_is_missing(spark, _):
    with pytest.raises(Exception, match="nowhere"):
        spark.table("nowhere").count()


def it_exits_with_a_code(spark, _):
    spark.sparkContext._jsc.sc().stop(-1)


def a_stream_fails(spark, folder):
    with pytest.raises(Exception, match="ZeroDivisionError"):
        stream(spark, folder, lambda batch, number: 1 / 0).awaitTermination()


def a_table_is_looked_for(spark, folder):
    the_last_table_is_missing(spark, folder)
    with pytest.raises(Exception, match="nowhere"):
        spark.read.parquet(str(folder / "nowhere"))
    work(spark)


def a_stream_is_stopped_in_a_batch(spark, folder):
    query = stream(spark, folder, lambda batch, number: sleeping(batch.sparkSession).count())
    wait_until(spark.sparkContext.statusTracker().getActiveStageIds)
    query.stop()


def aqe_leaves_a_stage_running(spark, _):
    nothing = spark.range(0, 10, 1, 1).where("id * id < 0")
    assert nothing.join(sleeping(spark), "id").collect() == []


def stages_are_skipped_or_cut_short(spark, _):
    rows = spark.range(0, 100, 1, 4).repartition(3, "id").cache()
    rows.take(1)
    rows.join(rows, "id").count()
    spark.range(0).repartition(2).count()
    spark.sparkContext._jsc.emptyRDD().count()


@pytest.mark.parametrize("then, outcome", [
    (a_task_fails, "failed"),
    (a_task_fails_and_cleaning_up_works, "failed"),
    (the_job_is_cancelled, "failed"),
    (it_is_stopped_at_work, "failed"),
    (a_write_fails_on_the_driver, "failed"),
    (a_stream_fails, "failed"),
    pytest.param(a_column_is_missing, "failed", marks=needs_spark_4),
    pytest.param(the_last_table_is_missing, "failed", marks=needs_spark_4),
    pytest.param(it_exits_with_a_code, "failed", marks=needs_spark_4),
    (a_table_is_looked_for, "whole"),
    (a_stream_is_stopped_in_a_batch, "whole"),
    (aqe_leaves_a_stage_running, "whole"),
    (stages_are_skipped_or_cut_short, "whole"),
])
def test_only_a_whole_run_passes(then, outcome, logged_spark, tmp_path):
    with logged_spark(tmp_path / "log", ADAPTIVE) as spark:
        work(spark)
        then(spark, tmp_path)
    gate = unskew("analyze", tmp_path / "log", "--fail-on=low", "--format=json", expect=None).json
    assert (gate["run"]["outcome"], gate["status"]) == (outcome, "passed" if outcome == "whole" else "inconclusive")


def test_a_rewrite_is_fixed_and_a_dropped_query_is_absent(logged_spark, spark_sessions, tmp_path):
    orders, out = str(tmp_path / "orders"), str(tmp_path / "latest")
    rows = spark_sessions.start({}).range(0, 300_000, 1, 2).selectExpr("if(id % 10 < 8, 0, id) as user", "id")
    rows.write.parquet(orders)

    def by_window(frame):
        rank = F.row_number().over(Window.partitionBy("user").orderBy(F.desc("id")))
        return frame.withColumn("rank", rank).where("rank % 1000000 = 1").drop("rank")

    def run(name, latest):
        with logged_spark(tmp_path / name, PLAIN_LOG) as spark:
            work(spark)
            if latest:
                latest(spark.read.parquet(orders)).write.mode("overwrite").parquet(out)
        [log] = (tmp_path / name).glob("local-*")
        return log

    logs = [run("window", by_window), run("dropped", None),
            run("rewritten", lambda frame: frame.groupBy("user").agg(F.max("id").alias("id")))]
    with Server(tmp_path / "service", checked=False) as server:
        trends = []
        for log in logs:
            server.post("/v1/runs", log, job="latest")
            trends += [finding["trend"] for finding in server.get("/v1/jobs/latest/history").json["findings"]]
    assert trends == ["new", "absent", "fixed"]


def test_the_settings_file_cures_the_job_and_keeps_it_cured(logged_spark, tmp_path):
    base = {"spark.sql.shuffle.partitions": "16", "spark.sql.adaptive.coalescePartitions.enabled": "false"}
    file = tmp_path / "skew.properties"

    def run(name, settings):
        with logged_spark(tmp_path / name, {**base, **settings, "spark.app.name": "a\nspark.master=x \\"}) as spark:
            left = spark.range(0, 600_000, 1, 12).selectExpr("if(id % 10 < 7, 0, id) as k", "sha2(string(id), 256) v")
            left.join(spark.range(0, 600_000, 1, 2).toDF("k").hint("merge"), "k").write.format("noop").mode(
                "append").save()
            spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
            file.write_text(unskew("analyze", tmp_path / name, "--settings").stdout)
            read = spark._jvm.org.apache.spark.util.Utils.getPropertiesFromFile(str(file))
            as_spark_reads_it = dict(line.split(" -> ") for line in read.mkString("\n").splitlines())
        return unskew("analyze", tmp_path / name, "--format=json").json["run"]["verdict"], as_spark_reads_it

    verdict, settings = run("before", {})
    assert verdict == "skewed" and all(name.startswith("spark.sql.") for name in settings)
    assert run("after", settings) == ("even", settings)
