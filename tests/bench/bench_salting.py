"""What a cure costs and gains on real Spark: generated code beside the plain join, tuned AQE and a blanket salt.

Each task's CPU time is read from the event log. A cluster's time is those tasks replayed on 64 slots."""
import heapq
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import CACHE, heading, note
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

UNSKEW = os.environ.get("UNSKEW", "build/unskew")
LEFT_ROWS, RIGHT_ROWS, TASKS = 6_000_000, 1_000_000, 64
HOT_SHARES = {17: 46, 4: 15}
BLANKET_SALTS = 32
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 5))
DATA = CACHE / "salting-1"
SETTINGS = {
    "spark.master": "local[2]", "spark.driver.host": "127.0.0.1", "spark.driver.memory": "3g",
    "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false",
    "spark.sql.shuffle.partitions": TASKS, "spark.sql.files.minPartitionNum": TASKS,
    # The data is scaled down, so the right side would be broadcast, and partitions merged for two cores.
    "spark.sql.autoBroadcastJoinThreshold": -1, "spark.sql.adaptive.coalescePartitions.enabled": "false",
}
TUNED_AQE = {"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1m",
             "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2",
             "spark.sql.adaptive.advisoryPartitionSizeInBytes": "1m"}


def tables(spark):
    if not (DATA / "right" / "_SUCCESS").exists():
        note("making the tables")
        share, key = F.pmod(F.hash("id"), F.lit(100)), F.pmod(F.xxhash64("id"), F.lit(RIGHT_ROWS))
        for hot, end in reversed(list(zip(HOT_SHARES, (46, 61)))):
            key = F.when(share < end, hot).otherwise(key)
        spark.range(LEFT_ROWS, numPartitions=TASKS).select("id", key.alias("k")).selectExpr(
            "*", "pmod(hash(id, 1), 100000) / 100 AS amount", "md5(string(id)) AS card",
            "timestamp_seconds(1700000000 + id) AS at", "concat('country ', id % 50) AS country",
            "int(id % 7) AS status", "sha1(string(id)) AS remark").write.parquet(str(DATA / "left"), mode="overwrite")
        spark.range(RIGHT_ROWS, numPartitions=TASKS).selectExpr(
            "id AS k", "concat('merchant ', id) AS name", "int(id % 100) AS category",
        ).write.parquet(str(DATA / "right"), mode="overwrite")
    return [spark.read.parquet(str(DATA / side)) for side in ("left", "right")]


def generated(folder, how, strategy):
    counts = folder / "counts.json"
    counts.write_text(json.dumps([{"key": key, "rows": LEFT_ROWS * share // 100} for key, share in HOT_SHARES.items()]))
    spec = {"join_type": how, "strategy": strategy, "partitions": TASKS, "keys": [{"name": "k", "type": "bigint"}],
            "left": {"rows": LEFT_ROWS}, "right": {"rows": RIGHT_ROWS}}
    names = {}
    exec(subprocess.run([UNSKEW, "plan", "-", "--keys", counts, "--format", "pyspark"], input=json.dumps(spec),
                        stdout=subprocess.PIPE, text=True, check=True).stdout, names)
    return names["join"]


def blanket_salt(left, right):
    left = left.withColumn("salt", (F.rand(1) * BLANKET_SALTS).cast("int"))
    right = right.withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(BLANKET_SALTS - 1))))
    return left.join(right, ["k", "salt"])


def contenders(folder):
    """(join type, name): the join and its settings. A blanket salt would change a full outer join's rows."""
    found = {}
    for how in "inner", "full_outer":
        def plain(left, right, how=how):
            return left.join(right, ["k"], how)
        found[how, "plain"] = plain, {}
        found[how, "tuned AQE"] = plain, TUNED_AQE
        for strategy in "salt", "isolate_broadcast":
            found[how, strategy] = generated(folder, how, strategy), {}
        if how == "inner":
            found[how, "blanket salt"] = blanket_salt, {}
    return found


@dataclass
class Stage:
    submitted: int
    completed: int
    tasks: list  # CPU seconds


def stages_by_run(lines):
    runs, owners, tasks = defaultdict(list), {}, defaultdict(list)
    for event in map(json.loads, lines):
        if event["Event"] == "SparkListenerJobStart":
            owners.update(dict.fromkeys(event["Stage IDs"], event["Properties"].get("bench.run")))
        elif event["Event"] == "SparkListenerTaskEnd":
            tasks[event["Stage ID"]].append(event["Task Metrics"]["Executor CPU Time"] / 1e9)
        elif event["Event"] == "SparkListenerStageCompleted":
            info = event["Stage Info"]
            stage = Stage(info["Submission Time"], info["Completion Time"], tasks[info["Stage ID"]])
            runs[owners[info["Stage ID"]]].append(stage)
    return runs


def replayed(stages):
    """A stage waits for all that had ended when Spark submitted it, and a task takes the first free slot."""
    slots, ends = [0.0] * TASKS, []
    for stage in sorted(stages, key=lambda stage: stage.submitted):
        last = ready = max((end for completed, end in ends if completed <= stage.submitted), default=0)
        for task in stage.tasks:
            end = max(slots[0], ready) + task
            heapq.heapreplace(slots, end)
            last = max(last, end)
        ends.append((stage.completed, last))
    return max(slots)


def task_cpu(stages):
    return sum(sum(stage.tasks) for stage in stages)


def measure(folder, joins, more_settings=None, rounds=ROUNDS):
    builder = SparkSession.builder.config("spark.eventLog.dir", folder.as_uri()).config(map=SETTINGS)
    spark = builder.config(map=more_settings or {}).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    log, (left, right) = folder / spark.sparkContext.applicationId, tables(spark)
    for turn in range(rounds + 1):  # the first warms the JVM up
        for name, (join, settings) in joins.items():
            spark.sparkContext.setLocalProperty("bench.run", repr((name, turn)))
            for setting, value in settings.items():
                spark.conf.set(setting, value)
            join(left, right).select("k", "id", "amount", "name").write.format("noop").mode("overwrite").save()
            for setting in settings:
                spark.conf.unset(setting)
    spark.stop()
    runs = stages_by_run(log.read_text().splitlines())
    return {name: [runs[repr((name, turn))] for turn in range(1, rounds + 1)] for name in joins}


def report(results):
    cpu = {name: statistics.median(map(task_cpu, runs)) for name, runs in results.items()}
    wall = {name: statistics.median(map(replayed, runs)) for name, runs in results.items()}
    heading(f"{'Salting':<34}{'task CPU':>10}{'of plain':>10}{'64 slots':>12}{'against tuned AQE':>20}")
    for how, name in results:
        print(f"  {how + ', ' + name:<32}{cpu[how, name]:>8.2f} s{cpu[how, name] / cpu[how, 'plain']:>9.2f}x"
              f"{wall[how, name] * 1000:>9.0f} ms{wall[how, 'tuned AQE'] / wall[how, name]:>12.1f}x as fast")


if __name__ == "__main__":
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    with tempfile.TemporaryDirectory() as scratch:
        report(measure(Path(scratch), contenders(Path(scratch))))
