"""The plugin as users load it, through spark-submit."""
import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from conftest import JVM_OPTIONS, SETTINGS
from plugin_support import LINE, StandIn, cure_for, hot_key, jar, plugin_settings, rows_by_key

pytestmark = pytest.mark.every_spark


def submit(folder, script, settings, *flags):
    """A cluster's workers write into SPARK_HOME, so this one has a home of its own."""
    home = folder / "spark"
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(files("pyspark") / part)
    settings = {**SETTINGS, "spark.driver.memory": "1g", "spark.local.dir": folder, **settings,
                "spark.driver.extraJavaOptions": JVM_OPTIONS, "spark.executor.extraJavaOptions": JVM_OPTIONS}
    del settings["spark.driver.extraClassPath"], settings["spark.sql.artifact.isolation.enabled"]
    confs = [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
    done = subprocess.run([home / "bin" / "spark-submit", *flags, *confs, script, folder], cwd=folder, text=True,
                          env={**os.environ, "SPARK_HOME": str(home), "PYSPARK_DRIVER_PYTHON": sys.executable},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=900)
    assert done.returncode == 0, done.stdout[-5000:]
    return done.stdout.splitlines()


def test_rows_and_counts_are_right_when_an_executor_is_killed_mid_shuffle(tmp_path):
    def answer(handler):
        table = [hot_key(7, 8, 3), hot_key(9, 2, 2), hot_key(4, 3), hot_key(499, 1, 3)]
        cures = [cure_for(join, "salt", hot_keys=table, spread_nulls=True) for join in service.operators()]
        handler.send(200, json.dumps({"protocol": 1, "cures": cures}).encode())

    cluster = {"spark.master": "local-cluster[2,1,1024]", "spark.python.use.daemon": "false",
               "spark.sql.shuffle.partitions": "8", "spark.sql.adaptive.coalescePartitions.enabled": "false",
               "spark.shuffle.io.maxRetries": "0", "spark.locality.wait": "0",
               "spark.scheduler.minRegisteredResourcesRatio": "1", "spark.cores.max": "2"}
    with StandIn() as service:
        service.answer = answer
        # Only the driver is given the jar, and the plugin must bring it to the executors.
        output = submit(tmp_path, Path(__file__).with_name("plugin_cluster_job.py"),
                        {**plugin_settings(service.url), **cluster}, "--driver-class-path", jar())
    plain, *cured = [line for line in output if line.startswith("rows ")]
    assert cured == [plain, plain]
    assert [join["applied"] for join in service.operators()] == [None, "salt.1", "salt.1"]
    for join in service.operators():
        left, right = join["counts"]
        assert (left["rows"], rows_by_key(left)[("7",)], right["rows"]) == (4_000, 2_008, 1_200)
    retried = {event["Properties"]["spark.sql.execution.id"] for report in service.reports for event in report["events"]
               if event["Event"] == "SparkListenerStageSubmitted" and event["Stage Info"]["Stage Attempt ID"] > 0
               and not event["Stage Info"]["Parent IDs"]}
    assert len(retried) == 2, "each cured run must have computed some of its input again"


def test_the_jar_of_another_spark_stays_out(tmp_path):
    script = tmp_path / "job.py"
    script.write_text("from pyspark.sql import SparkSession\n"
                      "print('rows', SparkSession.builder.getOrCreate().range(9).repartition('id').count())")
    other = "4.1" if LINE == "3.5" else "3.5"
    with StandIn() as service:
        output = submit(tmp_path, script, plugin_settings(service.url), "--jars", jar(other))
    (warning,) = [line for line in output if " WARN unskew" in line]
    assert f"this jar is for Spark {other}, not {LINE}" in warning
    assert "rows 9" in output and not service.requests
