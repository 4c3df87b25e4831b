"""Others that read event logs. No time here includes the peer's start."""
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from harness import Seconds
from program import UNSKEW

# Much less than we compute: two quantiles of two metrics for each stage, and no plans.
DUCKDB_QUERY = """
    WITH tasks AS (
        SELECT "Stage ID" AS stage, "Task Metrics"."Executor Run Time" AS run_time,
               "Task Metrics"."Shuffle Read Metrics" AS shuffle
        FROM read_ndjson($log, columns = {
            'Event': 'VARCHAR', 'Stage ID': 'INTEGER',
            'Task Metrics': 'STRUCT(
                "Executor Run Time" BIGINT,
                "Shuffle Read Metrics" STRUCT("Remote Bytes Read" BIGINT, "Local Bytes Read" BIGINT))'})
        WHERE Event = 'SparkListenerTaskEnd')
    SELECT stage, count(*), quantile_disc(run_time, [0.5, 1]),
           quantile_disc(shuffle."Remote Bytes Read" + shuffle."Local Bytes Read", [0.5, 1])
    FROM tasks GROUP BY stage"""


def duckdb_stages(log):
    import duckdb

    return duckdb.execute(DUCKDB_QUERY, {"log": str(log)}).fetchall()


def simdjson_seconds(log):
    return Seconds(subprocess.check_output([Path(UNSKEW).parent / "simdjson-peer", log]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def history_server_seconds(log):
    """The time of its first request about the application, which replays the log. Its start is not counted."""
    import pyspark

    port, direct = free_port(), urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path):
        with direct.open(f"http://127.0.0.1:{port}/api/v1/applications{path}") as reply:
            return json.load(reply)

    with tempfile.TemporaryDirectory(dir=log.parent) as folder:
        os.link(log, os.path.join(folder, log.name))
        options = {"spark.history.fs.logDirectory": folder, "spark.history.ui.port": port,
                   "spark.ui.retainedTasks": 10**7}
        environment = {**os.environ, "SPARK_HOME": pyspark.__path__[0], "SPARK_LOCAL_IP": "127.0.0.1",
                       "SPARK_DAEMON_MEMORY": "4g",
                       "SPARK_HISTORY_OPTS": " ".join(f"-D{name}={value}" for name, value in options.items())}
        command = [f"{pyspark.__path__[0]}/bin/spark-class", "org.apache.spark.deploy.history.HistoryServer"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                for _ in range(240):
                    time.sleep(0.25)
                    try:
                        (application,) = ask("")
                    except (OSError, ValueError):
                        continue
                    started = time.perf_counter()
                    ask(f"/{application['id']}/jobs")
                    return time.perf_counter() - started
                raise TimeoutError("the History Server did not list the log")
            finally:
                server.kill()
