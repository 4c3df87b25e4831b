"""Stages with more in them than one join: chains, unions, caches, retries and streams."""
import pytest
from eventlog import MIB, Log, Shuffle, node, scan, skewed
from expectations import report_of

HOT, EVEN = skewed(8000 * MIB, 20 * MIB), [4 * MIB] * 64
OOM = {"Reason": "ExceptionFailure", "Class Name": "java.lang.OutOfMemoryError"}
MINUTES = 60_000


def findings(log):
    return report_of("-", stdin=log.text())["findings"]


def only(log):
    (finding,) = findings(log)
    return finding


def strategies(finding):
    return [advice["strategy"] for advice in finding["advice"]]


def shuffle(log, number, sizes, **options):
    return Shuffle(log, scan(f"t{'abc'[number - 1]}", f"k#{number}"), f"k#{number}", sizes, **options)


def join(left, right, right_key, **options):
    return node(f"ShuffledHashJoin [k#1], [k#{right_key}], Inner, BuildRight", left, right, **options)


def finish(log, plan, *shuffles, adaptive=True):
    log.query(plan, adaptive)
    log.write(*shuffles)
    log.read(*shuffles)
    log.complete()
    return log


def chain(*sizes):
    log = Log()
    a, b, c = (shuffle(log, number, each) for number, each in enumerate(sizes, 1))
    return finish(log, join(join(a.node, b.node, 2), c.node, 3), a, b, c)


def test_in_a_chain_the_join_that_reads_the_hot_shuffle_is_blamed():
    finding = only(chain(HOT, [1000] * 64, [9 * MIB] * 64))
    assert finding["title"] == "inner join of ta and tb on k at Job.scala:1"
    assert finding["aqe"]["status"] == "needs_extra_shuffle"
    assert strategies(finding)[0] == "force_aqe"


def test_a_joins_output_is_never_broadcast_on_the_size_of_one_input():
    finding = only(chain([1000] * 64, [200 * MIB] * 64, HOT))
    assert (finding["side"], finding["aqe"]["status"]) == ("right", "plan_shape")
    assert "broadcast" not in strategies(finding)


def test_the_jobs_own_repartition_has_to_go_first():
    log = Log()
    hot, small = shuffle(log, 1, HOT, origin="REPARTITION_BY_COL"), shuffle(log, 2, [1000] * 64)
    assert strategies(only(finish(log, join(hot.node, small.node, 2), hot, small))) == ["repartition", "salt"]


@pytest.mark.parametrize("right", [skewed(6000 * MIB), skewed(7000 * MIB, at=30)], ids=["same partition", "another"])
def test_aqe_is_not_advised_when_the_side_that_it_cannot_split_is_hot_too(right):
    finding = only(Log(settings={"spark.sql.adaptive.enabled": "false"}).join(HOT, right, how="LeftOuter"))
    assert "enable_aqe" not in strategies(finding)


@pytest.mark.parametrize("above", [
    lambda plan: node("HashAggregate(keys=[], functions=[partial_count(1)])", plan, name="HashAggregate"),
    lambda plan: node("AppendData", node("MapInPandas", plan)),
], ids=["count", "function"])
def test_an_operator_that_only_takes_the_rows_is_not_blamed(above):
    log = Log()
    hot = shuffle(log, 1, HOT, origin="REPARTITION_BY_COL")
    assert only(finish(log, above(hot.node), hot))["cause"] == "shuffle"


def test_a_stream_gets_no_advice_that_needs_aqe():
    log = Log()
    hot = shuffle(log, 1, HOT, origin="REPARTITION_BY_COL")
    log.query(node("AppendData", hot.node))
    log.properties["sql.streaming.queryId"] = "q"
    log.read(hot)
    assert strategies(only(log)) == ["repartition"]


def test_a_hot_key_in_a_cached_side_is_a_hot_join_not_an_explosion():
    log = Log()
    other = shuffle(log, 2, EVEN)
    cache = node("InMemoryTableScan [k#1]", scan("ta", "k#1"), metrics={"number of output rows": 7})
    log.query(join(cache, other.node, 2, metrics={"number of output rows": 8}))
    log.submit(64)
    for index, rows in enumerate(skewed(10**8, 10**5)):
        outputs = [{"ID": metric, "Name": "number of output rows", "Update": str(rows)} for metric in (7, 8)]
        log.task(index, read=EVEN[index], updates=other.read(index) + outputs,
                 metrics={"Input Metrics": {"Bytes Read": rows, "Records Read": rows // 10000}})
    assert (only(log)["cause"], only(log)["side"]) == ("join", "left")


def test_a_failed_hot_task_is_found_under_a_union():
    log = Log().join(HOT, above=lambda plan: node("Union", plan, node("Range")), besides=[7], finish=False)
    log.task(7, 10 * MINUTES, reason=OOM)
    finding = only(log)
    assert (finding["cause"], finding["severity"]) == ("join", "high")
    assert finding["hot"] == pytest.approx(8000 * MIB, rel=0.01)


def test_a_scan_task_that_failed_is_sized_by_what_it_had_read():
    log = Log()
    log.submit(20)
    for index in range(20):
        log.task(index, metrics={"Input Metrics": {"Bytes Read": (6000 if index == 3 else 20) * MIB}})
    next(event for event in log.events if "Task Metrics" in event and event["Task Info"]["Index"] == 3)[
        "Task End Reason"] = OOM
    assert (only(log)["cause"], only(log)["severity"], only(log)["ratio"]) == ("input", "high", 300)


def test_a_task_that_fails_slowly_on_even_data_is_reported():
    log = Log().join(EVEN, besides=[7], finish=False)
    log.task(7, 10 * MINUTES, reason=OOM)
    assert (only(log)["cause"], only(log)["severity"], strategies(only(log))) == ("slow_task", "high", ["none"])


def test_a_task_that_throws_at_once_is_not_given_the_bytes_of_those_that_never_began():
    log = Log().join(skewed(8000 * MIB, at=50), besides=range(20, 64), finish=False)
    log.task(20, 50, reason="ExceptionFailure")
    assert findings(log) == []


@pytest.mark.parametrize("reason, ms, state", [("Success", 30 * MINUTES, "succeeded"), (OOM, 900, "out_of_memory")])
def test_a_hot_task_is_followed_into_the_stages_next_attempt(reason, ms, state):
    log = Log().join(HOT, besides=[7], finish=False)
    log.task(7, 500, reason="FetchFailed", info={"Partition ID": 7})
    log.complete(failure="lost output")
    log.submit(1, stage_id=log.stage["Stage ID"], attempt=1)
    log.task(0, ms, reason=reason, info={"Partition ID": 7})
    finding = only(log)
    assert (finding["severity"], finding["task"]["state"], finding["task_ms"]) == ("high", state, ms)


def test_a_huge_file_that_is_a_branch_of_its_own_is_found():
    log = Log()
    scans = [{**scan(f"t{name}", "k#1"), "metrics": [{"name": "number of output rows", "accumulatorId": number}]}
             for number, name in enumerate("abcdefgh")]
    log.query(node("Union", *scans))
    log.submit(8)
    for index in range(8):
        size = (8000 if index == 3 else 20) * MIB
        log.task(index, updates=[{"ID": index, "Name": "number of output rows", "Update": str(size // 100)}],
                 metrics={"Input Metrics": {"Bytes Read": size}})
    assert only(log)["title"] == "scan of td at Job.scala:1"


def test_a_lost_speculative_copy_is_no_failure_of_the_hot_task():
    log = Log().join(skewed(20 * MIB), besides=[7], finish=False)
    log.task(7, reason=None)
    log.task(7, 10, reason="ExecutorLostFailure", info={"Speculative": True})
    log.task(7, 500, 24 * MIB, started=False)
    assert (only(log)["severity"], only(log)["task"]["failures"]) == ("low", 0)
