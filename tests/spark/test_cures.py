"""A job of each kind of skew is run, given its first advice, and run again."""
import json
import re

import pytest
from diagnosis_jobs import (ADAPTIVE, JOBS, RARE_PAIR, VISITS_OF_HOT_SHOP, baskets, daily_sums, hot_orders,
                            largest_of_each, orders, run, series, shops, visits)
from expectations import report_of, stages_of
from program import unskew
from pyspark.sql import functions as F

# On two cores AQE would pack any cured stage into two tasks.
EVERY_PARTITION = {ADAPTIVE + "coalescePartitions.enabled": "false"}


def applied(advice, **names):
    """The names after the advice's snippet has run on them."""
    exec(advice["snippet"], names)
    return names


def rewrite_window(spark, advice, finding, folder):
    run(applied(advice)["window"](orders(spark)))


def shuffle_small_result(spark, advice, finding, folder):
    assert "Replace coalesce(1) with repartition(1)" in advice["why"]
    joined = orders(spark).join(shops(spark), "shop").where("pmod(total ^ owner, 1000) = 0")
    joined.repartition(1).write.csv(str(folder / "out"))


def widen_repartition(spark, advice, finding, folder):
    (partitions,) = re.findall(r"about (\d+) partitions", advice["why"])
    orders(spark).repartition(int(partitions)).write.parquet(str(folder / "out"))


def sort_by_more(spark, advice, finding, folder):
    assert "Add a column that varies" in advice["why"]
    run(orders(spark).withColumn("paid", F.expr("id % 2 = 0")).orderBy("paid", "id"))


def deal_out_baskets(spark, advice, finding, folder):
    run(daily_sums(applied(advice, df=baskets(spark))["df"]))


def hint_broadcast(spark, advice, finding, folder):
    sides = applied(advice, left=hot_orders(spark), right=shops(spark))
    run(sides["left"].join(sides["right"], "shop").groupBy("shop").agg(F.max("total"), F.max("owner")))


def part_groups(spark, advice, finding, folder):
    run(largest_of_each(applied(advice, df=series(spark))["df"]))


def salt_in_a_grid(spark, advice, finding, folder):
    """The plan's code for the hot key's counts, with the job's own condition after it."""
    spec, counts = folder / "spec.json", folder / "counts.csv"
    counts.write_text(f"shop,count\n77,{VISITS_OF_HOT_SHOP}\n")
    spec.write_text(json.dumps({
        "strategy": advice["strategy"], "partitions": finding["partitions"],
        "keys": [{"name": "shop", "type": "bigint"}],
        "left": {"rows": finding["sides"]["left"]["rows"]}, "right": {"rows": finding["sides"]["right"]["rows"]}}))
    names = {}
    exec(unskew("plan", spec, "--keys", counts, "--right-keys", counts, "--format", "pyspark").stdout, names)
    run(names["join"](visits(spark, "seen"), visits(spark, "sold")).where(RARE_PAIR))


def case(name, cause, rerun=None, measure="shuffle_read_records", gain=4, every_spark=False):
    """Without a `rerun`, the advice's settings are all that changes. The largest task must fall `gain` times."""
    return pytest.param(name, cause, rerun, measure, gain, id=name, marks=[pytest.mark.every_spark] * every_spark)


def largest(log, measure):
    return max(stage[measure]["max"] for stage in stages_of(log))


def skews(log):
    return [each for each in report_of(log)["findings"] if each["cause"] != "slow_task" and each["severity"] != "info"]


@pytest.mark.parametrize("name, cause, rerun, measure, gain", [
    case("window_without_keys", "few_tasks", rewrite_window),
    case("share_of_total", "few_tasks", rewrite_window, every_spark=True),
    case("small_result_coalesced", "few_tasks", shuffle_small_result, every_spark=True),
    case("one_partition", "few_tasks", widen_repartition),
    case("sort_by_flag", "few_tasks", sort_by_more, every_spark=True),
    case("explode_summed", "explode", deal_out_baskets, None, every_spark=True),
    case("pairs_dropped", "join_explosion", salt_in_a_grid, None),
    case("broadcast_without_local_read", "join", every_spark=True),
    case("broadcast_then_group", "join", hint_broadcast, every_spark=True),
    case("equal_groups", "window", part_groups, gain=1.5),
    case("stream_sessions", "aggregate", every_spark=True),
    case("cached_rebalance", "shuffle"),
    case("under_advisory", "join", every_spark=True),
])
def test_the_first_advice_cures_the_job(logged_spark, tmp_path, name, cause, rerun, measure, gain):
    job, settings = JOBS[name]
    settings = {**settings, **EVERY_PARTITION}
    before, after = tmp_path / "before", tmp_path / "after"
    with logged_spark(before / "log", settings) as spark:
        job(spark, before)
    (finding,) = skews(before / "log")
    assert finding["cause"] == cause
    advice = finding["advice"][0]
    with logged_spark(after / "log", {**settings, **advice["settings"]}) as spark:
        if rerun:
            rerun(spark, advice, finding, after)
        else:
            job(spark, after)
    assert skews(after / "log") == []
    if measure:
        print(f"{name}: {largest(before / 'log', measure)} -> {largest(after / 'log', measure)} {measure}")
        assert largest(after / "log", measure) * gain <= largest(before / "log", measure)
