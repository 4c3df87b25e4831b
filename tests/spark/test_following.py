"""A watched folder and Spark's own History Server each fill an empty service while jobs run, through a kill -9."""
import contextlib
import os
import re
import subprocess
from pathlib import Path

import pyspark
import pytest
from eventlog import Log
from following import settled, source
from program import Server, unskew, wait_until

pytestmark = pytest.mark.every_spark

BACKLOG = 520  # more than a page of the History Server's list
LAYOUTS = [
    {"spark.eventLog.rolling.enabled": "true", "spark.eventLog.compress": "true"},
    {"spark.eventLog.rolling.enabled": "false", "spark.eventLog.compress": "false"},
    {"spark.eventLog.rolling.enabled": "false", "spark.eventLog.compress": "true",
     "spark.eventLog.compression.codec": "lz4"},
]


@contextlib.contextmanager
def history_server(folder, output):
    home = Path(pyspark.__file__).parent
    options = (f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dspark.history.fs.logDirectory={folder} "
               "-Dspark.history.ui.port=0 -Dspark.history.fs.update.interval=2s")
    environment = {**os.environ, "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_HISTORY_OPTS": options}
    with output.open("wb") as log, subprocess.Popen(
            [home / "bin" / "spark-class", "org.apache.spark.deploy.history.HistoryServer"], env=environment,
            stdout=log, stderr=log) as process:
        try:
            port = wait_until(lambda: re.search(r"started at http://[^:]+:(\d+)", output.read_text()))[1]
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def write_backlog(folder):
    """Old applications, of which one had two attempts on YARN, and its first crashed."""
    for number in range(BACKLOG):
        log = Log(app_id=f"app-{number}")
        log.events[-1]["User"] = "etl"
        log.now += number // 2 * 1000
        (folder / f"app-{number}").write_bytes(as_spark_writes(log).text())
    for attempt, suffix in [(1, ".inprogress"), (2, "")]:
        log = Log(app_id="application_1_0001")
        log.events[-1].update({"User": "etl", "App Attempt ID": str(attempt), "Timestamp": log.now + attempt})
        (folder / f"application_1_0001_{attempt}{suffix}").write_bytes(as_spark_writes(log).text(ended=not suffix))
    return BACKLOG + 2


def as_spark_writes(log):
    log.events[1].update({name: {} for name in ("JVM Information", "System Properties", "Classpath Entries")})
    return log


def skewed_join(spark):
    left = spark.range(20_000, numPartitions=2).selectExpr("if(id % 10 = 0, id, 7) AS k")
    assert left.join(spark.range(20_000).withColumnRenamed("id", "k"), "k").count() == 20_000


def runs(server):
    return server.get("/v1/runs", limit=1000).json["runs"]


def run_of(server, app_id):
    return next((run for run in runs(server) if run["app_id"] == app_id), {})


def test_both_fill_an_empty_service(tmp_path, logged_spark):
    folder = tmp_path / "events"
    folder.mkdir()
    expected = write_backlog(folder) + len(LAYOUTS)
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(history_server(folder, tmp_path / "history.log"))
        servers = [stack.enter_context(Server(tmp_path / flag, flag, place, "--watch-seconds", 0.3, checked=False,
                                              env={"no_proxy": "*"}))
                   for flag, place in [("--watch", folder), ("--history-server", url)]]
        for server in servers:
            wait_until(lambda: server.events("log_read"))
            server.kill()
            server.start()

        for place, layout in enumerate(LAYOUTS):
            with logged_spark(folder, layout) as spark:
                app_id = spark.sparkContext.applicationId
                skewed_join(spark)
                for server in servers:
                    if place < 2:
                        wait_until(lambda: settled(server) and run_of(server, app_id).get("stages"))
                        assert not run_of(server, app_id)["complete"]
                    if place > 0:
                        server.kill()
                skewed_join(spark)
            for server in servers:
                if place > 0:
                    server.start()
                wait_until(lambda: settled(server) and run_of(server, app_id).get("complete"))
            [log] = folder.glob(f"*{app_id}*")
            stages = unskew("analyze", log, "--stages", "--format", "json").json["stages"]
            for server in servers:
                assert server.get(f"/v1/runs/{run_of(server, app_id)['id']}/stages").json["stages"] == stages

        ids = sorted(report["run"]["id"] for report in unskew("analyze", folder, "--format", "json").json["reports"])
        assert len(set(ids)) == expected
        for server in servers:
            assert sorted(run["id"] for run in runs(server)) == ids
            server.restart()
            assert (settled(server)["logs"], source(server)["errors"]) == (expected, [])
            assert server.events("log_read") == []
