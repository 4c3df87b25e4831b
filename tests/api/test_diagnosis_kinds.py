"""Real jobs of each kind of skew, and healthy ones like them. tests/spark/diagnosis_jobs.py has the code of `kinds`."""
import contract
import pytest
from eventlog import MIB, Log, Shuffle, node, scan, skewed
from expectations import report_of
from program import FIXTURES, unskew
from shapes import (ADAPTIVE, OUT_OF_MEMORY, add_executor, conditional_join, exploded, one, packed_join, shuffled,
                    stage, update)

MERGE_SESSIONS = {"spark.sql.streaming.sessionWindow.merge.sessions.in.local.partition": "true"}
LOCAL_READER = {ADAPTIVE + "localShuffleReader.enabled": "true"}
ADVISORY = ADAPTIVE + "advisoryPartitionSizeInBytes"
PARTITIONS = "spark.sql.shuffle.partitions"
UNEVEN_PACKS = [25 * MIB, 40 * MIB, 25 * MIB, 10 * MIB]
NO_PARTITION_BY = "The window has no partitionBy"

# cached_rebalance_3_5 is cached_rebalance on Spark 3.5.5; the other `kinds` ran on 4.1.2.
# The log: its only finding's cause, words of its summary or verdict, its first advice, and that one's settings.
FAULTS = {
    "cases/diagnosis/window_no_partition": ("few_tasks", "2,000,000 rows", "rewrite_window", {}),
    "cases/diagnosis/explode_summed": ("explode", "into 6,039,600; a typical task yields 40,000", "repartition", {}),
    "cases/diagnosis/runtime_broadcast": ("join", "AQE made it a broadcast join", "tune_aqe", LOCAL_READER),
    "cases/diagnosis/under_advisory": ("join", "advisory size, 64 MiB", "tune_aqe", {ADVISORY: "4MB"}),
    "cases/diagnosis/equal_groups_collide": ("aggregate", "No key is hot", "repartition", {}),
    "cases/diagnosis/stream_sessions": ("aggregate", "worst of 2", "pre_aggregate", MERGE_SESSIONS),
    "cases/diagnosis/no_plan_updates": ("shuffle", "The log lacks the plan", "none", {}),
    "cases/gate/one_task": ("few_tasks", "39 GiB", "repartition", {PARTITIONS: "625"}),
    "kinds/window_without_keys": ("few_tasks", NO_PARTITION_BY, "rewrite_window", {}),
    "kinds/window_that_fails": ("few_tasks", "reads about 600,000 rows", "rewrite_window", {}),
    "kinds/share_of_total": ("few_tasks", NO_PARTITION_BY, "rewrite_window", {}),
    "kinds/window_by_constant": ("few_tasks", NO_PARTITION_BY, "rewrite_window", {}),
    "kinds/join_coalesced": ("few_tasks", "A coalesce(1)", "repartition", {}),
    "kinds/small_result_coalesced": ("few_tasks", "A coalesce(1)", "repartition", {}),
    "kinds/scan_coalesced": ("few_tasks", "A coalesce(1)", "repartition", {}),
    "kinds/one_partition": ("few_tasks", "repartition(1)", "repartition", {}),
    "kinds/two_partitions_of_eight_cores": ("few_tasks", "had 8 cores", "repartition", {}),
    "kinds/sort_by_flag": ("few_tasks", "in 2 of 32 partitions", "repartition", {}),
    "kinds/window_by_flag": ("few_tasks", "so few values", "rewrite_window", {}),
    "kinds/lists_by_flag": ("few_tasks", "so few values", "rewrite_aggregate", {}),
    "kinds/large_limit": ("few_tasks", "A limit()", "repartition", {}),
    "kinds/one_shuffle_partition": ("few_tasks", "partitions is 1", "repartition", {PARTITIONS: "32"}),
    "kinds/explode_in_one_task": ("few_tasks", "turns 3,000 rows into 3,000,000", "repartition", {}),
    "kinds/explode_summed": ("explode", "into 1,619,600", "repartition", {}),
    "kinds/explode_then_join": ("explode", "into 1,619,600", "repartition", {}),
    "kinds/explode_after_shuffle": ("explode", "into 1,609,520", "repartition", {}),
    "kinds/pairs_dropped": ("join_explosion", "of CPU against a typical", "salt_2d", {}),
    "kinds/pairs_dropped_by_broadcast": ("join_explosion", "of CPU against a typical", "repartition", {}),
    "kinds/small_inputs_multiplied": ("few_tasks", "into 2,000,000", "tune_aqe", {
        ADAPTIVE + "coalescePartitions.enabled": "false"}),
    "kinds/broadcast_without_local_read": ("join", "local shuffle reader is off", "tune_aqe", LOCAL_READER),
    "kinds/broadcast_then_group": ("join", "The HashAggregate that follows", "broadcast", {}),
    "kinds/equal_groups": ("window", "about 32 groups of one size", "repartition", {}),
    "kinds/equal_days_written": ("write", "about 30 groups of one size", "repartition", {}),
    "kinds/stream_sessions": ("aggregate", "130,585 rows", "pre_aggregate", MERGE_SESSIONS),
    "kinds/stream_duplicates": ("aggregate", "130,060 rows", "distinct_keys", {}),
    "kinds/stream_join": ("join", "streaming query", "blanket_salt", {}),
    "kinds/cached_rebalance": ("shuffle", "fills a cache", "rebalance", {
        "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true", ADVISORY: "256KB"}),
    "kinds/cached_rebalance_3_5": ("shuffle", "never changes before Spark 4", "repartition", {}),
    "kinds/under_advisory": ("join", "makes only one", "tune_aqe", {ADVISORY: "256KB"}),
    "kinds/packed_window": ("window", "AQE packed the others", "rewrite_window", {}),
}
HEALTHY = ["two_partitions_of_two_cores", "small_results", "explode_evenly", "broadcast_with_local_read",
           "packed_evenly"]


def recorded(name):
    return report_of(FIXTURES / f"{name}.zstd")


def made_up(log):
    return report_of("-", stdin=log.text())


def only(report):
    (finding,) = report["findings"]
    return finding


def futile(finding):
    return [dead_end["remedy"] for dead_end in finding["will_not_help"]]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gets_its_cause_and_cure(name):
    cause, words, strategy, settings = FAULTS[name]
    report = recorded(name)
    contract.check_schema(report, "Report")
    finding = only(report)
    advice = finding["advice"][0]
    assert (finding["cause"], advice["strategy"], advice["settings"]) == (cause, strategy, settings)
    assert words in finding["summary"] + finding["aqe"]["why"]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_job_raises_nothing(name):
    assert recorded(f"kinds/{name}")["findings"] == []


def test_every_recorded_job_is_checked():
    checked = {name.removeprefix("kinds/") for name in FAULTS} | {*HEALTHY, "warehouse"}
    assert {log.stem for log in (FIXTURES / "kinds").iterdir()} <= checked


def test_every_hot_task_of_a_long_run_is_found():
    log = FIXTURES / "kinds" / "warehouse.zstd"
    rows = {each["stage_id"]: each["shuffle_read_records"] for each in report_of(log, "--stages")["stages"]}
    hot = {stage_id for stage_id, read in rows.items() if read["max"] >= max(100_000, 3 * read["median"])}
    found = {stage_id for finding in report_of(log)["findings"] for stage_id in finding["stages"]}
    assert len(hot) == 5 and hot <= found and any(rows[stage_id]["median"] == 0 for stage_id in hot)


def test_the_stages_that_coalescing_hides_are_named():
    report = recorded("cases/diagnosis/clicks_coalesced")
    assert report["run"]["unjudged_stages"] == [{"stage_id": number, "reason": "coalesced"} for number in (7, 24)]
    (warning,) = report["run"]["warnings"]
    assert "Stages 7 and 24 could not be judged" in warning and "coalescePartitions.enabled=false" in warning
    assert recorded("cases/queries/clicks")["run"]["unjudged_stages"] == []


def test_a_packed_join_is_cleared_by_its_even_other_side():
    assert made_up(packed_join([200_000] * 200, [100_000] * 200, [0, 100]))["run"]["unjudged_stages"] == []


@pytest.mark.parametrize("version, settings, found", [
    ("3.5.1", {}, True), ("3.5.1-amzn-0", {}, False), ("3.5.1", {"spark.default.parallelism": "2"}, False),
    ("3.5.1", {ADAPTIVE + "coalescePartitions.parallelismFirst": "false"}, False),
])
def test_a_task_larger_than_aqes_target_for_the_cores_is_one_partition(version, settings, found):
    log = shuffled([MIB // 2] * 200, packs=UNEVEN_PACKS, log=add_executor(Log(version, settings), 4))
    report = made_up(log)
    assert (bool(report["findings"]), bool(report["run"]["unjudged_stages"])) == (found, not found)


def test_cores_that_were_removed_do_not_lower_aqes_target():
    log = add_executor(add_executor(Log(), 2), 2, "2")
    log.events.append({"Event": "SparkListenerExecutorRemoved", "Timestamp": log.now, "Executor ID": "2"})
    assert made_up(shuffled([MIB // 2] * 200, packs=UNEVEN_PACKS, log=log))["findings"] == []


def test_more_partitions_are_not_called_futile_for_equal_groups():
    assert futile(only(recorded("cases/diagnosis/equal_groups_collide"))) == ["Salting"]


def test_a_hot_group_among_few_equal_ones_is_no_collision():
    rows = [0] * 11 + [100_000] * 13 + [200_000] * 7 + [1_200_000]
    assert only(made_up(shuffled(rows, rows)))["advice"][0]["strategy"] == "rewrite_window"


def test_a_stateful_operator_is_told_that_spark_undoes_a_repartition():
    assert "A repartition()" in futile(only(recorded("cases/diagnosis/stream_sessions")))


def test_excluded_events_are_named():
    report = recorded("cases/diagnosis/no_plan_updates")
    (warning,) = report["run"]["warnings"]
    assert "spark.eventLog.excludedPatterns" in warning and "SQLAdaptiveExecutionUpdate" in warning
    assert "TaskStart" not in warning and "reduceByKey" not in str(report)


@pytest.mark.parametrize("version, excluded, warned", [
    ("4.1.2", "hunter2, SparkListenerTaskEnd", True), ("4.1.2", "SparkListenerBlockUpdated,hunter2", False),
    ("3.5.5", "SparkListenerTaskEnd", False),
])
def test_only_an_exclusion_that_costs_something_is_a_warning(version, excluded, warned):
    warnings = made_up(stage(Log(version, {"spark.eventLog.excludedPatterns": excluded}), ms=[1]))["run"]["warnings"]
    assert bool(warnings) == warned and "hunter2" not in str(warnings)


def test_an_even_stage_without_its_plan_may_be_coalesced_and_is_not_judged():
    log = stage(read=[20 * MIB] * 2, rows=[1000] * 2, updates=[[update(5, "records read", 1000)]] * 2)
    assert made_up(log)["run"]["unjudged_stages"] == [{"stage_id": 0, "reason": "no_plan"}]


def test_the_collapsed_join_keeps_its_id():
    assert only(recorded("cases/gate/one_task"))["id"] == only(recorded("cases/gate/low"))["id"]


def test_a_coalesce_of_a_small_result_becomes_a_repartition_and_of_a_large_one_goes():
    assert "with repartition(1)" in only(recorded("kinds/small_result_coalesced"))["advice"][0]["why"]
    assert "Remove coalesce(1)" in only(recorded("kinds/join_coalesced"))["advice"][0]["why"]


def test_a_sole_task_that_ran_out_of_memory_is_high_and_sized():
    log = Log()
    everything = Shuffle(log, scan("t", "k#1"), "k#1", [9000 * MIB])
    everything.node["simpleString"] = "Exchange SinglePartition, ENSURE_REQUIREMENTS"
    log.query(node("Window [], [k#1 ASC NULLS FIRST]", everything.node))
    log.write(everything)
    log.submit(1)
    log.task(0, 60_000, reason=OUT_OF_MEMORY)
    log.complete(failure="out of memory")
    finding = only(made_up(log))
    assert (finding["cause"], finding["severity"], finding["hot"]) == ("few_tasks", "high", 9000 * MIB)
    assert NO_PARTITION_BY in finding["summary"]


@pytest.mark.parametrize("name, size, words", [
    ("Scan JDBCRelation(orders) [numPartitions=1]", 0, "partitionColumn"), ("Scan csv ", 40 * MIB, "gzipped"),
    ("Scan parquet ", 2600 * MIB, "row group"), ("Scan parquet ", 100 * MIB, None), ("Scan csv ", 3 * MIB, None),
])
def test_a_source_that_spark_cannot_cut_has_few_tasks(name, size, words):
    log = add_executor(Log(), 8)
    log.query(node(f"{name} [k#1]", name=name, metrics={"number of output rows": 1}))
    stage(log, input=[size], input_rows=[2_000_000], updates=[[update(1, "number of output rows", 2_000_000)]])
    advice = [finding["advice"][0] for finding in made_up(log)["findings"]]
    assert [(each["strategy"], words in each["why"]) for each in advice] == ([("split_input", True)] if words else [])


def test_a_join_on_few_values_is_the_joins_skew():
    finding = only(made_up(Log().join([90 * MIB] * 5 + [0] * 59, [1000] * 5 + [0] * 59, adaptive=True)))
    assert (finding["cause"], finding["side"], finding["advice"][0]["strategy"]) == ("join", "left", "broadcast")


def test_fewer_exploded_rows_count_if_their_task_lags():
    def causes(ms):
        log = exploded([100] * 20, one(1000, 200_000), ms=one(100, ms))
        return [each["cause"] for each in made_up(log)["findings"]]

    assert (causes(200), causes(9000)) == ([], ["explode"])


@pytest.mark.parametrize("rows, condition, cause", [
    (15_000, ", (x#11 < x#12)", "join_explosion"), (10_000, ", (x#11 < x#12)", "slow_task"), (15_000, "", "slow_task"),
], ids=["pairs", "no extra rows", "no condition"])
def test_cpu_is_laid_to_a_join_only_with_the_rows_to_make_its_pairs(rows, condition, cause):
    log = conditional_join(one(10_000, rows), one(10_000, rows), one(100, 9000), condition)
    assert only(made_up(log))["cause"] == cause
    assert ("x the CPU" in unskew("analyze", "-", stdin=log.text()).stdout) == (cause == "join_explosion")


@pytest.mark.parametrize("cpu_ms, words, strategy", [
    (5000, "it was computing", "repartition"), (260, "waited for the rest", "speculation"),
    (1500, "only a part of its time", "speculation"),
])
def test_a_slow_tasks_cpu_is_held_against_its_peers(cpu_ms, words, strategy):
    """On this busy machine every task gets a core for only a quarter of its time."""
    finding = only(made_up(stage(ms=one(1000, 20_000), cpu_ms=one(250, cpu_ms))))
    assert words in finding["summary"] and finding["advice"][0]["strategy"] == strategy


def test_a_rebalance_that_was_not_cut_for_no_visible_reason_is_unknown():
    finding = only(made_up(shuffled(skewed(900 * MIB), operator="AppendData", origin="REBALANCE_PARTITIONS_BY_COL")))
    assert (finding["aqe"]["status"], finding["advice"][0]["strategy"]) == ("unknown", "repartition")


def test_a_rebalances_own_advisory_size_beats_the_setting():
    log = shuffled(skewed(300 * MIB), operator="AppendData", origin=f"REBALANCE_PARTITIONS_BY_COL, {384 * MIB}")
    finding = only(made_up(log))
    assert (finding["aqe"]["status"], finding["aqe"]["advisory_bytes"]) == ("below_threshold", 384 * MIB)
    assert finding["advice"][0]["settings"] == {} and "Lower it to 16 MiB" in finding["advice"][0]["why"]


@pytest.mark.parametrize("settings, threshold", [
    ({}, "spark.sql.autoBroadcastJoinThreshold"),
    ({ADAPTIVE + "autoBroadcastJoinThreshold": "1m"}, ADAPTIVE + "autoBroadcastJoinThreshold"),
    ({"spark.databricks.clusterUsageTags.clusterId": "1"}, "spark.databricks.adaptive.autoBroadcastJoinThreshold"),
])
def test_a_hint_comes_before_the_threshold_that_this_spark_heeds(settings, threshold):
    advice = only(made_up(Log(settings=settings).join(skewed(900 * MIB), [MIB // 2] * 64, adaptive=True)))["advice"]
    hint, last_resort = [each for each in advice if each["strategy"] == "broadcast"]
    assert hint["settings"] == {} and "broadcast(" in hint["snippet"]
    assert last_resort is advice[-1] and last_resort["settings"] == {threshold: "128MB"}


def test_the_force_flag_is_not_set_where_only_the_median_is_unknown():
    finding = only(made_up(packed_join(one(100 * MIB, 900 * MIB, 40), [MIB] * 40, [*range(10), *range(10, 40, 2)],
                                       settings={ADVISORY: "250m"})))
    assert finding["aqe"]["status"] == "unknown"
    assert ADAPTIVE + "skewJoin.skewedPartitionFactor" in finding["advice"][0]["settings"]
    assert ADAPTIVE + "forceOptimizeSkewedJoin" not in finding["advice"][0]["settings"]


class PhotonShuffle:
    """With the nodes and metric names of a log from Databricks 13.3."""

    def __init__(self, log, table, key, sizes):
        self.sizes = sizes
        self.written = {name: next(log.ids) for name in ("num bytes written", "num uncompressed bytes written")}
        self.read = {name: next(log.ids) for name in ("num bytes read", "number of output rows", "local bytes read")}
        sink = node(f"PhotonShuffleExchangeSink hashpartitioning({key}, {len(sizes)})", scan(table, key),
                    metrics=self.written)
        below = node("ShuffleQueryStage 0", node("PhotonShuffleMapStage", sink))
        self.node = node("PhotonShuffleExchangeSource", below, metrics=self.read)

    def write(self, log):
        share = sum(self.sizes) // 16
        log.submit(16)
        for index in range(16):
            log.task(index, written=share, read=3000, metrics={"Input Metrics": {"Bytes Read": 50 * MIB}}, updates=[
                update(self.written[name], name, size) for name, size in zip(self.written, (share, 3 * share))])
        log.complete()

    def updates(self, index):
        size = self.sizes[index]
        return [update(self.read[name], name, value) for name, value in zip(self.read, (size, size // 100, size))]


def test_photons_metrics_give_each_sides_size():
    log = Log("3.4.1")
    sides = [PhotonShuffle(log, "users", "k#1", [100_000] * 64), PhotonShuffle(log, "orders", "k#2", skewed(900 * MIB))]
    log.query(node("PhotonShuffledHashJoin [k#1], [k#2], Inner, BuildLeft", *(side.node for side in sides)),
              adaptive=True)
    for side in sides:
        side.write(log)
    stage(log, read=[sum(sizes) for sizes in zip(*(side.sizes for side in sides))],
          updates=[sides[0].updates(index) + sides[1].updates(index) for index in range(64)])
    finding = only(made_up(log))
    users, orders = finding["sides"]["left"], finding["sides"]["right"]
    assert (finding["cause"], finding["side"], finding["advice"][0]["strategy"]) == ("join", "right", "broadcast")
    assert (orders["hot_bytes"], orders["hot_rows"]) == (900 * MIB, 900 * MIB // 100)
    assert (users["bytes"], users["uncompressed_bytes"]) == (6_400_000, 19_200_000)
