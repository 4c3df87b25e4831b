"""The plugin with the real service: a job that knows of neither runs twice, and the second time is even."""
import collections
import contextlib
import json
from dataclasses import dataclass

import pytest
import two_run_jobs as jobs
from plugin_support import plugin_settings
from program import Server
from pyspark.sql import functions as F

pytestmark = pytest.mark.every_spark

EVERY_JOB = {**jobs.LAB, **jobs.DIAGNOSIS, **jobs.PROJECT}
CASES = [pytest.param(name, aqe, id=f"{name}-aqe_{'on' if aqe else 'off'}")
         for aqe in (True, False) for name, job in EVERY_JOB.items() if aqe or job.without_aqe is not None]
# AQE cuts only between mappers, and merges two neighbouring pieces of up to 1.2 times its target.
EVEN, WITHIN_AQES_REACH = 1.5, 2


class Reader:
    def __init__(self, spark, data):
        self.spark, self.data, self.tables = spark, data, {}

    def __call__(self, table):
        if table not in self.tables:
            self.tables[table] = self.spark.read.parquet(f"{self.data}/{table}")
        return self.tables[table]


@dataclass
class Night:
    results: dict
    report: dict
    log: bytes

    def findings(self, name):
        return [finding for finding in self.report["findings"] if finding["where"]["description"] == f"model.{name}"]

    def fullest_over_mean(self, finding):
        """By Spark's own log: the rows that each task read or, if that is more, that one of its operators made."""
        ends = [json.loads(line) for line in self.lines[finding["stage_id"]]]
        rows = [max(end["Task Metrics"]["Shuffle Read Metrics"]["Total Records Read"],
                    *[int(metric["Update"]) for metric in end["Task Info"]["Accumulables"]
                      if metric["Name"] == "number of output rows"], 0) for end in ends]
        return max(rows) * len(rows) / sum(rows)

    def __post_init__(self):
        self.lines = collections.defaultdict(list)
        for line in self.log.splitlines():
            if line.startswith(b'{"Event":"SparkListenerTaskEnd","Stage ID":'):
                self.lines[int(line.split(b":")[2].split(b",")[0])].append(line)


@contextlib.contextmanager
def settings_of(spark, job):
    before = {name: spark.conf.get(name, None) for name in job.settings}
    for name, value in job.settings.items():
        spark.conf.set(name, value)
    yield
    for name, value in before.items():
        spark.conf.unset(name) if value is None else spark.conf.set(name, value)


class Site:
    """The tables and the service that all nights share."""

    def __init__(self, sessions, folder, server):
        self.sessions, self.folder, self.server, self.nights = sessions, folder, server, {}
        spark = sessions.start({})
        jobs.make_tables(spark, folder)
        conditions = sorted({condition for job in EVERY_JOB.values() for condition in job.hot.values()})
        counted = spark.read.parquet(f"{folder}/payments").selectExpr(*[f"count_if({it})" for it in conditions])
        self.true_rows = dict(zip(conditions, counted.first()))

    def run_night(self, name, chosen, settings):
        logging = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": self.folder.as_uri(),
                   "spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false"}
        spark = self.sessions.start({**jobs.CLUSTER, **logging, **plugin_settings(self.server.url),
                                     "spark.unskew.job": name, **settings})
        read, results = Reader(spark, self.folder), {}
        try:
            for model, job in chosen.items():
                spark.sparkContext.setJobDescription(f"model.{model}")
                with settings_of(spark, job):
                    results[model] = job.run(read, self.folder)
        finally:
            self.sessions.stop()
        report = self.server.get(f"/v1/jobs/{name}/advice").json
        assert report["run"]["complete"], report["run"]
        (self.folder / f"{name}-{report['run']['app_id']}.json").write_text(json.dumps(report))  # for a post-mortem
        return Night(results, report, (self.folder / report["run"]["app_id"]).read_bytes())

    def two_nights(self, aqe, wanted):
        if aqe not in self.nights:
            chosen = {name: job for name, job in EVERY_JOB.items() if (name, aqe) in wanted}
            settings = {"spark.sql.adaptive.enabled": str(aqe).lower()}
            self.nights[aqe] = [self.run_night(f"aqe_{aqe}", chosen, settings) for _ in range(2)]
        return self.nights[aqe]


@pytest.fixture(scope="module")
def site(spark_sessions, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_runs")
    with Server(folder / "service", checked=False) as server:
        yield Site(spark_sessions, folder, server)


def assert_names_hot_keys(site, job, findings):
    named = {hot["key"]: hot["rows"] for finding in findings for hot in reversed(finding.get("hot_keys", []))}
    for key, condition in job.hot.items():
        assert named.get(key) == pytest.approx(site.true_rows[condition], rel=0.05), (key, named)


def assert_cured(site, name, job, remedies, first, second):
    assert first.results[name] == second.results[name]
    assert_names_hot_keys(site, job, first.findings(name))
    assert_names_hot_keys(site, job, second.findings(name))
    assert all(finding["cure"]["applied"] is None for finding in first.findings(name))
    cured = [finding for finding in second.findings(name) if finding["cure"]["applied"]]
    told = [finding["cure"]["summary"] for night in (first, second) for finding in night.findings(name)]
    assert sorted(finding["cure"]["applied"] for finding in cured) == remedies, told
    for finding in cured:
        remedy = finding["cure"]["applied"]
        assert (finding["severity"], finding["cure"]["status"]) == ("info", "applied"), told
        bound = WITHIN_AQES_REACH if remedy in ("settings", "rebalance") else EVEN
        assert second.fullest_over_mean(finding) <= bound, told
    planned = {finding["id"] for finding in first.findings(name) if finding["cure"]["status"] == "planned"}
    assert planned <= {finding["id"] for finding in cured}
    left = [finding for finding in second.findings(name) if finding["severity"] != "info"]
    assert all(finding["cure"]["summary"].startswith("It is left alone, because") for finding in left), told
    assert not remedies or all(finding["cause"] in ("input", "slow_task") for finding in left), told


@pytest.mark.parametrize("name, aqe", CASES)
def test_the_second_run_is_even(site, request, name, aqe):
    wanted = {(item.callspec.params["name"], item.callspec.params["aqe"])
              for item in request.session.items if item.originalname == request.node.originalname}
    job = EVERY_JOB[name]
    assert_cured(site, name, job, job.with_aqe if aqe else job.without_aqe, *site.two_nights(aqe, wanted))


def test_the_reported_run_is_the_run_of_its_log(site):
    night = site.run_night("logged", {"full_outer": jobs.LAB["full_outer"]}, {})
    posted = site.server.post("/v1/runs", night.log, expect=200).json
    assert posted["run"]["id"] == night.report["run"]["id"]
    assert posted["findings"] == night.report["findings"]


def test_a_job_that_fails_in_its_hot_task_is_cured_in_its_retry(site):
    def run(read, _):
        joined = read("payments").drop("email").join(read("merchants").drop("address"), "merchant_id", "full")
        # As if a task ran out of memory past so many rows.
        place = F.monotonically_increasing_id().bitwiseAND((1 << 33) - 1)
        return jobs.digest(joined.where(F.assert_true(place < 100_000).isNull()))

    chosen = {"fragile": jobs.Job(run, [])}
    with pytest.raises(Exception, match="is not true"):
        site.run_night("fragile", chosen, {})
    night = site.run_night("fragile", chosen, {})
    assert night.results["fragile"][1] > jobs.PAYMENTS
    assert night.findings("fragile")[0]["cure"]["applied"] == "salt"
