"""A long run is read and stored in sections, and must give what it would give in one piece."""
import contextlib
import re
import sqlite3
import subprocess

import pytest
from eventlog import MIB, SQL, Log, Shuffle, node, scan, skewed
from program import FIXTURES, unskew, wait_until
from stream_log import reading_stage, write_stream

WHOLE, IN_SECTIONS = ("--max-held-stages", 10**6), ("--max-held-stages", 8)
BATCHES = 300
HEAT = {0: 1, 1: 0.5, 140: 1.5, 141: 1.5, BATCHES - 1: 1.25}
ID = re.compile(rb'("(?:(?:rootE|e)xecutionId|Stage ID|Job ID|ID|accumulatorId)":|execution\.(?:root\.)?id":")(\d+)')
ID_LIST = re.compile(rb'("(?:Stage IDs|Parent IDs)":\[)([\d,]+)')
DRIVER_ID = re.compile(rb"(\[)(\d+)(?=,\d+\])")


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    return write_stream(tmp_path_factory.mktemp("long") / "stream", BATCHES, lambda batch: HEAT.get(batch, 0))


def analyze(log, *flags):
    return unskew("analyze", log, "--format", "json", *flags).json


def same_in_sections(log):
    report = analyze(log, *WHOLE)
    assert analyze(log, *IN_SECTIONS) == report
    assert analyze(log, "--stages", *IN_SECTIONS) == analyze(log, "--stages", *WHOLE)
    return report


def saved(tmp_path, log):
    (tmp_path / "log").write_bytes(log.text())
    return tmp_path / "log"


def rows(server, query):
    with contextlib.closing(sqlite3.connect(server.database)) as database:
        return database.execute(query).fetchall()


def test_each_skewed_batch_of_a_stream_counts(stream):
    (finding,) = same_in_sections(stream)["findings"]
    assert (finding["stage_id"], finding["occurrences"]) in {(reading_stage(140), 5), (reading_stage(141), 5)}
    assert finding["stages"] == [reading_stage(batch) for batch in HEAT]
    # Of two tasks, the hot one would take half as long if they were even.
    assert finding["total_lost_ms"] == pytest.approx(sum(HEAT.values()) * 10_000 / 2, rel=0.01)


def test_a_stream_that_is_always_skewed_lists_its_worst_stages(tmp_path):
    log = write_stream(tmp_path / "log", BATCHES, lambda batch: 1 + batch * 7 % BATCHES / BATCHES)
    (finding,) = same_in_sections(log)["findings"]
    assert finding["occurrences"] == BATCHES
    assert finding["stages"] == [reading_stage(batch) for batch in range(BATCHES) if batch * 7 % BATCHES >= 200]


def renumbered(line, shift):
    def add(match):
        return match[1] + b",".join(b"%d" % (int(number) + shift) for number in match[2].split(b","))

    return (DRIVER_ID if b"DriverAccumUpdates" in line[:100] else ID_LIST).sub(add, ID.sub(add, line))


def one_application(paths):
    """The work of real logs, one after another, between the first one's start and end."""
    for place, path in enumerate(paths):
        text = subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
        for line in text.splitlines(keepends=True):
            kind = line[:100]
            is_head = any(name in kind for name in (b"LogStart", b"ApplicationStart", b"EnvironmentUpdate"))
            if not (is_head and place) and b"ApplicationEnd" not in kind and line.endswith(b"\n"):
                yield renumbered(line, place * 100_000)
    yield b'{"Event":"SparkListenerApplicationEnd","Timestamp":1900000000000}\n'


def test_real_queries_of_many_kinds_give_the_same_report(tmp_path):
    cases = FIXTURES / "cases"
    paths = [*sorted(cases.glob("diagnosis/*")), cases / "gate/crash_task.zstd", cases / "gate/stage_end_dropped.zstd",
             cases / "queries/dbt_project.zstd", cases / "queries/two_models.zstd"]
    (tmp_path / "log").write_bytes(b"".join(one_application(paths * 3)))
    report = same_in_sections(tmp_path / "log")
    assert report["run"]["stages"] > 200 and len(report["findings"]) > 5 and report["run"]["unjudged_stages"]


def end(log, execution):
    log.events.append({"Event": SQL + "SQLExecutionEnd", "executionId": execution})


def small_queries(log, count):
    for _ in range(count):
        execution = log.query(scan("days", "day#1"))
        log.submit(1)
        log.task(0)
        log.complete()
        end(log, execution)


def hot_shuffle(log):
    shuffle = Shuffle(log, scan("orders", "user_id#1L"), "user_id#1L", skewed(900 * MIB, partitions=8), mappers=2)
    return shuffle, node("Window [rank(x#2) windowspecdefinition(user_id#1L) AS r#3], [user_id#1L]", shuffle.node)


@pytest.mark.parametrize("before", range(100, 230, 26))
def test_a_shuffle_that_an_earlier_query_wrote_keeps_its_writer(tmp_path, before):
    log = Log()
    small_queries(log, before)
    shuffle, plan = hot_shuffle(log)
    first = log.query(plan)
    log.write(shuffle)
    end(log, first)
    small_queries(log, 90)
    second = log.query(plan)
    log.read(shuffle, besides=[7])
    log.task(7, reason=None)
    log.complete("cancelled")
    end(log, second)
    # The hot task never ended, so only what was written tells how large it is.
    (finding,) = same_in_sections(saved(tmp_path, log))["findings"]
    assert finding["cause"] == "window" and finding["ratio"] > 100


@pytest.mark.parametrize("outer_ends_first", [False, True], ids=["foreachBatch", "rdd"])
def test_a_stage_finds_its_plan_in_another_execution(tmp_path, outer_ends_first):
    log = Log()
    shuffle, plan = hot_shuffle(log)
    outer = log.query(plan)
    if outer_ends_first:
        end(log, outer)
    small_queries(log, 250 * outer_ends_first)
    inner = log.query(node("Scan ExistingRDD"))
    log.write(shuffle)
    log.read(shuffle)
    log.complete()
    end(log, inner)
    small_queries(log, 250)
    end(log, outer)
    assert [finding["cause"] for finding in same_in_sections(saved(tmp_path, log))["findings"]] == ["window"]


def test_a_query_whose_end_is_lost_does_not_keep_later_stages_in_memory(start_server, tmp_path):
    log = Log().join(skewed(900 * MIB, partitions=8), mappers=2)
    small_queries(log, 1000)
    server = start_server(*IN_SECTIONS)
    assert server.post("/v1/runs", log.text()).json["findings"] == analyze(saved(tmp_path, log), *WHOLE)["findings"]
    assert rows(server, "SELECT max(stages) FROM run_sections")[0][0] < 500


def overlapping_stages():
    """Each tenth stage has a spare task that ends much later, so sections' ranges of ids overlap."""
    log, late = Log(), []
    for number in range(700):
        log.submit(1)
        log.task(0, ms=number + 1)
        if number % 10 == 0:
            log.task(0, reason="TaskKilled", info={"Speculative": True})
            late.append(log.events.pop())
        log.complete()
        if number % 300 == 299:
            log.events += late
            late.clear()
    log.events += late
    return log


def test_stages_come_in_order_on_any_page(start_server, tmp_path):
    log = saved(tmp_path, overlapping_stages())
    stages = analyze(log, "--stages", *WHOLE)["stages"]
    assert sum(stage["killed_attempts"] for stage in stages) == 70
    server = start_server(*IN_SECTIONS)
    path = f"/v1/runs/{server.post('/v1/runs', log).json['run']['id']}/stages"
    assert rows(server, "SELECT count(*) FROM run_sections")[0][0] > 3
    assert server.get(path).json == {"stages": stages}
    for offset in (*range(0, 720, 37), 699, 700):
        page = server.get(path, limit=3, offset=offset).json
        assert (page["stages"], page["total"]) == (stages[offset:offset + 3], 700)
        assert page["next"] == (f"{path}?limit=3&offset={offset + 3}" if offset + 3 < 700 else None)


@pytest.mark.parametrize("flags", [IN_SECTIONS, WHOLE])
def test_a_stage_leads_to_its_page(start_server, tmp_path, flags):
    server = start_server(*flags)
    path = f"/v1/runs/{server.post('/v1/runs', saved(tmp_path, overlapping_stages())).json['run']['id']}/stages"
    stages = server.get(path).json["stages"]
    for place in (*range(0, 700, 53), 699):
        page = server.get(path, limit=8, stage=stages[place]["stage_id"]).json
        assert page["offset"] == place - place % 8 and stages[place] in page["stages"]
    last = server.get(path, limit=8, stage=10**9).json
    assert last["stages"][-1] == stages[-1]
    assert server.get(last["previous"]).json["offset"] == last["offset"] - 8


def test_a_list_too_long_to_hold_arrives_whole(start_server, tmp_path):
    log = Log()
    for _ in range(10_001):
        log.submit(1)
        log.task(0, started=False)
        log.complete()
    server = start_server(checked=False)
    path = f"/v1/runs/{server.post('/v1/runs', log.text()).json['run']['id']}/stages"
    assert [stage["stage_id"] for stage in server.get(path).json["stages"]] == list(range(10_001))
    table = server.get(path, format="text").text
    assert table.count("succeeded") == 10_001 and table.count("Disk spill") == 2


def test_a_stored_stream_is_judged_by_the_rules_of_the_day(start_server, stream):
    server = start_server(*IN_SECTIONS)
    report = server.post("/v1/runs", stream).json
    advice = f"/v1/runs/{report['run']['id']}/advice"
    assert server.get(advice).json == report and report["findings"][0]["severity"] == "low"
    assert server.get(f"/v1/runs/{report['run']['id']}").json["stages"] == 2 * BATCHES
    excerpt = rows(server, "SELECT facts FROM run_facts")
    server.stop()
    server = start_server("--medium-seconds", 1)
    expected = analyze(stream, "--medium-seconds", 1, *WHOLE)["findings"]
    assert server.get(advice).json["findings"] == expected and expected[0]["severity"] == "medium"
    wait_until(lambda: rows(server, "SELECT facts FROM run_facts") != excerpt)
    assert server.get(advice).json["findings"] == expected


def test_a_long_run_that_was_stored_whole_is_put_in_sections(start_server, stream):
    server = start_server(*WHOLE)
    path = f"/v1/runs/{server.post('/v1/runs', stream).json['run']['id']}"
    stages = server.get(f"{path}/stages").body
    assert not rows(server, "SELECT 1 FROM run_sections")
    server.stop()
    server = start_server("--medium-seconds", 1, *IN_SECTIONS, checked=False)
    wait_until(lambda: rows(server, "SELECT 1 FROM run_sections"))
    assert server.get(f"{path}/stages").body == stages
    assert server.get(f"{path}/advice").json["findings"] == analyze(stream, "--medium-seconds", 1, *WHOLE)["findings"]


def test_a_longer_log_replaces_the_sections_and_deletion_takes_them(start_server, stream):
    server, text = start_server(*IN_SECTIONS), stream.read_bytes()
    for body in (text[:len(text) // 2], text, text[:len(text) // 2]):
        run = server.post("/v1/runs", body).json["run"]
        assert rows(server, "SELECT sum(stages) FROM run_sections") == [(run["stages"],)]
    assert run["stages"] == 2 * BATCHES
    server.delete(f"/v1/runs/{run['id']}")
    assert not rows(server, "SELECT 1 FROM run_sections")


def test_a_repeated_plan_is_read_again_when_its_words_differ(tmp_path):
    log = Log()
    for shift, key, partitions in ((0, "user", 8), (10, "user", 8), (20, "shop", 8), (30, "shop", 9)):
        column = f"{key}#{shift + 1}L"
        shuffle = Shuffle(log, scan("orders", column), column, skewed(900 * MIB, partitions=partitions), mappers=2)
        execution = log.query(node("Project", shuffle.node))
        log.write(shuffle)
        log.read(shuffle)
        log.complete()
        end(log, execution)
    findings = analyze(saved(tmp_path, log))["findings"]
    assert sorted(finding["occurrences"] for finding in findings) == [2, 2]
