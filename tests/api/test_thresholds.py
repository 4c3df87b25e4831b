"""Each of model/thresholds.h, with a log just short of it and one just past it."""
import re

import pytest
from eventlog import MIB, Log
from expectations import report_of
from program import ROOT
from shapes import (ADAPTIVE, AQE_OFF, OUT_OF_MEMORY, conditional_join, exploded, one, packed_join, repartitioned,
                    shuffled, stage)

KIB = 1024
ADVISORY, THRESHOLD = ADAPTIVE + "advisoryPartitionSizeInBytes", ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes"


def any_finding(test):
    return lambda report: any(map(test, report["findings"]))


def has(**fields):
    return any_finding(lambda finding: all(finding.get(name) == value for name, value in fields.items()))


def says(words):
    return any_finding(lambda finding: words in finding["summary"] + finding["advice"][0]["why"])


def verdict(status):
    return any_finding(lambda finding: finding["aqe"]["status"] == status)


def offers(strategy, among=None):
    return any_finding(lambda finding: strategy in [advice["strategy"] for advice in finding["advice"][:among]])


def sets(setting, value=None):
    def test(finding):
        settings = finding["advice"][0]["settings"]
        return setting in settings and value in (None, settings[setting])

    return any_finding(test)


def join(left, right=None, settings=AQE_OFF, version="3.5.1", **options):
    return Log(version, settings).join(left, right or [4 * MIB] * len(left), **options)


def hot_join(mebibytes=900, usual=2, **options):
    return join(one(usual * MIB, mebibytes * MIB, 64), **options)


def with_other_side(data_size, driver="1g"):
    """The made-up sides are half as large compressed."""
    return hot_join(9000, right=[data_size // 128] * 64, settings={**AQE_OFF, "spark.driver.memory": driver})


def twenty_unfinished(surplus):
    log = Log()
    parent = log.submit(1)
    log.task(0, written=640 * MIB + surplus)
    log.complete()
    log.submit(64, parents=[parent])
    for index in range(44):
        log.task(index, read=10 * MIB)
    log.task(44, reason=OUT_OF_MEMORY)
    log.complete(failure="out of memory")
    return log


def groups(*counts):
    return shuffled([int(count * 100_000) for count in counts], [int(count * 100_000) for count in counts])


def two_slow(ms, apart_ms=0):
    return stage(ms=[ms, ms] + [100] * 18, delay_ms=one(0, apart_ms, at=1))


def slow_host(times):
    return stage(ms=[*times, 20_000] + [1000] * 17, host=["slow"] * (len(times) + 1) + ["b"] * 17,
                 delay_ms=[3000] * 20)


def last_is_hot(cold, hot, partitions):
    return packed_join(one(cold, hot, partitions, partitions - 1), [10_000] * partitions, [0, partitions - 1])


# The threshold: a log as a function of one value, a value that is not enough, one that is, and what shows it.
CASES = {
    "SKEW_RATIO": (lambda hot: stage(read=one(10 * MIB, hot)), 30 * MIB - 1, 30 * MIB, has(cause="shuffle")),
    "SHUFFLE_FLOOR_BYTES": (lambda hot: stage(read=one(1000, hot)), 4 * MIB - 1, 4 * MIB, has(unit="bytes")),
    "SHUFFLE_FLOOR_ROWS": (lambda hot: stage(read=[1000] * 20, rows=one(10, hot)), 99_999, 100_000, has(unit="rows")),
    "TOO_FEW_PEERS": (lambda busy: stage(read=[20 * MIB] * busy + [0] * 30), 3, 2, has(cause="shuffle")),
    "SECOND_SIDE_SHARE": (lambda hot: hot_join(404, 4, right=one(4 * MIB, hot * MIB, 64)), 103, 104, has(side="both")),
    "INNOCENT_SIDE_SHARE": (lambda each: hot_join(right=[each * KIB] * 64, version="2.4.8", per_side=False),
                            4900, 4800, has(side="left")),
    "UNREAD_SURPLUS": (twenty_unfinished, 99 * MIB, 101 * MIB, has(cause="shuffle", estimated=True)),
    "NULL_FEWEST_PARTITIONS": (lambda count: join(one(MIB, 900 * MIB, count, 42 % count), how="LeftOuter"),
                               15, 16, has(null_keys=True)),
    "NULL_PLACE_PRECISION": (
        lambda rows: packed_join(one(10_000, 900 * MIB, 200, 42), [rows * 50] * 200, [0, 42, 43], "LeftOuter"),
        660, 680, has(null_keys=True)),

    "SCAN_FLOOR_BYTES": (lambda hot: stage(input=one(1000, hot)), 16 * MIB - 1, 16 * MIB, has(cause="input")),
    "SCAN_FLOOR_ROWS": (lambda hot: stage(input_rows=one(10, hot)), 999_999, 1_000_000, has(cause="input")),
    "SCAN_ROWS_RATIO": (lambda rows: stage(input=one(MIB, 50 * MIB), input_rows=one(1000, rows)),
                        1499, 1500, has(cause="input")),
    "UNSPLIT_FACTOR": (lambda size: stage(input=[size]), 256 * MIB - 1, 256 * MIB, has(cause="few_tasks")),
    "INCIDENTAL_SHUFFLE_SHARE": (lambda each: stage(input=one(100 * MIB, 1000 * MIB), read=[each * KIB] * 20),
                                 150, 145, has(cause="input")),

    "OUTPUT_FLOOR_ROWS": (lambda made: exploded([1000] * 20, one(1000, made)),
                          999_999, 1_000_000, has(cause="explode")),
    "EXPLOSION_FACTOR": (lambda rows: exploded([rows] * 20, one(1000, 2_000_000)),
                         500_001, 500_000, has(cause="explode")),
    "EXPLOSION_LEAD": (lambda rows: exploded(one(1000, rows), one(100_000, 2_000_000)),
                       10_001, 10_000, has(cause="explode")),
    "PAIRS_FLOOR_MS": (lambda ms: conditional_join(one(10_000, 15_000), one(10_000, 15_000), one(10, ms)),
                       1009, 1010, has(cause="join_explosion")),
    "PAIRS_EACH_MS": (lambda ms: conditional_join(one(10_000, 15_000), one(10_000, 15_000), one(10, ms)),
                      25_011, 25_010, has(cause="join_explosion")),
    "CHANCE_DEVIATIONS": (lambda rows: conditional_join(one(10**6, rows), one(10**6, rows), one(10, 2000)),
                          1_004_000, 1_004_001, has(cause="join_explosion")),

    "HANDFUL": (lambda tasks: repartitioned([100 * MIB] * tasks, cores=64), 9, 8, has(cause="few_tasks")),
    "FEW_TASKS_FLOOR_BYTES": (lambda size: repartitioned([size]), 32 * MIB - 1, 32 * MIB, has(cause="few_tasks")),
    "FEW_TASKS_FLOOR_ROWS": (lambda rows: repartitioned([MIB], [rows]), 499_999, 500_000, has(cause="few_tasks")),
    "LARGE_TASK_BYTES": (lambda size: repartitioned([size] * 2), 256 * MIB - 1, 256 * MIB, has(cause="few_tasks")),
    "IDLE_FACTOR": (lambda cores: repartitioned([100 * MIB] * 4, cores=cores), 7, 8, has(cause="few_tasks")),
    "SPARSE_FACTOR": (lambda empty: shuffled([10 * MIB] * 5 + [0] * empty), 14, 15, has(cause="few_tasks")),

    "GROUP_TOLERANCE": (lambda two: groups(*[0] * 11, *[1] * 12, *[two] * 7, 3, 3), 2.16, 2.14, says("No key is hot")),
    "COLLISION_CHANCE": (lambda tasks: groups(6, *[0] * 5, *[1] * (tasks - 6)), 16, 18, says("No key is hot")),
    "ACCEPTED_COLLISION_CHANCE": (lambda ones: groups(*[0] * 11, *[1] * ones, *[2] * 7, 3, 3),
                                  11, 12, sets("spark.sql.shuffle.partitions", "331")),

    "TARGET_OVERSHOOT": (lambda size: shuffled([size // 200] * 200, packs=[size]), 82 * MIB, 82 * MIB + 1, has()),
    "PACKED_SKEW_RATIO": (lambda hot: last_is_hot(500_000, hot, 20), 5_000_000, 5_200_000, has(cause="join")),
    "PACKED_LEAST_SHARE": (lambda hot: last_is_hot(250_000, hot, 200), 5_600_000, 5_900_000, has(cause="join")),
    "PACKED_ROWS_EACH": (lambda rows: packed_join(one(70_000, 12 * MIB, 200, 195), [rows * 50] * 200, [0, 195]),
                         9, 10, has(cause="join")),
    "PACKED_PARTITIONS_EACH": (lambda count: shuffled([50 * MIB // count] * count, packs=[10 * MIB] * 5),
                               9, 10, lambda report: report["run"]["unjudged_stages"]),

    "SLOW_RATIO": (lambda ms: stage(ms=one(5000, ms)), 19_999, 20_000, has(cause="slow_task")),
    "SLOW_FEWEST_TASKS": (lambda tasks: stage(ms=one(100, 20_000, tasks, 0)), 3, 4, has(cause="slow_task")),
    "SLOW_FLOOR_MS": (lambda ms: stage(ms=one(100, ms)), 5099, 5100, has(cause="slow_task")),
    "SLOW_BEYOND_DOUBT_MS": (two_slow, 30_099, 30_100, has(cause="slow_task")),
    "FIRST_WAVE_MS": (lambda apart_ms: two_slow(9000, apart_ms), 1999, 2000, has(cause="slow_task")),
    "EXPLAINING_SHARE": (lambda gc_ms: stage(ms=one(1000, 20_000), gc_ms=one(0, gc_ms)),
                         9500, 9501, has(slow_reason="gc")),
    "SLOW_HOST_FEWEST_TASKS": (lambda tasks: slow_host([3000] * (tasks - 1)), 2, 3, has(slow_reason="host")),
    "SLOW_HOST_RATIO": (lambda ms: slow_host([ms, ms]), 2000, 2001, has(slow_reason="host")),

    "BELIEVED_SHARE": (
        lambda believed: packed_join(one(MIB, 900 * MIB), [MIB] * 20, range(20), believed=one(MIB, believed * MIB),
                                     settings={"spark.shuffle.minNumPartitionsToHighlyCompress": "10"}),
        451, 450, verdict("inexact_statistics")),
    "UNMERGED_SHARE": (lambda tasks: packed_join(one(400 * MIB, 1900 * MIB), [MIB] * 20, range(tasks)),
                       17, 18, verdict("below_threshold")),
    "COARSE_BLOCK_SHARE": (lambda mappers: hot_join(mappers=mappers), 4, 2,
                           any_finding(lambda finding: finding["aqe"]["further_obstacles"])),
    "SOLE_BLOCK_SHARE": (lambda mappers: hot_join(mappers=mappers, settings={}, adaptive=True), 2, 1,
                         verdict("too_coarse")),

    "ABOUT_AS_WELL": (lambda mappers: hot_join(right=[1000] * 64, mappers=mappers), 3, 4, offers("broadcast", 1)),
    "MOST_LEFT_BY_SETTINGS": (lambda other: hot_join(right=one(MIB, other * MIB, 64, 30), how="LeftOuter"),
                              541, 539, offers("enable_aqe")),
    "PIECES_ENOUGH": (hot_join, 512, 511, sets(ADVISORY)),
    "PIECES_WANTED": (hot_join, 383, 384, sets(ADVISORY, "32MB")),
    "SETTING_MARGIN": (hot_join, 384, 383, sets(THRESHOLD)),
    "THRESHOLD_MARGIN": (lambda hot: hot_join(hot, 50), 255, 256, sets(THRESHOLD, "64MB")),
    "SMALL_BROADCAST_BYTES": (with_other_side, 33 * MIB, 32 * MIB, offers("broadcast", 1)),
    "BROADCAST_DRIVER_SHARE": (with_other_side, 129 * MIB, 128 * MIB, offers("broadcast")),
    "LARGE_BROADCAST_BYTES": (lambda size: with_other_side(size, "64g"), 513 * MIB, 512 * MIB, offers("broadcast")),
    "MOST_PIECES": (lambda tasks: repartitioned([tasks * 64 * MIB]), 1999, 2100, says("about 2,000 partitions")),
}


def test_every_threshold_has_its_case():
    header = (ROOT / "model" / "thresholds.h").read_text()
    assert set(re.findall(r"^static const \w+ (\w+) =", header, re.MULTILINE)) == set(CASES)


@pytest.mark.parametrize("threshold", CASES)
def test_a_threshold_parts_two_close_logs(threshold):
    make_log, not_enough, enough, shows = CASES[threshold]
    reports = [report_of("-", stdin=make_log(value).text()) for value in (not_enough, enough)]
    assert [bool(shows(report)) for report in reports] == [False, True]
