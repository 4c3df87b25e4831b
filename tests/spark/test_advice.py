"""Diagnosis on logs that real Spark writes just now, and its advice put to work."""
import subprocess

import pytest
from expectations import report_of, stages_of
from program import Server
from pyspark.sql import Window, functions as F

ADAPTIVE = "spark.sql.adaptive."
THRESHOLD, ADVISORY = ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes", ADAPTIVE + "advisoryPartitionSizeInBytes"
BASE = {"spark.sql.shuffle.partitions": "32", ADAPTIVE + "enabled": "true"}
LOW_BARS = {THRESHOLD: "2MB", ADVISORY: "1MB"}


def clicks(spark, key="visitor", rows=500_000, hot="'v-0'"):
    """Three quarters of the rows have one key, and the payload does not compress."""
    return spark.range(0, rows, 1, 12).selectExpr(
        f"if(id % 4 > 0, {hot}, concat('v-', id % 99991)) AS {key}", "id", "xxhash64(id) AS a", "xxhash64(-id) AS b")


def visitors(spark, key="visitor", wide=True):
    """A wide one is too large to be worth a broadcast."""
    profile = "repeat(string(id), 100)" if wide else "string(id)"
    return spark.range(0, 100_000, 1, 2).selectExpr(f"concat('v-', id) AS {key}", f"{profile} AS profile")


def small(spark, key="visitor"):
    return visitors(spark, key, wide=False)


def run(frame):
    frame.write.format("noop").mode("overwrite").save()


def plain_join(spark):
    run(clicks(spark).join(visitors(spark), "visitor"))


def join_then_group(spark):
    joined = clicks(spark).join(visitors(spark), "visitor")
    run(joined.groupBy("visitor").agg(F.max("a"), F.max("b"), F.max(F.length("profile"))))


def small_join(spark):
    run(clicks(spark).join(small(spark).where("xxhash64(visitor) % 1000 = 0 OR visitor = 'v-0'"), "visitor", "left"))


@pytest.fixture
def record(logged_spark, tmp_path_factory):
    def job_log(job, settings):
        folder = tmp_path_factory.mktemp("log")
        with logged_spark(folder, {**BASE, **settings}) as spark:
            job(spark)
        return folder

    return job_log


def largest_read(log):
    return max(stage["shuffle_read_bytes"]["max"] for stage in stages_of(log))


def data_findings(log):
    return [finding for finding in report_of(log)["findings"] if finding["cause"] != "slow_task"]


@pytest.mark.parametrize("status, strategy, job, settings", [
    pytest.param("disabled", "enable_aqe", plain_join, {ADAPTIVE + "enabled": "false"}, marks=pytest.mark.every_spark),
    ("skew_join_disabled", "enable_aqe", plain_join, {**LOW_BARS, ADAPTIVE + "skewJoin.enabled": "false"}),
    ("below_threshold", "tune_aqe", plain_join, {}),
    ("needs_extra_shuffle", "force_aqe", join_then_group, LOW_BARS),
    ("inexact_statistics", "tune_aqe", plain_join, {**LOW_BARS, "spark.sql.shuffle.partitions": "2001"}),
    ("disabled", "broadcast", small_join, {ADAPTIVE + "enabled": "false"}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_first_advices_settings_cure_the_job(record, status, strategy, job, settings):
    before = record(job, settings)
    (finding,) = data_findings(before)
    advice = finding["advice"][0]
    if strategy == "broadcast":  # A hint goes first; the settings that do the same come last.
        assert (advice["strategy"], advice["settings"]) == (strategy, {})
        advice = finding["advice"][-1]
    assert (finding["aqe"]["status"], advice["strategy"], finding["keys"]) == (status, strategy, ["visitor"])
    after = record(job, {**settings, **advice["settings"]})
    print(f"{status}, {strategy}: {largest_read(before)} -> {largest_read(after)} bytes")
    assert largest_read(after) * 4 <= largest_read(before)
    assert [(cured["id"], cured["aqe"]["status"]) for cured in data_findings(after)] == (
        [] if strategy == "broadcast" else [(finding["id"], "handled")])


@pytest.mark.every_spark
def test_a_small_run_with_default_settings_shows_its_hot_key_and_no_other(record):
    def job(spark):
        cold = "concat('v-', id % 99991)"
        for key, hot in (("hot", f"if(id % 4 = 1, {cold}, 'v-0')"), ("even", cold)):
            run(clicks(spark, key, hot=hot).join(visitors(spark, key), key))
            run(clicks(spark, key, hot=hot).withColumn("n", F.count("*").over(over(key))))

    found = data_findings(record(job, {"spark.sql.shuffle.partitions": "200"}))
    # A window's hot partition shows only where Spark counts its blocks singly, which 3.5 does not.
    assert {(*finding["keys"], finding["severity"]) for finding in found} == {("hot", "low")}
    assert "join" in [finding["cause"] for finding in found]


def salted_by_key(left, right):
    return left.withColumn("salt", F.pmod(F.hash("own"), F.lit(2))).join(
        right.withColumn("salt", F.explode(F.array(F.lit(0), F.lit(1)))), ["own", "salt"])


def over(key, *order):
    return Window.partitionBy(key).orderBy(*order) if order else Window.partitionBy(key)


def many_causes(spark):
    """Each query has its own key name, by which its finding is known."""
    self_joined = clicks(spark)
    return {
        "nulls": clicks(spark, "nulls", hot="null").join(small(spark, "nulls"), "nulls", "left"),
        "semi": small(spark, "semi").join(clicks(spark, "semi", 700_000), "semi", "left_semi"),
        "own": salted_by_key(clicks(spark, "own"), small(spark, "own")),
        "running": clicks(spark, "running", hot="null").withColumn("t", F.expr("id div 7"))
        .select("*", F.sum("id").over(over("running", F.desc("t"))).alias("so_far"),
                F.min("a").over(over("running", F.desc("t"))).alias("least")),
        "ranked": clicks(spark, "ranked").withColumn("t", F.expr("id div 7"))
        .withColumn("n", F.rank().over(over("ranked", "t"))),
        "whole": clicks(spark, "whole", hot="null").withColumn("top", F.max("a").over(over("whole"))),
        "listed": clicks(spark, "listed", 900_000).groupBy("listed").agg(F.collect_list("a")),
        "filed": clicks(spark, "filed").repartition("filed"),
        "united": clicks(spark, "united").join(small(spark, "united"), "united").select("a", "b")
        .union(spark.range(0, 1000, 1, 40).selectExpr("id", "id")),
        "visitor": self_joined.join(self_joined.alias("other"), "visitor", "left_anti"),
    }


@pytest.mark.every_spark
def test_causes_are_told_apart(logged_spark, tmp_path):
    small_packs = {ADAPTIVE + "coalescePartitions.minPartitionSize": "100KB", ADVISORY: "512KB"}
    with logged_spark(tmp_path / "log", {**BASE, **small_packs}) as spark:
        for frame in many_causes(spark).values():
            run(frame)
    found = {finding["keys"][0]: finding for finding in data_findings(tmp_path / "log")}
    seen = {key: (finding["cause"], finding["join_type"], finding["side"], finding["null_keys"])
            for key, finding in found.items()}
    assert seen == {
        "nulls": ("join", "left_outer", "left", True), "semi": ("join", "left_semi", "right", False),
        "own": ("join", "inner", "left", False), "united": ("join", "inner", "left", False),
        "visitor": ("join", "left_anti", "left", False), "listed": ("aggregate", None, None, False),
        "filed": ("write", None, None, False),
        **{key: ("window", None, None, False) for key in ("running", "ranked", "whole")}}


def test_a_default_log_goes_through_tar_and_curl_and_outlives_a_restart(record, tmp_path):
    folder = record(plain_join, {})
    (log,) = folder.glob("eventlog_v2_*")
    assert list(log.glob("events_1_*.zstd"))
    with Server(tmp_path, checked=False) as server:
        command = 'tar c "$0" | curl -sS --fail-with-body --noproxy "*" -T - -X POST "$1/v1/runs"'
        subprocess.run(["sh", "-c", command, log.name, server.url], cwd=folder, check=True, capture_output=True)
        expected = report_of(log)
        assert expected["findings"]
        assert server.restart().get(f"/v1/runs/{expected['run']['id']}/advice").json == expected
