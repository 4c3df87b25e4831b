"""How the service chooses, judges and withdraws the plugin's cures, night after night."""
import itertools
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from plugin_reports import Application, Job, Join
from program import Server

NAMES = itertools.count()
INNER = Join(how="inner", aqe=True)
SMALL_RIGHT = replace(INNER, tails=(4_000_000, 50_000), settings={"spark.sql.adaptive.skewJoin.enabled": "false"})
EVEN = Join(left={})
UNSAFE = "the right input is not deterministic"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("cures")) as server:
        yield server


@pytest.fixture
def job(service):
    return Job(service, f"job{next(NAMES)}")


@pytest.mark.parametrize("join, remedy, members", [
    (INNER, "settings", {}),
    (replace(INNER, mappers=2), "salt", {"side": "left"}),
    (replace(INNER, aqe=False), "salt", {}),
    (replace(INNER, cannot={"settings": "no"}), "salt", {}),
    (replace(INNER, how="left_outer", right={5: 1_000_000}), "grid", {}),
    (replace(INNER, settings={"spark.sql.adaptive.skewJoin.enabled": "false"}), "salt", {}),
    (SMALL_RIGHT, "broadcast", {"side": "right", "max_bytes": 32 << 20}),
    (replace(SMALL_RIGHT, tails=(4_000_000, 200_000)), "salt", {}),
    (replace(SMALL_RIGHT, cannot={"broadcast_right": "no"}), "salt", {}),
    (replace(SMALL_RIGHT, settings={**SMALL_RIGHT.settings, "spark.sql.autoBroadcastJoinThreshold": "-1"}), "salt", {}),
    (Join(aqe=True), "salt", {"side": "left", "partitions": 16, "key_types": ["bigint"]}),
    (Join(left={}, right={17: 2_400_000}, how="left_outer", aqe=True), "salt", {"side": "right"}),
    (Join(left={None: 3_000_000}), "spread_nulls", {"side": None, "hot_keys": [], "spread_nulls": True}),
    (Join(left={None: 2_000_000, 17: 2_000_000}), "salt", {"spread_nulls": True}),
    (Join(left={17: 2_400_000}, right={4: 2_400_000}), "grid", {"side": "both"}),
    (Join(left={}, right={17: 2_400_000}, how="left_semi"), "distinct_keys", {"distinct_right": True}),
])
def test_the_cheapest_cure_that_works_is_chosen(job, join, remedy, members):
    assert job.night(join).peak > 3
    assert (job.cure["state"], job.cure["remedy"]) == ("planned", remedy)
    assert members.items() <= job.cure["order"].items()
    assert job.night(join).peak < 1.2
    assert (job.cure["state"], job.cure["remedy"], job.cure["withdrawn"]) == ("working", remedy, [])
    assert members.items() <= job.cure["order"].items()


def test_an_even_job_gets_no_cure(job):
    assert job.night(EVEN).cures == {}
    assert (job.cures, job.report()["cures"]) == ([], [])


@pytest.mark.parametrize("join, why", [
    (Join(cannot={"salt_left": UNSAFE, "salt_both": UNSAFE}), UNSAFE),
    (Join(left={None: 3_000_000}, cannot={"spread_nulls": UNSAFE}), UNSAFE),
    (Join(members={"inputs": [{"shuffle": None}] * 2}), "its keys were not counted"),
])
def test_what_cannot_be_proven_safe_is_left_alone_with_its_reason(job, join, why):
    assert job.night(join).cures == {}
    assert (job.cure["state"], job.cure["why"]) == ("left_alone", f"It is left alone, because {why}.")
    assert job.report()["findings"][0]["cure"]["summary"] == job.cure["why"]
    assert why in job.control("pinned", expect=409).detail


def test_every_format_shows_what_was_applied_and_saved(job):
    job.night(Join(), Join(fingerprint="f2", tables=("a<b", "c"), cannot={"salt_left": UNSAFE}))
    first = {finding["cure"]["id"]: finding for finding in job.report()["findings"]}
    assert (first["f1"]["cure"]["status"], first["f1"]["cure"]["next"]) == ("planned", "salt")
    job.night(Join(), Join(fingerprint="f2", tables=("a<b", "c"), cannot={"salt_left": UNSAFE}))
    cured = job.report()["findings"][1]
    assert (cured["id"], cured["severity"], cured["cure"]["applied"]) == (first["f1"]["id"], "info", "salt")
    assert cured["hot_keys"][0]["key"] == 17
    assert cured["cure"]["saved_ms"] == first["f1"]["task_ms"] - cured["task_ms"] > 15_000
    assert job.server.get(f"/v1/jobs/{job.name}/cures").json["total_saved_ms"] == cured["cure"]["saved_ms"]
    junit = "".join(ElementTree.fromstring(job.report(format="junit")).itertext())
    for text in job.report(format="text"), job.report(format="markdown"), junit:
        for words in "Cured by placed salts", "saved about", "1 cure was applied", UNSAFE:
            assert words in " ".join(text.split())
    assert "working; salt: 2 hot keys" in job.server.get(f"/v1/jobs/{job.name}/cures", format="text").text


def test_observing_plans_a_cure_but_judges_none(job):
    job.night(mode="observe")
    job.night(mode="observe")
    assert (job.cure["state"], job.cure["applications"]) == ("planned", 0)
    assert "With spark.unskew.mode=cure" in job.report()["cures"][0]["summary"]
    job.night(EVEN, mode="observe")
    assert (job.cure["state"], job.cure["served"]) == ("retired", False)


def test_each_run_refreshes_the_salts(job):
    job.night()
    drifted = Join(left={17: 2_400_000, 4: 600_000, 99: 500_000})
    assert 1.5 < job.night(drifted).peak < 3
    assert job.night(drifted).peak < 1.1
    assert job.cure["state"] == "working"


def test_a_new_hot_key_is_planned_for_and_not_held_against_the_cure(job):
    job.night()
    moved = Join(left={555: 3_000_000})
    assert job.night(moved).peak > 3
    assert job.night(moved).peak < 1.1
    assert (job.cure["state"], job.cure["withdrawn"]) == ("working", [])


def test_a_cure_that_is_always_a_day_late_is_withdrawn(job):
    for key in range(100, 104):
        job.night(Join(left={key: 3_000_000}))
    assert (job.cure["served"], job.cure["withdrawn"][0]["why"]) == (False, "the hot keys change from run to run")


def test_a_cure_outlasts_calm_days_but_not_for_ever(job):
    job.night()
    job.night(EVEN)
    assert job.night().peak < 1.1
    job.day += 36
    assert job.night(EVEN).cures == {}
    assert job.cure["state"] == "retired"


def test_a_cure_that_does_not_help_gives_way_and_does_not_come_back(job):
    remedies = []
    for _ in range(5):
        job.night(replace(INNER, works=False))
        remedies.append(job.cure["remedy"] if job.cure["served"] else None)
    assert remedies == ["settings", "salt", None, None, None]
    assert [(held["remedy"], held["fault"]) for held in job.cure["withdrawn"]] == [("settings", "no_help"),
                                                                                   ("salt", "no_help")]
    assert "withdrawn, because it did not help" in job.report()["cures"][0]["summary"]
    job.night(replace(INNER, left={17: 12_000_000}, tails=(8_000_000, 12_000_000)))
    assert job.cure["served"], "five times the data is another problem"


@pytest.mark.parametrize("overhead_ms, nights_kept", [(12_000, 5), (40_000, 0)])
def test_a_cure_that_costs_more_than_it_saves_is_withdrawn(job, overhead_ms, nights_kept):
    job.night()
    states = []
    for _ in range(5):
        job.night(Join(overhead_ms=overhead_ms if job.cure["served"] else 0))
        states.append(job.cure["state"])
    assert states == ["working"] * nights_kept + ["withdrawn"] * (5 - nights_kept)


def test_a_slight_loss_must_last_three_runs(job):
    job.night(Join(overhead_ms=100_000))
    states = []
    for _ in range(3):
        job.night(Join(overhead_ms=120_000))
        states.append(job.cure["state"])
    assert states == ["working", "working", "withdrawn"]
    assert "cost more than it saved" in job.cure["why"]


def test_a_cure_is_excused_if_the_query_is_slower_still_without_it(job):
    job.night()
    job.night(Join(overhead_ms=40_000))
    assert not job.cure["served"]
    job.night(Join(overhead_ms=40_000))
    job.night(Join(overhead_ms=40_000))
    assert job.cure["state"] == "working"


def test_only_one_cure_of_a_query_answers_for_its_time(job):
    twins = [Join(), Join(fingerprint="f2", tables=("a", "b"))]
    job.night(*twins)
    job.night(*[replace(join, overhead_ms=40_000, members={"execution_id": 0}) for join in twins])
    assert sorted(cure["state"] for cure in job.cures) == ["withdrawn", "working"]


def test_a_query_that_fails_under_a_cure_is_retried_without_it(job):
    served = []
    for ending in "succeeded", "failed", "succeeded", "failed", "succeeded", "succeeded":
        served.append(bool(job.night(Join(ending=ending)).cures))
    assert served == [True, False, True, False, False, False]


def test_a_failure_that_the_cure_did_not_cause_is_forgiven(job):
    for ending in "succeeded", "failed", "failed":
        job.night(Join(ending=ending))
    assert (job.cure["served"], job.cure["withdrawn"]) == (True, [])


def test_a_declined_broadcast_gives_way_to_salts(job):
    job.night(SMALL_RIGHT)
    job.night(replace(SMALL_RIGHT, declines="the side has grown"))
    assert job.cure["remedy"] == "salt"
    assert job.report()["cures"][0]["summary"].startswith("The plugin declined its cure, because the side has grown.")


@pytest.mark.parametrize("ending", ["running", "failed"])
def test_a_job_that_dies_in_its_hot_task_is_cured_in_its_retry(job, ending):
    Application(job.server, job=job.name).run(Join(ending=ending)).report()
    assert not job.report()["run"]["complete"]
    assert job.night().peak < 1.1
    assert (job.cure["state"], job.cure["saved_ms"]) == ("working", None)


def test_a_session_that_stays_up_is_cured_and_knows_its_savings(job):
    application = Application(job.server, job=job.name).run(Join())
    events = application.log.events
    application.log.events, application.operators[0]["status"] = events[:-4], "running"
    application.report(forget=False)
    application.log.events, application.operators[0]["status"] = events, "succeeded"
    assert application.run(Join()).run(Join()).report(last=True).peak < 1.1
    assert job.cure["applications"] == 2
    assert job.report()["cures"][0]["saved_ms"] == 2 * job.cure["saved_ms"] > 0


def test_a_stopped_cure_is_not_served_until_it_is_handed_back(job):
    job.night()
    assert not job.control("stopped", job.report()["findings"][0]["id"]).json["served"]
    assert job.night().peak > 3
    assert "stopped" in job.report()["cures"][0]["summary"]
    job.control("auto")
    assert job.night().peak < 1.1


def test_a_pinned_cure_is_never_withdrawn_and_stays_fresh(job):
    job.night()
    job.night(Join(overhead_ms=40_000))
    assert job.control("pinned").json["served"]
    for join in Join(works=False), Join(ending="failed"), Join(left={555: 3_000_000}):
        assert job.night(join).cures
    assert job.night(Join(left={555: 3_000_000})).peak < 1.1


def test_control_names_what_is_wrong(job):
    job.night()
    assert "stopped" in job.control("off", expect=422).detail
    assert "lists them" in job.control("stopped", "f9", expect=404).detail
    job.server.get("/v1/jobs/unheard-of/cures", expect=404)


def test_a_cured_job_passes_its_gate_and_is_fixed_in_its_history(job):
    job.night()
    skewed = job.report()
    for _ in range(2):
        job.night()
        gate = job.server.get(f"/v1/runs/{job.report()['run']['id']}/gate", fail_on="low", max_ratio=2,
                              baseline="previous")
        assert gate.json["status"] == "passed"
    comparison = job.server.get(f"/v1/runs/{job.report()['run']['id']}/compare", baseline=skewed["run"]["id"]).json
    assert [(change["id"], change["trend"]) for change in comparison["findings"]] == [
        (skewed["findings"][0]["id"], "fixed")]
