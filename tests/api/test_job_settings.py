"""One properties file for a job."""
from eventlog import MIB, skewed
from nights import empty_night
from program import FIXTURES, unskew
from reruns import lab_path, post_run, rerun

ADAPTIVE = "spark.sql.adaptive."
THRESHOLD, ADVISORY = ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes", ADAPTIVE + "advisoryPartitionSizeInBytes"


def parse(text):
    pairs = [line.split("=") for line in text.splitlines() if line and not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def settings(log):
    return unskew("analyze", "-", "--settings", stdin=log).stdout


def joins(*hot_sizes, name="job", startup=None, **options):
    log = empty_night(0, name, settings=startup)
    for hot in hot_sizes:
        log.join(skewed(hot * MIB), [MIB] * 64, tables=(f"left{hot}", f"right{hot}"), adaptive=True, **options)
    return log.text()


def test_of_two_findings_values_the_one_that_cures_both_is_taken():
    alone = [parse(settings(joins(hot))) for hot in (40, 200)]
    assert alone[0][THRESHOLD] != alone[1][THRESHOLD]
    for log in (joins(40, 200), joins(200, 40)):
        assert parse(settings(log)) == {**alone[1], **alone[0]}


def test_what_cured_the_job_is_kept_after_the_cure_and_after_a_crash(server):
    def file_after(log):
        post_run(server, log, job="etl")
        return server.get("/v1/jobs/etl/settings").text

    assert file_after(first := rerun("join_below_threshold", name="etl")) == settings(first)
    cured = parse(file_after(rerun("join_aqe_handled", 1)))
    assert (cured[THRESHOLD], cured[ADVISORY]) == ("32MB", "8MB")
    assert parse(file_after(empty_night(10 ** 8).text())) == cured
    server.get("/v1/jobs/nobody/settings", expect=404)


def test_a_new_finding_adds_to_what_is_kept():
    kept = {"spark.sql.shuffle.partitions": "96", ADAPTIVE + "forceOptimizeSkewedJoin": "true"}
    others = {"spark.driver.memory": "8g", "spark.sql.autoBroadcastJoinThreshold": "-1", THRESHOLD: "200m"}
    file = parse(settings(joins(100, startup={**kept, **others})))
    assert kept.items() <= file.items() and int(file[THRESHOLD].removesuffix("MB")) < 100
    assert not {"spark.driver.memory", "spark.sql.autoBroadcastJoinThreshold"} & set(file)


def test_a_threshold_under_which_aqe_split_is_kept_even_above_sparks_default():
    log = rerun("join_aqe_handled").replace(b'ThresholdInBytes":"32', b'ThresholdInBytes":"320')
    assert parse(settings(log))[THRESHOLD] == "320MB"


def test_it_says_what_a_file_cannot_do():
    assert "No setting cures the full outer join" in unskew("analyze", lab_path("join_full_outer"), "--settings").stdout
    assert "code sets this too" in settings(joins(100, changed={THRESHOLD: "1g"}))
    assert "nothing to set" in settings(joins(2))


def test_every_setting_of_the_advice_is_kept_once_it_is_applied():
    reports = [report for folder in ("lab", "cases/diagnosis")
               for report in unskew("analyze", FIXTURES / folder, "--format=json").json["reports"]]
    advised = {name: value for report in reports for finding in report["findings"] for advice in finding["advice"]
               for name, value in advice["settings"].items()}
    # These are advised against the tiny jobs' own values, which lie on the other side of Spark's defaults.
    advised.update({"spark.sql.autoBroadcastJoinThreshold": "50MB",
                    ADAPTIVE + "autoBroadcastJoinThreshold": "60MB"})
    assert parse(settings(joins(2, startup=advised))) == advised


def test_names_stay_in_their_comments():
    text = settings(joins(100, name="a\nspark.master=x\rspark.jars=y\\"))
    assert all(name.startswith(ADAPTIVE) for name in parse(text))


def test_a_folder_of_applications_has_no_one_file():
    assert "name one" in unskew("analyze", FIXTURES / "cases" / "gate", "--settings", expect=2).stderr
