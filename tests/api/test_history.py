"""Findings across a job's runs, and two runs compared."""
import contextlib
import sqlite3

import pytest
from nights import empty_night, gate_case, night
from reruns import post_run, rerun


def history(server, job, *logs, **query):
    for log in logs:
        post_run(server, log, job=job)
    return server.get(f"/v1/jobs/{job}/history", **query).json


def trends(finding):
    return [point.get("trend") for point in finding["points"]]


def compare(server, before, after):
    baseline = post_run(server, before)
    return server.get(f"/v1/runs/{post_run(server, after)}/compare", baseline=baseline).json["findings"]


def test_a_cure_shows_as_one_finding_fixed(server):
    for job, before, after in [("lab", "join_aqe_off", "join_aqe_handled"),
                               ("forced", rerun("join_then_group"), rerun("join_then_group_forced", 1)),
                               ("accurate", rerun("join_many_partitions"), rerun("join_many_partitions_accurate", 1))]:
        [finding] = history(server, job, before, after)["findings"]
        assert (finding["trend"], trends(finding)) == ("fixed", ["new", "fixed"])
        first, second = finding["points"]
        assert first["hot_bytes"] > 4 * second["hot_bytes"] and first["ratio"] > second["ratio"]
        assert first["skewed"] and first["lost_ms"] > 0 and not second["skewed"]


def test_trend_goes_by_the_share_of_the_data(server):
    logs = [rerun(even=True), rerun(day=1), rerun(day=2, hot_time=100), rerun(day=3, size=5),
            rerun("join_below_threshold", 4), rerun(day=5, hot_size=2), rerun(day=6), rerun(day=7, even=True),
            rerun(day=8, even=True), rerun(day=9)]
    [finding] = history(server, "etl", *logs)["findings"]
    assert trends(finding) == [None, "new", "steady", "steady", "steady", "worse", "better", "fixed", None, "new"]


def test_a_stage_that_is_gone_is_fixed_only_if_the_run_could_have_shown_it(server):
    for job, log, trend in [("cut", rerun(day=1, ends="before_stage"), "new"),
                            ("running", rerun(day=1, ends="in_task"), "steady"),
                            ("holiday", rerun(day=1, size=0.001), "new"),
                            ("another_query", rerun("healthy_broadcast", 1), "absent"),
                            ("unclosed", rerun("join_aqe_handled", 1, ends="unclosed"), "fixed")]:
        [finding] = history(server, job, rerun(day=0), log)["findings"]
        assert finding["trend"] == trend, job


def test_slow_tasks_are_no_part_of_history(server):
    assert history(server, "etl", "slow_task")["findings"] == []


def test_pages_of_history_keep_their_trends(server):
    page = history(server, "etl", *(rerun(day=day) for day in range(3)), limit=2)
    assert trends(page["findings"][0]) == ["steady", "steady"]
    assert page["runs"][0]["start_ms"] < page["runs"][1]["start_ms"]
    older = server.get(page["next"]).json
    assert (len(older["runs"]), trends(older["findings"][0]), older["next"]) == (1, ["new"], None)


def test_a_job_with_very_many_findings_gets_shorter_pages_and_loses_no_run(start_server):
    server = start_server(checked=False)
    posted = [post_run(server, rerun("rdd_group", day), job="etl") for day in range(9)]
    server.stop()
    with contextlib.closing(sqlite3.connect(server.database)) as database, database:
        columns = [row[1] for row in database.execute("PRAGMA table_info(run_readings)")]
        database.execute(f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 7000)
                             INSERT INTO run_readings SELECT {", ".join("id || n" if c == "id" else c for c in columns)}
                             FROM run_readings, copies WHERE is_finding""")
    server.start()
    page, seen = {"next": "/v1/jobs/etl/history"}, []
    while page["next"]:
        page = server.get(page["next"]).json
        seen.insert(0, [run["id"] for run in page["runs"]])
        assert len(page["findings"]) == 7001
    assert seen == [posted[:3], posted[3:6], posted[6:]]


def test_steady_growth_is_warned_of_and_a_step_or_a_wobble_is_not(server):
    def weekly(job, sizes):
        logs = [rerun(day=7 * week, hot_size=size) for week, size in enumerate(sizes)]
        return history(server, job, *logs)["findings"][0]

    growing = weekly("growing", [4, 5, 6, 7])
    assert growing["growth_bytes_per_run"] == 123827776
    assert "from 472 MiB to 827 MiB over 4 runs" in growing["warning"]
    assert "pass 2.0 GiB" in growing["warning"] and "in about 11 runs (77 days)" in growing["warning"]
    distant = weekly("distant", [1, 1.15, 1.3])
    assert distant["growth_bytes_per_run"] > 0 and "warning" not in distant
    for job, sizes in [("step", [4, 4, 8, 8]), ("wobble", [8, 8.1, 8.3])]:
        assert not {"warning", "growth_bytes_per_run"} & set(weekly(job, sizes))


def test_compare_says_that_the_longest_task_came_near_the_median(server):
    first, second = post_run(server, "join_aqe_off"), post_run(server, "join_aqe_handled")
    comparison = server.get(f"/v1/runs/{second}/compare").json
    [change] = comparison["findings"]
    assert comparison["baseline"]["id"] == first
    assert (change["trend"], change["near_median"], change["remaining"]) == ("fixed", True, None)
    assert (change["before"]["hot_bytes"], change["after"]["hot_bytes"]) == (123827776, 18019574)
    text = server.get(f"/v1/runs/{second}/compare", format="text").text
    assert "takes 583 ms (was 2.2 s), near the median of 341 ms" in text
    assert "no earlier run" in server.get(f"/v1/runs/{first}/compare", expect=404).detail


def test_compare_says_what_is_left(server):
    for after, trend, code in [("join_below_threshold", "steady", "same_skew"),
                               ("join_salted_by_own_key", "steady", "same_skew"),
                               (rerun(hot_size=0.01), "better", "new_hot_key"),
                               (rerun(even=True), "fixed", "slow_task")]:
        [change] = compare(server, "join_aqe_off", after)
        assert (change["trend"], change["near_median"], change["remaining"]["code"]) == (trend, False, code)


def test_compare_does_not_guess_at_a_run_that_was_cut(server):
    [change] = compare(server, "join_aqe_off", rerun(ends="before_stage"))
    assert (change["trend"], change["near_median"], change["after"]) == ("unknown", None, None)


def test_a_log_that_lost_task_events_can_show_growth_but_no_cure(server):
    def without_task(log, index):
        return b"".join(line for line in log.splitlines(True) if b'"Index":%d,' % index not in line)

    logs = [rerun(), without_task(rerun(day=1), 34), without_task(rerun(day=2, hot_size=3), 50)]
    [finding] = history(server, "holes", *logs)["findings"]
    assert trends(finding) == ["new", "steady", "worse"]


@pytest.mark.parametrize("case", ["crash_task", "crash_driver"])
def test_a_crash_fixes_nothing_and_does_not_lower_the_loss(server, case):
    [finding] = history(server, "nightly", gate_case("skewed"), gate_case(case))["findings"]
    job = server.get("/v1/jobs/nightly").json
    assert finding["trend"] == "new" and job["lost_ms"] == job["newest_whole_run"]["lost_ms"] > 0
    assert job["newest_run"]["verdict"] == "unknown"
    comparison = server.get(f"/v1/runs/{job['newest_run']['id']}/compare").json
    assert comparison["summary"] == "1 unknown. The later run cannot tell all, since the run failed."


def test_the_loss_outlasts_any_number_of_runs_that_could_not_tell(server):
    history(server, "etl", night(0), *(empty_night(number).text() for number in range(1, 23)))
    [job] = server.get("/v1/jobs").json["jobs"]
    assert job["lost_ms"] == job["total_lost_ms"] > 0


def test_a_query_that_runs_on_some_days_is_absent_on_the_others_and_not_new_again(server):
    other = {"tables": ("clicks", "pages"), "hot": 2}
    assert history(server, "etl", night(0), night(1, **other))["findings"][0]["trend"] == "absent"
    assert trends(history(server, "etl", night(2))["findings"][0]) == ["new", "steady"]
    [change] = compare(server, night(3), night(4, **other))
    assert change["trend"] == "absent" and "not known to be a fix" in change["summary"]


def test_a_comparison_runs_from_older_to_newer_as_history_does(server):
    later, earlier = post_run(server, "join_below_threshold", label="v:2"), post_run(server, "join_aqe_handled")
    for run, baseline, swapped in [(earlier, later, True), (earlier, "v:2", True), (later, earlier, False)]:
        comparison = server.get(f"/v1/runs/{run}/compare", baseline=baseline).json
        assert (comparison["baseline"]["id"], comparison["run"]["id"]) == (earlier, later)
        assert (comparison["swapped"], comparison["findings"][0]["trend"]) == (swapped, "new")
    assert history(server, "payments-nightly")["findings"][0]["trend"] == "new"


def test_a_comparison_passes_over_a_run_that_could_not_tell(server):
    first, cut, last = (post_run(server, log) for log in (night(0), empty_night(1).text(ended=False), night(2)))
    comparison = server.get(f"/v1/runs/{last}/compare").json
    assert (comparison["baseline"]["id"], comparison["findings"][0]["trend"]) == (first, "steady")
    assert [(run["id"], run["outcome"]) for run in comparison["passed_over"]] == [(cut, "incomplete")]
    assert server.get(f"/v1/runs/{last}/compare", baseline=cut).json["findings"][0]["trend"] == "unknown"


def test_a_medium_slow_task_is_listed_and_a_low_one_is_not(server):
    def with_slow_task(number, seconds):
        log = empty_night(number)
        log.submit(16)
        for index in range(16):
            log.task(index, ms=seconds * 1000 if index == 3 else 500)
        log.complete()
        post_run(server, log.text())
        return server.get("/v1/jobs/job").json["newest_run"]

    low, medium = with_slow_task(0, 20), with_slow_task(1, 60)
    assert (low["verdict"], low["slow_tasks"], low["headline"]) == ("even", None, None)
    assert (medium["verdict"], medium["slow_tasks"]["severity"], medium["findings"]) == ("slow_task", "medium", 0)
    assert medium["headline"]


def walk(server, page, link):
    pages = [page]
    while pages[-1][link]:
        pages.append(server.get(pages[-1][link]).json)
    return pages


def test_lists_have_true_totals_and_page_both_ways(start_server):
    server = start_server(checked=False)
    for number in range(130):
        post_run(server, empty_night(number).text(), label=f"odd:{number % 2}")
    post_run(server, night(0, name="other"))
    for _ in range(115):
        server.post("/v1/hot-keys/t", "k,count\n1,100\n")
    for path, name, total in [("/v1/runs?job=job", "runs", 130), ("/v1/jobs/job/history?limit=50", "runs", 130),
                              ("/v1/runs?label=odd:1&limit=30", "runs", 65), ("/v1/runs", "runs", 131),
                              ("/v1/jobs/job/history?label=odd:0", "runs", 65), ("/v1/jobs?limit=1", "jobs", 2),
                              ("/v1/hot-keys/t/history", "snapshots", 115), ("/v1/hot-keys", "tables", 1)]:
        pages = walk(server, server.get(path).json, "next")
        assert {page["total"] for page in pages} == {total} == {sum(len(page[name]) for page in pages)}, path
        back = walk(server, pages[-1], "previous")
        assert [[item.get("id") or item.get("version") or item["job"] for item in page[name]] for page in back] == [
            [item.get("id") or item.get("version") or item["job"] for item in page[name]] for page in pages[::-1]]
    assert server.get("/v1/jobs/job").json["runs"] == 130


def test_a_log_that_another_job_holds_is_moved_or_kept_and_the_reply_says_so(server):
    assert not {"moved_from", "kept_by"} & set(server.post("/v1/runs", night(0), job="a").json["run"])
    kept = server.post("/v1/runs", night(0), job="b", if_held="keep", label="by:b", expect=200).json["run"]
    assert (kept["job"], kept["kept_by"], server.get(f"/v1/runs/{kept['id']}").json["labels"]) == ("a", "a", {})
    moved = server.post("/v1/runs", night(0), job="b", expect=200).json["run"]
    assert (moved["job"], moved["moved_from"]) == ("b", "a")
    assert 'moved here from the job "b"' in server.post("/v1/runs", night(0), job="a", format="text").text
    assert server.post("/v1/runs", night(1), job="b", if_held="keep", expect=201).json["run"]["job"] == "b"
