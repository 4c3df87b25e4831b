"""The rules on other sizes, join types, versions and vendors than the lab's."""
import json

import pytest
from eventlog import MIB, SQL, Log, Shuffle, node, scan, skewed
from expectations import report_of
from program import unskew

HOT = skewed(900 * MIB)
EVEN = [4 * MIB] * 64
ADAPTIVE = "spark.sql.adaptive."
AQE_OFF = {ADAPTIVE + "enabled": "false"}


def findings(log, ended=True):
    return report_of("-", stdin=log.text(ended))["findings"]


def only(log, ended=True):
    (finding,) = findings(log, ended)
    return finding


def obstacles(finding):
    return [finding["aqe"]["status"]] + [further["status"] for further in finding["aqe"]["further_obstacles"]]


def strategies(finding):
    return [advice["strategy"] for advice in finding["advice"]]


def stage_of(sizes=None, times=None, **options):
    log = Log()
    log.submit(len(sizes or times))
    for index, (size, ms) in enumerate(zip(sizes or [MIB] * len(times), times or [100] * len(sizes))):
        log.task(index, ms, size, **{name: value(index) for name, value in options.items()})
        log.now += 3000
    log.complete()
    return log


@pytest.mark.parametrize("sizes", [
    skewed(3 * MIB, usual=10), skewed(5 * MIB), [0] * 150 + [20 * MIB] * 50, [20 * MIB], [0] * 64,
], ids=["tiny", "mild", "empty partitions", "one task", "nothing"])
def test_harmless_shapes_raise_nothing(sizes):
    assert findings(stage_of(sizes)) == []


def test_a_zero_median_does_not_hide_a_hot_partition():
    finding = only(stage_of([0] * 199 + [800 * MIB]))
    assert (finding["cause"], finding["ratio"]) == ("shuffle", 200)


@pytest.mark.parametrize("ms_per_mib, severity", [(0, "low"), (40, "medium"), (400, "high")])
def test_time_sets_only_the_severity(ms_per_mib, severity):
    finding = only(Log(settings=AQE_OFF).join(HOT, ms_per_mib=ms_per_mib))
    assert (finding["severity"], finding["ratio"]) == (severity, 150.7)
    assert finding["lost_ms"] == pytest.approx((904 - (sum(HOT) + sum(EVEN)) / 64 / MIB) * ms_per_mib, abs=50)


@pytest.mark.parametrize("how, hot_side, status, legal", [
    ("Inner", "right", "disabled", {"enable_aqe", "salt"}),
    ("LeftOuter", "right", "unsupported_side", {"salt"}),
    ("RightOuter", "left", "unsupported_side", {"salt"}),
    ("RightOuter", "right", "disabled", {"enable_aqe", "salt"}),
    ("LeftSemi", "right", "unsupported_side", {"distinct_keys"}),
    ("LeftAnti", "left", "disabled", {"enable_aqe", "salt"}),
    ("FullOuter", "left", "unsupported_join", {"salt"}),
    ("ExistenceJoin(exists#9)", "left", "unsupported_join", {"none"}),
])
def test_advice_is_legal_for_the_join_type_and_side(how, hot_side, status, legal):
    sides = (HOT, EVEN) if hot_side == "left" else (EVEN, HOT)
    finding = only(Log(settings=AQE_OFF).join(*sides, how=how))
    assert (finding["side"], obstacles(finding)[-1]) == (hot_side, status)
    assert set(strategies(finding)) - {"isolate_broadcast"} == legal


@pytest.mark.parametrize("how, offered",
                         [("Inner", True), ("LeftOuter", True), ("RightOuter", False), ("FullOuter", False)])
def test_a_small_side_is_broadcast_only_where_spark_allows(how, offered):
    assert ("broadcast" in strategies(only(Log(settings=AQE_OFF).join(HOT, [1000] * 64, how=how)))) == offered


def test_one_advice_clears_every_obstacle():
    def grouped(plan):
        partial = node("HashAggregate(keys=[user_id#1L], functions=[partial_sum(x#11)])", plan, name="HashAggregate")
        return node("HashAggregate(keys=[user_id#1L], functions=[sum(x#11)])", partial, name="HashAggregate")

    log = Log(settings={**AQE_OFF, ADAPTIVE + "skewJoin.enabled": "FALSE"})
    finding = only(log.join(skewed(200 * MIB, 10000, 2001), [200000] * 2001, above=grouped))
    assert obstacles(finding) == ["disabled", "skew_join_disabled", "below_threshold", "inexact_statistics",
                                  "needs_extra_shuffle"]
    assert finding["advice"][0]["settings"] == {
        ADAPTIVE + "enabled": "true", ADAPTIVE + "skewJoin.enabled": "true",
        ADAPTIVE + "forceOptimizeSkewedJoin": "true", ADAPTIVE + "advisoryPartitionSizeInBytes": "16MB",
        ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes": "32MB", "spark.shuffle.accurateBlockSkewedFactor": "5"}


def test_a_querys_own_settings_beat_the_applications():
    threshold = ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes"
    finding = only(Log(settings={threshold: "1m"}).join(HOT, adaptive=True, changed={threshold: "2G"}))
    assert (finding["aqe"]["status"], finding["aqe"]["threshold_bytes"]) == ("below_threshold", 2048 * MIB)


def test_the_factor_is_lowered_when_it_is_what_stops_aqe():
    finding = only(Log().join(skewed(1600 * MIB, 400 * MIB), adaptive=True))
    assert finding["aqe"]["status"] == "below_threshold" and "5 times the median" in finding["aqe"]["why"]
    assert finding["advice"][0]["settings"] == {ADAPTIVE + "skewJoin.skewedPartitionFactor": "2"}


@pytest.mark.parametrize("version, operator, expected", [
    ("2.4.8", "SortMergeJoin", ["not_applicable"]),
    ("3.1.2", "SortMergeJoin", ["disabled"]),
    ("3.1.2", "ShuffledHashJoin", ["disabled", "unsupported_join"]),
])
def test_each_version_has_its_own_rules(version, operator, expected):
    finding = only(Log(version).join(HOT, operator=operator))
    assert obstacles(finding) == expected
    assert ("enable_aqe" in strategies(finding)) == (expected == ["disabled"])


def test_what_the_log_cannot_decide_is_unknown():
    finding = only(Log().join(HOT, adaptive=True))
    assert finding["aqe"]["status"] == "unknown" and "would tell which" in finding["aqe"]["why"]
    assert only(Log().join(HOT, adaptive=True, mappers=1))["aqe"]["status"] == "too_coarse"


def test_without_side_metrics_the_side_is_inferred_or_left_open():
    assert only(Log("2.4.8").join(HOT, per_side=False))["side"] == "left"
    assert only(Log("2.4.8").join(HOT, [10 * MIB] * 64, per_side=False))["side"] is None


@pytest.mark.parametrize("operator, cause, keys", [
    ("PhotonShuffledHashJoin", "join", ["user_id"]), ("GpuShuffledHashJoin", "join", ["user_id"]),
    ("AcmeTurboJoin", "shuffle", ["user_id"]),
])
def test_vendors_operators_give_fewer_details_but_no_wrong_ones(operator, cause, keys):
    finding = only(Log().join(HOT, operator=operator, adaptive=True, above=lambda plan: node("AppendData", plan)))
    assert (finding["cause"], finding["keys"]) == (cause, keys)
    assert finding["aqe"]["status"] in ("unknown", "not_applicable")


@pytest.mark.parametrize("how, at, nulls", [("LeftOuter", 42, True), ("LeftOuter", 41, False), ("Inner", 42, False)])
def test_null_keys_need_their_partition_and_a_side_that_shuffles_them(how, at, nulls):
    finding = only(Log(settings=AQE_OFF).join(skewed(900 * MIB, at=at), how=how))
    assert (finding["null_keys"], "handle_nulls" in strategies(finding)) == (nulls, nulls)


def test_a_hot_task_that_ran_out_of_memory_is_high_and_sized():
    log = Log(settings=AQE_OFF).join(HOT, besides=[7], finish=False)
    for _ in range(4):
        log.task(7, 2000, reason={"Reason": "ExceptionFailure", "Class Name": "java.lang.OutOfMemoryError"})
    log.complete(failure="Task 7 failed 4 times")
    finding = only(log)
    assert finding["severity"] == "high"
    assert (finding["task"]["failure"], finding["task"]["failures"]) == ("out_of_memory", 4)
    assert finding["side"] == "left" and finding["hot"] == pytest.approx(900 * MIB, rel=0.02)


def test_a_task_that_failed_on_even_data_is_no_skew():
    log = Log(settings=AQE_OFF).join(EVEN, besides=range(7, 40), finish=False)
    log.task(7, reason="ExecutorLostFailure")
    log.complete(failure="lost")
    assert findings(log) == []


def test_an_rdd_straggler_that_still_runs_is_sized_from_its_parent():
    log = Log()
    parent = log.submit(1)
    log.task(0, written=sum(HOT))
    log.complete()
    log.submit(64, parents=[parent])
    for index, size in enumerate(HOT):
        log.task(index, read=size, reason=None if index == 7 else "Success")
    finding = only(log, ended=False)
    assert (finding["cause"], finding["task"]["state"]) == ("shuffle", "running")
    assert finding["hot"] == pytest.approx(900 * MIB, rel=0.01)


def test_repeats_of_one_operator_are_one_finding():
    log = Log(settings=AQE_OFF)
    for day in range(1, 6):
        log.join(skewed(100 * day * MIB),
                 tables=(f"s3://b/orders_2027-01-0{day}/hour=1", f"hdfs://n/users/2027/0{day}"))
    log.join(HOT, how="LeftOuter", tables=("s3://b/orders", "hdfs://n/users"))
    inner, outer = sorted(findings(log), key=lambda finding: finding["join_type"])
    assert (inner["occurrences"], inner["sides"]["left"]["hot_bytes"]) == (5, 500 * MIB)
    assert inner["hot_key_tables"] == {"left": "orders.user_id", "right": "users.user_id"}
    assert inner["total_lost_ms"] > inner["lost_ms"] and inner["id"] != outer["id"]


def test_the_repeat_that_is_shown_does_not_depend_on_timings():
    finding = only(Log(settings=AQE_OFF).join(skewed(100 * MIB), ms_per_mib=900).join(HOT, ms_per_mib=1))
    assert (finding["sides"]["left"]["hot_bytes"], finding["severity"]) == (900 * MIB, "medium")


def test_a_stage_that_aqe_dropped_from_the_final_plan_keeps_its_operator():
    log = Log().join(HOT, how="LeftAnti", adaptive=True)
    log.events.append({"Event": SQL + "SQLAdaptiveExecutionUpdate", "executionId": 0,
                       "sparkPlanInfo": node("LocalTableScan <empty>")})
    assert only(log)["join_type"] == "left_anti"


def test_unequal_branches_of_a_union_are_no_skew():
    log = Log(settings=AQE_OFF)
    small, large = (Shuffle(log, scan("t", "k#1"), "k#1", sizes) for sizes in ([MIB] * 100, [90 * MIB] * 20))
    log.query(node("Union", *(node("Window [], [k#1]", shuffle.node) for shuffle in (small, large))))
    log.submit(120)
    for index, (shuffle, part) in enumerate([(small, n) for n in range(100)] + [(large, n) for n in range(20)]):
        log.task(index, shuffle.sizes[part] // 10000, shuffle.sizes[part], updates=shuffle.read(part))
    log.complete()
    assert findings(log) == []


SLOW = [1000] * 19 + [20000]


@pytest.mark.parametrize("reason, options", [
    ("gc", {"metrics": lambda index: {"JVM GC Time": 15000 * (index == 19)}}),
    ("fetch_wait", {"metrics": lambda index: {"Shuffle Read Metrics": {"Fetch Wait Time": 15000 * (index == 19)}}}),
    ("unexplained", {}),
])
def test_a_slow_task_on_even_data_gets_its_reason(reason, options):
    finding = only(stage_of(times=SLOW, **options))
    assert (finding["cause"], finding["slow_reason"], finding["lost_ms"]) == ("slow_task", reason, 19000)
    assert strategies(finding) == ["speculation"] and "Salting" in finding["will_not_help"][0]["remedy"]


def test_a_slow_host_is_named():
    finding = only(stage_of(times=[1000] * 16 + [9000] * 4, host=lambda index: f"node-{index // 4}"))
    assert finding["slow_reason"] == "host" and "node-4" in finding["summary"]


def test_warm_up_is_no_slow_task():
    log = Log()
    log.submit(20)
    for index in range(20):
        log.task(index, 9000 if index < 4 else 200, MIB)
    log.complete()
    assert findings(log) == []


@pytest.mark.parametrize("form", ["json", "text", "markdown"])
def test_no_literal_path_or_call_site_text_is_repeated(form):
    def filtered(plan):
        return node("Filter (note#3 = hunter2#4)", node("Project [hunter2 AS hunter2#5]", plan))

    log = Log(settings=AQE_OFF).join(HOT, how="Inner, (x#11 = hunter2)", above=filtered,
                                     tables=("s3a://me:hunter2@b/hunter2/orders?sig=hunter2", "s3://b/secret_hunter2"))
    log.submit(1, name="select 'hunter2' at x:1")
    text = "".join(unskew("analyze", "-", "--format", form, *flags, stdin=log.text()).stdout
                   for flags in ([], ["--stages"]))
    assert "orders" in text and "hunter2" not in text


def test_names_from_a_log_stay_text():
    hostile = '<b>"x"\x1b[2J|`*'
    text = Log(settings=AQE_OFF).join(skewed(900 * MIB, at=42), how="LeftOuter").text()
    text = text.replace(b"user_id", json.dumps(hostile.replace("[", ""))[1:-1].encode())
    assert "\x1b" not in unskew("analyze", "-", stdin=text).stdout
    prose = unskew("analyze", "-", "--format", "markdown", stdin=text).stdout.split("```")[::2]
    assert "&lt;b&gt;" in prose[0] and "<b>" not in "".join(prose)
    compile(report_of("-", stdin=text)["findings"][0]["advice"][0]["snippet"], "snippet", "exec")


def coalesced_join(left, right, packs):
    """AQE has merged each of these ranges of partitions into one task."""
    log = Log()
    sides = [Shuffle(log, scan(table, f"k#{n}"), f"k#{n}", sizes)
             for n, table, sizes in ((1, "a", left), (2, "b", right))]
    reads = [node("Sort", node("AQEShuffleRead coalesced", side.node)) for side in sides]
    log.query(node("SortMergeJoin [k#1], [k#2], Inner", *reads), adaptive=True)
    log.write(*sides)
    for side in sides:
        side.sizes = [sum(side.sizes[start:end]) for start, end in packs]
    log.read(*sides)
    log.complete()
    return log


def test_a_hot_partition_shows_through_the_packing_of_a_small_run():
    finding = only(coalesced_join([50000] * 200, skewed(12 * MIB, 10000, 200, at=195), [(0, 195), (195, 200)]))
    assert (finding["side"], finding["severity"], finding["aqe"]["status"]) == ("right", "low", "below_threshold")
    assert finding["hot"] == pytest.approx(12 * MIB, rel=0.02) and finding["ratio"] > 100


@pytest.mark.parametrize("packs", [[(0, 190), (190, 200)], [(0, 95), (95, 190), (190, 200)], [(0, 200)]])
def test_the_last_pack_of_even_data_is_no_skew(packs):
    assert findings(coalesced_join([200000] * 200, [100000] * 200, packs)) == []


@pytest.mark.parametrize("second, keys", [
    ("pmod(hash(x#3, 42), 8) AS b#5", ["k"]), ("FLOOR((rand(1) * 8.0)) AS b#5", ["k"]), ("(x#3 % 8) AS salt#5", ["k"]),
    ("(x#3 % 7) AS weekday#5", ["k", "weekday"]), ("xxhash64(x#3, 42) AS basalt#5", ["k", "basalt"]),
])
def test_only_what_is_surely_a_salt_is_left_out_of_the_keys(second, keys):
    log = Log(settings=AQE_OFF)
    column = second.split(" AS ")[1]
    left = Shuffle(log, node(f"Project [k#1, {second}]", scan("a", "k#1,x#3")), f"k#1, {column}", HOT)
    copies = node("Generate explode(list#4), [k#2], false, [b#6]", scan("b", "k#2,list#4"))
    right = Shuffle(log, copies, "k#2, b#6", EVEN)
    log.query(node(f"ShuffledHashJoin [k#1, {column}], [k#2, b#6], Inner, BuildRight", left.node, right.node))
    log.write(left, right)
    log.read(left, right)
    log.complete()
    assert (only(log)["keys"], only(log)["salted"]) == (keys, len(keys) == 1)


@pytest.mark.parametrize("blocks, found", [((3000, 200), 1), ((1600, 1600), 0), ((16, 16), 0)],
                         ids=["few", "even", "batched"])
def test_the_count_of_blocks_shows_a_packed_task_to_be_one_hot_partition(blocks, found):
    log = Log()
    shuffle = Shuffle(log, scan("a", "k#1"), "k#1", [100000] * 200)
    log.query(node("Window [], [k#1]", node("AQEShuffleRead coalesced", shuffle.node)), adaptive=True)
    log.write(shuffle)
    log.submit(2)
    for index, count in enumerate(blocks):
        read = {"Local Bytes Read": 10**7, "Local Blocks Fetched": count}
        log.task(index, updates=shuffle.read(index), metrics={"Shuffle Read Metrics": read})
    log.complete()
    assert len(findings(log)) == found
